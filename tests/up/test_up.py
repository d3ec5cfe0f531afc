"""`moteseal up`, from an empty folder to a fleet that changes while it runs."""

import json
import re
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest import mock

import httpx
import pytest

from moteseal.fleet import Fleet, renewal
from moteseal.keys import SecretKey
from moteseal.mesh.site import load_site
from moteseal.up import running
from moteseal.wire.frames import Frame, Kind, LinkOutcome
from support.command import MOTESEAL, moteseal, refusal
from support.nodes import PATIENCE
from support.reports import sign_report
from support.serial_line import mote_fixture
from support.stations import wait_until

FREE_PORTS = "[station]\nport = 0\n[console]\nport = 0\n[keys]\nport = 0\n"

mote = mote_fixture()


@pytest.fixture
def briefly(monkeypatch):
    """It starts on free ports, and is interrupted at once."""

    def run(path, settings, *rest, real=running.run):
        parts = {name: getattr(settings, name) for name in ("station", "console", "keys")}
        free = {name: part.model_copy(update={"port": 0}) for name, part in parts.items()}
        real(path, settings.model_copy(update=free), *rest)

    monkeypatch.setattr(running, "run", run)
    sleep = mock.Mock(side_effect=KeyboardInterrupt)
    monkeypatch.setattr(running, "time", SimpleNamespace(sleep=sleep))


def test_an_empty_folder_gets_a_private_fleet_once(tmp_path, briefly):
    done = moteseal("up", cwd=tmp_path)
    printed = r"console http://127.0.0.1:\d+\nstation coap://127.0.0.1:\d+\nkeys +http://127.0.0.1:"
    assert re.match(printed, done.stdout)
    assert re.search(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]{12}Z moteseal: made a fleet", done.stderr)
    secrets = "moteseal.toml", "site.json", "station.db", "fleet/ca.key", "fleet/registry.sqlite"
    assert {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in secrets} == {0o600}
    authority = (tmp_path / "fleet/ca.pem").read_bytes()
    assert moteseal("up", tmp_path / "moteseal.toml").stderr == ""
    assert (tmp_path / "fleet/ca.pem").read_bytes() == authority

    shutil.rmtree(tmp_path / "fleet")
    assert "holds no fleet, but site.json belongs to one" in refusal("up", cwd=tmp_path)
    (tmp_path / "site.json").unlink()
    assert "holds no fleet, but station.db belongs to one" in refusal("up", cwd=tmp_path)
    assert not (tmp_path / "fleet").exists()


def test_an_encrypted_fleet_needs_its_passphrase(tmp_path, briefly):
    (tmp_path / "word").write_text("sesame\n")
    (tmp_path / "moteseal.toml").write_text("[fleet]\npassphrase_file = 'word'")
    moteseal("up", cwd=tmp_path)
    assert b"ENCRYPTED" in (tmp_path / "fleet/ca.key").read_bytes()
    (tmp_path / "moteseal.toml").write_text("")
    assert "give passphrase_file in [fleet]" in refusal("up", cwd=tmp_path)


def test_what_would_run_out_is_renewed_and_reaches_the_site(tmp_path, briefly, monkeypatch):
    with Fleet.create(tmp_path / "fleet") as fleet:
        old = fleet.add("roof", days=10).certificate.serial_number
    later = SimpleNamespace(now=lambda _: datetime.now(UTC) + timedelta(days=6))
    monkeypatch.setattr(renewal, "datetime", later)
    assert "renewed the certificate of roof" in moteseal("up", cwd=tmp_path).stderr
    assert load_site(tmp_path / "site.json").serials[1] != old


def test_it_follows_its_fleet_and_waits_for_a_mote_that_is_not_plugged_in(tmp_path, mote):
    def column(query):
        with closing(sqlite3.connect(tmp_path / "station.db")) as database:
            return [cell for (cell,) in database.execute(query)]

    def hear(counter):
        report = sign_report(key.scalar, "roof", counter, {"heat": counter})
        mote.write(Frame(Kind.RADIO, 0, 0xFFFF, report).encode())

    gateway = "[[gateway]]\nserial_port = 'usb'\nname = 'barn'\ncoap_port = 0\nhttp_port = 0\n"
    (tmp_path / "farm.toml").write_text(f"{FREE_PORTS}{gateway}[log]\nformat = 'json'")
    key, log = SecretKey.generate(), tmp_path / "log"
    with log.open("w") as errors:
        command = [MOTESEAL, "up", tmp_path / "farm.toml"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
    with process:
        try:
            urls = dict(process.stdout.readline().split() for _ in range(3))
            wait_until(lambda: "usb: No such file" in log.read_text())
            (tmp_path / "usb").symlink_to(mote.path)
            assert process.stdout.readline().startswith("gateway coap://127.0.0.1:")
            mote.answer(mote.next_frame(), outcome=LinkOutcome.UNKNOWN_KIND)

            with Fleet(tmp_path / "fleet") as fleet:
                fleet.add("roof", key)
                hear(1)
                wait_until(lambda: column("SELECT value FROM readings") == ["1"])
                wait_until(lambda: column("SELECT address FROM nodes") == [1])
                assert httpx.get(f"{urls['keys']}/certs/roof.pem", trust_env=False).is_success
                fleet.revoke("roof")
            wait_until(lambda: column("SELECT revoked FROM nodes") == [1])
            hear(2)
            wait_until(lambda: re.search("station refused.*revoked", log.read_text()))
            assert column("SELECT value FROM readings") == ["1"]
            assert column("SELECT name FROM gateways") == ["barn"]
            assert httpx.get(f"{urls['console']}/health", trust_env=False).is_success
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert all(datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    assert sum("is loaded again" in line["message"] for line in lines) == 2
