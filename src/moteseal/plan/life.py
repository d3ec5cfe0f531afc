"""Runs the batteries down."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from statistics import median

from moteseal.plan.drain import Drain, Drawn
from moteseal.plan.results import Batteries
from moteseal.simulate.harvest.settings import DAY_S
from moteseal.simulate.topology import Topology

HORIZON_S = 20 * 365.25 * DAY_S

_PRECISION = 1e-9  # of a time of death
_TOGETHER = 1.002  # deaths this close in time count as one
_CURVE_STEPS = 120


@dataclass(frozen=True)
class _Phase:
    """A time without deaths."""

    start_s: float
    left_j: dict[int, float]  # at its start, for the living
    drawn: dict[int, Drawn]

    def left_at(self, node: int, time_s: float) -> float:
        drawn = self.drawn[node]
        return self.left_j[node] - (drawn(time_s) - drawn(self.start_s))

    def empty_at(self, node: int, latest_s: float) -> float:
        """When the node's battery runs out, or `latest_s` if that is sooner."""
        early_s, late_s = self.start_s, latest_s
        if self.left_at(node, late_s) <= 0:
            while late_s - early_s > _PRECISION * late_s:
                middle_s = (early_s + late_s) / 2
                if self.left_at(node, middle_s) > 0:
                    early_s = middle_s
                else:
                    late_s = middle_s
        return late_s


class Life:
    """Until the partition or the horizon. `watts` are the nodes' draws while all live."""

    def __init__(
        self, topology: Topology, watts: Sequence[float], battery_j: float, drain: Drain
    ) -> None:
        self.died_s: dict[int, float] = {}
        self._battery_j, self._nodes = battery_j, len(watts)
        self._phases: list[_Phase] = []
        loads, hops, own_w = dict(enumerate(watts)), topology.hops(), min(watts)
        now, left_j = 0.0, dict.fromkeys(loads, battery_j)
        while now < HORIZON_S and 0 < len(loads) == len(hops):
            phase = _Phase(now, left_j, {node: drain.under(w) for node, w in loads.items()})
            self._phases.append(phase)
            now = HORIZON_S
            for node in sorted(loads, key=lambda node: left_j[node] / loads[node]):
                now = phase.empty_at(node, now)
            soon = min(HORIZON_S, now * _TOGETHER)
            dead = {node for node in left_j if phase.left_at(node, soon) <= 0}
            self.died_s.update(dict.fromkeys(dead, now))
            left_j = {node: phase.left_at(node, now) for node in left_j if node not in dead}
            loads = _handed_on(loads, dead, hops, own_w)
            hops = topology.hops(without=frozenset(self.died_s))
        self.first_death_s = min(self.died_s.values(), default=HORIZON_S)
        self.partition_s = now

    def batteries(self) -> Batteries:
        even = (self.partition_s * step / _CURVE_STEPS for step in range(_CURVE_STEPS))
        times = sorted({*even, self.first_death_s, self.partition_s})
        charges = [self._charges(time_s) for time_s in times]
        return Batteries(times, *([pick(row) for row in charges] for pick in (min, median, max)))

    def _charges(self, time_s: float) -> list[float]:
        phase = next(phase for phase in reversed(self._phases) if phase.start_s <= time_s)
        living = [max(0.0, phase.left_at(n, time_s)) / self._battery_j for n in phase.left_j]
        return living + [0.0] * (self._nodes - len(living))


def _handed_on(
    loads: Mapping[int, float], dead: Set[int], hops: Mapping[int, int], own_w: float
) -> dict[int, float]:
    """What a dead node relayed must still pass the nodes that are as far from a sink."""
    living = {node: watts for node, watts in loads.items() if node not in dead}
    for node in dead:
        heirs = [other for other in living if hops[other] == hops[node]]
        for heir in heirs:
            living[heir] += (loads[node] - own_w) / len(heirs)
    return living
