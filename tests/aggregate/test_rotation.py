"""Statuses from the shipping C, and the heads that the station chooses by them."""

import copy

import pytest

from moteseal.aggregate import Ledger, Refusal, Rotation
from moteseal.errors import InputError
from support.clusters import CLUSTER, Site, alterations, appoint, heats

pytestmark = pytest.mark.host_c


def tell(site, round_, energies):
    for address, energy in energies.items():
        outcome = site.station.receive(site.motes[address].status(round_, energy), round_)
        assert outcome.refusal is None
        assert outcome.changed.nodes[address].energy == energy
        site.deliver(outcome)


def changes(site, rounds, senders=None):
    """Each new head and its round. With no senders, the cluster is silent."""
    found = []
    for round_ in rounds:
        before = site.station.head_of(CLUSTER)
        site.deliver(site.station.advance(round_))
        if (head := site.station.head_of(CLUSTER)) != before:
            assert {mote.head for mote in site.motes.values()} == {head}
            found.append((round_, head))
        if senders:
            assert len(heats(site.station.receive(site.aggregate(round_, senders), round_))) > 0
    return found


def test_no_altered_status_changes_anything():
    site = Site()
    status = site.motes[2].status(2, 500)
    for frame in alterations(status):
        outcome = site.station.receive(frame, 3)
        assert outcome.refusal
        assert (outcome.orders, outcome.changed) == ([], Ledger())
    assert site.station.receive(status, 3).refusal is None


def test_only_a_newer_status_counts_even_across_a_reboot():
    site = Site()
    old, same_round, last, early = (site.motes[2].status(r, 900) for r in (1, 2, 9, 4))
    site.boot(2, 2)
    tell(site, 2, {2: 500})
    before = copy.deepcopy(site.station.ledger)
    refusals = [site.station.receive(frame, 2).refusal for frame in (old, same_round, early)]
    assert refusals == [Refusal.REPLAYED, Refusal.REPLAYED, Refusal.EARLY]
    assert site.station.receive(last, 9).refusal is Refusal.NOT_AUTHENTIC
    assert site.station.ledger == before


def test_the_role_moves_only_beyond_the_margin_and_after_the_least_term():
    site, everyone = Site(rotation=Rotation(margin=0.1, least_rounds=5)), [1, 2, 3, 4]
    tell(site, 1, {1: 1000, 2: 1100, 3: 900})
    assert changes(site, range(1, 10), everyone) == []
    tell(site, 9, {2: 1101, 4: 1102})
    assert changes(site, [10], everyone) == [(10, 4)]
    tell(site, 10, {4: 0})
    assert changes(site, range(11, 30), everyone) == [(15, 2)]


def test_energy_gives_the_role_to_no_silent_node_and_takes_it_from_no_unknown_one():
    site = Site(patience=3)
    tell(site, 1, {2: 1000, 3: 500})
    assert changes(site, range(1, 40), [1, 3]) == []
    tell(site, 39, {1: 100})
    assert changes(site, range(40, 90), [1, 3]) == [(40, 3)]


def test_a_silent_cluster_gets_one_guess_and_then_a_head_that_shows_life():
    site = Site(patience=3)
    tell(site, 1, {1: 900, 2: 500, 3: 600, 4: 400})
    assert changes(site, [1, 2], [1, 2, 3, 4]) == []
    assert changes(site, range(3, 100)) == [(6, 3)]
    tell(site, 99, {2: 300, 4: 400})
    assert changes(site, range(100, 200), [2, 4]) == [(100, 4)]


def test_a_head_without_readings_of_its_own_keeps_the_role():
    assert changes(Site(patience=3), range(1, 50), [2]) == []


def test_a_status_shows_a_missed_appointment_and_then_ends_the_reminders():
    site = Site(2)
    site.station.advance(1)
    appoint(site.station, 2, 1)
    tell(site, 1, {1: 5, 2: 5})
    assert [mote.head for mote in site.motes.values()] == [2, 2]
    tell(site, 2, {1: 5})
    assert [order[1:3] for order in site.station.advance(3).orders] == [b"\0\2"]


@pytest.mark.parametrize("options", [{"margin": -1}, {"margin": float("nan")}, {"least_rounds": 0}])
def test_a_senseless_rotation_is_refused(options):
    with pytest.raises(InputError, match="a rotation needs"):
        Rotation(**options)
