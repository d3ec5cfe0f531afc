"""The UDP link: finding neighbours, the parent that a host names, loss, and outsiders."""

from random import Random

import pytest

from moteseal.native import ffi, lib
from support.udp_hosts import UdpNetwork

pytestmark = pytest.mark.host_c

LINE = [(3, 0), (0, 1), (1, 2)]
DIAMOND = [(3, 0), (3, 1), (0, 2), (1, 2)]  # mote 2 has a choice
OUTSIDER = "fe80::bad"


def parents(network):
    return [mote.parent for mote in network.motes]


def named_line(**settings):
    network = UdpNetwork(3, "fd00", **settings)
    for mote, parent in zip(network.motes, [network.sink, *network.motes], strict=False):
        mote.name_parent(parent.address)
    return network


@pytest.mark.parametrize("loss", [0, 0.2])
def test_neighbours_are_found_by_multicast_and_nothing_is_lost(loss):
    network = UdpNetwork(3, "fe80", LINE, loss=loss).run(300)
    assert parents(network) == [3, 0, 1]
    network.assert_delivered()
    assert max(len(datagram.payload) for datagram in network.sent) == 72


def test_a_frame_for_one_neighbour_is_acknowledged_with_its_code():
    network = UdpNetwork(1, "fe80", [(1, 0)]).run(100)
    frames = [each for each in network.sent if each.payload[0] == 0x69]
    expected = [(each.receiver, each.sender, b"\2" + each.payload[-4:]) for each in frames]
    assert [each for each in network.sent if len(each.payload) == 5] == expected
    assert len(expected) > 5


@pytest.mark.parametrize(("trip_s", "slowness"), [(0.01, 0), (1, 4)])
def test_named_parents_form_a_tree_where_no_multicast_reaches(trip_s, slowness):
    network = named_line(loss=0.1, trip_s=trip_s, slowness=slowness).run(600)
    assert parents(network) == [3, 0, 1]
    network.assert_delivered()


def test_a_distant_parent_that_starts_hours_later_is_found_in_two_minutes():
    network = named_line()
    network.sink.is_on = False
    network.run(2 * 3600)
    network.sink.is_on = True
    network.sink.wake()
    assert parents(network.run(120)) == [3, 0, 1]


def test_the_host_moves_a_mote_to_another_parent_and_back():
    network = UdpNetwork(3, "fe80", DIAMOND).run(600)
    mote = network.motes[2]
    for parent in (1 - mote.parent, mote.parent):
        mote.name_parent(network.motes[parent].address)
        network.run(10)
        assert mote.parent == parent
    network.assert_delivered()


@pytest.mark.parametrize("failure", ["dies", "drops"])
def test_a_named_parent_that_fails_is_left(failure):
    network = UdpNetwork(3, "fe80", DIAMOND)
    named, mote = network.motes[0], network.motes[2]
    mote.name_parent(named.address)
    assert network.run(300).motes[2].parent == 0
    if failure == "dies":
        named.is_on = False
    else:

        def swallow(sender, payload):
            if payload[0] == 0x69 and sender == mote.address:
                network.at(network.now_s, mote.hear, named.address, b"\2" + payload[-4:])

        named.hear = swallow
    network.run(1200)
    network.assert_delivered([mote])


def test_replays_from_elsewhere_attract_no_frame_even_of_those_that_were_lost():
    network = UdpNetwork(1, "fe80", [(1, 0)], loss=0.05).run(300)
    chance = Random(2)

    def replay(datagram):
        for host in network.hosts if datagram.receiver != OUTSIDER else ():
            for payload in (datagram.payload, chance.choice(network.sent).payload):
                network.at(network.now_s + 0.011, host.hear, OUTSIDER, payload)

    network.on_send = replay
    network.run(3000).assert_delivered()
    to_outsider = [each.payload for each in network.sent if each.receiver == OUTSIDER]
    assert {len(payload) for payload in to_outsider} == {5}


def test_an_outsider_that_comes_first_and_acknowledges_all_is_displaced():
    network = UdpNetwork(1, "fe80", [(1, 0)])
    (mote,) = network.motes
    mote.is_on = False
    beacon = network.run(2000).sent[0].payload

    def acknowledge(datagram):
        if datagram.receiver == OUTSIDER:
            network.at(network.now_s, mote.hear, OUTSIDER, b"\2" + datagram.payload[-4:])

    network.on_send, mote.is_on = acknowledge, True
    mote.hear(OUTSIDER, beacon)
    assert parents(network.run(60)) == [1]
    assert OUTSIDER in {each.receiver for each in network.sent}
    network.assert_delivered()


def test_forgeries_get_no_answer_and_settle_no_frame():
    network = UdpNetwork(1, "fe80", [(1, 0)]).run(100)
    chance, (mote,) = Random(3), network.motes
    frames = [each.payload for each in network.sent if each.receiver == mote.address]
    for _ in range(2000):
        forged = bytearray(chance.choice(frames))
        forged[chance.randrange(len(forged))] ^= 1 << chance.randrange(8)
        for payload in (forged, forged[: chance.randrange(len(forged))], forged * 3):
            mote.hear(OUTSIDER, bytes(payload))
    network.sink.is_on = False
    network.on_send = lambda _: network.at(network.now_s, mote.hear, OUTSIDER, b"\2" + bytes(4))
    network.run(300)
    assert lib.moteseal_mote_parent(mote.mote) == lib.MOTESEAL_EVERYONE
    assert OUTSIDER not in {each.receiver for each in network.sent}


def test_a_neighbour_that_changes_its_address_is_followed():
    network = UdpNetwork(3, "fe80", LINE).run(300)
    network.motes[1].address = "fe80::77"
    network.run(300).assert_delivered()


def test_a_sink_with_more_neighbours_than_entries_serves_them_all():
    network = UdpNetwork(5, "fe80", [(5, mote) for mote in range(5)], peers=2).run(300)
    network.assert_delivered()


def test_a_link_that_failed_to_start_does_nothing():
    link, action = ffi.new("moteseal_udp *"), ffi.new("moteseal_action *")
    mote, config = ffi.new("moteseal_mote *"), ffi.new("moteseal_udp_config *")
    assert lib.moteseal_udp_start(link, mote, config) == lib.MOTESEAL_BAD_INPUT
    assert lib.moteseal_udp_poll(link, 0, action) == lib.MOTESEAL_BAD_INPUT
