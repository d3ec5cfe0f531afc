"""For each mode: how a node is set up, what the user sends, and what an attacker would send."""

import hashlib
import hmac
from random import Random
from typing import Any, NamedTuple

from moteseal.command import paper, wire
from moteseal.native import ffi, lib
from moteseal.simulate.command.keys import EPOCH, EXPIRY, SIGNER, Keys
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.topology import address_of

PAYLOAD = b"interval=5"
EARLIER_PAYLOAD = b"interval=9"
FORGED_PAYLOAD = b"power=off!"

# Slots of the queue, cached keys and suspects, as the sensor node's firmware has them.
_SMALL_SIZES, _SIZES = (2, 1, 4), (4, 4, 16)
_SMALL_RAM = 8192

_SHORT = 8  # bytes of a tag, and of the digest that names a command
_CALL_FOR_HELP = bytes([wire.BEACON, 0, 0, 0, 0, 1])


class Message(NamedTuple):
    content: bytes
    sender: int  # the address that it claims


class Mode:
    """`solo`, which the others build on."""

    def __init__(self, settings: FloodSettings, keys: Keys) -> None:
        self.settings, self.keys = settings, keys
        name = settings.mode.replace("-", "_")
        self.native: Any = getattr(lib, f"moteseal_{keys.curve}_command_{name}")()
        self.wrong_hint = keys.master.public_key.point
        self.issue(EPOCH + 100)

    def issue(self, clock: int) -> None:
        """Signs `command` at that time."""
        self._counter, self.command = clock, self.sign(clock, PAYLOAD)

    def earlier(self, clock: int) -> list[list[bytes]]:
        """Two commands if warm, since the first saves to blank EEPROM are slower than the rest."""
        return [self.sign(clock + n, EARLIER_PAYLOAD) for n in (1, 2) if self.settings.warm]

    def sign(self, counter: int, payload: bytes) -> list[bytes]:
        """The frames that the user sends. The last holds the payload."""
        return [wire.build_command(self.keys.user, counter, EXPIRY, payload)]

    def configure(self, node: int) -> tuple[Any, list[Any]]:
        """A configuration that lacks only `node`, and the arrays it points to."""
        config: Any = ffi.new("moteseal_command_config *")
        lib.moteseal_command_defaults(config)
        config.table, config.tolerated = self.keys.table, self.settings.tolerate
        slots, keys, suspects = (
            _SMALL_SIZES if self.settings.mote.board.ram_size < _SMALL_RAM else _SIZES
        )
        arrays = [
            ffi.new("moteseal_command_slot[]", slots),
            ffi.new("moteseal_command_key[]", keys),
            ffi.new("moteseal_command_suspect[]", suspects),
        ]
        config.queue, config.cache, config.suspects = arrays
        config.queue_size, config.cache_size, config.suspects_size = map(len, arrays)
        config.cache_size *= self.settings.caches_keys
        config.provisioning = provisioning = ffi.new("uint8_t[]", self.keys.provisioning(node))
        return config, [*arrays, provisioning]

    def false_command(self, chance: Random) -> wire.Command:
        counter = self._counter + chance.choice((-1, 0, 1))
        return wire.Command(SIGNER, EXPIRY, counter, EXPIRY, FORGED_PAYLOAD)

    def forgery(self, chance: Random) -> tuple[bytes, bytes]:
        """A command in the user's name, made without a key, and the hint that fits it."""
        keys, command = self.keys, self.false_command(chance)
        frame, offer = paper.forge_ibs_command(keys.curve, keys.network_id, command, chance)
        return frame, offer[-len(self.wrong_hint) :]

    def forge(self, addresses: list[int], chance: Random) -> list[Message]:
        """One attempt by a radio with only the link's key, which may claim any of `addresses`."""
        command, _ = self.forgery(chance)
        return [Message(command, addresses[0]), Message(_CALL_FOR_HELP, addresses[0])]

    def back(self, node: int, command: bytes, hint: bytes) -> list[bytes]:
        """The frames in which a captured node speaks for a command, with its real keys."""
        return self._attest(node, wire.ENDORSEMENT, command, b"")

    def _attest(self, node: int, kind: int, command: bytes, hint: bytes) -> list[bytes]:
        head = _head(kind, address_of(node), command, hint)
        subject = hashlib.sha256(head + command if hint else head).digest()
        entries = []
        for other, key in self.keys.pairwise[node].items():
            receiver = address_of(other).to_bytes(2)
            entries.append(receiver + hmac.digest(key, subject + receiver, "sha256")[:_SHORT])
        return _packed(head, entries)


class Vouched(Mode):
    def configure(self, node: int) -> tuple[Any, list[Any]]:
        config, arrays = super().configure(node)
        config.hints = hints = ffi.new("moteseal_command_hint[]", config.queue_size)
        return config, [*arrays, hints]

    def forge(self, addresses: list[int], chance: Random) -> list[Message]:
        """Vouchers in the names of v + 1 neighbours, with guesses for their tags."""
        command, hint = self.forgery(chance)
        frames = [Message(command, addresses[0]), Message(_CALL_FOR_HELP, addresses[0])]
        for author in addresses[: self.settings.tolerate + 1]:
            entries = [
                address.to_bytes(2) + chance.randbytes(_SHORT) for address in addresses[::-1]
            ]
            head = _head(wire.VOUCHER, author, command, hint)
            frames.append(Message(_packed(head, entries)[0], author))
        return frames

    def back(self, node: int, command: bytes, hint: bytes) -> list[bytes]:
        return self._attest(node, wire.VOUCHER, command, hint)


def _head(kind: int, author: int, command: bytes, hint: bytes) -> bytes:
    return bytes([kind]) + author.to_bytes(2) + hashlib.sha256(command).digest()[:_SHORT] + hint


def _packed(head: bytes, entries: list[bytes]) -> list[bytes]:
    each = (wire.FRAME_MAX - len(head)) // (2 + _SHORT)
    return [head + b"".join(entries[at : at + each]) for at in range(0, len(entries), each)]
