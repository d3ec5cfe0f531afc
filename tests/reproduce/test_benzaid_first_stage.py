"""Benzaid et al.'s first stage, and the lock-step flood that counts for it."""

from dataclasses import replace

import pytest

from moteseal.reproduce.benzaid import first_stage
from moteseal.reproduce.benzaid.costs import MULTIPLICATIONS, PAPER_COSTS, multiplying_in
from moteseal.reproduce.benzaid.first_stage_printed import PRINTED
from moteseal.reproduce.benzaid.lockstep import count_flood
from moteseal.reproduce.benzaid.node import Packet
from moteseal.simulate import topology
from moteseal.simulate.command.pattern import relays_for
from moteseal.simulate.command.settings import FloodSettings

pytestmark = pytest.mark.host_c

TOTALS = {
    "Table 4: vBNN-IBS": 2503,
    "Table 4: vBNN-IBS, accelerated": 1371,
    "Section 8, circle, first stage: vBNN-IBS": 2506.41,
    "Section 8, circle, first stage: vBNN-IBS, accelerated": 1477.5,
    "Section 8, 3-D grid, first stage: vBNN-IBS": 2501.62,
    "Section 8, 3-D grid, first stage: vBNN-IBS, accelerated": 1885.2,
}


def by_name(costs=PAPER_COSTS):
    return {figure.figure: figure for figure in first_stage.figures(costs)}


def multiplications(work):
    return sum(MULTIPLICATIONS.get(op, 0) * count for op, count in work.items())


@pytest.fixture(scope="module")
def figures():
    return by_name()


@pytest.mark.parametrize(("name", "printed"), TOTALS.items())
def test_the_totals_are_within_one_percent(figures, name, printed):
    assert figures[name].printed == printed
    assert figures[name].computed == pytest.approx(printed, rel=0.01)
    assert 0 < figures[name].measured < figures[name].computed


def test_every_printed_value_is_matched_or_explained(figures):
    assert figures.keys() == PRINTED.keys()
    for figure in figures.values():
        if figure.printed is not None and "Erratum" not in figure.note:
            assert figure.computed == pytest.approx(figure.printed, rel=0.011), figure.figure


def test_changed_unit_costs_change_the_results(figures):
    simulation = replace(PAPER_COSTS.simulation, operations=multiplying_in(2 * 1.958))
    theory = replace(PAPER_COSTS.theory, receive_j=dict.fromkeys(Packet, 0.466e-3))
    changed = by_name(replace(PAPER_COSTS, simulation=simulation, theory=theory))
    name = "Table 4: vBNN-IBS, accelerated"
    assert changed[name].computed - figures[name].computed == pytest.approx(26 * 51.795)
    assert changed["Table 9: ECDSA"] == figures["Table 9: ECDSA"]
    # The paper's slip in the cost of receiving accounts for its shares, as the notes say.
    share = "Section 7.2: share saved, vBNN-IBS"
    assert (round(figures[share].computed, 2), round(changed[share].computed, 2)) == (45.41, 45.15)
    assert round(changed["Section 7.2: share saved, ECDSA"].computed, 2) == 16.67
    assert round(changed["Section 7.2: net saving, ECDSA"].computed, 2) == 207.43


@pytest.mark.parametrize(
    ("mode", "expected", "certificates", "hints"),
    [
        ("paper-plain", 48, (0, 0), (0, 0)),
        ("paper-basic", 26, (0, 0), (6, 11)),
        ("paper-ecdsa", 64, (10, 20), (0, 0)),
        ("paper-ecdsa-accelerated", 53, (10, 20), (6, 11)),
    ],
)
def test_the_grid_has_the_papers_counts(mode, expected, certificates, hints):
    """Its table 10 has the radios receive commands for 71.03 ms, which is 20 times 3.552."""
    tally = first_stage.flood(topology.grid(), mode)
    assert multiplications(tally.all_work) == expected
    counts = [(tally.sent[packet], tally.received[packet]) for packet in Packet]
    assert counts == [(10, 20), certificates, hints]


@pytest.mark.parametrize("seed", range(4))
def test_a_node_uses_a_hint_if_a_releaser_is_one_round_ahead(seed):
    network = topology.scattered(25, seed)
    releasers = set(range(seed, 25, 4))
    names = [network.names[node] for node in releasers]
    settings = FloodSettings(network, "paper-basic", insecure=True, releasers=names)
    relays = relays_for(network, releasers)
    tally, hops = count_flood(settings, relays), network.hops()
    assert tally.rounds == hops
    assert tally.sent[Packet.COMMAND] == len(relays & hops.keys()) < len(hops)
    for node in hops:
        helped = any(hops[other] < hops[node] for other in releasers & {*network.neighbours[node]})
        assert multiplications(tally.work[node]) == (1 if helped else 3)


def test_the_flood_stops_at_a_silent_node():
    tally = count_flood(FloodSettings(topology.grid(5, 1), warm=True), relays={0, 1, 3})
    assert tally.rounds == {0: 1, 1: 2, 2: 3}
    assert (tally.sent[Packet.COMMAND], tally.received[Packet.COMMAND]) == (2, 3)
    assert tally.all_work["ibs-p256-verify-cached"] == 3


def test_the_cubes_can_be_entered_at_a_corner():
    hops = topology.cubes_from_corner().hops()
    assert [node for node in hops if hops[node] == 1] == [0]
    assert (len(hops), max(hops.values())) == (16, 6)
