"""Commands across the Intel lab's layout, with a fifth of all frames lost. All is simulated."""

from collections import Counter
from random import Random

import pytest

from moteseal.command import wire
from moteseal.command.terms import Limits, Target
from moteseal.mesh.shelf import Shelf
from moteseal.native import lib
from moteseal.simulate.command.keys import EPOCH
from moteseal.simulate.topology import read_topology
from support.mesh_runs import Run, line
from support.public_data import public_file
from support.sieges import Forgers, revoke, sign

pytestmark = pytest.mark.host_c

JOINED_S, NODES = 900, 54
either_link = pytest.mark.parametrize("sleeps", [False, True], ids=["listening", "sleeping"])


def joined(topology, **settings):
    usual = {"channels": {}, "command_mode": "solo", "loss": 0.2, "period_s": 600}
    run = Run(topology, **usual | settings)
    run.until(JOINED_S)
    return run


def lab(range_m=8, **settings):
    return joined(read_topology(public_file("data/intel-positions.txt"), range_m)[0], **settings)


def run_until_obeyed(run, count, within_s):
    end_s = run.network.now_s + within_s
    while len(run.network.obeyed) < count and run.network.now_s < end_s:
        run.until(run.network.now_s + 10)


def obeyed(run):
    return Counter((each.node, each.payload) for each in run.network.obeyed)


def once_each(nodes, *payloads):
    return Counter((node, payload) for node in nodes for payload in payloads)


@pytest.mark.parametrize(("mode", "sleeps"), [("solo", False), ("solo", True), ("vouched", False)])
@pytest.mark.public_data
def test_amid_five_forgers_all_obey_once_even_one_that_was_off_for_ten_minutes(mode, sleeps):
    run, off = lab(command_mode=mode, sleeps=sleeps), 34
    forgers = Forgers(run, 5)
    forgers.learn(sign(run, b"forged")[:-8] + bytes(8))
    run.until(1200)
    run.network.switch_off(off)
    run.at(1800, run.network.switch_on, off)
    run.base.flood(forgers.learn(sign(run, b"open", verb=1)))
    run_until_obeyed(run, NODES, 3600)
    for node in run.motes[::3]:
        run.network.switch_on(node)
    run.until(run.network.now_s + 300)
    assert obeyed(run) == once_each(run.motes, b"open")
    assert forgers.sent > 5000


@either_link
@pytest.mark.public_data
def test_a_hundred_commands_in_a_row_are_all_obeyed(sleeps):
    """With a range of 8 m some nodes have two neighbours, and now and then lose all six copies."""
    run, payloads = lab(10, sleeps=sleeps), [b"%d" % number for number in range(100)]
    for number, payload in enumerate(payloads):
        run.base.flood(sign(run, payload, issued=EPOCH + JOINED_S + number))
    run_until_obeyed(run, 100 * NODES, 3600 if sleeps else 700)
    print(f"{(run.network.obeyed[-1].at_s - JOINED_S) / 100:.1f} s for each")
    assert obeyed(run) == once_each(run.motes, *payloads)


@either_link
@pytest.mark.public_data
def test_a_long_payload_arrives_whole_everywhere_amid_spliced_chunks(sleeps):
    run, payload = lab(sleeps=sleeps), Random(1).randbytes(1000)
    forgers, message = Forgers(run, 5), sign(run, payload)
    forgers.known += wire.frames_of(message)[1:] + wire.frames_of(sign(run, payload[::-1]))[1:]
    run.base.flood(message)
    run_until_obeyed(run, NODES, 7200)
    print(f"{run.network.obeyed[-1].at_s - JOINED_S:.0f} s")
    assert obeyed(run) == once_each(run.motes, payload)


@pytest.mark.parametrize(("sleeps", "frame_size"), [(False, 51), (True, 125)])
def test_64_kb_cross_three_hops_to_their_target_alone(sleeps, frame_size):
    run, payload = (
        joined(line(4), sleeps=sleeps, frame_size=frame_size),
        Random(2).randbytes(65_536),
    )
    run.base.flood(sign(run, payload, target=Target.node(run.fleet.address_of(3))))
    run_until_obeyed(run, 1, 40_000)
    assert obeyed(run) == once_each([3], payload)
    print(f"{run.network.obeyed[-1].at_s - JOINED_S:.0f} s")


def test_a_command_that_no_node_takes_holds_up_no_other():
    run = joined(line(2), loss=0)
    run.base.flood(sign(run, b"late", issued=EPOCH, lifetime=1))
    run.base.flood(sign(run, b"open"))
    run_until_obeyed(run, 2, 30)
    assert obeyed(run) == once_each(run.motes, b"open")


def test_a_revocation_overtakes_the_commands_that_fill_the_sink():
    run = joined(line(2), loss=0)
    sink, stolen = run.fleet.sinks[0], [sign(run, b"stolen", issued=EPOCH + n) for n in range(3)]
    statuses = [run.network.give(sink, frame) for frame in (*stolen, revoke(run, [1]))]
    assert statuses == [lib.MOTESEAL_OK, lib.MOTESEAL_OK, lib.MOTESEAL_NO_ROOM, lib.MOTESEAL_OK]
    run.base.flood(sign(run, b"open", signer=2))
    run_until_obeyed(run, 3, 200)
    assert obeyed(run) == once_each(run.motes, b"open")


@pytest.mark.public_data
def test_a_node_that_was_off_gets_a_long_list_though_the_gateway_has_forgotten_it():
    run, off = lab(), 20
    run.network.switch_off(off)
    run.base.flood(revoke(run, range(2, 2002)))
    run.until(1500)
    run.base.shelf = Shelf()
    run.network.switch_on(off)
    run.until(1900)
    forgers = Forgers(run, 0)
    for node in run.motes:
        forgers.broadcast(sign(run, b"stolen", signer=2001), [node])
    run.base.flood(sign(run, b"open", signer=2002))
    run_until_obeyed(run, NODES + 1, 200)
    assert obeyed(run) == once_each(run.motes, b"open")


def test_a_new_export_brings_back_no_command_and_no_revoked_signer():
    run = joined(line(3), loss=0)
    run.base.flood(old := sign(run, b"old", limits=Limits(rights=1)))
    run_until_obeyed(run, 3, 60)
    briefing = wire.Briefing(EPOCH + int(run.network.now_s), revoke(run, range(2, 2002)))
    provisioning = wire.Provisioning(run.fleet.command_keys.network_id, 1, bytes(16), {}, briefing)
    for node in run.motes:
        run.network.flash(node, run.fleet.export(node, provisioning))
        run.network.switch_on(node)
    run.until(1200)
    for frame in (old, sign(run, b"stolen", signer=2), sign(run, b"new")):
        run.base.flood(frame)
    run_until_obeyed(run, 7, 200)
    assert obeyed(run) == once_each(run.motes, b"old", b"new")
