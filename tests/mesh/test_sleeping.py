"""The sleeping link, in the simulator."""

from dataclasses import replace
from decimal import Decimal
from random import Random
from statistics import fmean

import pytest

from moteseal.command import wire as commands
from moteseal.native import lib
from moteseal.simulate.command.keys import EXPIRY
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import MOTES
from moteseal.simulate.mesh.network import Row
from moteseal.simulate.topology import grid, read_topology
from support.mesh_runs import (
    CHANNELS,
    SEALED,
    SIGNED,
    Run,
    line,
    message_in,
    record_frames,
    with_message,
)
from support.public_data import public_file

pytestmark = pytest.mark.host_c

HOUR = 3600


def sleepers(topology, **settings):
    return Run(topology, sleeps=True, **{"drift_ppm": 50} | settings)


def command(run, counter):
    return commands.build_command(run.fleet.command_keys.user, counter, EXPIRY, b"open")


def drawn_until(run, end_s):
    """Each mote's mean microamps and duty cycle, from now on."""

    def so_far(node):
        return sum(network.draw_j(node).values()), network.duty_cycle(node) * network.now_s

    network = run.network
    before, length_s = [so_far(node) for node in run.motes], end_s - network.now_s
    run.until(end_s)
    pairs = [(so_far(node), old) for node, old in zip(run.motes, before, strict=True)]
    microamps = [1e6 * (new[0] - old[0]) / 3 / length_s for new, old in pairs]
    return microamps, [(new[1] - old[1]) / length_s for new, old in pairs]


def wake_times(node):
    return node.radio.wake, [(peer.address, peer.wake, peer.skew) for peer in node.radio.peers]


@pytest.mark.public_data
def test_the_intel_lab_lives_540_days_and_obeys_within_a_minute():
    """Four 12-bit values every 31 s, three signed rows every 10 minutes, and one command."""
    topology = read_topology(public_file("data/intel-positions.txt"), 8)[0]
    channels = [replace(channel, high=Decimal(4000)) for channel in CHANNELS]
    run = sleepers(
        topology,
        channels=dict.fromkeys(range(54), channels),
        loss=0.05,
        period_s=31,
        command_mode="solo",
    )
    rounds = range(HOUR // 31, 8 * HOUR // 31)
    for node in run.motes:
        rows = [Row((r - 0.4) * 31, [r, 1, 2, 3]) for r in rounds]
        signed = [row for row in rows if (row.due_s + 11 * node) % 600 < 3 * 31]
        rows += [replace(row, carriage=SIGNED) for row in signed]
        run.give(node, sorted(rows, key=lambda row: row.due_s))
    run.until(2 * HOUR)
    run.at(5 * HOUR, run.base.flood, command(run, 1))
    microamps, duty_cycles = drawn_until(run, 8 * HOUR)
    run.until(8.5 * HOUR)
    run.assert_all_stored()
    assert 0.8 * 2500e3 / max(microamps) / 24 >= 540
    assert fmean(duty_cycles) <= 0.003
    assert sorted(obeyed.node for obeyed in run.network.obeyed) == list(run.motes)
    assert max(obeyed.at_s for obeyed in run.network.obeyed) <= 5 * HOUR + 60


@pytest.mark.parametrize("frame_size", [51, 125])
def test_everything_crosses_a_lossy_mesh_through_restarts_and_an_outage(frame_size):
    run = sleepers(grid(3, 3), loss=0.2, frame_size=frame_size, spool=False)
    run.feed(60, (SEALED, SIGNED), first=30)
    run.at(400, run.network.switch_on, 0)
    run.at(500, run.network.switch_on, run.fleet.sinks[0])
    run.at(1200, run.base.stop)
    run.at(2000, run.base.start)
    run.until(3 * HOUR)
    run.assert_all_stored()


def test_merging_saves_a_fifth_or_more():
    runs = [sleepers(grid(4, 4), merges=merges).feed(60, first=20) for merges in (True, False)]
    runs.append(sleepers(grid(4, 4)))
    for run in runs:
        run.until(HOUR)
        run.assert_all_stored()
    merged, singly, idle = (run.joules() for run in runs)
    assert merged - idle <= 0.8 * (singly - idle)


def test_periods_follow_the_published_rule():
    run = sleepers(line(3))
    run.until(10)
    before = [node.radio.wake for node in run.network.nodes]
    steps = {}
    for step in range(12):
        run.until(10.5 + step / 4)
        for index, node in enumerate(run.network.nodes):
            if node.radio.wake != before[index]:
                steps[node.radio.address] = (node.radio.wake - before[index]) % 2**16
                before[index] = node.radio.wake
    assert steps == {1: 1010, 2: 1060, 3: 982, 4: 1032}


def test_the_tree_keeps_still_while_the_station_is_down():
    run = sleepers(grid(4, 4)).feed(200, first=20)
    run.until(1800)
    parents = run.parents()
    run.base.stop()
    run.until(1800 + 2 * HOUR)
    assert run.parents() == parents


def test_a_sender_waits_asleep_whichever_way_the_clocks_drift():
    """A train that waited awake would last half a second."""
    for sign in 1, -1:
        run = sleepers(line(2), period_s=300).feed(60, nodes=[1])
        parent, child = run.network.nodes[0], run.network.nodes[1]
        parent.drift, child.drift = sign * 50e-6, -sign * 50e-6
        run.until(2 * HOUR)
        frames, sent_us = child.tally.frames, child.tally.traffic_us[lib.MOTESEAL_SIM_PACKETS]
        run.until(5 * HOUR)
        assert child.tally.traffic_us[lib.MOTESEAL_SIM_PACKETS] - sent_us < 36 * 15_000
        assert child.tally.frames - frames >= 36
        [peer] = (peer for peer in child.radio.peers if peer.address == 1)
        assert peer.skew / 65536 / 1024 == pytest.approx(-sign * 100e-6, rel=0.1)


def test_a_child_finds_a_parent_whose_wake_has_moved_with_a_restart():
    run = sleepers(line(2)).feed(40, nodes=[1], first=10)
    run.at(600, run.network.switch_on, 0)
    run.until(2400)
    run.assert_all_stored()


def test_the_tree_closes_round_a_dead_relay():
    run = sleepers(grid(3, 3), loss=0.05).feed(40, first=20)
    run.until(900)
    run.network.switch_off(dead := run.network.busiest_relay())
    run.until(HOUR)
    assert dead not in run.parents()
    assert {node for node, _ in run.missing()} <= {dead}


def test_children_leave_a_parent_whose_battery_runs_down():
    run = sleepers(grid(2, 2))
    run.until(600)
    run.network.set_energy(tired := run.network.parent(3), 10)
    run.until(HOUR)
    assert run.network.parent(3) in {1, 2} - {tired}


def test_a_node_with_no_neighbour_draws_little_and_joins_when_one_comes():
    run = sleepers(line(1))
    run.until(2)
    run.network.switch_off(1)
    [microamps], [duty_cycle] = drawn_until(run, 24 * HOUR)
    assert microamps < 60
    assert duty_cycle < 0.001
    run.network.switch_on(1)
    run.until(24 * HOUR + 60)
    assert run.parents() == [1]


def test_a_node_wakes_and_takes_a_frame_while_it_verifies():
    costs = UnitCosts.measured(MOTES["micaz"]).replacing({"ibs-p256-verify-first": 20})
    run = sleepers(line(2), costs=costs, command_mode="solo")
    run.until(600)
    relay, frame = run.network.nodes[0], command(run, 1)
    run.base.flood(frame)
    while relay.free_us < 1e6 * (run.network.now_s + 10):
        run.until(run.network.now_s + 0.1)
    received, began_s = relay.tally.received, run.network.now_s
    run.until(began_s + 10)
    assert relay.tally.received == received + 1  # a further copy of the sink's
    run.until(began_s + 90)
    assert [obeyed.node for obeyed in run.network.obeyed] == [0, 1]


def test_forged_and_replayed_frames_move_no_wake_and_no_route():
    run, chance = sleepers(grid(3, 3)).feed(10, (SEALED, SIGNED), first=10), Random(1)
    frames = record_frames(run)
    run.until(1800)
    old, parents, stored, heard = frames.copy(), run.parents(), len(run.base.readings), 0
    for step in range(1500):
        _, frame = chance.choice(old)
        if chance.random() < 0.3:
            frame = with_message(chance.randbytes(16), frame, message_in(frame))
        for index, node in enumerate(run.network.nodes):
            if frame[5:7] in (b"\xff\xff", node.radio.address.to_bytes(2, "little")):
                before = wake_times(node)
                heard += run.network.hear(index, frame)
                assert wake_times(node) == before
        run.until(1800 + step)
        assert run.parents() == parents
    assert heard > 1500
    assert len(run.base.readings) == stored
    assert run.base.faults == []


def test_replayed_beacons_and_probes_cannot_keep_a_radio_sending():
    """They come from a part of the mesh that the victim cannot reach."""
    run = sleepers(line(5))
    frames = record_frames(run, [3, 4])
    run.until(600)
    beacons = [frame for _, frame in frames if frame[5:7] == b"\xff\xff"]
    probe = next(frame for _, frame in frames if message_in(frame)[0] == 0x61)
    probe = with_message(run.fleet.network_key, probe[:5] + b"\1\0" + probe[7:], message_in(probe))
    for step in range(2 * HOUR // 2):
        run.at(600 + 2 * step, run.network.hear, 0, [probe, *beacons][step % (1 + len(beacons))])
    run.until(600 + HOUR)
    assert drawn_until(run, 600 + 2 * HOUR)[1][0] < 0.01
    assert run.parents()[0] == run.fleet.sinks[0]


def test_forged_acknowledgements_delay_readings_only_while_they_last():
    run = sleepers(line(2)).feed(60, nodes=[1], first=10)
    run.until(600)
    child = run.network.nodes[1]
    child.hears_forgeries = True
    run.until(1200)
    stored, child.hears_forgeries = len(run.base.readings), False
    run.until(HOUR)
    assert stored < 15
    run.assert_all_stored()


@pytest.mark.parametrize("sleeps", [False, True])
def test_a_row_that_waits_for_its_batch_holds_up_no_acknowledgement(sleeps):
    run = Run(line(1), sleeps=sleeps, period_s=5)
    rows = [Row(300 + 5 * n, [n, 0, 0, 0]) for n in range(200)]
    run.give(0, [replace(rows[0], carriage=SIGNED), *rows])
    run.until(1500)
    run.assert_all_stored()
    assert run.network.nodes[0].mote.session.asked.status.serial < 30
