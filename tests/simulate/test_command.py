import json
import os
from dataclasses import replace
from itertools import product

import pytest

from moteseal.bench.recorded import recorded
from moteseal.boards.in_process.storage import ERASE_PAGE, WRITE_BYTE
from moteseal.errors import InputError
from moteseal.simulate import topology
from moteseal.simulate.command.choice import PAPER_MODES, SAFE_MODES
from moteseal.simulate.command.flood import simulate
from moteseal.simulate.command.mesh import CommandMesh
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.costs import SAVE_LEDGER, UnitCosts
from moteseal.simulate.energy import MOTES
from moteseal.simulate.link import Link
from moteseal.simulate.mesh.network import Network
from support.command import moteseal, refusal
from support.public_data import public_file

pytestmark = pytest.mark.host_c

DENSE = replace(topology.grid(5, 4), range_m=15)  # up to eight neighbours
LISTENING, SLEEPING = Link(), None
MICAZ = MOTES["micaz"]
FREE_STORAGE = UnitCosts.measured(MICAZ).replacing({WRITE_BYTE: 0, ERASE_PAGE: 0, SAVE_LEDGER: 0})


def run(network=DENSE, link=LISTENING, **options):
    return simulate(FloodSettings(network, insecure=True, link=link, **options))


def test_a_mode_that_was_not_measured_on_a_mote_is_refused():
    with pytest.raises(InputError, match="no cost is known"):
        run(mode="paper-basic", mote=MOTES["nrf52832"])


@pytest.mark.parametrize(
    ("mode", "name"), [*product(SAFE_MODES, MOTES), *product(PAPER_MODES, ("micaz", "telosb"))]
)
def test_every_mode_reaches_every_node_and_its_energy_adds_up(mode, name):
    mote = MOTES[name].at_real_clock()
    result = run(mode=mode, mote=mote, standby=mode == "solo")
    assert (result.delivered, result.forged_accepted, result.replays_accepted) == (20, 0, 0)
    assert sum(node.energy_j for node in result.per_node) == pytest.approx(result.energy_j)
    joules = result.energy_by_state_j
    assert sum(joules.values()) == pytest.approx(result.energy_j)
    seconds = sum(joules[state.name.lower()] / mote.watts(state) for state in mote.milliamps)
    assert seconds == pytest.approx(20 * result.duration_s)
    assert (joules["standby"] > 0) == (mode == "solo")


@pytest.mark.parametrize("mode", SAFE_MODES)
def test_the_sleeping_link_floods_for_a_fraction_of_the_energy_despite_a_forger(mode):
    network = topology.grid(3, 2)
    asleep, awake = (run(network, link, mode=mode, forgers=1) for link in (SLEEPING, LISTENING))
    assert (asleep.delivered, asleep.forged_accepted) == (6, 0)
    assert sum(node.energy_j for node in asleep.per_node) == pytest.approx(asleep.energy_j)
    assert asleep.energy_j / asleep.duration_s < 0.6 * awake.energy_j / awake.duration_s


def test_a_second_sink_shortens_a_flood():
    chain = topology.grid(6, 1)
    both_ends = replace(chain, more_sinks=((60, 0, 0),))
    assert run(both_ends).latency_s == pytest.approx(run(chain).latency_s / 2, rel=0.05)


def test_each_node_verifies_for_itself_at_the_recorded_cost():
    result = run(topology.grid(6, 1), costs=FREE_STORAGE.replacing({"aes-block": 0}))
    seconds = recorded()["atmega128", "ibs-p256-verify-first", 4].cost / 7_372_800
    assert result.work["ibs-p256-verify-first"] == 6
    assert result.latency_s == pytest.approx(6 * seconds, rel=0.02)
    assert result.energy_by_state_j["active"] == pytest.approx(6 * seconds * 0.0828, rel=0.02)


def test_other_unit_costs_give_other_results():
    costs = FREE_STORAGE.replacing({"ibs-p256-verify-first": 5})
    assert run(topology.grid(6, 1), costs=costs).latency_s == pytest.approx(30, rel=0.01)


def test_storage_writes_take_time():
    slow, free = (run(topology.grid(1, 1), costs=costs) for costs in (None, FREE_STORAGE))
    saving_s = UnitCosts.measured(MICAZ).seconds[SAVE_LEDGER]
    written = (slow.latency_s - free.latency_s - saving_s) / MICAZ.write_s
    assert written > 20
    assert written == pytest.approx(round(written))


def test_warm_nodes_have_the_signers_key():
    assert set(run(warm=True).work) == {"ibs-p256-verify-cached", "sha256-block"}


def test_vouching_saves_full_verifications():
    assert run(mode="vouched").work["ibs-p256-make-hint"] < 20


@pytest.mark.parametrize(
    ("network", "unaided"), [(topology.grid(), 5), (topology.circle(), 6), (topology.cubes(), 10)]
)
def test_no_more_nodes_are_accelerated_than_in_the_paper(network, unaided):
    """Collisions can cost a node its hint, and its neighbours in one round can give it one."""
    work = run(network, mode="paper-basic").work
    assert work["ibs-secp160r1-verify-hinted"] == 16
    assert unaided <= work["ibs-secp160r1-make-hint-plainly"] < 16


@pytest.mark.parametrize("link", [LISTENING, Link(wake_s=0.5), Link(1000, 1500)])
def test_nodes_wait_long_enough_for_a_hint_on_any_link(link):
    result = run(topology.grid(3, 1), mode="paper-basic", releasers=["1", "2"], link=link)
    assert (result.delivered, result.work["ibs-secp160r1-make-hint-plainly"]) == (3, 1)


def test_only_relays_send():
    result = run(topology.grid(4, 1), relays=["1", "3"])
    assert [node.latency_s is not None for node in result.per_node] == [True, True, False, False]
    assert result.per_node[1].seconds_to_end["transmit"] == 0


def test_each_nodes_states_are_timed_to_the_end_of_the_run():
    result = run(topology.grid(3, 1))
    for node in result.per_node:
        assert sum(node.seconds_to_end.values()) == pytest.approx(result.latency_s + 30.5, abs=0.5)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("mode", SAFE_MODES)
def test_forgers_neither_deceive_nor_block(mode, seed):
    result = run(mode=mode, forgers=3, seed=seed)
    assert (result.nodes, result.delivered, result.forged_accepted) == (20, 20, 0)
    assert result.failure_reports > 0


@pytest.mark.parametrize("mode", PAPER_MODES)
def test_one_forger_deceives_just_the_modes_that_take_hints_from_anyone(mode):
    result = run(mode=mode, forgers=1, forger_rate=0.2)
    assert (result.forged_accepted > 0) == (mode not in ("paper-plain", "paper-ecdsa"))


@pytest.mark.parametrize("tolerate", [1, 2])
def test_vouched_holds_with_v_captured_neighbours_and_falls_with_one_more(tolerate):
    held = run(mode="vouched", tolerate=tolerate, captured=tolerate)
    assert (held.nodes, held.delivered, held.forged_accepted) == (20 - tolerate,) * 2 + (0,)
    assert run(mode="vouched", tolerate=tolerate, captured=tolerate + 1).forged_accepted > 0


def test_solo_trusts_no_captured_node():
    result = run(captured=3)
    assert (result.delivered, result.forged_accepted) == (17, 0)


def test_storage_outlives_reboots_and_stops_replays(monkeypatch):
    options = {"reboots": 20, "replays": 4, "costs": FREE_STORAGE}
    result = run(**options)
    assert (result.delivered, result.replays_accepted) == (20, 0)

    def forget(mesh, node):
        Network.switch_off(mesh, node)
        mesh.flash(node, mesh.fleet.export(node))

    monkeypatch.setattr(CommandMesh, "switch_off", forget)
    assert run(**options).replays_accepted > 0


def test_nothing_arrives_if_every_frame_is_lost():
    result = run(loss=1)
    assert (result.delivered, result.latency_s, result.energy_j) == (0, None, 0)


def command(*arguments, **options):
    return moteseal("simulate", "command", *arguments, **options)


def test_the_seed_alone_decides_the_result_in_any_process():
    def printed(seed, **options):
        faults = ("--forgers", 1, "--captured", 1, "--replays", 1, "--reboots", 2, "--loss", 0.1)
        arguments = ("--nodes", 15, "--mode", "vouched", *faults, "--seed", seed, "--json")
        return json.loads(command(*arguments, **options).stdout)

    first = printed(1)
    other_hashes = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    assert first == printed(1, env=os.environ | {"PYTHONHASHSEED": other_hashes})
    assert first["energy_j"] != printed(2)["energy_j"]


def test_a_disconnected_network_is_named(tmp_path):
    path = tmp_path / "floor.csv"
    path.write_text("node,x,y\nhall,0,0\nlab,5,0\nshed,90,0\n")
    done = command("--positions", path, "--range", 6)
    assert done.stdout.startswith("Simulated")
    assert "2 of 3 honest nodes" in done.stdout
    assert "disconnected" in done.stderr
    moved = command("--positions", path, "--range", 6, "--source", "shed", "--json")
    assert json.loads(moved.stdout)["delivered"] == 1


@pytest.mark.public_data
def test_the_intel_lab_is_reached_despite_forgers():
    positions = public_file("data/intel-positions.txt")
    done = command("--positions", positions, "--range", 8, "--forgers", 5, "--json")
    result = json.loads(done.stdout)
    assert (result["nodes"], result["delivered"], result["forged_accepted"]) == (54, 54, 0)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--mode paper-basic", "needs --insecure"),
        ("--curve secp160r1", "needs --insecure"),
        ("--mode trusting", "unknown mode"),
        ("--topology 0x4", "from 1 to"),
        ("--topology star", "unknown topology"),
        ("--positions floor.csv", "needs --range"),
        ("--loss nan", "probability"),
        ("--forgers -1", "--forgers must be"),
        ("--captured 5", "5 neighbours"),
    ],
)
def test_unusable_options_are_refused(arguments, complaint):
    assert complaint in refusal("simulate", "command", *arguments.split())


@pytest.mark.parametrize("network", [topology.grid(), topology.circle(), topology.cubes()])
def test_hidden_neighbours_do_not_repeat_in_step(network):
    """Back-offs are random, so a run may be spared collisions. Most are not."""
    results = [run(network, seed=seed) for seed in range(5)]
    assert sum(result.traffic["frames_collided"] > 0 for result in results) >= 3
    assert [result.delivered for result in results] == [16] * 5
