"""`moteseal fleet` and its key server, as an operator and curl use them."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from moteseal.fleet.key_server import serve_keys
from support.command import MOTESEAL, moteseal, refusal
from support.pki import openssl, pem

pytestmark = pytest.mark.usefixtures("fleet")


def run(command, **options):
    return moteseal("fleet", *command.split(), **options).stdout


def curl(url, *options):
    command = ["curl", "-s", "--noproxy", "*", "--path-as-is", "-w", "%{http_code}", *options, url]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return int(output[-3:]), output[:-3]


def test_a_list_takes_the_options_that_the_table_reader_asks_for():
    Path("nodes.txt").write_bytes("a:kitchen\nb:garden\n".encode("cp500"))
    run("add --from nodes.txt --encoding cp500 --separator : --columns node,place")
    assert [node["node"] for node in json.loads(run("list --json"))] == ["mote", "a", "b"]
    assert "go with --from" in refusal("fleet", "add", "c", "--separator", ":")


def test_the_life_of_a_fleet():
    Path("nodes.csv").write_text("node\na\nb\n")
    openssl("ecparam", "-name", "prime256v1", "-genkey", "-out", "own.pem")
    run("add --from nodes.csv")
    run("add own --key own.pem")
    run("revoke b")
    assert "mote" in run("renew --all --days 5")
    run("rekey a")
    assert "generation 0" in run("export a --out a.eep")
    run("refresh-crl --days 1")
    listing = moteseal("fleet", "list", "--json")
    assert "refresh-crl" in listing.stderr
    assert [(n["node"], n["status"], n["exports"]) for n in json.loads(listing.stdout)] == [
        ("mote", "valid", 0),
        ("a", "valid", 1),
        ("b", "revoked", 0),
        ("own", "valid", 0),
    ]
    run("export-certs --out public")
    verify = ["verify", "-x509_strict", "-crl_check", "-CAfile", "ca.pem", "-CRLfile", "crl.pem"]
    openssl(*verify, "certs/a.pem", "certs/own.pem", cwd="public")
    assert b"revoked" in openssl(*verify, "certs/b.pem", cwd="public", status=2)
    certified = openssl("x509", "-in", "public/certs/own.pem", "-pubkey", "-noout")
    assert certified == openssl("pkey", "-in", "own.pem", "-pubout")


def test_a_passphrase_from_a_file_or_the_environment(monkeypatch):
    monkeypatch.setenv("MOTESEAL_FLEET", "locked")
    Path("phrase").write_text("open sesame\n")
    run("init --passphrase-file phrase")
    openssl("pkey", "-in", "locked/ca.key", "-passin", "pass:barley", status=1)
    openssl("pkey", "-in", "locked/ca.key", "-passin", "file:phrase")
    assert "MOTESEAL_PASSPHRASE" in refusal("fleet", "add", "a", stdin=subprocess.DEVNULL)
    monkeypatch.setenv("MOTESEAL_PASSPHRASE", "barley")
    assert "passphrase is wrong" in refusal("fleet", "add", "a")
    monkeypatch.setenv("MOTESEAL_PASSPHRASE", "open sesame")
    assert "valid" in run("add a")


def test_a_passphrase_at_the_prompt():
    keyboard, terminal = pty.openpty()
    command = [MOTESEAL, "fleet", "init", "--fleet", "locked", "--encrypt"]
    with subprocess.Popen(command, preexec_fn=lambda: os.login_tty(terminal)) as process:
        screen = b""
        for prompt in (b"New passphrase: ", b"The same again: "):
            while prompt not in screen:
                screen += os.read(keyboard, 100)
            os.write(keyboard, b"sesame\n")
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 0
    assert b"sesame" not in screen
    assert b"ENCRYPTED" in Path("locked/ca.key").read_bytes()
    openssl("pkey", "-in", "locked/ca.key", "-passin", "pass:sesame")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("list --fleet absent", "holds no fleet"),
        ("add", "give either"),
        ("add a b --key k", "one node"),
        ("add --from fleet/registry.sqlite", "registry.sqlite"),
        ("init --fleet new --passphrase-file /dev/null", "passphrase is empty"),
    ],
)
def test_unusable_input(command, cause):
    assert cause in refusal("fleet", *command.split())


def test_the_key_server_serves_the_latest_and_nothing_else(fleet):
    with serve_keys(fleet) as url:
        (node,) = fleet.renew("mote")
        assert curl(f"{url}/certs/mote.pem") == (200, pem(node.certificate))
        fleet.revoke("mote")
        assert curl(f"{url}/crl.pem") == (200, pem(fleet.crl()))
        for path in ("certs/MOTE.pem", "certs/%ff%00.pem", "certs/../ca.key", "ca.key", "ca.pem"):
            assert curl(f"{url}/{path}")[0] == 404
        assert curl(f"{url}/crl.pem", "-X", "PUT")[0] == 405
        assert "cannot serve HTTP" in refusal("fleet", "serve", "--port", url.rpartition(":")[2])
        Path("fleet/registry.sqlite").write_bytes(b"junk" * 100)
        assert curl(f"{url}/crl.pem")[0] == 503


def test_the_key_server_needs_no_key(fleet):
    Path("fleet/ca.key").unlink()
    command = [MOTESEAL, "fleet", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert curl(f"{url}/crl.pem") == (200, pem(fleet.crl()))
        finally:
            server.terminate()
    assert server.returncode == 0
