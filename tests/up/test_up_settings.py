"""The TOML file of `moteseal up`, and its systemd unit."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from moteseal.up.folder import write_first_settings
from moteseal.up.settings import load_settings
from support.command import MOTESEAL, moteseal, refusal

GOLDEN = Path(__file__).with_name("up_settings_1.toml")


def load(folder, content):
    (folder / "up.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(folder / "up.toml", [])


def test_version_1_is_read_whole_and_paths_start_from_its_folder():
    settings, here = load_settings(GOLDEN, []), GOLDEN.parent
    assert (settings.fleet.folder, settings.console.token_file) == (here / "keys", Path("/etc/t"))
    assert (settings.station.database, settings.station.keep_days) == ("postgresql:///farm", 90)
    assert (settings.alerts.low_battery, settings.mqtt.republish) == (3, True)
    assert [(each.name, each.baud) for each in settings.gateway] == [("Süd", 57600), (None, 115200)]


def test_the_first_file_changes_no_default_and_each_of_its_examples_works(tmp_path):
    write_first_settings(path := tmp_path / "first.toml")
    usual = load(tmp_path, "")
    assert load_settings(path, []) == usual
    assert usual.station.database == str(tmp_path / "station.db")
    assert {usual.station.host, usual.console.host, usual.keys.host} == {"127.0.0.1"}
    assert usual.station.keep_days is None
    shown = load(tmp_path, re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", path.read_text()))
    assert (shown.keys, shown.alerts.low_battery) == (usual.keys, usual.alerts.low_battery)
    assert (shown.station.port, shown.console.port) == (usual.station.port, usual.console.port)
    assert len(shown.gateway) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_means_the_same(tmp_path, encoding):
    text = GOLDEN.read_text()
    assert load(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, text)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("version = 2\nnew = 1", "has version '2'; this moteseal reads version = 1"),
        ("[station]\nkeep_day = 9", "unknown key 'keep_day' in [station]; did you mean keep_days?"),
        ("[station]\nkeep_days = 0", "keep_days in [station] must be at least 1"),
        ("[station]\nkeep_days = true", "keep_days in [station] must be a whole number"),
        ("[station]\ndatabase = ''", "database in [station] must be a path"),
        ("[consle]", "unknown section 'consle'; did you mean console?"),
        ("station = 5", "station is a section"),
        ("[gateway]\nserial_port = 'a'", "needs double brackets"),
        ("gateway = [1]", "needs the heading [[gateway]]"),
        ("[[gateway]]\nname = 'a'", "serial_port in [[gateway]] number 1 is missing"),
        ("[[gateway]]\nserial_port = 'a'\nfold = 1", "folds 2 to"),
        ("[[gateway]]\nserial_port = 'a'\n" * 2, "two gateways have the serial_port"),
        ("[console]\nhost = '0.0.0.0'", "a console on 0.0.0.0 needs token_file"),
        ("[log]\nformat = 'xml'", "must be 'text' or 'json'"),
        ("[alerts]\nwebhook = 'ftp://sesame'", "a webhook is a URL"),
        ("[alerts]\nwebhook = https://chat.example/sesame", "line 2"),
        ("[mqtt]\nurl = 'mqtt://ann:sesame@127.0.0.1'", "password in a URL"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_made(tmp_path, content, complaint):
    (tmp_path / "moteseal.toml").write_text(content)
    line = refusal("up", cwd=tmp_path)
    assert complaint in line
    assert "moteseal.toml" in line
    assert "sesame" not in line
    assert [path.name for path in tmp_path.iterdir()] == ["moteseal.toml"]


def test_a_file_that_is_named_must_be_there(tmp_path):
    assert "farm.toml: No such file" in refusal("up", "farm.toml", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit(tmp_path, monkeypatch):
    def verify(text):
        (unit := tmp_path / "moteseal.service").write_text(text)
        command = ["systemd-analyze", "verify", "--recursive-errors=no", unit]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.returncode, [line for line in done.stderr.splitlines() if "moteseal" in line]

    monkeypatch.setattr(sys, "argv", [str(MOTESEAL)])
    unit = moteseal("up", "--systemd-unit", cwd=tmp_path).stdout
    assert f'ExecStart="{MOTESEAL}" up\n' in unit
    assert verify(unit) == (0, [])
    assert verify(unit.replace("Restart=", "Restrat="))[1]
