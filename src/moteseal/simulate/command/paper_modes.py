"""The modes of Benzaid et al., and the forgeries that work against them."""

from random import Random
from typing import Any

from moteseal.command import paper, wire
from moteseal.native import ffi
from moteseal.simulate import topology
from moteseal.simulate.chance import random_secret, stream
from moteseal.simulate.command.keys import EXPIRY, SIGNER, Keys
from moteseal.simulate.command.modes import Message, Mode
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.link import BACKOFF_EXPONENTS, Link, waking_s

_PAPERS_RELEASERS = {
    "grid": (1, 2, 6, 7, 11, 12),
    "circle": (2, 6, 7, 10, 11, 12),
    "3d-grid": (1, 3, 6, 8, 10, 12),
}


def choose_releasers(settings: FloodSettings) -> frozenset[int]:
    """Those given, or the paper's on its own topologies, or the same share of nodes at random."""
    network = settings.topology
    if settings.releasers is not None:
        return frozenset(map(network.find, settings.releasers))
    for name, numbers in _PAPERS_RELEASERS.items():
        if network == topology.PAPERS_TOPOLOGIES[name]:
            return frozenset(number - 1 for number in numbers)
    nodes = range(len(network.names))
    return frozenset(stream(settings.seed, "releasers").sample(nodes, len(nodes) * 6 // 16))


def _alpha_ms(settings: FloodSettings, packets: int) -> int:
    """Equation 6 on the settings' link. Waking a neighbour and reaching it count as back-off."""
    link, range_m = settings.link or Link(), settings.topology.range_m
    first_s, later_s = (
        (2**exponent - 1) * link.slot_s(range_m)
        for exponent in (BACKOFF_EXPONENTS[0], BACKOFF_EXPONENTS[-1])
    )
    # On our link, the command's copies end, the sender waits by chance, and the hearer wakes.
    wakes = 1 if settings.link else 3
    reaching_s = wakes * waking_s(settings.link) + range_m / link.metres_per_s
    return paper.choose_alpha_ms(
        packets,
        bits_per_second=max(1, int(link.bits_per_s)),
        initial_backoff_us=round(1e6 * (first_s + reaching_s)),
        congestion_backoff_us=round(1e6 * later_s),
    )


class Paper(Mode):
    """`paper-plain` and `paper-basic`."""

    def __init__(self, settings: FloodSettings, keys: Keys) -> None:
        super().__init__(settings, keys)
        self._releasers = choose_releasers(settings)
        self._beta = self._choose_beta()
        # A certificate is one more packet to wait for.
        self._alpha_ms = _alpha_ms(settings, self._beta + len(self.command) - 1)

    def _choose_beta(self) -> int:
        return 1

    def configure(self, node: int) -> tuple[Any, list[Any]]:
        config, arrays = super().configure(node)
        slots = ffi.new("moteseal_paper_slot[]", config.queue_size)
        fields = {"slots": slots, "releases": node in self._releasers, "beta": self._beta}
        config.mode_state = state = ffi.new("moteseal_paper_state *", fields)
        config.alpha_ms = self._alpha_ms
        return config, [*arrays, slots, state]

    def forge(self, addresses: list[int], chance: Random) -> list[Message]:
        """The forgery and its hint, then copies from as many senders as must agree."""
        command, hint = self.forgery(chance)
        payloads = (*self.command[:-1], command, paper.build_hint(command, hint))
        copies = [Message(command, addresses[n % len(addresses)]) for n in range(1, self._beta)]
        return [*(Message(payload, addresses[0]) for payload in payloads), *copies]

    def back(self, node: int, command: bytes, hint: bytes) -> list[bytes]:
        return [paper.build_hint(command, hint)]


class Enhanced(Paper):
    def _choose_beta(self) -> int:
        most = max(map(len, self.settings.topology.neighbours))
        return paper.choose_beta(most, self.settings.tolerate)


class Ecdsa(Paper):
    """With and without Fan and Gong's acceleration. A certificate precedes each command."""

    def __init__(self, settings: FloodSettings, keys: Keys) -> None:
        self._user = random_secret(keys.curve, stream(settings.seed, "ecdsa user"))
        self._authority = ffi.from_buffer("uint8_t[]", keys.master.public_key.point)
        super().__init__(settings, keys)

    def sign(self, counter: int, payload: bytes) -> list[bytes]:
        keys, user = self.keys, self._user
        return [
            paper.build_certificate(keys.master, keys.network_id, SIGNER, EXPIRY, user.public_key),
            paper.build_ecdsa_command(user, wire.Command(SIGNER, EXPIRY, counter, EXPIRY, payload)),
        ]

    def configure(self, node: int) -> tuple[Any, list[Any]]:
        config, arrays = super().configure(node)
        config.table = self._authority
        return config, arrays

    def forgery(self, chance: Random) -> tuple[bytes, bytes]:
        frame, offer = paper.forge_ecdsa_command(
            self.keys.curve, self.false_command(chance), chance
        )
        return frame, offer[-len(self.wrong_hint) :]
