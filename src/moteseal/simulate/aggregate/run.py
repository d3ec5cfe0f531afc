"""One mesh that carries a scenario's rows in one way, through the scenario's faults."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from math import ceil

from moteseal.aggregate.channels import Channel
from moteseal.mesh.findings import Gap, Reading
from moteseal.mesh.station import unsettled_rounds
from moteseal.mesh.wire import UNDATED
from moteseal.native import lib
from moteseal.simulate.aggregate.scenario import Scenario
from moteseal.simulate.chance import stream
from moteseal.simulate.mesh.base import Base
from moteseal.simulate.mesh.fleet import START, SimulatedFleet
from moteseal.simulate.mesh.network import Network, Row
from moteseal.simulate.mesh.settings import Settings
from moteseal.tables.readings import Sample

_JOINING_S, _SLEEPERS_JOINING_S = 120, 600  # from switching on to the first row
_LATEST_ROUNDS = 2  # by which a message is held up
_STEP_ROUNDS = 16  # between looks at the batteries, and at whether all has arrived
_PATIENCE_ROUNDS, _PATIENCE_S = 64, 3600  # together, for any more to arrive
_FULL = 255  # a battery

Rounds = Sequence[Mapping[int, tuple[Sample, Sequence[int]]]]
"""By node, a row and its values in steps."""


class Run:
    def __init__(
        self,
        scenario: Scenario,
        settings: Settings,
        channels: Mapping[int, Sequence[Channel]],
        rounds: Rounds,
        carriage: int | None,
    ) -> None:
        """With no `carriage` the nodes take no rows, and the network is idle."""
        self._scenario, self._period_s = scenario, settings.period_s
        self.fleet = SimulatedFleet(scenario.topology, channels, settings)
        self.network = Network(self.fleet, settings)
        self.base = Base(self.network)
        self._dead: set[int] = set()
        self._samples: dict[int, list[Sample]] = defaultdict(list)
        joining_s = _SLEEPERS_JOINING_S if settings.sleeps else _JOINING_S
        start_s = ceil(joining_s / self._period_s) * self._period_s
        self._busy_until_s = start_s + len(rounds) * self._period_s
        if carriage is not None:
            self._give(rounds, start_s, carriage)
        self._plan_faults(list(channels), start_s, len(rounds) * self._period_s)
        self._tell_energy()

    def _give(self, rounds: Rounds, start_s: float, carriage: int) -> None:
        """A row is due well before its round, since a node's clock may be early."""
        rows = defaultdict(list)
        for number, round_ in enumerate(rounds):
            for node, (sample, steps) in round_.items():
                self._samples[node].append(sample)
                rows[node].append(Row(start_s + (number - 0.4) * self._period_s, steps, carriage))
        for node, own in rows.items():
            self.network.give_rows(node, own)

    def _plan_faults(self, nodes: Sequence[int], start_s: float, length_s: float) -> None:
        scenario, at = self._scenario, self.network.at
        chance = stream(scenario.seed, "faults")
        for _ in range(scenario.reboots):
            at(start_s + chance.uniform(0, length_s), self._reboot, chance.choice(nodes))
        for _ in range(scenario.dead_relays):
            at(start_s + length_s / 2, self._kill_a_relay)
        if scenario.outage_s:
            began_s = start_s + length_s / 4
            at(began_s, self.base.stop)
            at(began_s + scenario.outage_s, self.base.start)
            self._busy_until_s = max(self._busy_until_s, began_s + scenario.outage_s)
        latest_s = _LATEST_ROUNDS * self._period_s
        self.base.delay_s = lambda: (
            chance.uniform(0, latest_s) if chance.random() < scenario.reorder else 0.0
        )

    def _reboot(self, node: int) -> None:
        if node not in self._dead:
            self.network.switch_on(node)

    def _kill_a_relay(self) -> None:
        if (node := self.network.busiest_relay()) is not None:
            self._dead.add(node)
            self.network.switch_off(node)

    def _tell_energy(self) -> None:
        network = self.network
        for node in self.fleet.motes:
            left = 1 - sum(network.joules(node).values()) / self._scenario.battery_j
            network.set_energy(node, round(_FULL * max(0.0, left)))
        network.at(network.now_s + _STEP_ROUNDS * self._period_s, self._tell_energy)

    def finish(self) -> None:
        """Runs until the station has acknowledged every row that can reach it, or no more come."""
        network, news_s = self.network, self._busy_until_s
        network.run(news_s)
        hops = self._scenario.topology.hops(frozenset(self._dead))
        nodes = [node for node in self._samples if is_within_reach(hops, node)]
        patience_s = _PATIENCE_ROUNDS * self._period_s + _PATIENCE_S
        while any(map(network.has_rows, nodes)) and network.now_s < news_s + patience_s:
            stored = len(self.base.readings)
            network.run(network.now_s + _STEP_ROUNDS * self._period_s)
            news_s = network.now_s if len(self.base.readings) > stored else news_s

    def taken(self) -> Iterator[tuple[int, int, int, Sample]]:
        """Each row that a node took, after the node's address and two rounds.

        The first is the one that the node gave it. The second differs only if that has no date.
        """
        for node, samples in self._samples.items():
            address = self.fleet.address_of(node)
            rows = self.network.rounds_taken(node), self.network.taken_at_s(node), samples
            for round_, at_s, sample in zip(*rows, strict=False):
                true = self.fleet.schedule.round_at(START + timedelta(seconds=at_s))
                yield address, round_, round_ if round_ < UNDATED else true, sample

    @property
    def readings(self) -> Sequence[Reading]:
        return self.base.readings

    def gaps(self) -> list[Gap]:
        """Those that the station raised, and those that it shows for the silent dead."""
        gaps = list(self.base.gaps.values())
        now = self.fleet.schedule.round_at(self.base.now)
        for address in map(self.fleet.address_of, sorted(self._dead)):
            if rounds := unsettled_rounds(self.base.records[address], now):
                gaps.append(Gap(address, rounds[0], rounds[-1], None))
        return gaps


def is_within_reach(hops: Mapping[int, int], node: int) -> bool:
    return node in hops and hops[node] <= lib.MOTESEAL_DEPTH_MAX
