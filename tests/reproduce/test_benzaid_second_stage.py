"""Benzaid et al.'s second stage, and the evidence that its notes give for each gap."""

from dataclasses import replace

import pytest

from moteseal.reproduce.benzaid import second_stage
from moteseal.reproduce.benzaid.costs import PAPER_COSTS
from moteseal.reproduce.benzaid.lockstep import count_flood
from moteseal.reproduce.benzaid.outward import diffuse
from moteseal.reproduce.benzaid.second_stage_costs import STAGE_COSTS
from moteseal.reproduce.benzaid.second_stage_printed import PRINTED
from moteseal.simulate import topology
from moteseal.simulate.energy import State

AVRORA = STAGE_COSTS.simulated_mote(PAPER_COSTS.simulation)
PLAIN_S, HINTED_S = 6.699, 2.228


def by_name(stage=STAGE_COSTS):
    return {figure.figure: figure for figure in second_stage.figures(stage=stage)}


@pytest.fixture(scope="module")
def figures():
    return by_name()


def excesses(figures, part):
    rows = [row for name, row in figures.items() if part in name and row.printed]
    return [row.printed - row.computed for row in rows]


def test_every_printed_value_is_matched_or_explained(figures):
    assert figures.keys() == PRINTED.keys()
    for figure in figures.values():
        assert figure.note or abs(figure.difference) < 0.035, figure


@pytest.mark.parametrize(
    "start", ["Table 5: time", "Table 5: energy saved", "Table 11: total", "Table 11: share"]
)
def test_these_are_within_fifteen_percent(figures, start):
    rows = [row for name, row in figures.items() if name.startswith(start) and row.printed]
    assert len(rows) >= 2
    assert all(abs(row.difference) < 0.15 for row in rows)


@pytest.mark.parametrize(
    ("name", "plain", "hinted"),
    [
        ("Table 5: time, vBNN-IBS", 7, 0),
        ("Table 5: time, vBNN-IBS, accelerated", 3, 1),  # nodes 1, 5, 9 and 13
        ("Table 12: time, vBNN-IBS, accelerated", 2, 1),
        ("Table 13: time, vBNN-IBS, accelerated", 4, 0),
        ("Table 14: time, vBNN-IBS", 6, 0),
    ],
)
def test_a_flood_lasts_as_long_as_its_slowest_chain(figures, name, plain, hinted):
    assert figures[name].computed == pytest.approx(plain * PLAIN_S + hinted * HINTED_S, rel=0.005)


def test_the_gaps_are_as_the_notes_say(figures):
    seconds, joules = excesses(figures, ": time, "), excesses(figures, ": energy, ")
    assert len(seconds) == len(joules) == 10
    assert 2.6 <= min(seconds) <= max(seconds) <= 5.8
    assert 7 <= min(joules) <= max(joules) <= 12.5
    assert all(-3.5 <= gap <= -2 for gap in excesses(figures, ": energy saved")[2:])


def test_the_papers_table_10_agrees_with_our_energy_and_not_with_its_table_5(figures):
    table_10 = {
        State.STANDBY: 373.02,
        State.IDLE: 324.58,
        State.TRANSMIT: 35.5e-3,
        State.RECEIVE: 71.03e-3,
        State.ACTIVE: 107.04,
    }
    time, energy = figures["Table 5: time, vBNN-IBS"], figures["Table 5: energy, vBNN-IBS"]
    assert sum(table_10.values()) / 16 == pytest.approx(time.printed, abs=0.01)
    joules = sum(AVRORA.watts(state) * seconds for state, seconds in table_10.items())
    assert round(joules) == 32
    assert energy.computed == pytest.approx(joules, rel=0.02)


def test_the_lifetime_is_the_usable_energy_over_that_of_a_minute(figures):
    scheme = "vBNN-IBS, accelerated"
    time, energy, minute, lifetime, first_death = (
        figures[f"{start} {scheme}"].computed
        for start in (
            "Table 5: time,",
            "Table 5: energy,",
            "Table 7:",
            "Lifetime:",
            "Lifetime to the first dead node:",
        )
    )
    assert minute == pytest.approx(energy + (60 - time) * 16 * 4.44e-3)
    assert lifetime == pytest.approx((423_360 - 296_352) / minute)
    assert first_death < 0.8 * lifetime


def test_collisions_cost_hints(figures):
    assert 0 < figures["Table 5, with collisions: nodes that use a hint"].computed < 11


def test_other_unit_costs_give_other_results(figures):
    slower = replace(STAGE_COSTS.simulation, ibs=2 * PLAIN_S)
    changed = by_name(replace(STAGE_COSTS, simulation=slower, standby_w=1e-3))
    time, energy = "Table 5: time, vBNN-IBS", "Table 5: energy, ECDSA"
    assert changed[time].computed == pytest.approx(2 * figures[time].computed, rel=0.001)
    assert changed[time].measured == figures[time].measured
    assert changed[energy].computed < figures[energy].computed - 1


@pytest.mark.parametrize(
    ("network", "unaided"),
    [
        (topology.grid(), {1, 4, 9, 13, 14}),
        (topology.circle(), {4, 6, 7, 10, 11, 13}),
        (topology.cubes(), {1, 2, 3, 4, 5, 7, 9, 11, 14, 16}),
        (topology.cubes_from_corner(), {1, 3, 14, 16}),
    ],
)
def test_the_nodes_that_the_paper_lists_use_hints(network, unaided):
    settings = replace(second_stage.setting(network, STAGE_COSTS, AVRORA), mode="paper-basic")
    result, active_w = diffuse(settings, STAGE_COSTS.air_s), AVRORA.watts(State.ACTIVE)
    busy_s = {node: own[State.ACTIVE] / active_w for node, own in enumerate(result.joules, 1)}
    assert busy_s == pytest.approx({n: PLAIN_S if n in unaided else HINTED_S for n in range(1, 17)})
    in_rounds = count_flood(settings, set(map(network.find, settings.relays)))
    assert result.packets == in_rounds.sent.total()


def test_the_papers_setting_refuses_faults():
    settings = second_stage.setting(topology.grid(), STAGE_COSTS, AVRORA)
    for fault in ({"loss": 0.1}, {"forgers": 1}):
        with pytest.raises(ValueError, match="no loss and no attackers"):
            diffuse(replace(settings, mode="paper-plain", **fault), STAGE_COSTS.air_s)
