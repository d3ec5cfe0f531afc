"""Whole plans of small networks."""

import json
from dataclasses import asdict, replace

import pytest

from moteseal.errors import InputError
from moteseal.keys.suites import find_suite
from moteseal.plan import planner
from moteseal.plan.options import list_options
from moteseal.plan.scenario import (
    Aggregates,
    Candidates,
    Commands,
    RadioSettings,
    Reports,
    Scenario,
)
from moteseal.simulate import topology
from moteseal.simulate.energy import MOTES
from moteseal.simulate.sweep import Sweep

pytestmark = pytest.mark.usefixtures("short_runs")

ECDSA, SCHNORR, BLS = map(find_suite, ("ecdsa", "schnorr", "bls"))
LISTENING = RadioSettings(duty_cycle=1)
CHAIN = Scenario(
    "chain", topology.grid(4, 1), MOTES["telosb"], LISTENING, reports=Reports(600), seeds=2
)


def planned(*suites, modes=None, **changes):
    scenario = replace(CHAIN, candidates=Candidates(suites or None, modes), **changes)
    plan = planner.plan(scenario, Sweep(jobs=1))
    json.dumps(asdict(plan), allow_nan=False)
    return plan


def test_radios_that_always_listen_last_days_whatever_the_scheme():
    plan = planned(SCHNORR, ECDSA)
    advice, best = plan.recommendation, plan.candidates[0]
    assert best.first_death_s.mean == pytest.approx(27_000 / (3 * 0.02005), rel=1e-3)
    assert advice.candidate == best.name == "ecdsa-p256"
    assert any('"schnorr-p256" would last as long' in reason for reason in advice.reasons)
    assert advice.levers[0].change.startswith("Let the radios sleep")
    assert advice.levers[0].gain > 30


@pytest.mark.parametrize("name", ["nrf51822", "nrf52832"])
def test_a_cortex_m_board_is_planned_with_what_is_measured_on_it(name):
    traffic = {"commands": Commands(3600), "aggregates": Aggregates(600)}
    plan = planned(mote=MOTES[name], topology=topology.grid(2, 1), insecure=True, **traffic)
    assert any("secp160r1" in candidate.name for candidate in plan.candidates)
    assert plan.recommendation.candidate.startswith("ecdsa-p256, solo")
    assert plan.candidates[0].first_death_s.mean == pytest.approx(27_000 / (3 * 0.020005), rel=1e-3)


def test_bundles_would_win_where_bytes_are_dear_but_no_image_folds_them():
    plan = planned(ECDSA, BLS, radio=RadioSettings("acoustic"), mote=MOTES["nrf52832"])
    assert [(candidate.name, candidate.ruled_out) for candidate in plan.candidates] == [
        ("bls-bls12-381", None),
        ("ecdsa-p256", None),
        ("bls-bls12-381 bundled", "needs firmware that you would have to write"),
    ]
    assert any('bundled" would last' in reason for reason in plan.recommendation.reasons)
    best = plan.candidates[0]
    assert best.typical.busiest == 0
    assert best.partition_s == best.first_death_s
    assert [row.hops for row in plan.break_even] == [1, 1, 1]


def test_a_weak_scheme_is_compared_but_never_recommended():
    weak = find_suite("schnorr", "secp160k1", insecure=True)
    plan = planned(ECDSA, weak, radio=RadioSettings("acoustic"), insecure=True)
    safe, unsafe = plan.candidates
    assert unsafe.first_death_s.mean > 1.05 * safe.first_death_s.mean
    assert (plan.recommendation.candidate, unsafe.ruled_out) == (safe.name, "is not safe")


def test_unnamed_weak_choices_come_once_and_only_where_they_can_work():
    def names(network):
        scenario = replace(CHAIN, topology=network, commands=Commands(600), insecure=True)
        return [option.name for option in list_options(scenario) if not option.safe]

    assert len(names(topology.grid())) == 10 + 5
    assert set(names(topology.grid())) - set(names(CHAIN.topology)) == {
        "ecdsa-p256, paper-enhanced"
    }


def test_commands_cost_life_and_need_room():
    micaz = {"radio": RadioSettings(duty_cycle=0.01), "mote": MOTES["micaz"]}
    commanded = {"modes": ("solo",), "commands": Commands(600)}
    quiet, plan = planned(ECDSA, **micaz).candidates[0], planned(ECDSA, **micaz, **commanded)
    (best,) = plan.candidates
    assert best.first_death_s.mean < 0.95 * quiet.first_death_s.mean
    assert best.services["commands"].delivery.mean == 1
    arrivals = [node.command_s for node in best.typical.nodes]
    assert arrivals == sorted(arrivals)
    assert plan.diffusion.choices

    unfit = planned(BLS, topology=topology.grid(1, 1), **commanded)
    assert {candidate.ruled_out for candidate in unfit.candidates} == {"does not fit the chip"}
    assert unfit.recommendation.reasons[0].endswith("or leave commands out.")


def test_readings_for_the_station_alone_are_aggregated_with_no_scheme():
    radio = RadioSettings(duty_cycle=0.001)
    plan = planned(ECDSA, reports=None, aggregates=Aggregates(3600), radio=radio)
    assert [(c.name, c.suite) for c in plan.candidates] == [
        ("aggregated", None),
        ("ecdsa-p256", "ecdsa-p256"),
    ]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"reports": Reports(0.01)}, "cannot keep up with the traffic"),
        ({"radio": replace(LISTENING, loss=0.9)}, "loses most reports"),
        (
            {"commands": Commands(3600), "modes": ("vouched",), "mote": MOTES["nrf52832"]},
            "you would have to write",
        ),
    ],
)
def test_a_plan_says_when_nothing_works(changes, reason):
    advice = planned(ECDSA, **changes).recommendation
    assert advice.candidate is None
    assert reason in advice.reasons[0]


def test_vouched_is_compared_on_sleeping_radios_but_costs_more_and_is_not_recommended():
    traffic = {"reports": None, "commands": Commands(600), "topology": topology.grid(2, 2)}
    plan = planned(radio=RadioSettings(), mote=MOTES["micaz"], **traffic)
    solo, vouched = plan.candidates
    assert (plan.recommendation.candidate, vouched.name) == ("solo", "vouched")
    assert vouched.ruled_out == "needs firmware that you would have to write"
    assert vouched.first_death_s.mean < solo.first_death_s.mean


def test_a_lone_node_may_outlast_the_horizon():
    plan = planned(topology=topology.grid(1, 1), battery_j=1e9)
    assert all(c.safe and c.first_death_s.low == plan.horizon_s for c in plan.candidates)
    assert plan.recommendation.reasons[0].startswith("No battery runs out within 20 years")
    assert plan.recommendation.levers == []


def test_by_default_the_radios_sleep_and_a_busy_relay_earns_a_sink_and_a_longer_latency():
    busy = {"radio": RadioSettings(), "reports": Reports(60), "latency_s": 0}
    plan = planned(ECDSA, **busy)
    best, levers = plan.candidates[0], plan.recommendation.levers
    assert best.duty_cycle.mean < 0.01
    assert best.services["reports"].arrived == best.services["reports"].sent
    assert any("a latency of 15 min" in lever.change for lever in levers)
    assert any("add a sink beside node 3" in lever.change for lever in levers)

    both = planned(ECDSA, topology=replace(CHAIN.topology, more_sinks=((40, 0, 0),)), **busy)
    assert [node.parent for node in both.candidates[0].typical.nodes] == [None, 0, 3, None]
    assert both.candidates[0].first_death_s.mean > 1.2 * best.first_death_s.mean
    assert [place.hops for place in both.layout.nodes] == [1, 2, 2, 1]


def test_a_network_that_starts_apart_is_refused():
    with pytest.raises(InputError, match="no path"):
        planned(topology=replace(topology.grid(2, 1), range_m=1))
