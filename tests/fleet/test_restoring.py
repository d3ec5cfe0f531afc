"""A restored fleet never reuses or revives what it has forgotten."""

import json
import random
import sqlite3
import stat
import time
import zipfile
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from shutil import copytree
from types import SimpleNamespace

import pytest

from moteseal.certificates import crl_number
from moteseal.certificates.revoked_serials import RevokedSerials, ranges_extension, ranges_of
from moteseal.client import Client, ClientError
from moteseal.command import wire
from moteseal.errors import InputError
from moteseal.fleet import Fleet
from moteseal.fleet.backup_file import encode_backup, load_backup
from moteseal.keys import SecretKey
from moteseal.keys.loading import parse_secret_key
from moteseal.station.trust import Trust
from support import commands
from support.backups import PASSPHRASE, back_up, restored
from support.command import moteseal, refusal
from support.motes import Mote, Storage
from support.pki import damaged, openssl, pem

BACKUP, PUBLIC, SITE = Path("backup.zip"), Path("public"), Path("site.json")
CRL = PUBLIC / "crl.pem"


@pytest.fixture
def restore():
    with ExitStack() as stack:
        yield lambda folder="again", crl=None, **options: stack.enter_context(
            restored(BACKUP, folder, crl=crl, **options)
        )


@cache
def unlock(locked):
    return parse_secret_key(locked, PASSPHRASE)


def opened(path):
    return load_backup(path, unlock)


def boot(fleet, name="mote"):
    return Mote(Storage(image=fleet.provision(name).storage_image())).start()


def verdicts(fleet, motes):
    """Those of a client that keeps its state, and of a station."""
    fleet.export_certificates(PUBLIC)
    with (
        Client(fleet.ca_path, PUBLIC, state=Path("state"), max_age=None) as client,
        Trust(fleet.aggregation.site(), PUBLIC) as station,
    ):
        for mote in motes:
            found = set()
            for check in (client.check, station.check_report):
                try:
                    found.add(check(mote.sign()).report.node)
                except ClientError as error:
                    found.add(error.reason.value)
            yield " or ".join(sorted(found))


def test_no_key_and_generation_is_ever_exported_twice(fleet, restore):
    issued = [fleet.provision("mote")]
    back_up(fleet.directory, BACKUP)
    issued.append(fleet.provision("mote"))
    for folder in ("first", "second"):
        again = restore(folder)
        with pytest.raises(InputError, match=r"from a backup; .*rekey"):
            again.provision("mote")
        again.rekey("mote")
        issued += [again.provision("mote"), again.provision("mote")]
    assert len({(identity.secret, identity.generation) for identity in issued}) == 6


def test_a_secret_key_cannot_be_brought_back(fleet, restore):
    back_up(fleet.directory, BACKUP)
    key = SecretKey.generate()
    fleet.add("late", key)
    again = restore()
    again.refresh_crl()
    for bring in (lambda: again.add("late", key), lambda: again.rekey("mote", key)):
        with pytest.raises(InputError, match="cannot know whether it has exported"):
            bring()
    assert not again.add("late", key.public_key).exportable


def test_a_backup_has_no_trace_of_a_nodes_secret(fleet):
    fleet.add_all((f"n{number}", None) for number in range(30))
    back_up(fleet.directory, BACKUP)
    with closing(sqlite3.connect("fleet/registry.sqlite")) as database:
        sealed = [secret for (secret,) in database.execute("SELECT sealed_secret FROM keys")]
    registry = opened(BACKUP).contents["registry.sqlite"]
    assert fleet.find("n29").public_key.point in registry
    assert not any(secret[12:28] in registry for secret in sealed)
    assert stat.S_IMODE(BACKUP.stat().st_mode) == 0o600
    assert fleet.provision("n29")


@pytest.mark.host_c
def test_known_nodes_go_on_and_forgotten_or_revoked_keys_do_not(fleet, restore):
    fleet.add_all((name, None) for name in ("renewed", "lost", "rekeyed"))
    back_up(fleet.directory, BACKUP)
    fleet.add("late")
    motes = [boot(fleet, node.name) for node in fleet.nodes()]
    fleet.renew("renewed")
    assert list(verdicts(fleet, motes)) == ["mote", "renewed", "lost", "rekeyed", "late"]
    fleet.revoke("lost")
    fleet.rekey("rekeyed")
    motes.append(boot(fleet, "rekeyed"))
    assert list(verdicts(fleet, motes[-1:])) == ["rekeyed"]

    again = restore(crl=CRL)
    assert crl_number(again.crl()) > crl_number(fleet.crl())
    assert [node.name for node in again.nodes() if node.revoked_at] == ["lost", "rekeyed"]
    again.refresh_crl()
    *others, forgotten_key = verdicts(again, motes)
    assert others == ["mote", "renewed", "revoked", "revoked", "revoked"]
    assert forgotten_key in ("revoked", "signature", "revoked or signature")
    again.rekey("rekeyed")
    assert list(verdicts(again, [boot(again, "rekeyed")])) == ["rekeyed"]


def test_every_forgotten_certificate_is_revoked_even_without_a_crl(fleet, restore):
    back_up(fleet.directory, BACKUP)
    known, forgotten = fleet.find("mote"), fleet.renew("mote")
    forgotten += restore("first").renew("mote")
    second = restore("second")
    back_up(second.directory, Path("second.zip"))
    forgotten += second.renew("mote")
    with restored(Path("second.zip"), "third") as third:
        nodes = [known, *forgotten, *third.renew("mote")]
        revoked = RevokedSerials.of(third.refresh_crl())
    assert [n.certificate.serial_number in revoked for n in nodes] == [False, *[True] * 3, False]


@pytest.mark.parametrize("evidence", [{"crl": CRL}, {"site": SITE}])
def test_openssl_sees_the_revocation_of_published_certificates(fleet, restore, evidence):
    fleet.add("renewed")
    back_up(fleet.directory, BACKUP)
    fleet.add_all([("late", None), ("lost", None)])
    fleet.renew("renewed")
    fleet.revoke("lost")
    fleet.export_certificates(PUBLIC)
    fleet.aggregation.export_site(SITE)
    (PUBLIC / "certs/junk.pem").write_text("junk")
    again = restore(**evidence)
    CRL.write_bytes(pem(again.refresh_crl()))
    verify = ["verify", "-x509_strict", "-crl_check", "-CAfile", "ca.pem", "-CRLfile", "crl.pem"]
    openssl(*verify, "certs/mote.pem", cwd=PUBLIC)
    for name in ("late", "lost", "renewed"):
        assert b"revoked" in openssl(*verify, f"certs/{name}.pem", cwd=PUBLIC, status=2)
    again.export_certificates(PUBLIC)
    openssl(*verify, "certs/renewed.pem", cwd=PUBLIC)


def test_the_encoding_of_ranges():
    def decoded(der):
        value = SimpleNamespace(value=SimpleNamespace(public_bytes=lambda: der))
        extensions = SimpleNamespace(get_extension_for_oid=lambda _: value)
        return ranges_of(SimpleNamespace(extensions=extensions))

    golden = bytes.fromhex("3009 3007 020105 020200ff")
    extension = ranges_extension([range(5, 256)])
    assert (extension.oid.dotted_string[-13:], extension.value) == (".15770244.257", golden)
    assert decoded(golden) == (range(5, 256),)
    for bad in (b"", golden[:-1], golden + b"\0", bytes.fromhex("3005 3003 020105")):
        with pytest.raises(InputError, match="damaged"):
            decoded(bad)


@pytest.mark.host_c
def test_a_node_obeys_no_key_from_before_a_restore(fleet, restore, set_day):
    set_day(0)
    keys = [fleet.users.issue("alice", days=1)]
    back_up(fleet.directory, BACKUP)
    keys += [fleet.users.renew("alice", days=365), fleet.users.issue("bob", days=365)]
    network = fleet.network
    table = commands.ffi.from_buffer("uint8_t[]", network.table(4))
    node = commands.Node(
        SimpleNamespace(curve="p256", table=table), image=network.provisioning("mote").image()
    )

    def obeys(key, counter):
        return node.hear(wire.build_command(key, counter, wire.NEVER, b"")) == "ACCEPTED"

    assert all(obeys(key, counter) for counter, key in enumerate(keys, 1))
    assert node.hear(fleet.users.revoke("bob")) == "ACCEPTED"
    for day in (1, 2):
        set_day(day)
        users = restore(f"day{day}").users
        assert [user.status for user in users.all()] == ["expired"]
        assert node.hear(users.revocation()) == "ACCEPTED"
        new = [users.renew("alice", days=1), users.issue("carol", days=1)]  # with bob's number
        assert not any(obeys(key, 99) for key in keys)
        assert all(obeys(key, 10 * day) for key in new)
        keys += new
    assert node.hear(users.revoke("carol")) == "ACCEPTED"
    assert [obeys(key, 30) for key in new] == [True, False]


def test_a_site_brings_back_later_rounds_and_revocations(fleet, restore):
    fleet.add("lost")
    fleet.aggregation.export_site(SITE)
    back_up(fleet.directory, BACKUP)
    fleet.aggregation.set_period(timedelta(seconds=10))
    before = fleet.aggregation.export_site(SITE)
    with pytest.raises(InputError, match=r"site\.json: it has rounds that this fleet lacks"):
        restore("bare").aggregation.export_site(SITE)
    fleet.revoke("lost")
    fleet.aggregation.export_site(SITE)
    after, now = restore(site=SITE).aggregation.export_site(SITE), datetime.now(UTC)
    assert (after.schedules, after.round_at(now)) == (before.schedules, before.round_at(now))
    assert after.node_keys.keys() == {1}


def test_an_older_copy_does_not_publish_over_later_revocations(fleet, another_machine):
    copytree("fleet", "copy")
    fleet.revoke("mote")
    fleet.export_certificates(PUBLIC)
    fleet.aggregation.export_site(SITE)
    published = CRL.read_bytes(), SITE.read_bytes()
    another_machine()
    with Fleet("copy") as copy:
        copy.refresh_crl()
        with pytest.raises(InputError, match=r"crl\.pem: it has revocations"):
            copy.export_certificates(PUBLIC)
        with pytest.raises(InputError, match=r"site\.json: it has revocations"):
            copy.aggregation.export_site(SITE)
    assert (CRL.read_bytes(), SITE.read_bytes()) == published


def test_refusals_leave_no_fleet(fleet, restore, set_day):
    Path("old.pem").write_bytes(pem(fleet.crl()))
    fleet.refresh_crl()
    back_up(fleet.directory, BACKUP)
    with Fleet.create("other") as other:
        other.export_certificates(PUBLIC)
        other.aggregation.export_site(SITE)
    for options, cause in [
        ({"crl": Path("old.pem")}, "older than the backup"),
        ({"crl": CRL}, "not signed by the authority"),
        ({"site": SITE}, "site of another fleet"),
        ({"folder": "other"}, "never overwritten"),
    ]:
        with pytest.raises(InputError, match=cause):
            restore(**options)
    set_day(-1)
    with pytest.raises(InputError, match="clock"):
        restore()
    assert list(Path("again").iterdir()) == []
    with pytest.raises(InputError, match="never overwritten"):
        back_up(fleet.directory, BACKUP)


def test_a_damaged_fleet_is_not_backed_up(fleet):
    with closing(sqlite3.connect("fleet/registry.sqlite")) as database:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'certificates'"
        (page,), (size,) = *database.execute(query), *database.execute("PRAGMA page_size")
    with Path("fleet/registry.sqlite").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    with (
        pytest.raises(InputError, match=r"registry\.sqlite.*(damaged|malformed)"),
        Fleet("fleet") as cold,
    ):
        back_up(cold.directory, BACKUP)
    assert not BACKUP.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE master SET sealed_secret = 'text'", "is damaged"),
        ("UPDATE keys SET revoked_at = 1 << 62", "is damaged"),
        ("UPDATE crl SET der = 1", "is damaged"),
        ("UPDATE registry_version SET version_num = '0'", "backup.zip/registry.sqlite: not a"),
        ("UPDATE sqlite_master SET sql = 'CREATE ' || x'bb' WHERE name = 'crl'", "malformed"),
    ],
)
def test_damaged_values_are_neither_backed_up_nor_restored(fleet, restore, change, cause):
    back_up(fleet.directory, Path("sound"))
    with closing(sqlite3.connect("fleet/registry.sqlite")) as database:
        database.executescript(f"PRAGMA writable_schema = ON; {change}")
    with pytest.raises(InputError), Fleet("fleet") as cold:
        back_up(cold.directory, BACKUP)
    backup, key = opened(Path("sound")), SecretKey.generate()
    backup.contents["registry.sqlite"] = Path("fleet/registry.sqlite").read_bytes()
    BACKUP.write_bytes(encode_backup(backup, key.public_key, key.pem()))
    with pytest.raises(InputError, match=cause):
        restore()


def test_damage_to_a_backup_is_refused_or_harmless(fleet):
    back_up(fleet.directory, BACKUP)
    sound, content, chance, refused = opened(BACKUP), BACKUP.read_bytes(), random.Random(1), 0
    for _ in range(200):
        BACKUP.write_bytes(damaged(content, chance))
        try:
            assert opened(BACKUP) == sound
        except InputError:
            refused += 1
    assert refused > 160


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "version 3.*upgrade moteseal"),
        ({"format": "other"}, "not from"),
        ({}, "dam"),
    ],
)
def test_unusable_backups(tmp_path, change, cause):
    manifest = {"format": "moteseal backup", "version": 1, "created": int(time.time())}
    with zipfile.ZipFile(tmp_path / BACKUP, "w") as archive:
        archive.writestr("backup.json", json.dumps(manifest | change))
    with pytest.raises(InputError, match=cause):
        restored(tmp_path / BACKUP, tmp_path / "again")


def test_the_commands_with_a_passphrase(fleet, monkeypatch):
    with Fleet.create("locked", b"sesame") as locked:
        locked.add_all([("a", None), ("b", None)])
        moteseal("fleet", "backup", "--fleet", "locked", "--out", BACKUP)
        locked.revoke("b")
        locked.export_certificates(PUBLIC)
    monkeypatch.setenv("MOTESEAL_PASSPHRASE", "sesame")
    command = ("fleet", "restore", BACKUP, "--fleet", "again")
    assert "--without-crl" in refusal(*command)
    assert "Nodes: 2. Revoked: 1." in moteseal(*command, "--crl", CRL).stdout
    for name in ("ca.key", "registry.sqlite"):
        assert stat.S_IMODE(Path("again", name).stat().st_mode) == 0o600
    assert Path("again/ca.key").read_bytes() == Path("locked/ca.key").read_bytes()
