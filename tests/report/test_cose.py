"""COSE_Sign1 from other signers, well-formed or not."""

import random

import cbor2
import cwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, x25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pycose.keys import CoseKey
from pycose.messages import Sign1Message

from moteseal.errors import InputError, NotAuthenticError
from moteseal.report import MAX_MESSAGE_SIZE, Sign1, cose
from support.reports import sign1, sign_report
from support.web import mutate

KEYS = {
    "P-256": ec.derive_private_key(2**255 - 19, ec.SECP256R1()),
    "P-384": ec.derive_private_key(2**383 - 19, ec.SECP384R1()),
    "P-521": ec.derive_private_key(2**520 - 19, ec.SECP521R1()),
    "Ed25519": ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32))),
    "Ed448": ed448.Ed448PrivateKey.from_private_bytes(bytes(range(57))),
}
ALGORITHMS = [("P-256", -7), ("P-384", -35), ("P-521", -36), ("Ed25519", -8), ("Ed448", -8)]
NAMING_THE_CURVE = [("P-256", -9), ("P-384", -51), ("P-521", -52), ("Ed25519", -19), ("Ed448", -53)]
KEY = KEYS["P-256"]
MESSAGE = sign1(KEY, b"hello")
PROTECTED, _, _, SIGNATURE = cbor2.loads(MESSAGE).value


def pem(kind):
    return KEYS[kind].private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def assert_only_its_key_verifies(message, kind):
    signed = Sign1.parse(message)
    signed.verify(KEYS[kind].public_key())
    assert signed.payload == b"hello"
    for other in KEYS.keys() - {kind}:
        with pytest.raises(NotAuthenticError):
            signed.verify(KEYS[other].public_key())
    with pytest.raises(NotAuthenticError, match="signature does not match"):
        Sign1.parse(message.replace(b"hello", b"jello")).verify(KEYS[kind].public_key())


def with_unprotected(encoded):
    return MESSAGE[:9] + bytes.fromhex(encoded) + MESSAGE[10:]


@pytest.mark.parametrize(("kind", "algorithm"), ALGORITHMS)
@pytest.mark.parametrize("tag", [True, False])
def test_accepts_pycose(kind, algorithm, tag):
    message = Sign1Message(phdr={1: algorithm}, uhdr={4: b"kid"}, payload=b"hello")
    message.key = CoseKey.from_pem_private_key(pem(kind))
    assert_only_its_key_verifies(message.encode(tag=tag), kind)


@pytest.mark.parametrize(("kind", "algorithm"), ALGORITHMS + NAMING_THE_CURVE)
def test_accepts_cwt(kind, algorithm):
    key = cwt.COSEKey.from_pem(pem(kind), alg=algorithm, kid="kid")
    message = cwt.COSE.new(alg_auto_inclusion=True, kid_auto_inclusion=True).encode(b"hello", key)
    assert Sign1.parse(message).algorithm == algorithm
    assert_only_its_key_verifies(message, kind)


@pytest.mark.parametrize(
    "message",
    [
        b"\xd8\x3d" + MESSAGE,
        b"\xd8\x12" + MESSAGE[1:],
        b"\x9f" + MESSAGE[2:] + b"\xff",
        MESSAGE.replace(b"\x45hello", b"\x5f\x40\x45hello\xff"),
        with_unprotected("bf 7f61616162ff a2 8101 f93c00 f5 d8236128 ff"),
        sign1(KEY, b"hello", bytes.fromhex("bf 1801 3806 ff")),
        sign1(KEY, b"hello", {1: -9, 2: [1, 3], 3: "text/plain", "x": [1.5, None, True]}),
    ],
    ids=["cwt", "long-tag", "open-array", "chunks", "odd-keys", "open-header", "critical"],
)
def test_accepts_unusual_encodings(message):
    assert_only_its_key_verifies(message, "P-256")


@pytest.mark.parametrize("algorithm", [-35, -8, -47, 0, 5, "ES256", "a\nb"])
def test_the_algorithm_must_match_the_key(algorithm):
    with pytest.raises(NotAuthenticError, match=r"\Athe .* does not match the P-256 key\Z"):
        Sign1.parse(sign1(KEY, b"", {1: algorithm})).verify(KEY.public_key())


def test_a_malformed_signature_is_not_authentic():
    for signature in [b"", bytes(64), b"\xff" * 64, SIGNATURE[:32] + b"\0" + SIGNATURE[32:]]:
        with pytest.raises(NotAuthenticError):
            Sign1.parse(cbor2.dumps([PROTECTED, {}, b"hello", signature])).verify(KEY.public_key())


@pytest.mark.parametrize(
    "key",
    [
        ec.derive_private_key(5, ec.SECP192R1()),
        x25519.X25519PrivateKey.from_private_bytes(bytes(32)),
    ],
)
def test_other_keys_are_unusable(key):
    with pytest.raises(InputError, match="needs a P-256"):
        Sign1.parse(MESSAGE).verify(key.public_key())


MALFORMED = [
    (b"", "ends too soon"),
    (MESSAGE + b"\0", "bytes follow"),
    (sign1(KEY, bytes(MAX_MESSAGE_SIZE)), "larger than"),
    (b"\xd1" + MESSAGE[1:], "tag 17"),
    (b"\xd2" + MESSAGE, "not an array"),
    (b"\xd8\x3d" + MESSAGE[1:], "tag 61"),
    (cbor2.dumps([PROTECTED, {}, None, SIGNATURE]), "detached"),
    (cbor2.dumps([PROTECTED, {}, "hello", SIGNATURE]), "not an array"),
    (cbor2.dumps([PROTECTED, {}, b"hello"]), "not an array"),
    (b"\x81" * 100_000, "nests"),
    (b"\xd2" * 100_000, "nests"),
    (b"\x9b" + b"\xff" * 8, "ends too soon"),
    (b"\x5b" + b"\xff" * 8, "ends too soon"),
    (b"\x9f\x00", "ends too soon"),
    (b"\xff", "well-formed"),
    (b"\x1c", "well-formed"),
    (b"\x1f", "well-formed"),
    (b"\xf8\x16", "well-formed"),
    (b"\x5f\x61a\xff", "chunk"),
    (b"\x61\xff", "UTF-8"),
    (with_unprotected("a2 0440 180440"), "same key twice"),
    (with_unprotected("a1 f5 00"), "label is neither"),
    (with_unprotected("a1 0126"), "both headers"),
    (with_unprotected("a1 028101"), "not protected"),
    (sign1(KEY, b"", bytes.fromhex("a2 0126 0126")), "same key twice"),
    (sign1(KEY, b"", bytes.fromhex("a1 0126 00")), "bytes follow"),
    (sign1(KEY, b"", b"\x80"), "not a map"),
    (sign1(KEY, b"", b"", {1: -7}), "no algorithm"),
    (sign1(KEY, b"", {1: -7.0}), "no algorithm"),
    (sign1(KEY, b"", {1: -7, 3: []}), "content type"),
    (sign1(KEY, b"", {1: -7, 2: [99], 99: 0}), "unknown or absent"),
    (sign1(KEY, b"", {1: -7, 2: [3]}), "unknown or absent"),
    (sign1(KEY, b"", {1: -7, 2: [[1]]}), "unknown or absent"),
    (sign1(KEY, b"", {1: -7, 2: []}), "malformed"),
]


@pytest.mark.parametrize(("message", "cause"), MALFORMED, ids=[cause for _, cause in MALFORMED])
def test_refuses_with_one_line(message, cause):
    with pytest.raises(InputError, match=rf"\Anot a usable COSE_Sign1: .*{cause}.*\Z"):
        Sign1.parse(message)


def test_a_nodes_usual_envelope_is_read_as_any_other_would_be(monkeypatch):
    def read(message):
        try:
            return Sign1.parse(message)
        except InputError as error:
            return str(error)

    chance, usual = random.Random(2), sign_report(bytes(range(32)), "roof", 1, {"heat": 2})
    messages = [usual, *(mutate(chance, usual) for _ in range(3000))]
    messages += [usual[:size] for size in range(len(usual))]
    assert sum(cose._usual_parts(each) is not None for each in messages) > 100
    quickly = list(map(read, messages))
    monkeypatch.setattr(cose, "_usual_parts", lambda _: None)
    assert quickly == list(map(read, messages))
