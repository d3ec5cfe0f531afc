"""One option's life in one scenario, from its probes, over some seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from moteseal.plan.collection import SHORTEST_ROUND_S, Arrivals, Carried
from moteseal.plan.drain import Drain
from moteseal.plan.estimates import estimate
from moteseal.plan.hardware import Hardware
from moteseal.plan.life import HORIZON_S, Life
from moteseal.plan.options import Option
from moteseal.plan.pace import Pace
from moteseal.plan.probes import Flooded, Probe
from moteseal.plan.results import STATES, Candidate, NodeResult, Service, TypicalRun
from moteseal.plan.scenario import Scenario
from moteseal.plan.signing import as_signed_by
from moteseal.simulate.harvest.settings import DAY_S
from moteseal.simulate.mesh.usage import Usage

Measured = Mapping[Probe, Carried | Flooded]


@dataclass(frozen=True)
class Study:
    scenario: Scenario
    option: Option
    seeds: Sequence[int]

    @property
    def pace(self) -> Pace:
        return Pace.of(self.scenario, self.option.aggregated)

    def probes(self, seed: int) -> list[Probe]:
        mode, resting = self.option.command_mode, Probe(Pace.resting(), 0)
        return [Probe(self.pace, seed), resting, *([Probe(mode, seed)] if mode else [])]


@dataclass(frozen=True)
class Finding:
    option: Option
    candidate: Candidate
    first_deaths_s: list[float]  # by seed


@dataclass(frozen=True)
class _Run:
    seed: int
    carried: Carried
    flood: Flooded | None
    usages: list[Usage]  # by node, in a second while all live
    by_state_w: list[dict[str, float]]
    bytes_per_s: float
    life: Life

    @property
    def arrivals(self) -> dict[str, Arrivals]:
        return self.carried.arrivals | ({"commands": self.flood.arrivals} if self.flood else {})


def conclude(study: Study, measured: Measured) -> Finding:
    drain = Drain(study.scenario.harvest)
    runs = [_run(study, seed, measured, drain) for seed in study.seeds]
    option, firsts = study.option, [run.life.first_death_s for run in runs]
    services = {kind: _service(kind, runs) for kind in runs[0].arrivals}
    duties = [fmean(min(1.0, usage.radio_s) for usage in run.usages) for run in runs]
    candidate = Candidate(
        name=option.name,
        suite=option.suite.name if option.suite else None,
        bundled=option.bundled,
        command_mode=option.command_mode,
        aggregated=option.aggregated,
        safe=option.safe,
        fit=option.fit,
        ruled_out=_objection(study, runs, services),
        first_death_s=estimate(firsts, most=HORIZON_S),
        partition_s=estimate([run.life.partition_s for run in runs], most=HORIZON_S),
        bytes_per_day=estimate([run.bytes_per_s * DAY_S for run in runs]),
        duty_cycle=estimate(duties, most=1.0),
        services=services,
        mean_by_state_w={
            state: fmean(node[state] for run in runs for node in run.by_state_w) for state in STATES
        },
        typical=_typical(sorted(runs, key=lambda run: run.life.first_death_s)[len(runs) // 2]),
    )
    return Finding(option, candidate, firsts)


def _run(study: Study, seed: int, measured: Measured, drain: Drain) -> _Run:
    scenario, hardware = study.scenario, Hardware.of(study.scenario)
    found = [measured[probe] for probe in study.probes(seed)]
    carried, resting = (each for each in found if isinstance(each, Carried))
    flood = next((each for each in found if isinstance(each, Flooded)), None)
    carried = as_signed_by(study.option, scenario, carried)
    usages, bytes_per_s = [], carried.bytes_per_s
    for own, at_rest in zip(carried.usages, resting.usages, strict=True):
        # Beacons are so rare that the time measured may have had none.
        unseen_s = max(0.0, at_rest.seconds["beacons"] - own.seconds["beacons"])
        usages.append(own + hardware.busy(unseen_s, 0.0, 0.0))
    if flood and carried.command_s and study.option.command_mode == "solo":
        flood = replace(flood, arrivals_s=carried.command_s)
    if flood and scenario.commands:
        rate = 1 / scenario.commands.every_s
        usages = [own + each * rate for own, each in zip(usages, flood.usages, strict=True)]
        bytes_per_s += flood.bytes_on_air * rate
    by_state_w = []
    for usage in usages:
        # One that has too much to do never rests.
        joules, scale = usage.joules(hardware.settings), max(1.0, _busy(usage))
        watts = {state: max(0.0, joules[state]) / scale for state in STATES if state in joules}
        by_state_w.append(watts | {"sense": scenario.sensing_w})
    totals_w = [sum(watts.values()) for watts in by_state_w]
    life = Life(scenario.topology, totals_w, scenario.battery_j, drain)
    return _Run(seed, carried, flood, usages, by_state_w, bytes_per_s, life)


def _busy(usage: Usage) -> float:
    return sum(usage.seconds[state] for state in ("transmit", "receive", "compute"))


def _service(kind: str, runs: Sequence[_Run]) -> Service:
    each = [run.arrivals[kind] for run in runs]
    delays = [own.delays_s for own in each if own.delays_s]
    latencies = [max(own) if kind == "commands" else fmean(own) for own in delays]
    return Service(
        delivery=estimate([len(own.delays_s) / own.sent for own in each], most=1.0),
        latency_s=estimate(latencies) if latencies else None,
        bytes_on_air=estimate([own.bytes_on_air for own in each]),
        sent=sum(own.sent for own in each),
        arrived=sum(map(len, delays)),
        slowest_s=max(map(max, delays), default=None),
    )


def _objection(study: Study, runs: Sequence[_Run], services: Mapping[str, Service]) -> str | None:
    if not study.option.fit.fits:
        return "does not fit the chip" if study.option.fit.shipped else "may not fit the chip"
    too_quick = bool(study.pace.streams) and study.pace.period_s < SHORTEST_ROUND_S
    if too_quick or fmean(max(map(_busy, run.usages)) for run in runs) > 1:
        return "cannot keep up with the traffic"
    for kind, service in services.items():
        if service.delivery.mean < 0.5:
            return f"loses most {kind}"
    return None


def _typical(run: _Run) -> TypicalRun:
    powers = [sum(by_state.values()) for by_state in run.by_state_w]
    busiest = powers.index(max(powers))
    nodes = [
        NodeResult(
            power_w,
            run.carried.parents[node],
            run.life.died_s.get(node),
            run.flood.arrivals_s[node] if run.flood else None,
        )
        for node, power_w in enumerate(powers)
    ]
    return TypicalRun(run.seed, busiest, run.by_state_w[busiest], nodes, run.life.batteries())
