"""The air between emulated nodes, and their clock. It passes frames by range and loss, no more."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from moteseal.boards.mote import EVERYONE, MeshNode, Obey, Sample, Send, Sleep
from moteseal.errors import InputError
from moteseal.tables.positions import Point
from moteseal.tables.table import quoted

ORIGIN = (0.0, 0.0, 0.0)

_SLOT_MS = 4  # the longest frame, at 250 kbit/s


@dataclass
class _Place:
    node: MeshNode
    point: Point
    due_ms: int
    ahead_ms: int = 0
    neighbours: dict[int, "_Place"] = field(default_factory=dict)


class Radio:
    """Time moves only in `step`, and computing takes none. So nothing depends on the host's speed.

    Each frame, and each acknowledgement, is lost with the chance `loss`. Frames never collide.
    """

    def __init__(self, range_m: float = math.inf, loss: float = 0.0) -> None:
        if not range_m > 0:
            raise InputError(f"a radio's range is above 0 metres, not {range_m:g}")
        if not 0 <= loss < 1:
            raise InputError(f"the loss is a share from 0 to below 1, not {loss:g}")
        self.now_ms = 0
        self.obeyed: list[tuple[str, Obey]] = []  # with the node's name
        self.on_round: Callable[[MeshNode], object] = lambda _: None
        self._range_m, self._loss = range_m, loss
        self._chance = random.Random(0)
        self._places: dict[int, _Place] = {}

    def require_connected(self, points: Mapping[str, Point]) -> None:
        """Raises InputError unless every node has a path to the first."""
        (first, start), *others = points.items()
        reached, apart = [start], dict(others)
        for point in reached:
            near = [name for name, other in apart.items() if self._reaches(point, other)]
            reached += map(apart.pop, near)
        if apart:
            raise InputError(
                f"with a range of {self._range_m:g} m, node {quoted(next(iter(apart)))} has no"
                f" path to the sink, which stands by {quoted(first)}"
            )

    def join(self, node: MeshNode, point: Point) -> None:
        place = _Place(node, point, self.now_ms)
        for address, other in self._places.items():
            if self._reaches(point, other.point):
                place.neighbours[address], other.neighbours[node.address] = other, place
        self._places[node.address] = place

    def leave(self, node: MeshNode) -> None:
        """It neither runs nor hears until it joins again."""
        for other in self._places.pop(node.address).neighbours.values():
            del other.neighbours[node.address]

    @property
    def next_ms(self) -> int:
        return min(place.due_ms for place in self._places.values())

    def wake(self, node: MeshNode, ahead_ms: int = 0) -> None:
        """Has it polled now, with its own clock put forward by `ahead_ms`."""
        place = self._places[node.address]
        place.due_ms, place.ahead_ms = self.now_ms, place.ahead_ms + ahead_ms

    def step(self, limit_ms: float = math.inf) -> None:
        """Moves on to the next time at which nodes have work, and runs them, or to `limit_ms`."""
        self.now_ms = max(self.now_ms, int(min(self.next_ms, limit_ms)))
        frames = []
        while due := [place for place in self._places.values() if place.due_ms <= self.now_ms]:
            for place in due:
                place.node.begin_poll(self.now_ms + place.ahead_ms)
            for place in due:
                match action := place.node.end_poll():
                    case Sleep(wait_ms):
                        place.due_ms = self._slot_after(wait_ms)
                    case Send():
                        place.due_ms = self._slot_after(0)
                        frames.append((place, action))
                    case Sample():
                        self.on_round(place.node)
                    case Obey():
                        self.obeyed.append((place.node.name, action))
        for place, send in frames:
            place.node.sent(self._transmit(place, send))

    def _transmit(self, sender: _Place, send: Send) -> bool:
        """Whether an acknowledgement comes back."""
        is_acknowledged = False
        for address, place in sender.neighbours.items():
            if send.to in (address, EVERYONE) and self._arrives():
                is_acknowledged = place.node.receive(send.frame, self.now_ms + place.ahead_ms)
                place.due_ms = self._slot_after(0)
        return is_acknowledged and self._arrives()

    def _slot_after(self, wait_ms: int) -> int:
        return math.ceil((self.now_ms + max(wait_ms, 1)) / _SLOT_MS) * _SLOT_MS

    def _arrives(self) -> bool:
        return self._chance.random() >= self._loss

    def _reaches(self, point: Point, other: Point) -> bool:
        return math.dist(point, other) <= self._range_m
