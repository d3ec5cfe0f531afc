"""The planner's parts, each against a model or a simulator that it does not use."""

import math
from dataclasses import replace
from itertools import count

import pytest

from moteseal.keys.suites import find_suite
from moteseal.native import lib
from moteseal.plan.collection import carry
from moteseal.plan.drain import Drain
from moteseal.plan.estimates import estimate, student_t
from moteseal.plan.fit import fit
from moteseal.plan.life import HORIZON_S, Life
from moteseal.plan.options import Option
from moteseal.plan.pace import Pace
from moteseal.plan.scenario import Aggregates, Harvest, RadioSettings, Reports, Scenario
from moteseal.plan.signing import as_signed_by
from moteseal.simulate import harvest, topology
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import MOTES
from moteseal.simulate.harvest.capacitor import Capacitor
from moteseal.tables.weather import Weather
from support import bundles

pytestmark = pytest.mark.host_c

ECDSA, BLS = find_suite("ecdsa"), find_suite("bls")
MOTE = MOTES["nrf52832"]
LISTENING = RadioSettings(duty_cycle=1)
CHAIN = Scenario("chain", topology.grid(3, 1), MOTE, LISTENING, reports=Reports(3600))


def carried(scenario=CHAIN, **changes):
    scenario = replace(scenario, **changes)
    return carry(scenario, Pace.of(scenario, aggregated=True), seed=0)


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.706), (2, 4.303), (4, 2.776), (29, 2.045)])
def test_students_t_is_as_tables_have_it(freedom, t):
    assert student_t(freedom) == pytest.approx(t, abs=5e-4)


def test_an_interval_is_cut_to_what_can_be():
    assert estimate([1, 2, 3, 4, 5]).high == pytest.approx(3 + 2.776 / math.sqrt(2), abs=1e-3)
    assert estimate([1.0, 0.9], most=1).high == 1


@pytest.mark.parametrize(
    ("aggregates", "aggregated", "sample_size", "rows", "period_s"),
    [
        (None, False, 16, 3, 200),
        (Aggregates(30), True, 6, 8, 30),
        (Aggregates(75), False, 6, 8, 37.5),
    ],
)
def test_a_report_too_large_for_a_sample_takes_several_rounds(
    aggregates, aggregated, sample_size, rows, period_s
):
    pace = Pace.of(replace(CHAIN, reports=Reports(600, 48), aggregates=aggregates), aggregated)
    assert (pace.sample_size, pace.streams[0].rows) == (sample_size, rows)
    assert pace.period_s == pytest.approx(period_s)


def test_every_row_is_followed_to_the_station_and_waits_no_longer_than_the_latency():
    found = carried(reports=Reports(600), aggregates=Aggregates(60), latency_s=300)
    assert found.parents == [None, 0, 1]
    for kind, longest_s in (("reports", 300), ("aggregates", 60)):
        own = found.arrivals[kind]
        assert len(own.delays_s) == own.sent > 20
        assert 0 < max(own.delays_s) < longest_s + 5


def test_rows_that_never_arrive_are_counted():
    own = carried(radio=replace(LISTENING, loss=0.9)).arrivals["reports"]
    assert len(own.delays_s) < own.sent / 2


def test_a_shortened_round_costs_what_the_real_one_does(monkeypatch):
    pair = {"topology": topology.grid(2, 1), "radio": RadioSettings(), "reports": Reports(5400)}
    scaled = carried(**pair)
    monkeypatch.setattr("moteseal.plan.collection._LONGEST_SLEEPING_ROUND_S", 5400)
    real = carried(**pair)
    for one, other in zip(scaled.usages, real.usages, strict=True):
        assert one.radio_s == pytest.approx(other.radio_s, rel=0.1)
        assert one.work[lib.MOTESEAL_SIM_SIGNATURE] == pytest.approx(1 / 5400, rel=0.05)
    assert scaled.bytes_per_s == pytest.approx(real.bytes_per_s, rel=0.1)


def test_another_scheme_and_bundles_are_charged_their_own_work_and_bytes():
    """In a chain of three, a report from each node makes six crossings, and bundles three."""
    run, costs = carried(), UnitCosts.measured(MOTE)
    ecdsa, bls, bundled = (
        as_signed_by(Option(suite, folds, None, True, fit(MOTE.board, suite, None)), CHAIN, run)
        for suite, folds in ((ECDSA, False), (BLS, False), (BLS, True))
    )
    reports = [bundles.sign(bundles.key_of(n), b"row", {}) for n in range(2)]
    assert len(bundles.bundle(reports)) < sum(map(len, reports)) - BLS.signature_size
    sizes = [each.arrivals["reports"].bytes_on_air for each in (run, ecdsa, bls, bundled)]
    assert [sizes[0] - size for size in sizes[1:]] == pytest.approx(
        [0, 6 * 16, 6 * 64 - 3 * 48], 0.05
    )
    busy_s = [3600 * each.usages[0].seconds["compute"] for each in (ecdsa, bls, bundled)]
    signing_s = costs.of({"bls-bls12-381-sign": 1, "ecdsa-p256-sign": -1})
    assert busy_s[1] - busy_s[0] == pytest.approx(signing_s, rel=0.05)
    assert busy_s[2] - busy_s[1] == pytest.approx(costs.of({"bls-bls12-381-fold": 1}), rel=0.05)


@pytest.mark.parametrize("name", MOTES)
def test_schemes_are_charged_as_the_boards_image_runs_them(name):
    scenario = replace(CHAIN, topology=topology.grid(1, 1), mote=MOTES[name])
    run = carried(scenario)
    ecdsa, schnorr = (
        as_signed_by(Option(s, False, None, True, fit(MOTES[name].board, s, None)), scenario, run)
        for s in (ECDSA, find_suite("schnorr"))
    )
    ecdsa_s, schnorr_s = (each.usages[0].seconds["compute"] for each in (ecdsa, schnorr))
    assert ecdsa_s == pytest.approx(run.usages[0].seconds["compute"])
    assert 0.7 * ecdsa_s < schnorr_s < ecdsa_s


def test_a_death_moves_the_load_to_the_other_path():
    """In a square, node 3 reaches node 0 through 1 or 2. Relaying takes 3 W."""
    life = Life(topology.grid(2, 2), [1.0, 4.0, 1.0, 1.0], 100, Drain(None))
    assert (life.first_death_s, life.partition_s) == pytest.approx((25, 25 + 75 / 4))
    assert set(life.died_s) == {1, 2}
    curves = life.batteries()
    assert (curves.lowest[0], curves.lowest[-1]) == pytest.approx((1, 0))
    assert curves.highest[-1] == pytest.approx(1 - life.partition_s / 100)


def life_in_the_sun(load_w):
    weather = Weather("power", [0.0, 43_200.0, 86_400.0], [0.01, 0.0])
    supply = Harvest(weather, "a square wave", replace(harvest.HarvestSettings(), farads=5))
    life = Life(topology.grid(1, 1), [load_w], 2000, Drain(supply))
    return life.first_death_s, supply.hardware


def test_a_harvest_lengthens_life_as_stepping_through_the_nights_does():
    life_s, hardware = life_in_the_sun(0.0011)
    capacitor = Capacitor(hardware.full_j, hardware.decay)
    for half_days in count():
        capacitor.run(0.01 * (half_days % 2 == 0) - 0.0011, 43_200)
        if capacitor.battery_j >= 2000:
            break
    assert life_s == pytest.approx(half_days * 43_200, abs=86_400)
    assert life_in_the_sun(0.0001)[0] == HORIZON_S
