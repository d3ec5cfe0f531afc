"""The second stage, which charges every state of every node for as long as a timed flood lasts.

`measured` keeps the paper's powers, packets and diffusion pattern. It takes the library's recorded
times on secp160r1, and the time to store the command's counter.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from moteseal.reproduce.benzaid.costs import CURVE, PAPER_COSTS, PaperCosts
from moteseal.reproduce.benzaid.outward import Diffusion, diffuse
from moteseal.reproduce.benzaid.second_stage_costs import STAGE_COSTS, StageCosts
from moteseal.reproduce.benzaid.second_stage_printed import PRINTED
from moteseal.reproduce.figure import Figure
from moteseal.simulate import topology
from moteseal.simulate.command.flood import simulate
from moteseal.simulate.command.paper_modes import choose_releasers
from moteseal.simulate.command.pattern import relays_for
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.energy import Mote, State
from moteseal.simulate.link import Link
from moteseal.simulate.topology import Topology

_IBS = {"vBNN-IBS": "paper-plain", "vBNN-IBS, accelerated": "paper-basic"}
_ECDSA = {"ECDSA": "paper-ecdsa", "ECDSA, accelerated": "paper-ecdsa-accelerated"}
_STATES = {  # as table 11 names them
    "standby": (State.STANDBY, "mJ"),
    "idle": (State.IDLE, "J"),
    "emission": (State.TRANSMIT, "mJ"),
    "reception": (State.RECEIVE, "mJ"),
    "verification": (State.ACTIVE, "J"),
}
_PER_JOULE = {"J": 1, "mJ": 1000}
_PERIOD_S = 60.0  # between diffusions, for table 7 and the lifetime
_SEEDS = 5  # for the rows with collisions; the paper's setting leaves nothing to chance


@dataclass(frozen=True)
class _Flood:
    """One flood, at the paper's costs and at ours."""

    computed: Diffusion | None
    measured: Diffusion

    def figure(self, name: str, unit: str, value: Callable[[Diffusion], float]) -> Figure:
        computed = value(self.computed) if self.computed else None
        return _figure(name, computed, unit, value(self.measured))


def _figure(name: str, computed: float | None, unit: str, measured: float | None) -> Figure:
    printed, note = PRINTED[name]
    return Figure("000", name, printed, computed, unit, measured, note)


def setting(network: Topology, stage: StageCosts, mote: Mote) -> FloodSettings:
    """The paper's diffusion on that topology. Table 14 keeps the releasers of table 13."""
    known = topology.cubes() if network == topology.cubes_from_corner() else network
    releasers = choose_releasers(FloodSettings(known))
    return FloodSettings(
        network,
        curve=CURVE,
        insecure=True,
        releasers=[network.names[node] for node in sorted(releasers)],
        relays=[network.names[node] for node in sorted(relays_for(network, releasers))],
        mote=mote,
        costs=stage.simulation.unit_costs(),
        standby=True,
        link=Link(),
    )


def _floods(setting: FloodSettings, stage: StageCosts, modes: dict[str, str]) -> dict[str, _Flood]:
    variants = {scheme: replace(setting, mode=mode) for scheme, mode in modes.items()}
    return {
        scheme: _Flood(diffuse(own, stage.air_s), diffuse(replace(own, costs=None), stage.air_s))
        for scheme, own in variants.items()
    }


def _solo(setting: FloodSettings, stage: StageCosts) -> dict[str, _Flood]:
    settings = replace(setting, mode="solo", curve="p256", releasers=None, costs=None)
    return {"solo": _Flood(None, diffuse(settings, stage.air_s))}


def figures(costs: PaperCosts = PAPER_COSTS, stage: StageCosts = STAGE_COSTS) -> list[Figure]:
    avrora = stage.simulated_mote(costs.simulation)
    grid = setting(topology.grid(), stage, avrora)
    floods = _floods(grid, stage, _IBS | _ECDSA) | _solo(grid, stage)
    found = [*_times_and_energies("Table 5", floods), *_with_collisions(grid)]
    found += _lifetimes(floods, avrora, stage.usable_j)
    experiment = replace(grid, mote=stage.real_mote, costs=stage.experiment.unit_costs())
    found += _by_state(_floods(experiment, stage, _IBS | _ECDSA))
    for table, network in (
        ("Table 12", topology.circle()),
        ("Table 13", topology.cubes()),
        ("Table 14", topology.cubes_from_corner()),
    ):
        floods = _floods(setting(network, stage, avrora), stage, _IBS)
        found += _times_and_energies(table, floods)
    name, fast = "Table 14: nodes that use a hint", floods["vBNN-IBS, accelerated"]
    found.append(fast.figure(name, "nodes", lambda run: _hinted(run.nodes, run.work)))
    return found


def _hinted(delivered: int, work: Mapping[str, int]) -> int:
    return delivered - work[f"ibs-{CURVE}-make-hint-plainly"]


def _savings(
    name: str,
    unit: str,
    floods: dict[str, _Flood],
    value: Callable[[Diffusion, Diffusion], float],
) -> Iterator[Figure]:
    """For each scheme, the value of its floods without hints and with them."""
    for scheme, plain in floods.items():
        fast = floods.get(f"{scheme}, accelerated")
        if fast and fast.computed and plain.computed:
            computed = value(plain.computed, fast.computed)
            yield _figure(f"{name}, {scheme}", computed, unit, value(plain.measured, fast.measured))


def _times_and_energies(table: str, floods: dict[str, _Flood]) -> Iterator[Figure]:
    for scheme, flood in floods.items():
        yield flood.figure(f"{table}: time, {scheme}", "s", lambda run: run.duration_s)
    yield from _savings(
        f"{table}: time saved", "s", floods, lambda plain, fast: plain.duration_s - fast.duration_s
    )
    for scheme, flood in floods.items():
        yield flood.figure(f"{table}: energy, {scheme}", "J", lambda run: run.energy_j)
    yield from _savings(
        f"{table}: energy saved", "J", floods, lambda plain, fast: plain.energy_j - fast.energy_j
    )


def _with_collisions(grid: FloodSettings) -> Iterator[Figure]:
    """What becomes of the hints in a mesh of listening radios, where every node must relay."""
    real = replace(grid, mode="paper-basic", relays=None)
    runs = [simulate(replace(real, seed=seed)) for seed in range(_SEEDS)]
    place = "Table 5, with collisions"
    seconds = fmean(run.duration_s for run in runs)
    yield _figure(f"{place}: time, vBNN-IBS, accelerated", seconds, "s", None)
    hinted = fmean(_hinted(run.delivered, run.work) for run in runs)
    yield _figure(f"{place}: nodes that use a hint", hinted, "nodes", None)


def _lifetimes(floods: dict[str, _Flood], mote: Mote, usable_j: float) -> Iterator[Figure]:
    def rest_j(run: Diffusion) -> float:
        return mote.watts(State.STANDBY) * max(0.0, _PERIOD_S - run.duration_s)

    def period_j(run: Diffusion) -> float:
        return run.energy_j + run.nodes * rest_j(run)

    def until_first_death(run: Diffusion) -> float:
        return usable_j / (max(sum(own.values()) for own in run.joules) + rest_j(run))

    for scheme, flood in floods.items():
        yield flood.figure(f"Table 7: {scheme}", "J/min", period_j)
    for scheme, flood in floods.items():
        name = f"Lifetime: {scheme}"
        yield flood.figure(name, "diffusions", lambda run: run.nodes * usable_j / period_j(run))
    yield floods["vBNN-IBS, accelerated"].figure(
        "Lifetime to the first dead node: vBNN-IBS, accelerated", "diffusions", until_first_death
    )


def _in_state(state: State, unit: str, run: Diffusion) -> float:
    return sum(own[state] for own in run.joules) * _PER_JOULE[unit]


def _by_state(floods: dict[str, _Flood]) -> Iterator[Figure]:
    for row, (state, unit) in _STATES.items():
        for scheme, flood in floods.items():
            yield flood.figure(f"Table 11: {row}, {scheme}", unit, partial(_in_state, state, unit))
    for scheme, flood in floods.items():
        yield flood.figure(f"Table 11: total, {scheme}", "J", lambda run: run.energy_j)
    yield from _savings(
        "Table 11: share saved",
        "%",
        floods,
        lambda plain, fast: 100 * (1 - fast.energy_j / plain.energy_j),
    )
