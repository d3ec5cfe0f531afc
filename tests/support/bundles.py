"""Bundles on cbor2, written from docs/formats/reports.md, and BLS reports to put in them."""

from decimal import Decimal

import cbor2

from moteseal.fleet import Fleet
from moteseal.keys import SecretKey, bls
from support.reports import senml_pack

CURVE = "bls12-381"
CODES = {CURVE: 3, "bn158": 0x87, "ss353": 0x89}


def key_of(number, curve=CURVE, scheme="bls"):
    return SecretKey.from_number(curve, 1000 + number, scheme)


def sign(key, payload, entries=None, unprotected=None):
    """`entries` follow the algorithm in the protected header."""
    entries = {3: 112} if entries is None else entries
    protected = cbor2.dumps({1: key.suite.cose_algorithm, **entries})
    signature = key.sign(cbor2.dumps(["Signature1", protected, b"", payload]))
    return cbor2.dumps(cbor2.CBORTag(18, [protected, unprotected or {}, payload, signature]))


def report(number, counter=0, key=None, time=None, heat="21.50", **options):
    """Of the node n1, n2 and so on."""
    pack = senml_pack(f"n{number}", counter, [("heat", Decimal(heat), "Cel")], time)
    return sign(key or key_of(number), cbor2.dumps(pack, canonical=True), **options)


def parts(message):
    return cbor2.loads(message).value


def member(message):
    protected, _, payload, _ = parts(message)
    header = {label: item for label, item in cbor2.loads(protected).items() if label != 1}
    if header == {3: 112}:
        return payload
    return [cbor2.dumps(header), payload]


def _rank(item):
    header, payload = item if isinstance(item, list) else (b"", item)
    return len(payload), payload, header[:1], len(header), header


def encode(*items):
    return b"\x9f" + b"".join(map(cbor2.dumps, items)) + b"\xff"


def bundle(messages, curve=CURVE, *, signed=None):
    """With the signature of `signed`, if that is to differ."""
    signature = bls.fold(curve, [parts(message)[3] for message in signed or messages])
    return encode(1, CODES[curve], signature, *sorted(map(member, messages), key=_rank))


def create_fleet(folder):
    """Nodes n1 to n3 use BLS, n4 uses ZSS, and n5 uses BLS on a weak curve."""
    fleet = Fleet.create(folder / "fleet")
    for number in (1, 2, 3):
        fleet.add(f"n{number}", key_of(number))
    fleet.add("n4", key_of(4, scheme="zss"))
    fleet.add("n5", key_of(5, "bn158"), insecure=True)
    fleet.export_certificates(folder / "keys")
    return fleet
