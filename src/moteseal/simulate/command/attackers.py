"""Forgers, replayers and captured nodes.

All hold the link's key, or the link would drop their frames unread. They compute for free, know
when each neighbour listens, and overhear all that is sent within range.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from random import Random

from moteseal.errors import InputError
from moteseal.native import lib
from moteseal.simulate.chance import stream
from moteseal.simulate.command.keys import STATION, Keys
from moteseal.simulate.command.mesh import CommandMesh
from moteseal.simulate.command.modes import Message
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.link import Link
from moteseal.simulate.topology import Topology, address_of
from moteseal.tables.positions import Point

REPLAY_S = 3.0  # the mean time between replays
COLLUSION_S = 5.0  # and between the attempts of captured nodes
_PLACEMENTS_TRIED = 30


def capture(topology: Topology, keys: Keys, count: int, seed: int) -> frozenset[int]:
    """Neighbours of one honest node, chosen if possible so as not to cut the network in two."""
    if not count:
        return frozenset()
    chance = stream(seed, "capture")
    connected = topology.hops()
    victims = [node for node in connected if len(keys.pairwise[node]) >= count]
    if not victims:
        raise InputError(f"no node that the sender can reach has {count} neighbours to capture")
    best, most = frozenset[int](), -1
    for victim in chance.choices(victims, k=_PLACEMENTS_TRIED):
        captured = frozenset(chance.sample(sorted(keys.pairwise[victim]), count))
        if (left := len(topology.hops(without=captured))) > most:
            best, most = captured, left
        if most == len(connected) - count:
            break
    return best


def _places(
    settings: FloodSettings, honest: Sequence[int], rebooting: Sequence[int]
) -> list[Point]:
    """For the forgers, then the replayers: each within half the range of an honest node."""
    topology, chance = settings.topology, stream(settings.seed, "attackers")
    targets = chance.choices(honest, k=settings.forgers)
    targets += [*rebooting, *chance.choices(honest, k=settings.replays)][: settings.replays]
    found = []
    for x, y, z in (topology.points[target] for target in targets):
        radius, angle = chance.uniform(0, topology.range_m / 2), chance.uniform(0, math.tau)
        found.append((x + radius * math.cos(angle), y + radius * math.sin(angle), z))
    return found


def start(
    mesh: CommandMesh, honest: Sequence[int], rebooting: Sequence[int], captured: Set[int]
) -> dict[int, list[Callable[[Message], None]]]:
    """Gives, for each node and sink, those who overhear it."""
    settings = mesh.mode.settings
    radios: list[_Radio] = []
    for number, place in enumerate(_places(settings, honest, rebooting)):
        kind = _Forger if number < settings.forgers else _Replayer
        radios.append(kind(mesh, place, stream(settings.seed, f"attacker {number}")))
    for turn, node in enumerate(sorted(captured)):  # each draws the same forgeries and pauses
        radios.append(_Captured(mesh, node, turn, stream(settings.seed, "collusion")))
    listeners: dict[int, list[Callable[[Message], None]]] = defaultdict(list)
    for radio in radios:
        radio.plan()
        for index in radio.around:
            listeners[index].append(radio.hear)
    return listeners


def imitate(content: bytes, chance: Random) -> bytes:
    """The same message but for its last bytes, so that only the costly check tells them apart."""
    tail = int.from_bytes(content[-2:]) ^ chance.randrange(1, 1 << 16)
    return content[:-2] + tail.to_bytes(2)


class _Radio(ABC):
    _PAUSE_S = 0.0  # between frames, beyond the time of one

    def __init__(self, mesh: CommandMesh, place: Point, chance: Random) -> None:
        self._mesh, self._mode, self._chance = mesh, mesh.mode, chance
        topology, self._free_s = mesh.fleet.topology, 0.0
        self._losses = stream(mesh.settings.seed, f"losses at {place}")
        self._nearby = topology.index.near(place)
        sinks = zip(mesh.fleet.sinks, topology.sinks, strict=True)
        near_sinks = (sink for sink, at in sinks if math.dist(at, place) <= topology.range_m)
        self.around = [*self._nearby, *near_sinks]

    @abstractmethod
    def hear(self, message: Message) -> None: ...

    @abstractmethod
    def plan(self) -> None:
        """Puts its next attempt on the agenda."""

    def _after(self, pause_s: float, attempt: Callable[[], Sequence[Message]]) -> None:
        def make() -> None:
            self._send(*attempt())
            self.plan()

        self._mesh.at(max(self._free_s, self._mesh.now_s) + pause_s, make)

    def _send(self, *messages: Message) -> None:
        mesh, link = self._mesh, self._mode.settings.link or Link()
        for content, sender in messages:
            for frame in mesh.forge(content, sender):
                took_s = self._PAUSE_S + 2 * link.air_time(len(frame))
                self._free_s = max(self._free_s, mesh.now_s) + took_s
                mesh.at(self._free_s, self._arrive, frame)

    def _arrive(self, frame: bytes) -> None:
        for node in self._nearby:
            if self._losses.random() >= self._mode.settings.loss:
                self._mesh.hear(node, frame)


class _Forger(_Radio):
    """Knows the signer and the counter from earlier commands, and the addresses around it."""

    def __init__(self, mesh: CommandMesh, place: Point, chance: Random) -> None:
        super().__init__(mesh, place, chance)
        self._heard: dict[int, bytes] = {}  # the last message of each kind

    def hear(self, message: Message) -> None:
        command, kind = self._mode.command[-1], message.content[0]
        if kind != command[0]:
            self._heard[kind] = message.content
        elif message.content == command and kind not in self._heard:
            self._heard[kind] = command
            # This reaches the nodes beyond while the honest ones are still verifying.
            self._send(Message(imitate(command, self._chance), message.sender))

    def plan(self) -> None:
        self._after(self._chance.expovariate(self._mode.settings.forger_rate), self._attempt)

    def _attempt(self) -> list[Message]:
        chance = self._chance
        stranger = chance.randrange(lib.MOTESEAL_EVERYONE)
        addresses = [STATION, stranger, *map(address_of, self._nearby)]
        chance.shuffle(addresses)
        if self._heard and chance.getrandbits(1):
            return [Message(imitate(chance.choice([*self._heard.values()]), chance), addresses[0])]
        return self._mode.forge(addresses, chance)


class _Replayer(_Radio):
    """Once it has overheard the command, sends it again with one other message that it heard."""

    def __init__(self, mesh: CommandMesh, place: Point, chance: Random) -> None:
        super().__init__(mesh, place, chance)
        self._recorded: dict[bytes, Message] = {}

    def hear(self, message: Message) -> None:
        self._recorded[message.content] = message

    def plan(self) -> None:
        self._after(self._chance.expovariate(1 / REPLAY_S), self._attempt)

    def _attempt(self) -> list[Message]:
        recorded, command = self._recorded, self._mode.command
        if not all(content in recorded for content in command):
            return []
        return [recorded[content] for content in (*command, self._chance.choice([*recorded]))]


class _Captured(_Radio):
    """They relay nothing. They all back each forgery, and one wrong hint for the real command."""

    _PAUSE_S, _TURN_S = 0.05, 0.4  # or their victim would miss a voucher while checking another

    def __init__(self, mesh: CommandMesh, node: int, turn: int, chance: Random) -> None:
        super().__init__(mesh, mesh.fleet.topology.points[node], chance)
        self._node, self._next_s = node, mesh.now_s + turn * self._TURN_S

    def hear(self, message: Message) -> None:
        if message.content == self._mode.command[-1]:
            self._say(self._mode.back(self._node, message.content, self._mode.wrong_hint))

    def plan(self) -> None:
        self._mesh.at(self._next_s, self._attempt)
        self._next_s += self._chance.uniform(0, 2 * COLLUSION_S)

    def _attempt(self) -> None:
        command, hint = self._mode.forgery(self._chance)
        self._say([*self._mode.command[:-1], command, *self._mode.back(self._node, command, hint)])
        self.plan()

    def _say(self, contents: Sequence[bytes]) -> None:
        self._send(*(Message(content, address_of(self._node)) for content in contents))
