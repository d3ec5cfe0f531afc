"""The first stage, which charges only multiplications and packets: both are counted in a flood.

`measured` keeps the paper's power and packet energies, and takes the library's recorded times on
secp160r1.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moteseal.reproduce.benzaid.costs import CURVE, PAPER_COSTS, PaperCosts, Prices
from moteseal.reproduce.benzaid.first_stage_printed import PRINTED
from moteseal.reproduce.benzaid.lockstep import Tally, count_flood
from moteseal.reproduce.benzaid.node import Packet
from moteseal.reproduce.figure import Figure
from moteseal.simulate import topology
from moteseal.simulate.command.paper_modes import choose_releasers
from moteseal.simulate.command.pattern import relays_for
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.topology import Topology

_PER_SI_UNIT = {"J": 1, "mJ": 1000, "%": 100}


def flood(network: Topology, mode: str, curve: str = CURVE) -> Tally:
    """Every mode has the same relays, as in the paper: those that its releasers call for."""
    settings = FloodSettings(network, mode, curve, insecure=True)
    return count_flood(settings, relays_for(network, choose_releasers(settings)))


@dataclass(frozen=True)
class _Scheme:
    """A flood without hints, and the same flood with them."""

    name: str
    plain: Tally
    accelerated: Tally

    def hinted_work(self) -> list[Counter[str]]:
        """The work of each node that a hint spared some."""
        pairs = zip(self.plain.work, self.accelerated.work, strict=True)
        return [fast for slow, fast in pairs if _multiplying(fast) < _multiplying(slow)]

    def saved_j(self, prices: Prices) -> float:
        return prices.total_j(self.plain) - prices.total_j(self.accelerated)


def _multiplying(work: Counter[str]) -> float:
    return PAPER_COSTS.theory.operations.of(work)


def _ibs(network: Topology) -> _Scheme:
    return _Scheme("vBNN-IBS", flood(network, "paper-plain"), flood(network, "paper-basic"))


def figures(costs: PaperCosts = PAPER_COSTS) -> list[Figure]:
    grid = topology.grid()
    ibs = _ibs(grid)
    ecdsa = _Scheme("ECDSA", flood(grid, "paper-ecdsa"), flood(grid, "paper-ecdsa-accelerated"))
    solo = flood(grid, "solo", "p256")
    found = [*_theory(ibs, costs.theory)]
    for scheme in (ibs, ecdsa):
        found += _theoretical_saving(scheme, costs.theory)
    for table, prices, unit in (
        ("Table 4", costs.simulation, "mJ"),
        ("Table 9", costs.experiment, "J"),
    ):
        found += [*_totals(table, ibs, prices, unit), *_totals(table, ecdsa, prices, unit)]
        solo_j = prices.measured().total_j(solo)
        found.append(_figure(f"{table}: solo", None, unit, solo_j * _PER_SI_UNIT[unit]))
    found += _shape("Section 8, grid", ibs)
    for name, network in (("circle", topology.circle()), ("3-D grid", topology.cubes())):
        scheme = _ibs(network)
        found += _shape(f"Section 8, {name}", scheme)
        found += _totals(f"Section 8, {name}, first stage", scheme, costs.simulation, "mJ")
    return found


def _figure(name: str, computed: float | None, unit: str, measured: float | None = None) -> Figure:
    printed, note = PRINTED[name]
    return Figure("000", name, printed, computed, unit, measured, note)


def _priced(name: str, unit: str, prices: Prices, value: Callable[[Prices], float]) -> Figure:
    scale = _PER_SI_UNIT[unit]
    return _figure(name, scale * value(prices), unit, scale * value(prices.measured()))


def _theory(ibs: _Scheme, prices: Prices) -> Iterator[Figure]:
    plain, fast = ibs.plain, ibs.accelerated
    whole, hinted = plain.work[0], ibs.hinted_work()[0]
    yield _priced(
        "Section 7.2: plain verification",
        "mJ",
        prices,
        lambda at: at.computing_w * at.operations.of(whole),
    )
    yield _priced(
        "Section 7.2: share of it that a hint saves",
        "%",
        prices,
        lambda at: 1 - at.operations.of(hinted) / at.operations.of(whole),
    )
    yield _figure("Section 7.2: sending a packet", 1000 * prices.send_j[Packet.HINT], "mJ")
    yield _figure("Section 7.2: receiving a packet", 1000 * prices.receive_j[Packet.HINT], "mJ")
    yield _figure("Section 7.2: hints sent", fast.sent[Packet.HINT], "packets")
    yield _figure("Section 7.2: hints received", fast.received[Packet.HINT], "packets")
    extra_j = prices.radio_j(fast) - prices.radio_j(plain)
    yield _figure("Section 7.2: radio energy of the hints", 1000 * extra_j, "mJ")
    yield _priced(
        "Section 7.2: computing saved, vBNN-IBS",
        "mJ",
        prices,
        lambda at: at.computing_j(plain) - at.computing_j(fast),
    )


def _theoretical_saving(scheme: _Scheme, prices: Prices) -> Iterator[Figure]:
    """Section 7.2 takes the share of the computing alone, where the tables take it of the total."""
    yield _priced(f"Section 7.2: net saving, {scheme.name}", "mJ", prices, scheme.saved_j)
    yield _priced(
        f"Section 7.2: share saved, {scheme.name}",
        "%",
        prices,
        lambda at: scheme.saved_j(at) / at.computing_j(scheme.plain),
    )


def _totals(place: str, scheme: _Scheme, prices: Prices, unit: str) -> Iterator[Figure]:
    name = f"{place}: {scheme.name}"
    yield _priced(name, unit, prices, lambda at: at.total_j(scheme.plain))
    yield _priced(f"{name}, accelerated", unit, prices, lambda at: at.total_j(scheme.accelerated))
    yield _priced(
        f"{place}: share saved, {scheme.name}",
        "%",
        prices,
        lambda at: scheme.saved_j(at) / at.total_j(scheme.plain),
    )


def _shape(place: str, scheme: _Scheme) -> Iterator[Figure]:
    yield _figure(f"{place}: rounds", max(scheme.accelerated.rounds.values()), "rounds")
    yield _figure(f"{place}: nodes that use a hint", len(scheme.hinted_work()), "nodes")
