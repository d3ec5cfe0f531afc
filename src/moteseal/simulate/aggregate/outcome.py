"""Runs a scenario, and the two comparisons on the same rounds and routes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from moteseal.aggregate import Channel, Flag, Recovered
from moteseal.aggregate.channels import slot_size
from moteseal.native import lib
from moteseal.simulate.aggregate.channels import choose_channels
from moteseal.simulate.aggregate.collection import Collection
from moteseal.simulate.aggregate.network import Cost, Network, Routes
from moteseal.simulate.aggregate.rounds import Round, into_rounds
from moteseal.simulate.aggregate.scenario import Scenario
from moteseal.simulate.aggregate.signing import sign_each
from moteseal.simulate.chance import stream
from moteseal.simulate.charges import HASH, SEAL
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.topology import STATION, index_of
from moteseal.tables.readings import Sample

# docs/formats/aggregation.md has these frames.
_SINGLE_OVERHEAD = 17
_ASSIGNMENT_OVERHEAD, _ASSIGNMENT_CHANNEL = 48, 8

Channels = Mapping[int, Sequence[Channel]]


@dataclass(frozen=True)
class Outcome:
    """docs/planning/simulators.md explains the fields."""

    samples: list[Sample]  # as the station recovered them, in the file's order
    notes: list[str]
    nodes: int
    reachable: int
    clusters: int
    rounds: int
    values: int
    recovered: int
    wrong: int
    resolutions: dict[str, Decimal]
    events: dict[str, int]
    bytes_by_kind: dict[str, int]
    aggregated: Cost
    singly: Cost
    signed: Cost


def simulate(scenario: Scenario) -> Outcome:
    layout, mote = scenario.topology, scenario.mote
    costs = scenario.costs or UnitCosts.measured(mote)
    index = {name: node for node, name in enumerate(layout.names)}
    by_name, notes = choose_channels(scenario.samples, scenario.resolution)
    channels = {index[name]: own for name, own in by_name.items()}
    resolutions = {c.name: c.resolution for own in channels.values() for c in own}
    rounds, routes = into_rounds(scenario.samples), Routes(layout)
    aggregated, singly, signed = (
        Network(routes, mote, scenario.loss, stream(scenario.seed, f"loss/{way}"))
        for way in ("aggregated", "singly", "signed")
    )
    collection = Collection(scenario, channels, aggregated, costs)
    collection.run(rounds)

    pairs = list(_with_originals(collection.recovered, rounds, layout.names))
    recovered = sum(len(got.values) for got, _ in pairs)
    sensed = [(index[name], sample) for samples in rounds for name, sample in samples.items()]
    rounded = ((node, _rounded(sample, channels[node])) for node, sample in sensed)
    events = ("epochs", "head_changes", "refused_frames", "faults", "absences")
    return Outcome(
        samples=sorted((got for got, _ in pairs), key=lambda sample: sample.line),
        notes=notes,
        nodes=len(channels),
        reachable=len(channels.keys() & layout.hops().keys()),
        clusters=len(collection.clusters),
        rounds=len(rounds),
        values=sum(len(sample.values) for sample in scenario.samples),
        recovered=recovered,
        wrong=sum(count_wrong(got, sent, resolutions) for got, sent in pairs),
        resolutions=resolutions,
        events={event: collection.events[event] for event in events},
        bytes_by_kind=collection.bytes_by_kind,
        aggregated=aggregated.cost(recovered),
        singly=_send_singly(sensed, channels, collection.first_epoch_s, singly, costs),
        signed=sign_each(rounded, list(resolutions), signed, mote, costs),
    )


def count_wrong(got: Sample, sent: Sample, resolutions: Mapping[str, Decimal]) -> int:
    """The values that were never sent, or are off by more than half a step."""
    return sum(
        name not in sent.values or 2 * abs(value - sent.values[name]) > resolutions[name]
        for name, value in got.values.items()
    )


def _with_originals(
    recovered: Sequence[Recovered], rounds: Sequence[Round], names: Sequence[str]
) -> Iterator[tuple[Sample, Sample]]:
    """Frames carry a round and no time, so a reading takes the time of its node's row there."""
    for reading in recovered:
        sent = rounds[reading.round - 1][names[index_of(reading.address)]]
        values = {name: v for name, v in reading.values.items() if not isinstance(v, Flag)}
        yield replace(sent, values=values), sent


def _rounded(sample: Sample, channels: Sequence[Channel]) -> Sample:
    values = {
        c.name: (c.scale(sample.values[c.name]) * c.resolution).normalize()
        for c in channels
        if c.name in sample.values
    }
    return replace(sample, values=values)


def _send_singly(
    sensed: Sequence[tuple[int, Sample]],
    channels: Channels,
    first_epoch_s: Mapping[int, float],
    network: Network,
    costs: UnitCosts,
) -> Cost:
    """One forwarding phase for each node, taken to succeed, and then a frame for each sample."""
    for node, own in channels.items():
        network.compute(node, first_epoch_s[node])
        network.carry(node, STATION, lib.MOTESEAL_P256_AGGREGATE_OFFER_SIZE)
        network.carry(STATION, node, _ASSIGNMENT_OVERHEAD + _ASSIGNMENT_CHANNEL * len(own))
    sizes = {node: _SINGLE_OVERHEAD + slot_size(own) for node, own in channels.items()}
    # A single needs no link check, which takes one block.
    seal_s, values = max(0.0, costs.of({SEAL: 1}) - costs.of({HASH: 1})), 0
    for node, sample in sensed:
        network.compute(node, seal_s)
        if network.carry(node, STATION, sizes[node]):
            values += len(sample.values)
    return network.cost(values)
