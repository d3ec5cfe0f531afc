"""Junk costs bounded work, is reported, and does not keep out the real command."""

import random

import pytest

from moteseal.command import wire
from support.commands import Fleet, Node, attestation, beacon, junk, link_key
from support.meshes import flood, grid

pytestmark = pytest.mark.host_c

FLEET = Fleet()
REAL = FLEET.command()


def besiege(node, senders, seconds):
    rng = random.Random(1)
    for _ in range(seconds):
        node.receive(junk(REAL, rng), rng.choice(senders))
        node.run(1000)


@pytest.mark.parametrize("senders", [[7], range(7, 12), range(60_000)], ids=len)
def test_junk_costs_bounded_work_and_writes_no_ledger(senders):
    node = Node(FLEET)
    besiege(node, senders, 1500)
    assert 100 <= node.work["IBS_VERIFY_FIRST"] <= 16 + 1500 // 15
    assert len(node.reports) == 3
    assert len(node.sent) <= 1500 // 8 + 1
    assert set(node.storage.cells[320:]) == {0xFF}


def test_true_commands_spend_no_budget():
    node = Node(FLEET)
    frames = [FLEET.command(counter) for counter in range(1, 21)]
    frames += [FLEET.addressed(counter, to=2) for counter in range(21, 41)]
    assert [node.hear(frame) for frame in frames] == ["ACCEPTED"] * 20 + ["RELAYED"] * 20
    assert node.state.tokens == node.config.burst


def test_a_relay_that_hears_true_commands_in_a_circle_does_bounded_work():
    node = Node(FLEET)
    frames = [FLEET.addressed(counter, to=2) for counter in range(1, 11)]
    for frame in frames * 10:
        node.hear(frame)
    assert node.verdicts == ["RELAYED"] * (10 + 12)


def test_a_frame_that_failed_is_not_verified_again():
    node = Node(FLEET)
    forged = junk(REAL, random.Random(1))
    assert {node.hear(forged, sender) for sender in range(20)} == {"FORGED"}
    assert node.multiplications() == {"IBS_VERIFY_FIRST": 1}


def test_junk_with_the_same_signer_and_counter_shadows_nothing():
    node = Node(FLEET)
    rng = random.Random(1)
    assert node.hear(junk(REAL, rng)) == "FORGED"
    for frame in (junk(REAL, rng), REAL, junk(REAL, rng)):
        node.receive(frame)
    node.poll()
    assert (node.delivered, node.sent) == ([b"open"], [REAL])


@pytest.mark.parametrize("queue_size", [1, 2, 4])
def test_five_forgers_leave_a_slot_and_budget_for_the_real_command(queue_size):
    node = Node(FLEET, queue_size=queue_size)
    besiege(node, range(7, 12), 300)
    assert node.hear(REAL, 2) == "ACCEPTED"


def test_a_forger_cannot_taint_the_real_command_by_sending_it_first():
    node = Node(FLEET)
    besiege(node, [7], 8)
    assert node.hear(REAL, 7) == "QUEUED"
    assert node.hear(REAL, 2) == "ACCEPTED"


def test_one_sender_cannot_hold_the_whole_queue():
    node = Node(FLEET)
    rng = random.Random(1)
    assert [node.receive(junk(REAL, rng), 7) for _ in range(4)] == ["QUEUED"] * 3 + ["BUSY"]
    assert node.receive(REAL, 8) == "QUEUED"


def test_a_true_endorsement_gets_past_a_forger_who_uses_the_neighbours_address():
    node = Node(FLEET, neighbours=[2])
    besiege(node, [2], 100)
    assert beacon(0, crowded=True) in node.sent
    node.hear(attestation(2, [1], REAL)[:-1] + b"\0")
    assert node.hear(REAL, 2) == "BUSY"
    node.hear(attestation(2, [1], REAL))
    node.hear(REAL, 2)
    assert node.delivered == [b"open"]


def test_an_endorsement_does_not_make_a_forgery_true():
    node = Node(FLEET, neighbours=[2])
    forged, _ = FLEET.forgery()
    node.hear(attestation(2, [1], forged))
    assert node.hear(forged, 2) == "FORGED"


def test_calls_for_help_get_a_bounded_number_of_endorsed_copies():
    neighbours = range(2, 14)
    node = Node(FLEET, neighbours=neighbours, repeats=0)
    node.hear(REAL)
    for _ in range(200):
        node.hear(beacon(0, crowded=True, trail=[REAL]))
        node.run(1000)
    answer = [attestation(1, neighbours[:10], REAL), attestation(1, neighbours[10:], REAL), REAL]
    assert node.sent == [REAL] + answer * 6


@pytest.mark.parametrize("mode", ["solo", "vouched"])
@pytest.mark.parametrize("addresses", ["own", "random", "neighbours"])
def test_a_mesh_under_siege_gets_the_command(mode, addresses):
    rng = random.Random(2)
    links = grid(4, diagonals=False)
    nodes = {a: Node(FLEET, mode, a, links[a], queue_size=2) for a in links}
    injections = [(100_000, 1, REAL, 999)]
    for victim in list(links)[1:]:
        senders = {"own": range(50, 55), "random": range(50, 60_000), "neighbours": links[victim]}
        injections += [
            (at + rng.randrange(1000), victim, junk(REAL, rng), rng.choice(senders[addresses]))
            for at in range(0, 300_000, 1000)
        ]
    flood(nodes, links, injections, 300_000)
    assert [node.delivered for node in nodes.values()] == [[b"open"]] * 16


def test_repeated_failures_raise_reports_whose_counters_outlive_a_reboot():
    node = Node(FLEET, address=5)
    besiege(node, [7], 2)
    assert not node.reports
    rng = random.Random(9)
    node.hear(junk(REAL, rng), 8)
    node.hear(junk(REAL, rng), 8)
    besiege(node.reboot(), [9], 3)
    assert [wire.open_report(report, link_key(5)) for report in node.reports] == [
        wire.FailureReport(5, 0, 3, 0, 8),
        wire.FailureReport(5, 256, 3, 0, 9),
    ]
