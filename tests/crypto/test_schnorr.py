"""Schnorr against a model of its specification."""

import re
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest

from moteseal.native import lib
from support.builds import EMULATED, PORTABLE, build_fixture
from support.curves import extreme_secrets, public_bytes, random_secrets, signing_key
from support.schnorr_model import MODELS

build = build_fixture([*PORTABLE, *EMULATED])

OK, NOT_AUTHENTIC, BAD_KEY = lib.MOTESEAL_OK, lib.MOTESEAL_NOT_AUTHENTIC, lib.MOTESEAL_BAD_KEY
SPECIFICATION = Path(__file__).parents[2] / "docs/formats/signatures.md"
SECRET, MESSAGE = 1234567, b"reading"
DIGEST = sha256(MESSAGE).digest()


class Mote:
    def __init__(self, monitor, curve):
        self.monitor, self.curve, self.model = monitor, curve, MODELS[curve]
        self.public = public_bytes(signing_key(curve, SECRET))

    def call(self, step, *arguments):
        if step == "verify" and not self.monitor.image.board.verifies:
            pytest.skip("this board only signs")
        return self.monitor.call(f"moteseal_{self.curve}_schnorr_{step}", *arguments, 0) & 0xFF

    def sign(self, secret, message):
        out = bytearray(self.model.size)
        assert self.call("sign", out, self.model.scalar(secret), message, len(message)) == OK
        return bytes(out)

    def verify(self, signature, public, message=MESSAGE):
        return self.call("verify", signature, public, message, len(message))


@pytest.fixture(scope="module", params=MODELS)
def mote(build, request):
    steps = ("sign", "verify") if build.board.verifies else ("sign",)
    with build.open(*(f"moteseal_{request.param}_schnorr_{step}" for step in steps)) as monitor:
        yield Mote(monitor, request.param)


def test_the_specifications_example(mote):
    (example,) = re.findall(rf"\| `{mote.curve}` \| `(\w+)` \|", SPECIFICATION.read_text())
    assert mote.sign(SECRET, MESSAGE).hex() == example


def test_same_bytes_as_the_model(mote):
    for index, secret in enumerate(extreme_secrets(mote.curve) + random_secrets(mote.curve, 2)):
        message = Random(index).randbytes(14 * index)
        assert mote.sign(secret, message) == mote.model.sign(secret, sha256(message).digest())


def test_signature_may_overwrite_the_message(mote):
    buffer = bytearray(MESSAGE.ljust(mote.model.size))
    assert mote.call("sign", buffer, mote.model.scalar(SECRET), buffer, len(MESSAGE)) == OK
    assert buffer == mote.model.sign(SECRET, DIGEST)


def test_a_secret_out_of_range_signs_nothing(mote):
    for secret in (0, mote.model.n, 256**mote.model.scalar_size - 1):
        out = bytearray(mote.model.size)
        assert mote.call("sign", out, mote.model.scalar(secret), MESSAGE, len(MESSAGE)) == BAD_KEY
        assert not any(out)


def test_any_nonce_verifies(mote):
    for nonce in (1, mote.model.n - 1, *random_secrets(mote.curve, 1)):
        assert mote.verify(mote.model.sign_with(nonce, SECRET, DIGEST), mote.public) == OK


def test_changes_are_refused(mote):
    signature, split = mote.model.sign(SECRET, DIGEST), mote.model.challenge_size
    for position in (0, split - 1, mote.model.size - 1):
        changed = bytearray(signature)
        changed[position] ^= 1
        assert mote.verify(changed, mote.public) == NOT_AUTHENTIC
    assert mote.verify(signature, mote.public, b"Reading") == NOT_AUTHENTIC
    assert mote.verify(signature, public_bytes(signing_key(mote.curve, 2))) == NOT_AUTHENTIC


def test_a_response_out_of_range_is_refused(mote):
    """Each key is made to fit, so that the equation holds and only the range is wrong."""
    model = mote.model
    e = model.challenge(model.x_of_multiple(5), DIGEST)
    for s, status in (
        (1, OK),
        (0, NOT_AUTHENTIC),
        (model.n, NOT_AUTHENTIC),
        (model.n + 1, NOT_AUTHENTIC),
    ):
        key = signing_key(mote.curve, (5 - s) * pow(int.from_bytes(e), -1, model.n) % model.n)
        assert mote.verify(e + model.scalar(s), public_bytes(key)) == status


def test_the_identity_is_no_commitment(mote):
    """Division by zero would give it the x of zero."""
    model = mote.model
    e = model.challenge(0, DIGEST)
    s = -int.from_bytes(e) * SECRET % model.n
    assert mote.verify(e + model.scalar(s), mote.public) == NOT_AUTHENTIC


def test_a_key_off_the_curve_is_refused(mote):
    signature, good = mote.model.sign(SECRET, DIGEST), mote.public
    size = len(good) - 1
    moved = good[:-1] + bytes([good[-1] ^ 1])
    for public in (moved, b"\2" + good[1:], b"\4" + bytes(size), b"\4" + b"\xff" * size):
        assert mote.verify(signature, public) == BAD_KEY
