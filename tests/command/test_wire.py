"""The host's frames agree with the independent model, and with recorded bytes."""

import random

import pytest

from moteseal.command import wire
from moteseal.command.keys import CommandKey
from moteseal.command.terms import Limits, Target
from moteseal.errors import InputError, NotAuthenticError
from moteseal.keys import SecretKey, ibs
from moteseal.native import ffi
from support.commands import (
    LATER,
    NETWORK_ID,
    NEVER,
    Fleet,
    Node,
    answer,
    attestation,
    bitmap_runs,
    link_key,
    provisioning,
)
from support.goldens import golden_bytes
from support.motes import Storage
from support.verifying import verify_frame

pytestmark = pytest.mark.host_c

FLEET = Fleet()
GOLDEN = {
    "command": (
        "1100017735940000000001ffffffffd43ed2efa34b107306f58b4d6cb5b382ccbc833cf181908c2e"
        "89aaf02d11b8106f70656e25d6db0e0470a9f3d7e139d770b52f51f4f1631a5293624fd6e072e867"
        "1729c10f5651f215ebe0eac1553f510f805001"
    ),
    "revocation": (
        "120000ffffffff0000000100000063b0cea8a6c6b309a636a3241503eb2275a9190c3e60d8f88fd4"
        "47d9a8e113ddbc010000000000000000000000000000000000000000c9d988c6b3ed6beee2f6aa64"
        "d038617be096ac46000448d9e00130f56e1f2d57456bb1aace3e8866b5b9b68d231177bf"
    ),
    "voucher": (
        "140001e8fb86b20725fc8604aa695a071d5ed1b46d2f2c4912439ca94c43d3247d35bfebd356eeb9"
        "5d8c43325986631984482abb04f6db1f5ef405d624ff943bceef8a2221aa82eb747f75740002b19f"
        "bfca1bb3de4f"
    ),
    "endorsement": ("160001e8fb86b20725fc860002573f588cb88a838e"),
    "report": ("1500010000000000000001000003e7c95802b48e03fd2e"),
    "provisioning": (
        "0101677265656e686f7573650001080a9ed428559ef602668b4c00f114f100023a316d6d3226f84c"
        "1e46e4447fa8d5fd4fd9a2a1"
    ),
}


def golden(name):
    return bytes.fromhex(GOLDEN[name])


def key_of(signer, key_expiry, fleet=FLEET):
    user = fleet.network.issue(wire.identity(NETWORK_ID, signer, key_expiry))
    return ibs.UserKey(fleet.curve, user.signer, fleet.network.scalar(user.secret))


@pytest.mark.parametrize("curve", ["p256", "secp160r1"])
def test_frames_agree_with_the_model(curve):
    fleet = Fleet(curve)
    frame = wire.build_command(key_of(300, LATER, fleet), 7, 1234, b"open")
    assert frame == fleet.command(7, signer=300, expiry=1234)
    table = bytes(ffi.buffer(fleet.table))
    assert verify_frame(frame, NETWORK_ID, table, curve) == wire.Command(
        300, LATER, 7, 1234, b"open"
    )
    with pytest.raises(NotAuthenticError):
        verify_frame(frame, b"other-site", table, curve)
    frame = wire.build_revocation(key_of(0, NEVER, fleet), 3, 99, [513, 2, 257, 2])
    assert frame == fleet.revocation(3, bytes([2, 255, 0, 1]), 99)


@pytest.mark.parametrize("curve", ["p256", "secp160r1"])
def test_addressed_frames_agree_with_the_model(curve):
    fleet, rng = Fleet(curve), random.Random(1)
    master = SecretKey.from_number(curve, 0xC0FFEE)
    for size in (0, 16, 17, 39, 40, 64, 65, 128, 1000):
        target, scope = (Target(rng.randrange(0xFFFF), rng.random() < 0.5) for _ in range(2))
        limits, verb, payload = (
            Limits(rng.getrandbits(16), scope),
            rng.randrange(16),
            rng.randbytes(size),
        )
        issued = ibs.issue(master, wire.identity(NETWORK_ID, 300, LATER, limits))
        key = CommandKey(curve, issued.signer, issued.secret, limits)
        message = wire.build_command(key, 7, 7 + 60, payload, target=target, verb=verb)
        to, within = (("cluster", t.number) if t.is_cluster else t.number for t in (target, scope))
        terms = {"signer": 300, "lifetime": 60, "verb": verb, "rights": limits.rights}
        terms |= {"to": to, "scope": within}
        is_long = size > {"p256": 16, "secp160r1": 39}[curve]
        if is_long:
            frame, chunks = fleet.long_command(payload, 7, **terms)
        else:
            frame, chunks = fleet.addressed(7, payload, **terms), []
        assert (key.network_id, wire.frames_of(message, curve)) == (NETWORK_ID, [frame, *chunks])
        parsed = wire.Command(300, LATER, 7, 67, payload, target, verb, limits, is_long)
        assert wire.parse(message, curve) == parsed


@pytest.mark.parametrize(
    ("seconds", "lifetime"),
    [(-5, 0), (32_767, 0x7FFF), (33_791, 0x8020), (10**9, 0xFFFE), (NEVER - 7, 0xFFFF)],
)
def test_a_lifetime_is_rounded_down(seconds, lifetime):
    frame = wire.build_command(key_of(1, LATER), 7, 7 + seconds, b"open", verb=1)
    assert frame == FLEET.addressed(7, lifetime=lifetime, verb=1)


def test_a_long_revocation_agrees_with_the_model():
    signers = range(1, 2032, 2)
    message = wire.build_revocation(key_of(0, NEVER), 3, 99, signers)
    frame, chunks = FLEET.long_revocation(3, bitmap_runs(signers), 99)
    assert wire.frames_of(message) == [frame, *chunks]
    assert wire.parse(message) == wire.Revocation(3, 99, tuple(signers))
    with pytest.raises(InputError, match="not what its signer hashed"):
        wire.parse(message[:-1] + b"?")


def test_recorded_frames_and_a_ledger_of_version_3_still_work():
    recorded = golden_bytes("commands_2.json")
    assert [recorded["command"], recorded["chunk"]] == wire.frames_of(
        wire.build_command(key_of(1, LATER), 9, NEVER, bytes(17), target=Target.cluster(7), verb=2)
    )
    assert recorded["provisioning"] == provisioning(1, [], cluster=7)
    made = wire.Provisioning(NETWORK_ID, 1, link_key(1), cluster=7)
    assert made.image() == recorded["provisioning"]
    settings = {"image": made.image(), "answers": True, "takes_long": True, "verbs": 4}
    node = Node(FLEET, storage=Storage(1920), **settings)
    for name in ("revocation", "part 0", "part 1", "part 2", "part 3", "command", "chunk"):
        assert node.hear(recorded[name]) == "ACCEPTED"
    assert node.storage.cells[320:] == recorded["eeprom"][320:]
    node = Node(FLEET, storage=Storage(1920, 0, recorded["eeprom"]), **settings)
    assert node.last_answer() == answer(recorded["command"], to_group=True)
    assert [node.hear(recorded["command"]), node.hear(FLEET.command(signer=30))] == [
        "REPLAYED",
        "REVOKED",
    ]


def test_lists_round_trip():
    rng = random.Random(1)
    key = key_of(0, NEVER)
    for count in range(17):
        signers = tuple(sorted(rng.sample(range(1, 1200), count)))
        frame = wire.build_revocation(key, 1, 5, signers)
        assert wire.parse(frame) == wire.Revocation(1, 5, signers)


def test_recorded_frames_still_work():
    assert wire.build_command(key_of(1, LATER), 1, NEVER, b"open") == golden("command")
    assert wire.build_revocation(key_of(0, NEVER), 1, 99, [1]) == golden("revocation")
    image = wire.Provisioning(NETWORK_ID, 1, link_key(1), {2: link_key(1, 2)}).image()
    assert image == provisioning(1, [2]) == golden("provisioning")
    assert wire.open_report(golden("report"), link_key(1)) == wire.FailureReport(1, 0, 1, 0, 999)

    node = Node(FLEET, "vouched", image=image, report_after=1)
    node.hear(FLEET.forgery()[0])
    node.hear(golden("command"))
    node.hear(bytes.fromhex("130000000001"))
    assert node.reports == [golden("report")]
    assert node.sent == [golden(name) for name in ("command", "voucher", "endorsement", "command")]
    assert attestation(1, [2], golden("command")) == golden("endorsement")
    assert node.hear(golden("revocation")) == "ACCEPTED"


def test_no_flipped_bit_of_a_report_passes():
    report = golden("report")
    for bit in range(8 * len(report)):
        with pytest.raises((InputError, NotAuthenticError)):
            wire.open_report((int.from_bytes(report) ^ 1 << bit).to_bytes(23), link_key(1))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: wire.build_command(key_of(1, LATER), 1, 1, bytes(65_537)), "at most 65,536"),
        (lambda: wire.build_command(key_of(1, LATER), 2**32, 1, b""), "a counter must be"),
        (lambda: wire.build_revocation(key_of(1, NEVER), 1, 0, []), "only the fleet"),
        (lambda: wire.build_revocation(key_of(0, NEVER), 1, 0, [0]), "must be from 1"),
        (lambda: wire.build_revocation(key_of(0, NEVER), 1, NEVER, []), "fleet's own key"),
        (lambda: wire.build_revocation(key_of(0, NEVER), 1, 0, range(1, 5000, 2)), "do not fit"),
        (lambda: wire.parse(b""), "not a command"),
        (lambda: wire.parse(golden("command")[:94]), "not a command"),
        (lambda: wire.parse(golden("revocation")[:-1]), "not a revocation"),
        (lambda: wire.parse(b"\x31" + golden("command")[1:]), "version 3"),
        (lambda: wire.Provisioning(NETWORK_ID, 1, bytes(15)).image(), "16 bytes"),
        (lambda: wire.Provisioning(NETWORK_ID, 1, bytes(16), {1: bytes(16)}).image(), "its own"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
