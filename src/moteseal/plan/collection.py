"""A scenario's readings, carried by a simulated mesh of the shipped firmware."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from math import ceil

from moteseal.aggregate.channels import Channel
from moteseal.command import wire
from moteseal.native import lib
from moteseal.plan.hardware import Hardware
from moteseal.plan.pace import Pace, Stream
from moteseal.plan.scenario import Scenario
from moteseal.simulate.chance import stream
from moteseal.simulate.command.keys import EPOCH
from moteseal.simulate.command.modes import PAYLOAD
from moteseal.simulate.mesh.base import Base
from moteseal.simulate.mesh.fleet import SimulatedFleet
from moteseal.simulate.mesh.network import Network, Row
from moteseal.simulate.mesh.usage import Usage

SHORTEST_ROUND_S = 1.0

_SETTLING_S = 3000.0  # without readings, until beacons are at their rarest
_LONGEST_ROUND_S, _LONGEST_SLEEPING_ROUND_S = 86_400.0, 1200.0  # that are simulated as they are
_IDLE_S = 7 * 3600.0  # for three of those beacons from each node
_ROUNDS = 32  # the fewest that are measured: enough for two statuses
_MOST_ROUNDS = 512
_PATIENCE_ROUNDS = 128  # beyond a row's usual wait, after which it counts as lost
_FLOOD_S = 120.0  # for which readings go on afterwards, so that a command meets them
_LIFETIME_S = 3600  # of that command
_BYTES = {False: ("packets", "aggregates", "singles"), True: ("reports",)}  # by `signed`


@dataclass(frozen=True)
class Arrivals:
    """Of one kind of traffic, in one run."""

    sent: int
    delays_s: list[float]  # of those that arrived
    bytes_on_air: float  # for a reading from each node, or for one command


@dataclass(frozen=True)
class Carried:
    usages: list[Usage]  # of each node, in one second
    parents: list[int | None]  # None for a sink, or for none
    bytes_per_s: float
    arrivals: dict[str, Arrivals]
    unit_seconds: list[float]  # at which the work was charged
    command_s: list[float | None] | None = None  # when each obeyed a solo command amid the readings


def carry(scenario: Scenario, pace: Pace, seed: int) -> Carried:
    """Rounds too long to simulate are shortened, and the result is mixed with an idle mesh's."""
    if not pace.streams:
        return _Run(scenario, pace, _LONGEST_SLEEPING_ROUND_S, seed).rest()
    longest_s = _LONGEST_SLEEPING_ROUND_S if scenario.radio.is_ours else _LONGEST_ROUND_S
    longest_s = max(longest_s, 3 * scenario.wait_s)  # so that no row has another's company
    period_s = min(max(pace.period_s, SHORTEST_ROUND_S), longest_s)
    scale = period_s / pace.period_s
    scaled = tuple(replace(each, every_s=each.every_s * scale) for each in pace.streams)
    run = _Run(scenario, replace(pace, streams=scaled), period_s, seed)
    if scale >= 1:
        return run.carry()
    idle, busy = run.rest(), run.carry()
    pairs = zip(idle.usages, busy.usages, strict=True)
    return replace(
        busy,
        usages=[resting * (1 - scale) + working * scale for resting, working in pairs],
        bytes_per_s=idle.bytes_per_s * (1 - scale) + busy.bytes_per_s * scale,
    )


class _Station(Base):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.stored_s: dict[tuple[int, int, bool], float] = {}  # by address, round and `signed`

    def receive(self, content: bytes) -> None:
        super().receive(content)
        for reading in self.readings:
            key = reading.address, reading.round, reading.is_signed
            self.stored_s.setdefault(key, self.network.now_s)
        self.readings.clear()


class _Run:
    def __init__(self, scenario: Scenario, pace: Pace, period_s: float, seed: int) -> None:
        hardware, self._pace, self._period_s = Hardware.of(scenario), pace, round(period_s, 3)
        settings = replace(
            hardware.settings,
            period_s=self._period_s,
            loss=scenario.radio.loss,
            seed=seed,
            latency_s=scenario.latency_s,
            command_mode="solo" if scenario.commands else None,
        )
        self._wait_s = scenario.wait_s
        self._channels, self._chance = _channels(pace.sample_size), stream(seed, "readings")
        self._nodes = range(len(scenario.topology.names))
        channels = dict.fromkeys(self._nodes, self._channels)
        self._network = Network(SimulatedFleet(scenario.topology, channels, settings), settings)
        self._station = _Station(self._network)
        self._network.run(_SETTLING_S)

    def rest(self) -> Carried:
        return self._measure(_IDLE_S)[0]

    def carry(self) -> Carried:
        network, pace, period_s = self._network, self._pace, self._period_s
        wait_s = self._wait_s
        if signed_per_s := pace.rows_per_s(True):
            wait_s = min(wait_s, lib.MOTESEAL_BATCH_ROWS_MAX / signed_per_s)
        cycle_s = wait_s + max(each.every_s for each in pace.streams)  # no batch takes longer
        lead = ceil(min(cycle_s / period_s, _MOST_ROUNDS / 2))
        rounds = max(_ROUNDS, 3 * lead)
        start_s = (ceil(network.now_s / period_s) + 1) * period_s
        kinds = self._give_rows(start_s, lead, lead + rounds + ceil(_FLOOD_S / period_s))
        network.run(start_s + lead * period_s)
        carried, bytes_per_s = self._measure(rounds * period_s)
        # Later rows were taken only to keep the load steady, and are not waited for.
        last_s = max(network.now_s - wait_s, start_s + lead * period_s)
        command_s = self._flood() if network.settings.command_mode else None
        deadline_s = network.now_s + wait_s + _PATIENCE_ROUNDS * period_s
        delays = self._delays(kinds, last_s)
        while any(None in own for own in delays.values()) and network.now_s < deadline_s:
            network.run(network.now_s + _ROUNDS / 2 * period_s)
            delays = self._delays(kinds, last_s)
        arrivals = {
            each.kind: Arrivals(
                len(delays[each.kind]),
                [delay for delay in delays[each.kind] if delay is not None],
                self._bytes(each, bytes_per_s),
            )
            for each in pace.streams
        }
        return replace(carried, arrivals=arrivals, command_s=command_s)

    def _flood(self) -> list[float | None]:
        network = self._network
        network.run(network.now_s + self._chance.uniform(0, min(self._period_s, _FLOOD_S / 2)))
        sent_s, clock = network.now_s, EPOCH + int(network.now_s)
        user = network.fleet.command_keys.user_until(clock + _LIFETIME_S)
        self._station.flood(wire.build_command(user, clock, clock + _LIFETIME_S, PAYLOAD))
        while len(network.obeyed) < len(self._nodes) and network.now_s < sent_s + _LIFETIME_S:
            network.run(network.now_s + _FLOOD_S / 4)
        delays_s = {obeyed.node: obeyed.at_s - sent_s for obeyed in network.obeyed}
        return [delays_s.get(node) for node in self._nodes]

    def _measure(self, length_s: float) -> tuple[Carried, dict[str, float]]:
        """Also gives the bytes of each kind in a second."""
        network, nodes = self._network, self._nodes
        before, sent = [Usage.of(network, node) for node in nodes], network.bytes_by_kind()
        network.run(network.now_s + length_s)
        usages = [(Usage.of(network, node) - before[node]) * (1 / length_s) for node in nodes]
        rates = {kind: (n - sent[kind]) / length_s for kind, n in network.bytes_by_kind().items()}
        parents = [parent if parent in nodes else None for parent in map(network.parent, nodes)]
        return Carried(usages, parents, sum(rates.values()), {}, network.unit_seconds), rates

    def _give_rows(self, start_s: float, lead: int, rounds: int) -> list[list[tuple[str, Row]]]:
        """Each node begins at its own time within the lead, so that batches are out of step."""
        given = []
        turns = self._chance.sample(self._nodes, len(self._nodes))
        for node, turn in zip(self._nodes, turns, strict=True):
            rows = []
            for signed in (False, True):
                carriage = lib.MOTESEAL_SIGNED if signed else lib.MOTESEAL_SEALED
                for round_, kind in self._rounds(signed, turn / len(turns), lead, rounds):
                    due_s = start_s + (round_ - 0.4) * self._period_s  # a clock may be early
                    rows.append((kind, Row(due_s, [0] * len(self._channels), carriage)))
            rows.sort(key=lambda pair: pair[1].due_s)
            self._network.give_rows(node, [row for _, row in rows])
            given.append(rows)
        return given

    def _rounds(self, signed: bool, turn: float, lead: int, end: int) -> Iterator[tuple[int, str]]:
        due = []
        for each in (each for each in self._pace.streams if each.signed == signed):
            step = each.every_s / self._period_s
            for round_ in count(turn * max(lead, step), step):
                if round_ >= end:
                    break
                due += [(int(round_), each.kind)] * each.rows
        free = 0
        for round_, kind in sorted(due):
            free = max(free, round_) + 1
            yield free - 1, kind

    def _delays(
        self, given: Sequence[Sequence[tuple[str, Row]]], last_s: float
    ) -> dict[str, list[float | None]]:
        """From the taking of each row that was due by then. None if the station lacks it."""
        network, delays = self._network, defaultdict[str, list[float | None]](list)
        for node, rows in enumerate(given):
            address = network.fleet.address_of(node)
            taken = zip(network.rounds_taken(node), network.taken_at_s(node), strict=True)
            for kind, row in (pair for pair in rows if pair[1].due_s <= last_s):
                round_, taken_s = next(taken, (0, 0.0))
                key = address, round_, row.carriage == lib.MOTESEAL_SIGNED
                stored_s = self._station.stored_s.get(key)
                delays[kind].append(None if stored_s is None else stored_s - taken_s)
        return delays

    def _bytes(self, own: Stream, bytes_per_s: dict[str, float]) -> float:
        """Its share of the rows' own frames, and of the statuses and their replies."""
        rows_per_s = self._pace.rows_per_s
        frames = sum(bytes_per_s[kind] for kind in _BYTES[own.signed]) / rows_per_s(own.signed)
        upkeep = bytes_per_s["statuses"] + bytes_per_s["orders"]
        return own.rows * (frames + upkeep / (rows_per_s(False) + rows_per_s(True)))


def _channels(sample_size: int) -> list[Channel]:
    sizes = [min(2, sample_size - start) for start in range(0, sample_size, 2)]
    return [
        Channel(str(number), "", Decimal(0), Decimal(200**size), Decimal(1))
        for number, size in enumerate(sizes)
    ]
