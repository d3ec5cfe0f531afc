"""A node that missed a command gets it from a neighbour, for as long as the command holds."""

import pytest

from support.commands import Fleet, Node, beacon, mark

pytestmark = pytest.mark.host_c

FLEET = Fleet()
FIRST, SECOND = FLEET.addressed(1000, lifetime=900, to=2), FLEET.command(1001, b"shut", expiry=1900)


@pytest.fixture
def ahead():
    node = Node(FLEET)
    node.now.clock = 1001
    assert [node.hear(FIRST), node.hear(SECOND)] == ["RELAYED", "ACCEPTED"]
    node.run(600_000)
    node.take_sent()
    return node


def test_a_summary_makes_it_ask_and_then_all_is_quiet(ahead):
    behind = Node(FLEET, address=2)
    assert ahead.summary() == bytes(4) + mark(SECOND)
    behind.compare(ahead.summary())
    assert behind.take_sent() == [beacon(0)]
    ahead.hear(beacon(0))
    ahead.run(60_000)
    for frame in ahead.take_sent():
        behind.hear(frame)
    assert behind.delivered == [b"open", b"shut"]
    behind.run(60_000)
    behind.take_sent()
    behind.compare(ahead.summary())
    ahead.compare(behind.summary())
    behind.reboot().compare(ahead.summary())
    assert behind.sent == ahead.sent == []


def test_a_summary_shows_a_later_revocation(ahead):
    ahead.hear(FLEET.revocation(7, b"\1"))
    assert ahead.summary() == (7).to_bytes(4) + bytes(6)
    behind = Node(FLEET, address=2)
    behind.compare(ahead.summary())
    assert behind.sent == [beacon(0)]


@pytest.mark.parametrize(
    ("clock", "trail", "sent"),
    [(1899, [SECOND], [FIRST]), (1899, [SECOND, FIRST], []), (1900, [], [])],
    ids=["one missed", "none missed", "expired"],
)
def test_only_what_is_missed_and_still_holds_is_sent_again(ahead, clock, trail, sent):
    ahead.now.clock = clock
    ahead.hear(beacon(0, trail=trail))
    ahead.run(60_000)
    assert ahead.sent == sent


def test_forged_beacons_get_each_command_once_in_eight_seconds(ahead):
    for _ in range(800):
        ahead.hear(beacon(0))
        ahead.run(100)
    assert ahead.sent == [FIRST, SECOND] * 11
