"""A flood's time and energy without collisions, quick enough to evaluate thousands of patterns.

A node listens until a relay's command reaches it. It verifies as soon as a hint follows, or without
one after a short wait. Then it plays its role, and rests until the last node has finished.
Receiving costs what listening does, and storage writes, back-offs and propagation are left out.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from moteseal.simulate.energy import Mote, State
from moteseal.simulate.topology import Topology


class Role(IntEnum):
    SILENT = 0
    RELAY = 1  # passes the command on
    RELEASE = 2  # passes it on with a hint


@dataclass(frozen=True)
class Timing:
    command_s: float  # on the air
    hint_s: float
    wait_s: float  # for a hint, after the command
    unhinted_s: float  # to verify
    hinted_s: float


class Estimate(NamedTuple):
    energy_j: float  # infinite if the pattern cuts a node off
    latency_s: float
    hinted: int


class IdealFlood:
    def __init__(self, topology: Topology, timing: Timing, mote: Mote, standby: bool) -> None:
        self.topology, self.timing = topology, timing
        self.reachable = list(topology.hops())
        """Nearest first. Other nodes have no part in the flood, and their energy is not counted."""
        self._first = topology.first_hop
        self._listening_w = mote.watts(State.IDLE)
        self._computing_w = mote.watts(State.ACTIVE)
        self._sending_w = mote.watts(State.TRANSMIT)
        self._resting_w = mote.watts(State.STANDBY if standby else State.IDLE)

    @property
    def verification_j(self) -> float:
        return self._computing_w * self.timing.unhinted_s

    def estimate(self, roles: Sequence[Role]) -> Estimate:
        """Dijkstra's algorithm, on the times at which nodes start to verify.

        A step's length depends on how its node was reached, which NetworkX's weights cannot say.
        """
        timing, neighbours = self.timing, self.topology.neighbours
        sending_s = (0.0, timing.command_s, timing.command_s + timing.hint_s)  # by role
        unhinted_after_s = timing.command_s + timing.wait_s
        hints_are_in_time = timing.hint_s <= timing.wait_s
        starts = [math.inf] * len(roles)
        for node in self._first:
            starts[node] = unhinted_after_s
        queue = [(unhinted_after_s, node, False) for node in self._first]
        listening = computing = sending = latency = end = 0.0
        reached = hinted = 0
        while queue:
            start, node, has_hint = heapq.heappop(queue)
            if start > starts[node]:
                continue
            role = roles[node]
            verifying = timing.hinted_s if has_hint else timing.unhinted_s
            reached += 1
            hinted += has_hint
            listening += start
            computing += verifying
            sending += sending_s[role]
            done = start + verifying
            latency, end = max(latency, done), max(end, done + sending_s[role])
            if role is Role.SILENT:
                continue
            helps = role is Role.RELEASE and hints_are_in_time
            onward = done + (sending_s[role] if helps else unhinted_after_s)
            for other in neighbours[node]:
                if onward < starts[other]:
                    starts[other] = onward
                    heapq.heappush(queue, (onward, other, helps))
        if reached < len(self.reachable):
            return Estimate(math.inf, math.inf, hinted)
        energy_j = (
            self._listening_w * listening
            + self._computing_w * computing
            + self._sending_w * sending
            + self._resting_w * (reached * end - listening - computing - sending)
        )
        return Estimate(energy_j, latency, hinted)
