"""The search for releasing nodes and relays."""

import json
import math
from dataclasses import asdict, replace
from itertools import product
from random import Random

import pytest

from moteseal.plan.annealing import anneal
from moteseal.plan.diffusion import ideal_flood, search_diffusion
from moteseal.plan.ideal_flood import IdealFlood, Role, Timing
from moteseal.reproduce.benzaid.lockstep import count_flood
from moteseal.simulate import topology
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.energy import MOTES, State
from moteseal.simulate.link import Link

MICAZ = MOTES["micaz"]
TIMING = Timing(command_s=0.5, hint_s=0.25, wait_s=1, unhinted_s=6, hinted_s=2)
IRREGULAR = replace(topology.scattered(8, 1), range_m=6, station=(0, 0, 0))


def listening(network, **options):
    return FloodSettings(network, **{"link": Link(), **options})


def hinting(network, **options):
    return listening(network, mode="paper-basic", insecure=True, **options)


@pytest.fixture(scope="module")
def on_the_grid():
    return search_diffusion(listening(topology.grid(), standby=True))


def test_a_line_of_three_costs_what_its_timeline_shows():
    flood = IdealFlood(topology.grid(3, 1), TIMING, MICAZ, standby=True)
    # Verifying from 1.5 to 7.5, from 8.25 to 10.25, and from 11.75 to 17.75.
    seconds = {
        State.IDLE: 1.5 + 8.25 + 11.75,
        State.ACTIVE: 6 + 2 + 6,
        State.TRANSMIT: 0.75 + 0.5,
        State.STANDBY: 9.5 + 7,
    }
    joules = sum(MICAZ.watts(state) * s for state, s in seconds.items())
    estimate = flood.estimate([Role.RELEASE, Role.RELAY, Role.SILENT])
    assert estimate == pytest.approx((joules, 17.75, 1))
    assert flood.estimate([Role.RELEASE, Role.SILENT, Role.RELAY]).energy_j == math.inf


def test_a_hint_that_comes_after_the_wait_helps_nobody():
    flood = IdealFlood(topology.grid(3, 1), replace(TIMING, hint_s=2), MICAZ, standby=True)
    assert flood.estimate([Role.RELEASE] * 3).hinted == 0


@pytest.mark.parametrize("link", [None, Link(wake_s=0.125), Link(1000, 1500)])
def test_a_slow_link_delays_the_flood_and_hints_still_help(link):
    quick = ideal_flood(hinting(topology.grid(3, 1))).estimate([Role.RELEASE] * 3)
    slow = ideal_flood(hinting(topology.grid(3, 1), link=link)).estimate([Role.RELEASE] * 3)
    assert slow.hinted == quick.hinted == 2
    assert slow.latency_s > quick.latency_s + 0.5


@pytest.mark.parametrize("seed", range(4))
def test_with_equal_times_the_model_has_the_librarys_hints(seed):
    network, chance = topology.scattered(20, seed), Random(seed)
    roles = chance.choices(list(Role), k=20)
    releasers = [
        name for name, role in zip(network.names, roles, strict=True) if role is Role.RELEASE
    ]
    relays = {node for node, role in enumerate(roles) if role is not Role.SILENT}
    work = count_flood(hinting(network, releasers=releasers), relays).work
    hinted = sum(bool(ops) and "ibs-secp160r1-make-hint-plainly" not in ops for ops in work)
    in_rounds = IdealFlood(network, Timing(0, 0, 1e-3, 1, 1), MICAZ, standby=True)
    assert in_rounds.estimate(roles).hinted == hinted


@pytest.mark.parametrize("standby", [True, False])
@pytest.mark.parametrize("network", [topology.grid(4, 2), IRREGULAR])
def test_the_search_finds_what_exhaustive_search_does(network, standby):
    flood = ideal_flood(hinting(network, standby=standby))
    assert max(network.hops().values()) > 2
    patterns = [
        (flood.estimate(roles).energy_j, roles.count(Role.RELEASE))
        for roles in product(Role, repeat=8)
    ]
    for limit in (0, 2, 8):
        found = anneal(flood, [Role.RELAY] * 8, limit, Random(limit))
        assert found.count(Role.RELEASE) <= limit
        least = min(energy for energy, releasers in patterns if releasers <= limit)
        assert flood.estimate(found).energy_j == pytest.approx(least)


def test_the_search_beats_the_papers_choice(on_the_grid):
    plain, papers, limited, free, everyone, _, _ = on_the_grid.choices
    assert papers.releasers == ["1", "2", "6", "7", "11", "12"]
    assert (papers.hinted, len(papers.relays)) == (11, 10)
    assert len(limited.releasers) <= 6
    flood = ideal_flood(hinting(topology.grid(), curve="p256", standby=True))
    annealed = flood.estimate(anneal(flood, [Role.RELAY] * 16, 6, Random(0)))
    assert plain.ideal_energy_j > papers.ideal_energy_j > annealed.energy_j
    assert min(limited.ideal_energy_j, everyone.ideal_energy_j) > free.ideal_energy_j
    assert plain.energy_j > papers.energy_j > free.energy_j
    assert free.delivered == 1


@pytest.mark.parametrize("side", [2, 3])
def test_a_search_is_never_worse_than_a_pattern_within_its_limit(side):
    found = search_diffusion(listening(topology.grid(side, side), loss=0.1))
    papers, limited, free, everyone = found.choices[1:5]
    assert len(limited.releasers) <= len(papers.releasers)
    assert free.energy_j <= limited.energy_j <= papers.energy_j
    assert free.energy_j <= everyone.energy_j
    assert free.delivered == limited.delivered == 1


def test_the_safe_modes_and_a_warning_stand_beside_it(on_the_grid):
    safe = [choice for choice in on_the_grid.choices if choice.safe]
    assert [(choice.mode, choice.releasers) for choice in safe] == [("solo", []), ("vouched", [])]
    assert "forgeable" in on_the_grid.warning


def test_loss_earns_a_searched_pattern_more_relays():
    def searched(loss):
        settings = listening(topology.grid(4, 2), mote=MOTES["telosb"], loss=loss, standby=True)
        unhinted, _, *found = search_diffusion(settings).choices[:4]
        assert all(choice.delivered >= unhinted.delivered for choice in found)
        return len(found[0].relays)

    assert searched(0.4) > searched(0)


@pytest.mark.usefixtures("short_runs")
def test_a_seed_gives_one_answer():
    settings = listening(topology.grid(3, 2), seed=5)
    assert search_diffusion(settings) == search_diffusion(settings)


@pytest.mark.parametrize(
    ("network", "delivered"),
    [
        (topology.grid(1, 1), 1),
        (replace(topology.grid(2, 1), range_m=1), 0),
        (replace(topology.grid(2, 1), range_m=1, station=(0, 0, 0)), 0.5),
    ],
)
@pytest.mark.usefixtures("short_runs")
def test_lone_and_unreachable_nodes_give_finite_figures(network, delivered):
    found = search_diffusion(listening(network))
    assert {choice.delivered for choice in found.choices} == {delivered}
    json.dumps(asdict(found), allow_nan=False)
