"""Which nodes should relay a command and release hints, which Benzaid et al. leave open.

The search runs on `IdealFlood`. Each choice then goes through the timed simulator, which is the
judge, since collisions punish a pattern with few relays. A search keeps any other pattern within
its limit that the judge finds cheaper.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from statistics import fmean

from moteseal.command import paper
from moteseal.plan.annealing import anneal
from moteseal.plan.ideal_flood import IdealFlood, Role, Timing
from moteseal.simulate import topology
from moteseal.simulate.chance import stream
from moteseal.simulate.command.choice import SAFE_MODES, choose_mode
from moteseal.simulate.command.flood import simulate
from moteseal.simulate.command.paper_modes import choose_releasers
from moteseal.simulate.command.pattern import relays_for
from moteseal.simulate.command.result import FloodResult
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.link import broadcast_s
from moteseal.simulate.topology import Topology

WARNING = (
    "Hints are forgeable: any radio, without a key, can make a node that takes them obey a false"
    " command. The choices that use them are for comparison only. Deploy solo."
)
_MOST_RUNS = 4  # of the timed simulator, for each choice
_MOST_COVER = 3  # relays that each node may get
_NODE_RUNS = 64  # a larger network gets fewer runs, but at least one


@dataclass(frozen=True)
class Choice:
    """One way to flood one command. Energies are the whole network's."""

    name: str
    mode: str
    safe: bool
    releasers: list[str]
    relays: list[str]  # the releasers among them
    hinted: int | None  # nodes that use a hint; this and the next two are `IdealFlood`'s
    ideal_energy_j: float | None
    ideal_latency_s: float | None
    energy_j: float  # this and the next two are the timed simulator's means
    latency_s: float | None
    delivered: float  # a share of all nodes


@dataclass(frozen=True)
class Diffusion:
    curve: str
    choices: list[Choice]
    warning: str = WARNING


def search_diffusion(settings: FloodSettings) -> Diffusion:
    """Ignores the settings' mode, releasers and relays. All choices share a curve."""
    curve = settings.curve or "p256"
    hinting = replace(settings, mode="paper-basic", curve=curve, insecure=True, releasers=None)
    network, flood = settings.topology, ideal_flood(hinting)
    papers = choose_releasers(hinting)
    paper_roles = _roles(flood, papers, relays_for(network, papers))
    lean = relays_for(network, frozenset())
    # Early hints hasten every later node, so the search starts with those.
    earliest = [node for node in flood.reachable if node in lean][: len(papers)]
    start = min(paper_roles, _roles(flood, set(earliest), lean), key=flood.estimate)
    chance = stream(settings.seed, "diffusion")
    limited = anneal(flood, start, len(papers), chance)
    start = min(limited, _roles(flood, lean, lean), key=flood.estimate)
    free = anneal(flood, start, len(network.names), chance)
    reachable = set(flood.reachable)
    all_relay = _roles(flood, frozenset(), reachable)
    all_release = _roles(flood, reachable, reachable)
    plain, solo = replace(hinting, mode="paper-plain"), replace(hinting, mode="solo")
    is_papers = network in topology.PAPERS_TOPOLOGIES.values()
    baseline = "the paper's choice" if is_papers else "the paper's share, at random"
    unhinted = _Judge(plain, ideal_flood(plain)).choice("no hints", all_relay)
    judge = _Judge(hinting, flood)
    limited = judge.cheapest([limited, paper_roles], unhinted.delivered)
    free = judge.cheapest([limited, free, all_release], unhinted.delivered)
    choices = [
        unhinted,
        judge.choice(baseline, paper_roles),
        judge.choice("searched, within that share", limited),
        judge.choice("searched freely", free),
        judge.choice("every node releases", all_release),
        _Judge(solo, ideal_flood(solo)).choice("solo", all_relay),
        _Judge(replace(hinting, mode="vouched"), None).choice("vouched", all_relay),
    ]
    return Diffusion(curve, choices)


def ideal_flood(settings: FloodSettings) -> IdealFlood:
    """Its times to verify are those of a simulated line of two nodes."""
    hinting = settings.mode == "paper-basic"
    pair = replace(settings, topology=topology.grid(2, 1), releasers=["1"] if hinting else None)
    pair = replace(pair, loss=0.0, captured=0, reboots=0, relays=None)
    unhinted_s, hinted_s = (node.seconds_to_end["active"] for node in simulate(pair).per_node)
    mode = choose_mode(pair)
    hint = paper.build_hint(mode.command[-1], mode.wrong_hint)
    timing = Timing(
        command_s=broadcast_s(settings.link, len(mode.command[-1])),
        hint_s=broadcast_s(settings.link, len(hint)) if hinting else 0.0,
        wait_s=mode.configure(0)[0].alpha_ms / 1000 if hinting else 0.0,
        unhinted_s=unhinted_s,
        hinted_s=hinted_s,
    )
    mote = settings.mote.duty_cycled(settings.link.duty_cycle if settings.link else 0.0)
    return IdealFlood(settings.topology, timing, mote, settings.standby)


def _roles(flood: IdealFlood, releasers: Set[int], relays: Set[int]) -> list[Role]:
    roles = [Role.SILENT] * len(flood.topology.names)
    for node in flood.reachable:
        if node in relays:
            roles[node] = Role.RELEASE if node in releasers else Role.RELAY
    return roles


class _Judge:
    """Puts patterns through the timed simulator, each only once for a seed."""

    def __init__(self, settings: FloodSettings, flood: IdealFlood | None) -> None:
        self._settings, self._flood = settings, flood
        self._count = max(1, min(_MOST_RUNS, _NODE_RUNS // len(settings.topology.names)))
        self._runs: dict[tuple[int, ...], FloodResult] = {}

    def choice(self, name: str, roles: Sequence[Role]) -> Choice:
        network, mode = self._settings.topology, self._settings.mode
        runs = [self._run(roles, number) for number in range(self._count)]
        latencies = [run.latency_s for run in runs if run.latency_s is not None]
        ideal = self._flood.estimate(roles) if self._flood else None
        return Choice(
            name,
            mode,
            mode in SAFE_MODES,
            _senders(network, roles, Role.RELEASE),
            _senders(network, roles, Role.RELAY),
            hinted=ideal.hinted if ideal else None,
            ideal_energy_j=ideal.energy_j if ideal else None,
            ideal_latency_s=ideal.latency_s if ideal else None,
            energy_j=fmean(run.energy_j for run in runs),
            latency_s=fmean(latencies) if latencies else None,
            delivered=fmean(run.delivered / run.nodes for run in runs),
        )

    def cheapest(self, patterns: Sequence[Sequence[Role]], delivered: float) -> list[Role]:
        """With the relays that it needs to deliver that share, which counts before its energy."""

        def cost(roles: Sequence[Role]) -> tuple[float, float]:
            found = self.choice("", roles)
            return max(0.0, delivered - found.delivered), found.energy_j

        return min((self._sturdy(roles, delivered) for roles in patterns), key=cost)

    def _sturdy(self, roles: Sequence[Role], delivered: float) -> list[Role]:
        """Adds relays until no run delivers less than that share, as a last resort all of them."""
        network = self._settings.topology
        for cover in range(1, _MOST_COVER + 1):
            trial = _covered(network, roles, cover) if cover > 1 else list(roles)
            runs = (self._run(trial, number) for number in range(self._count))
            if all(run.delivered / run.nodes >= delivered for run in runs):
                return trial
        hops = network.hops()
        return [max(role, Role.RELAY) if n in hops else role for n, role in enumerate(roles)]

    def _run(self, roles: Sequence[Role], number: int) -> FloodResult:
        if (key := (number, *roles)) not in self._runs:
            chosen = _with_roles(self._settings, roles)
            self._runs[key] = simulate(replace(chosen, seed=chosen.seed + number))
        return self._runs[key]


def _covered(network: Topology, roles: Sequence[Role], cover: int) -> list[Role]:
    """Each node hears `cover` relays that are no farther from the station, if it has so many."""
    hops, covered = network.hops(), list(roles)
    for node in hops:
        nearer = [other for other in network.neighbours[node] if hops[other] <= hops[node]]
        nearer.sort(key=lambda other: (covered[other] is Role.SILENT, hops[other]))
        for other in nearer[: cover - (hops[node] == 1)]:
            covered[other] = max(covered[other], Role.RELAY)
    return covered


def _senders(network: Topology, roles: Sequence[Role], least: Role) -> list[str]:
    return [node for node, role in zip(network.names, roles, strict=True) if role >= least]


def _with_roles(settings: FloodSettings, roles: Sequence[Role]) -> FloodSettings:
    releasers, relays = (_senders(settings.topology, roles, r) for r in (Role.RELEASE, Role.RELAY))
    safe = settings.mode in SAFE_MODES
    return replace(settings, releasers=None if safe else releasers, relays=relays)
