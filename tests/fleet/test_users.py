"""The fleet as the key generator: users' keys and revocations."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from moteseal.command import wire
from moteseal.errors import InputError
from moteseal.fleet import Fleet
from moteseal.keys import load_secret_key
from support.verifying import verify_frame


def verified(fleet, frame):
    return verify_frame(frame, fleet.network.id, fleet.network.table(1))


def holder(fleet, key):
    command = verified(fleet, wire.build_command(key, 1, wire.NEVER, b""))
    return command.signer, command.key_expiry


def test_renewal_keeps_the_signer_and_a_revoked_name_gets_a_new_one(fleet, set_day):
    ends = [set_day(days) for days in (1, 2, 0)]
    assert holder(fleet, fleet.users.issue("alice", days=1)) == (1, ends[0])
    assert holder(fleet, fleet.users.renew("alice", days=2)) == (1, ends[1])
    fleet.users.revoke("alice")
    assert holder(fleet, fleet.users.issue("alice", days=1)) == (2, ends[0])
    assert [user.status for user in fleet.users.all()] == ["revoked", "valid"]
    set_day(1)
    assert [user.status for user in fleet.users.all()] == ["revoked", "expired"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda users: users.issue("Alice"), "already has a user named alice"),
        (lambda users: users.issue("a b"), "not a valid name"),
        (lambda users: users.issue("carol", days=0), "1 to 365 days"),
        (lambda users: users.issue("carol", days=366), "1 to 365 days"),
        (lambda users: users.renew("alice", days=1), "must outlast"),
        (lambda users: users.renew("bob"), "bob is revoked"),
        (lambda users: users.revoke("alice", "Bob"), "no user named Bob; it has bob"),
        (lambda users: users.issue_file("carol", Path("c.key"), b""), "is empty"),
        (lambda users: users.issue_file("carol", Path("fleet/ca.pem"), b"x"), "never overwritten"),
        (lambda users: users.issue_file("carol", Path("absent/c.key"), b"x"), "No such file"),
    ],
)
def test_a_refusal_changes_nothing(fleet, change, cause):
    fleet.users.issue("alice")
    fleet.users.issue("bob")
    revocation, users = fleet.users.revoke("bob"), fleet.users.all()
    with pytest.raises(InputError, match=cause):
        change(fleet.users)
    assert (fleet.users.revocation(), fleet.users.all()) == (revocation, users)
    assert list(Path().iterdir()) == [Path("fleet")]


def test_a_revocation_lists_a_signer_until_the_horizon_passes_its_last_key(fleet, set_day):
    now = set_day(0)
    for name in ("a", "b", "c"):
        fleet.users.issue(name, days=1)
    fleet.users.renew("c", days=3)
    assert verified(fleet, fleet.users.revoke("c")) == wire.Revocation(now, now, (3,))
    assert verified(fleet, fleet.users.revoke("a")) == wire.Revocation(now + 1, now, (1, 3))
    later = set_day(1)
    assert verified(fleet, fleet.users.revoke()) == wire.Revocation(later, later, (3,))
    set_day(0)
    assert verified(fleet, fleet.users.revoke()) == wire.Revocation(later + 1, later, (3,))
    assert wire.parse(fleet.users.revocation()).sequence == later + 1


def test_a_clock_far_ahead_does_not_end_the_network(fleet, set_day):
    end, _ = set_day(5), set_day(0)
    fleet.users.issue("alice", days=5)
    set_day(9000)
    assert wire.parse(fleet.users.revoke("alice")).horizon == end
    set_day(0)
    assert holder(fleet, fleet.users.issue("bob", days=1))[1] == end + 1
    set_day(-362)
    with pytest.raises(InputError, match="nodes refuse keys that expire by"):
        fleet.users.issue("carol")


def crowd(count, expiry):
    """Users without keys, since issuing thousands takes a minute. `expiry` is SQL, of `n`."""
    with closing(sqlite3.connect("fleet/registry.sqlite")) as database:
        database.executescript(
            f"WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count})"
            f" INSERT INTO users (signer, name, expiry) SELECT n, 'user' || n, {expiry} FROM s"
        )


def test_any_2000_of_2031_are_revoked_and_their_numbers_return_after_the_horizon(fleet, set_day):
    now = set_day(0)
    crowd(2031, now + 86_400)
    signers = tuple(sorted(random.Random(1).sample(range(2, 2032), 2000)))
    revocation = verified(fleet, fleet.users.revoke(*(f"user{n}" for n in signers)))
    assert revocation == wire.Revocation(now, now, signers)
    assert holder(fleet, fleet.users.issue("late"))[0] == 2032
    set_day(1)
    assert holder(fleet, fleet.users.issue("later"))[0] == 2033
    assert verified(fleet, fleet.users.revoke()).signers == ()
    assert holder(fleet, fleet.users.issue("user2031"))[0] == signers[0]
    assert verified(fleet, fleet.users.revoke("user2031")).signers == signers[:1]


def test_a_list_that_would_not_fit_ends_the_keys_that_expire_first(fleet, set_day):
    now = set_day(0)
    crowd(3000, f"{now} + n")
    revocation = verified(fleet, fleet.users.revoke(*(f"user{n}" for n in range(2, 3001, 2))))
    ended = revocation.horizon - now
    assert 970 < ended < 1020
    assert revocation.signers == tuple(range(ended + 2, 3001, 2))
    assert [u.signer for u in fleet.users.all() if u.status == "expired"] == [*range(1, ended, 2)]
    assert holder(fleet, fleet.users.renew("user1"))[1] > revocation.horizon


def test_the_last_signer_number_is_refused(fleet, set_day):
    crowd(16_383, set_day(0) + 86_400)
    with pytest.raises(InputError, match="all 16,383 signer numbers are in use"):
        fleet.users.issue("late")


def test_the_master_key_is_the_fleets_own_and_under_its_passphrase(tmp_path):
    with Fleet.create(tmp_path, b"right") as fleet:
        public = fleet.network.public_key
        with pytest.raises(InputError, match="master key"):
            fleet.add("mote", public)
    assert public != load_secret_key(tmp_path / "ca.key", passphrase=b"right").public_key
    with Fleet(tmp_path, b"wrong") as fleet:
        assert fleet.network.public_key == public
        with pytest.raises(InputError, match="passphrase"):
            fleet.users.issue("alice")


@pytest.mark.parametrize("change", ["master SET sealed_secret = x'00'", "master SET point = x'04'"])
def test_a_damaged_master_key_issues_nothing(fleet, change):
    with closing(sqlite3.connect("fleet/registry.sqlite")) as database:
        database.executescript(f"UPDATE {change}")
    with pytest.raises(InputError, match="damaged"):
        fleet.users.issue("alice")
    assert fleet.users.all() == []
