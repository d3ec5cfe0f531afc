"""`moteseal user` and `moteseal command`, against a gateway that answers as it is told."""

import json
import stat
import struct
import time
from pathlib import Path

import pytest
from ecdsa import NIST256p
from ecdsa.ellipticcurve import PointJacobi

from moteseal.command.key_file import encrypt_key
from moteseal.gateway.sending import Verdict
from support.command import moteseal, refusal
from support.ibs_model import Network
from support.mock_servers import coap_server

pytestmark = pytest.mark.usefixtures("fleet")


@pytest.fixture
def alice(fleet):
    key = encrypt_key(fleet.users.issue("alice"), b"a passphrase for tests", cost=14)
    Path("alice.key").write_bytes(key)


def run(command, **options):
    return moteseal(*command.split(), **options).stdout


def gateway_that_says(verdict):
    return coap_server(lambda _: {"payload": bytes([verdict])})


def model_accepts(fleet, frame):
    model = Network("p256", 1)
    model.master_public = PointJacobi.from_bytes(NIST256p.curve, fleet.network.public_key.point)
    signer = fleet.network.id + frame[1:7] + frame[15:47]
    return model.verify(frame[-48:], signer, frame[:-48])


def test_the_model_agrees_on_what_the_command_line_signs(fleet):
    start = int(time.time())
    run("user issue alice --days 2 --out old.key")
    run("user renew alice --days 3 --out new.key")
    run("command send --key old.key --out text --expires-in 60 café")
    run(f"command send --key new.key --out hex --hex {'00ff01' * 7}")
    run("user revoke alice --out revocation")
    text, in_hex, revocation = (Path(name).read_bytes() for name in ("text", "hex", "revocation"))
    for frame in (text, in_hex, revocation):
        assert model_accepts(fleet, frame)
        assert not model_accepts(fleet, frame[:47] + bytes([frame[47] ^ 1]) + frame[48:])
    assert (text[47:-48], in_hex[47:-48], len(in_hex)) == ("café".encode(), b"\0\xff\1" * 7, 116)
    signer, key_expiry, counter, expiry = struct.unpack_from(">HIII", text, 1)
    assert signer == 1
    assert start <= key_expiry - 2 * 86_400 <= expiry - 60 <= counter < int.from_bytes(in_hex[7:11])
    assert stat.S_IMODE(Path("old.key").stat().st_mode) == 0o600
    (user,) = json.loads(run("user list --json"))
    assert (user["user"], user["signer"], user["status"]) == ("alice", 1, "revoked")
    assert run("user list").split()[6:10] == ["alice", "1", "revoked", user["expires"][:10]]


@pytest.mark.usefixtures("alice")
def test_the_verdict_decides_the_status_and_is_never_called_authentic():
    with gateway_that_says(Verdict.ACTED) as first:
        said = run(f"command send --key alice.key --out saved --to {first.url} on")
    assert "acted on it. This answer is not authenticated" in said
    with gateway_that_says(Verdict.REPLAYED) as second:
        said = refusal("command", "forward", "saved", "--to", second.url, status=1)
    assert "replay. This answer is not authenticated" in said
    with gateway_that_says(Verdict.QUEUED) as undecided:
        assert "queued" in refusal("command", "forward", "saved", "--to", undecided.url, status=2)
    assert first.requests[0].payload == second.requests[0].payload == Path("saved").read_bytes()


@pytest.mark.usefixtures("alice")
def test_a_revocation_that_got_no_answer_can_be_sent_again(fleet):
    with coap_server(lambda _: None) as silent:
        refusal("user", "revoke", "alice", "--to", silent.url, "--timeout", 0.2)
    with gateway_that_says(Verdict.REPLAYED) as gateway:
        assert "already has" in run(f"user send-revocation --to {gateway.url}")
    assert gateway.requests[0].payload == fleet.users.revocation()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        pytest.param(
            "command send --key alice.key --out f " + "é" * 32_769, "not 65,538", id="too long"
        ),
        ("command send --key alice.key --out f --hex abc", "hexadecimal"),
        ("command send --key alice.key --out f \udcff", "--hex"),
        ("command send --key alice.key on", "give --to URL"),
        ("command send --key alice.key --to /dev/null on", "not a usable URL"),
        ("command send --key alice.key --out alice.key on", "never overwritten"),
        ("command send --key alice.key --out f --timeout nan on", "timeout"),
        ("command send --key fleet/ca.key --out f on", "not a user's key"),
        ("command send --key alice.key --key-passphrase-file fleet/ca.pem --out f on", "is wrong"),
        ("command send --key alice.key --state fleet/ca.pem --out f on", "not a database"),
        ("user revoke alice --to nowhere", "not a usable URL"),
        ("user revoke", "--expired"),
        ("user send-revocation --out f", "revoked no user"),
    ],
)
@pytest.mark.usefixtures("alice")
def test_mistakes_leave_nothing_behind(fleet, command, cause):
    assert cause in refusal(*command.split())
    assert sorted(path.name for path in Path().iterdir()) == ["alice.key", "fleet"]
    assert fleet.users.revocation() is None


def test_no_key_is_issued_without_a_passphrase(fleet, monkeypatch):
    monkeypatch.delenv("MOTESEAL_KEY_PASSPHRASE")
    assert "passphrase is needed" in refusal("user", "issue", "bob", "--out", "bob.key", input="")
    assert fleet.users.all() == []
