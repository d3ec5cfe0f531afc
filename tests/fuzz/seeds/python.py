"""Examples for each function of the same name in python_checks.py."""

import hmac
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

import cbor2

from moteseal.keys import DEFAULT_SUITE, SUITES, SecretKey
from moteseal.report import CompactChannel, Layout, Sign1
from moteseal.wire.frames import Frame
from moteseal.wire.identity import Identity
from moteseal.wire.receipts import Receipt, Status
from support import bundles, reports
from support.commands import Fleet
from support.goldens import golden_bytes
from support.mesh_runs import SEALED, SIGNED, Run, line

KEY = SecretKey.from_number("p256", 7)
STATION_KEY = bytes(range(16))

network = cache(Fleet)


def cbor_item():
    nested = {1: [-1, 2**40, "é", b"x", None], "k": {(1,): 1.5, True: Decimal("2.5")}}
    return [cbor2.dumps(nested), b"\xbf\x01\x9f\x5f\x41a\xff\x7f\x61b\xff\xff\xff", b"\x81" * 17]


def payload():
    readings = [("heat", Decimal("21.50"), "Cel"), ("count", 7)]
    times = (None, datetime(2030, 1, 1, 0, 0, 0, 5, UTC), datetime(1971, 1, 1, tzinfo=UTC))
    packs = [reports.senml_pack("n1", 5, readings, time, b"nonce") for time in times]
    compact = reports.compact_payload(3, 9, [2150, None], 1_900_000_000, b"nonce")
    return [*map(cbor2.dumps, [*packs, reports.senml_pack("n1", 5)]), compact]


@cache
def envelope():
    critical = reports.sign1(KEY.scalar, b"x", {1: -7, 2: [3], 3: "text"}, {4: b"key"})
    return [reports.sign1(KEY.scalar, payload()[0]), b"\xd8\x3d" + critical]


@cache
def bundle():
    keys = [bundles.key_of(number, "bn158") for number in range(3)]
    messages = [bundles.sign(keys[0], b"a"), bundles.sign(keys[1], b"b", {})]
    messages.append(bundles.sign(keys[2], b"b" * 30, {4: b"key"}))
    return [bundles.bundle(messages, "bn158", signed=messages[:1]), *messages]


def layout():
    channels = CompactChannel("heat", -2, "Cel"), CompactChannel("count", 0)
    return [Layout(3, channels).extension().value]


@cache
def command():
    report = b"\x15\0\1" + bytes(range(12))
    report += hmac.digest(STATION_KEY, report, "sha256")[:8]
    fleet, payload, runs = network(), bytes(range(70)), b"\x41\x02\x80\x01".ljust(256, b"\0")
    long, listed = fleet.long_command(payload, verb=3)[0], fleet.long_revocation(1, runs)[0]
    addressed = fleet.addressed(to=1, scope=("cluster", 2), rights=1)
    plain = [fleet.command(), fleet.revocation(1, b"\1\0\2"), report]
    return [*plain, addressed, long, long + payload, listed, listed + runs]


def _keys():
    return [SecretKey.from_number(suite.curve, 7, suite.scheme) for suite in SUITES]


def point():
    for number, key in enumerate(_keys()):
        whole = key.sign(b"") if key.scheme == "zss" else key.public_key.point
        yield bytes([number]) + whole
        if not key.suite.uses_pairing:
            yield bytes([number, 2]) + whole[1 : 1 + len(whole) // 2]


def key_file():
    keys = [key for key in _keys() if key.suite != DEFAULT_SUITE and key.curve != "ss353"][:4]
    return [KEY.pem(), *(part.der() for key in keys for part in (key, key.public_key))]


def identity():
    image = Identity("n1", KEY.scalar, bytes(range(32))).storage_image()
    return [b"\0" + image, b"\1" + image]


def receipt():
    stored = Receipt("ab", Status.STORED, "why", [b"\x58"])
    return [
        stored.encode(),
        Receipt("d", Status.STORED, "", [b"\1"], "a").encode(),
        golden_bytes("receipt_1.json")["signed"],
    ]


def link():
    return [b"\7" + Frame(2, 1, 0xC0DB, b"a\xc0b").encode(), b"\3\1\2\3\4\5payload"]


@cache
def mesh_run():
    """A mesh that has run, and what came up from it."""
    run, sent = Run(line(2), batch_rows=2).feed(2, (SEALED, SIGNED)), []
    carry = run.network.on_uplink
    run.network.on_uplink = lambda sink, message: (sent.append(message), carry(sink, message))
    run.until(120)
    return run, sent


def mesh():
    return [*mesh_run()[1], b"\x6f\0\0\1\0\2"]


def batch():
    return [Sign1.parse(report).payload for report in mesh_run()[0].base.reports]


def outcome():
    golden = golden_bytes("outcomes_1.json")
    names = "signed", "merged", "inquiry", "lookup", "statement"
    return [*(golden[name] for name in names), Sign1.parse(golden["signed"][28:]).payload]


KINDS = (
    *(cbor_item, envelope, payload, bundle, layout, command),
    *(point, key_file, identity, receipt, link, mesh, batch, outcome),
)


def seeds():
    return [bytes([number]) + seed for number, kind in enumerate(KINDS) for seed in kind()]
