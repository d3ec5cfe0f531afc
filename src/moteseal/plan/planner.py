"""Studies every candidate, and what would lengthen the life of the best."""

import operator
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from moteseal.errors import InputError
from moteseal.plan.advice import recommend
from moteseal.plan.collection import Carried
from moteseal.plan.crossover import crossovers
from moteseal.plan.description import describe_placement, describe_setup
from moteseal.plan.diffusion import search_diffusion
from moteseal.plan.levers import changes
from moteseal.plan.life import HORIZON_S
from moteseal.plan.options import list_options
from moteseal.plan.probes import Flooded, Probe, flood_settings, measure
from moteseal.plan.ranking import NEGLIGIBLE, delivers_less, life_s, rank
from moteseal.plan.results import VERSION, Lever, Plan
from moteseal.plan.scenario import Scenario
from moteseal.plan.study import Finding, Study, conclude
from moteseal.simulate.sweep import Sweep

_LEVER_NODE_RUNS = 120  # a larger network tries a change with fewer seeds, but at least two
_MOST_SEARCHED = 300  # nodes, in the search for a diffusion pattern


def plan(scenario: Scenario, run: Sweep) -> Plan:
    """The same scenario gives the same plan, wherever `run` runs it."""
    topology, notes = scenario.topology, list(scenario.notes)
    if len(topology.hops()) < len(topology.names):
        raise InputError("some nodes have no path to the station")
    searches = []
    if scenario.commands and len(topology.names) > _MOST_SEARCHED:
        notes.append(f"diffusion patterns are searched for up to {_MOST_SEARCHED} nodes")
    elif scenario.commands:
        flood = flood_settings(scenario, "solo", seed=0)
        searches.append(partial(search_diffusion, flood))
    studies = [Study(scenario, option, range(scenario.seeds)) for option in list_options(scenario)]
    bench = _Bench(run)
    findings, searched = bench.study(studies, "candidates", searches)
    ranking = rank(findings)
    levers = _levers(scenario, ranking.chosen, bench) if ranking.chosen else []
    return Plan(
        version=VERSION,
        name=scenario.name,
        setup=describe_setup(scenario),
        seeds=scenario.seeds,
        horizon_s=HORIZON_S,
        recommendation=recommend(scenario, ranking, levers),
        candidates=[finding.candidate for finding in ranking.findings],
        layout=describe_placement(topology),
        diffusion=searched[0] if searched else None,
        break_even=crossovers(scenario),
        notes=notes,
    )


class _Bench:
    """Runs each probe once. A lever that does not affect one reuses its result."""

    def __init__(self, run: Sweep) -> None:
        self._run = run
        self._measured: dict[Hashable, Carried | Flooded] = {}

    def study(
        self, studies: Sequence[Study], subject: str, beside: Sequence[Callable[[], Any]] = ()
    ) -> tuple[list[Finding], list[Any]]:
        """Also gives the results of `beside`, which are long jobs and so start first."""
        jobs = {
            key: partial(measure, study.scenario, probe)
            for study in studies
            for probe, key in _keys(study).items()
            if key not in self._measured
        }
        calls: list[Callable[[], Any]] = [*beside, *jobs.values()]
        results = self._run(operator.call, calls, f"Simulating {subject}")
        self._measured.update(zip(jobs, results[len(beside) :], strict=True))
        lives = [
            partial(conclude, study, {p: self._measured[key] for p, key in _keys(study).items()})
            for study in studies
        ]
        return self._run(operator.call, lives, "Running batteries down"), results[: len(beside)]


def _keys(study: Study) -> dict[Probe, Hashable]:
    scenario = study.scenario
    setting = scenario.topology.sinks, scenario.radio
    return {
        probe: (setting, probe, scenario.wait_s if probe.traffic == study.pace else None)
        for seed in study.seeds
        for probe in study.probes(seed)
    }


def _levers(scenario: Scenario, chosen: Finding, bench: _Bench) -> list[Lever]:
    """A change must gain with each of the scenario's seeds that it gets, and cost no delivery."""
    if life_s(chosen) >= HORIZON_S:
        return []
    changed = changes(scenario, chosen.candidate)
    seeds = range(min(scenario.seeds, max(2, _LEVER_NODE_RUNS // len(scenario.topology.names))))
    studies = [Study(other, chosen.option, seeds) for other in changed.values()]
    levers = []
    for change, finding in zip(changed, bench.study(studies, "changes")[0], strict=True):
        before_s, after_s = chosen.first_deaths_s[: len(seeds)], finding.first_deaths_s
        gain = sum(after_s) / sum(before_s) - 1
        if (
            gain > NEGLIGIBLE
            and all(map(operator.gt, after_s, before_s))
            and finding.candidate.ruled_out is None
            and not delivers_less(finding.candidate, chosen.candidate)
        ):
            levers.append(Lever(change, min(HORIZON_S, life_s(chosen) * (1 + gain)), gain))
    return sorted(levers, key=lambda lever: -lever.gain)
