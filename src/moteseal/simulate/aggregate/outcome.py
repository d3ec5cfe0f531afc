"""Runs a scenario in each way, and checks what the station got against what the nodes took."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

from moteseal.mesh.findings import Reading
from moteseal.native import lib
from moteseal.simulate.aggregate.channels import choose_channels
from moteseal.simulate.aggregate.cost import Cost, cost_of
from moteseal.simulate.aggregate.rounds import into_rounds, usual_period_s
from moteseal.simulate.aggregate.run import Run, is_within_reach
from moteseal.simulate.aggregate.scenario import Scenario
from moteseal.tables.readings import Sample


@dataclass(frozen=True)
class Outcome:
    """docs/planning/simulators.md explains the fields."""

    samples: list[Sample]  # as the station recovered them, in the file's order
    notes: list[str]
    nodes: int
    reachable: int
    clusters: int
    rounds: int
    period_s: float
    values: int
    recovered: int
    wrong: int
    unsampled: int
    lost: int
    lost_unnoticed: int
    resolutions: dict[str, Decimal]
    events: dict[str, int]
    bytes_by_kind: dict[str, int]
    link: str
    duty_cycle: float
    aggregated: Cost
    singly: Cost
    signed: Cost
    batched: Cost


def simulate(scenario: Scenario, on_air: Callable[[float, bytes], object] | None = None) -> Outcome:
    """`on_air` gets the time and the bytes of all that the radios send in the aggregated way."""
    index = {name: node for node, name in enumerate(scenario.topology.names)}
    by_name, notes = choose_channels(scenario.samples, scenario.resolution)
    channels = {index[name]: own for name, own in by_name.items()}
    resolutions = {c.name: c.resolution for own in channels.values() for c in own}
    rounds = [
        {
            index[name]: (sample, [c.scale(sample.values.get(c.name)) for c in by_name[name]])
            for name, sample in samples.items()
        }
        for samples in into_rounds(scenario.samples)
    ]
    settings = scenario.settings(scenario.period_s or usual_period_s(scenario.samples))
    ways = {
        "aggregated": (settings, lib.MOTESEAL_SEALED),
        "singly": (replace(settings, merges=False), lib.MOTESEAL_SEALED),
        "signed": (replace(settings, batch_rows=1), lib.MOTESEAL_SIGNED),
        "batched": (settings, lib.MOTESEAL_SIGNED),
    }
    runs = {way: Run(scenario, own, channels, rounds, how) for way, (own, how) in ways.items()}
    idle = Run(scenario, settings, channels, rounds, None)
    if on_air:
        runs["aggregated"].network.capture(on_air)
    for run in runs.values():
        run.finish()
    end_s = max(run.network.now_s for run in runs.values())
    for run in (*runs.values(), idle):
        run.network.run(end_s)
    costs = {
        way: cost_of(run.network, idle.network, sum(len(_values(r)) for r in run.readings))
        for way, run in runs.items()
    }

    run, hops = runs["aggregated"], scenario.topology.hops()
    audit, network = _Audit(run, resolutions), run.network
    values = sum(len(sample.values) for sample in scenario.samples)
    return Outcome(
        samples=sorted(audit.recovered, key=lambda sample: sample.line),
        notes=notes,
        nodes=len(channels),
        reachable=sum(is_within_reach(hops, node) for node in channels),
        clusters=len({network.parent(node) for node in run.fleet.motes} - {None}),
        rounds=len(rounds),
        period_s=settings.period_s,
        values=values,
        recovered=costs["aggregated"].values,
        wrong=audit.wrong,
        unsampled=values - audit.taken,
        lost=audit.lost,
        lost_unnoticed=audit.lost_unnoticed,
        resolutions=resolutions,
        events={
            "epochs": sum(node.tally.work[lib.MOTESEAL_SIM_AGREEMENT] for node in network.nodes),
            "head_changes": sum(node.tally.parent_changes for node in network.nodes),
            "refused_frames": run.base.refusals.total(),
            "faults": len(run.base.faults),
            "absences": len(run.gaps()),
        },
        bytes_by_kind=network.bytes_by_kind(),
        link="sleeping" if settings.sleeps else "always-on",
        duty_cycle=costs["aggregated"].duty_cycle,
        **costs,
    )


def count_wrong(got: Sample, sent: Sample, resolutions: Mapping[str, Decimal]) -> int:
    """The values that were never sent, or are off by more than half a step."""
    return sum(
        name not in sent.values or 2 * abs(value - sent.values[name]) > resolutions[name]
        for name, value in got.values.items()
    )


def _values(reading: Reading) -> dict[str, Decimal]:
    return {name: value for name, value in reading.values.items() if isinstance(value, Decimal)}


class _Audit:
    """Pairs each reading with the row that its node took in that round, and counts values."""

    def __init__(self, run: Run, resolutions: Mapping[str, Decimal]) -> None:
        self.recovered: list[Sample] = []
        self.taken = self.wrong = self.lost = self.lost_unnoticed = 0
        rows = defaultdict(list)  # a restart can give two rows one round
        dates = {}
        for address, round_, dated, sample in run.taken():
            dates[address, round_] = dated
            rows[address, round_].append(sample)
            self.taken += len(sample.values)
        for reading in run.readings:
            values, sent = _values(reading), rows[reading.address, reading.round]
            if not sent:
                self.wrong += len(values)
                continue
            errors = [count_wrong(replace(row, values=values), row, resolutions) for row in sent]
            self.wrong += min(errors)
            self.recovered.append(replace(sent.pop(errors.index(min(errors))), values=values))
        gaps = defaultdict(list)
        for gap in run.gaps():
            gaps[gap.address].append(range(gap.first_round, gap.last_round + 1))
        for (address, round_), left in rows.items():
            lost = sum(len(row.values) for row in left)
            self.lost += lost
            if lost and not any(dates[address, round_] in gap for gap in gaps[address]):
                self.lost_unnoticed += lost
