"""After a failed aggregate, the honest readings are kept and no honest member is named alone."""

import copy
import hashlib
import hmac

import pytest

from moteseal.aggregate import Cause, Ledger, Refusal, wire
from moteseal.native import ffi
from support.clusters import CLUSTER, DOOR, HEAT, Site, appoint, code_of, flipped, heats

pytestmark = pytest.mark.host_c

HONEST = [(1, 1), (2, 2), (4, 4)]


def linked(site, body):
    """Any captured member has the link key."""
    link_key = ffi.buffer(site.motes[4].member.assignment)[14:30]
    return body + hashlib.sha256(link_key + body).digest()[:4]


def captured(site, address, plaintext):
    """A packet of round 1, with a good tag over any plaintext."""
    grant = site.station.ledger.nodes[address].grants[-1]
    keys = wire.kdf(grant.key, b"round", (1).to_bytes(4), 32)
    ciphertext = (plaintext + int.from_bytes(keys[:2])) % 2**16
    body = site.packets(1, [address])[0][:9] + ciphertext.to_bytes(2)
    bound = body + grant.epoch.to_bytes(6) + bytes(site.motes[address].member.layout)
    return linked(site, body + hmac.digest(keys[16:], bound, "sha256")[:8])


def junk(site, packet):
    return linked(site, flipped(packet[:-4], 10))


def by_a_new_worker(site, call, *arguments):
    """Only what is in `changed` outlasts the call."""
    stored = copy.deepcopy(site.station.ledger)
    outcome = getattr(site.station, call)(*arguments)
    changed = copy.deepcopy(outcome.changed)
    site.restart(Ledger(stored.nodes | changed.nodes, stored.clusters | changed.clusters))
    return outcome


def inquire(site, aggregate, round_=1, tamper=lambda singles: singles):
    """The readings, and the cause and suspects of each fault."""
    failure = by_a_new_worker(site, "receive", aggregate, round_)
    assert (failure.refusal, failure.readings, failure.faults) == (Refusal.NOT_AUTHENTIC, [], [])
    assert site.deliver(failure) == ["ASKED"]
    singles = tamper(site.motes[site.station.head_of(CLUSTER)].singles())
    outcomes = [by_a_new_worker(site, "receive", single, round_) for single in singles * 2]
    outcomes += [by_a_new_worker(site, "advance", round_ + later) for later in (1, 2, 3, 4)]
    faults = [fault for outcome in outcomes for fault in outcome.faults]
    assert all(fault.proven == (fault.cause is Cause.BAD_VALUE) for fault in faults)
    return heats(*outcomes), [(fault.cause, fault.suspects) for fault in faults]


def test_the_model_of_a_captured_node_seals_as_the_c_does():
    site = Site()
    aggregate = site.gather(1, [captured(site, 3, code_of(HEAT, HEAT.high))])
    assert heats(site.station.receive(aggregate, 1)) == [(3, 85)]


@pytest.mark.parametrize("address", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "plaintext", [code_of(HEAT, HEAT.high) + 1, 5 << HEAT.bits, 1 << HEAT.bits + DOOR.bits, 1 << 15]
)
def test_an_unused_code_or_padding_names_its_sender(address, plaintext):
    site = Site()
    others = [other for other in site.motes if other != address]
    aggregate = site.gather(1, [captured(site, address, plaintext), *site.packets(1, others)])
    readings = [(other, other) for other in others]
    assert inquire(site, aggregate) == (readings, [(Cause.BAD_VALUE, (address,))])


def test_a_range_failure_looks_like_a_tag_failure():
    one, other = Site(), Site()
    bad_range = one.gather(1, [captured(one, 3, 1 << 15)])
    bad_tag = flipped(other.aggregate(1, [3]), 9)
    assert one.station.receive(bad_range, 1) == other.station.receive(bad_tag, 1)


def test_a_head_that_alters_the_aggregate_is_the_only_suspect():
    site = Site()
    readings, faults = inquire(site, flipped(site.aggregate(1), -1))
    assert (len(readings), faults) == (4, [(Cause.BAD_AGGREGATE, (1,))])


def test_a_head_cannot_frame_a_member_however_often_it_tries():
    site = Site()
    for round_ in (1, 5, 9):
        aggregate = flipped(site.aggregate(round_), 24)
        found = inquire(site, aggregate, round_, lambda s: [*s[:2], flipped(s[2], 10), s[3]])
        assert found == (HONEST, [(Cause.BAD_PACKET, (3, 1))])


def test_bad_packets_under_two_heads_name_the_member():
    site = Site()
    for round_, head, suspects in [(2, 1, (3, 1)), (8, 2, (3,))]:
        site.deliver(appoint(site.station, head, max(1, round_ - 2)))
        packets = site.packets(round_)
        packets[2] = junk(site, packets[2])
        found = inquire(site, site.gather(round_, packets), round_)
        assert found == (HONEST, [(Cause.BAD_PACKET, suspects)])


def test_junk_in_an_honest_slot_loses_nothing_and_blames_nobody():
    site = Site()
    packets = site.packets(1)
    readings, faults = inquire(site, site.gather(1, [junk(site, packets[2]), *packets]))
    assert (len(readings), faults) == (4, [(Cause.JUNK, ())])


def test_a_silent_head_is_asked_again_and_then_reported():
    site = Site()
    site.station.receive(flipped(site.aggregate(1), -1), 1)
    assert site.deliver(site.station.advance(2)) == ["ASKED"]
    (fault,) = site.station.advance(4).faults
    assert (fault.round, fault.cause, fault.suspects) == (1, Cause.UNANSWERED, (1,))


def test_the_head_of_the_failed_round_is_asked_after_it_has_lost_the_role():
    site = Site()
    aggregate = flipped(site.aggregate(1), -1)
    site.deliver(appoint(site.station, 2, 2))
    site.deliver(site.station.receive(aggregate, 2))
    assert len(heats(*(site.station.receive(s, 2) for s in site.motes[1].singles()))) == 4
