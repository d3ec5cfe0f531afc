"""A timed channel for a diffusion pattern: each packet goes outward, once, and always arrives.

This is the setting of Benzaid et al.'s second stage. Unlike in lockstep.py there is no common
round, so a branch that has hints runs ahead of one that has none.
"""

from collections.abc import Mapping, Sequence
from random import Random

from simpy import Environment

from moteseal.simulate.command.lockstep import PACKETS, Packet
from moteseal.simulate.energy import State
from moteseal.simulate.link import Link
from moteseal.simulate.radio import Channel, Radio, Steps
from moteseal.simulate.topology import Topology
from moteseal.tables.positions import Point


class OutwardChannel(Channel):
    """A node is heard by its neighbours of the next hop, and by the station if that is in range."""

    def __init__(
        self,
        air_s: Mapping[Packet, float],
        env: Environment,
        topology: Topology,
        chance: Random,
        loss: float,
        extra: Sequence[Point],
        link: Link,
    ) -> None:
        if loss or len(extra) != 1:
            raise ValueError("an outward channel has a station, but no loss and no attackers")
        super().__init__(env, topology, chance, loss, extra, link)
        nodes = [_OutwardRadio(self, air_s) for _ in topology.names]
        station = _OutwardRadio(self, air_s)
        self.radios, self.extra = [*nodes, station], [station]
        hops = topology.hops()
        for node, distance in hops.items():
            onward = (other for other in topology.neighbours[node] if hops[other] > distance)
            nodes[node].onward = [nodes[other] for other in onward]
            if distance == 1:
                station.onward.append(nodes[node])
                nodes[node].onward.append(station)


class _OutwardRadio(Radio):
    def __init__(self, channel: Channel, air_s: Mapping[Packet, float]) -> None:
        super().__init__(channel)
        self.onward: list[_OutwardRadio] = []
        self._air_s = air_s
        self._sent: set[bytes] = set()
        self._arriving = 0

    def _drain(self) -> Steps:
        """Repeats and beacons, which the paper does not have, are dropped."""
        while self._queue:
            frame = self._queue.popleft()
            if frame.payload[0] not in PACKETS or frame.payload in self._sent:
                continue
            self._sent.add(frame.payload)
            listening = [hearer for hearer in self.onward if hearer._on]
            self._occupy(listening, True)
            yield self._env.timeout(self._air_s[PACKETS[frame.payload[0]]])
            self._occupy(listening, False)
            self.traffic.frames_sent += 1
            for hearer in (hearer for hearer in listening if hearer._on):
                hearer.traffic.frames_received += 1
                hearer.on_frame(frame)
            self.on_sent(frame)
        self._sending = None

    def _occupy(self, listening: list["_OutwardRadio"], starts: bool) -> None:
        self.meter.switch(self._env.now, State.TRANSMIT, starts)
        for hearer in listening:
            hearer._arriving += 1 if starts else -1
            hearer.meter.switch(self._env.now, State.RECEIVE, hearer._arriving > 0)
