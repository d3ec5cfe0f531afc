"""What an observer of each chip can learn of a secret: its instructions, on a core that may have
a cache its addresses, and its stack afterwards."""

import hashlib
from itertools import count, product
from pathlib import Path
from random import Random

import pytest
from ecdsa.rfc6979 import bits2int, bits2octets

from support.builds import AT_EVERY_SPEED, EMULATED, build_fixture
from support.curves import ECDSA_CURVES, extreme_secrets, random_secrets
from support.drbg import drbg_model
from support.fields import FIELDS, KERNELS
from support.observer import Observer

build = build_fixture(EMULATED)

REPORTS_ADDRESSES = {"cortex-m4"}
PATTERNS = [bytes(96), b"\xff" * 96, b"\x80" * 96, *(Random(n).randbytes(96) for n in range(3))]


def message_with_rejections(curve, secret, rejections):
    """How many RFC 6979 candidates are out of range is public, and shows. Fix that number."""
    n = ECDSA_CURVES[curve].order
    for message in (number.to_bytes(32) for number in count()):
        seed = secret + bits2octets(hashlib.sha256(message).digest(), n)
        candidates = drbg_model(seed, [32] * (rejections + 1))
        *first, last = (0 < bits2int(c, n.bit_length()) < n for c in candidates)
        if last and not any(first):
            return message
    raise AssertionError


def secrets(curve, random=4):
    numbers = extreme_secrets(curve) + random_secrets(curve, random)
    return [number.to_bytes(ECDSA_CURVES[curve].baselen) for number in numbers]


def observe_signing(build, curve, keys, rejections=0):
    function = f"moteseal_{curve}_ecdsa_sign"
    with build.open(function) as monitor:
        observer = Observer(monitor)
        for key in keys:
            message = message_with_rejections(curve, key, rejections)
            assert observer.call(function, bytearray(64), key, message, len(message), 0) == 0
    return observer


@pytest.mark.parametrize(
    ("curve", "rejections"),
    [("p256", 0), ("secp160r1", 0), ("secp160r1", 2), ("secp160k1", 1), ("tws160", 0)],
)
def test_signing(build, curve, rejections):
    observer = observe_signing(build, curve, secrets(curve), rejections)
    observer.check_traces()
    assert len(observer.stacks) == 1


@pytest.mark.parametrize("other", AT_EVERY_SPEED, ids=lambda build: build.name)
def test_signing_at_other_speeds(other):
    observer = observe_signing(other, "p256", secrets("p256", 1)[::3])
    observer.check_traces()
    assert len(observer.stacks) == 1


@pytest.mark.parametrize("curve", ECDSA_CURVES)
def test_public_keys(build, curve):
    """Here the extreme secret itself goes through the comb."""
    function = f"moteseal_{curve}_public_key"
    with build.open(function) as monitor:
        observer = Observer(monitor)
        for key in secrets(curve):
            assert observer.call(function, bytearray(65), key, 0) == 0
    observer.check_traces()
    assert len(observer.stacks) == 1


@pytest.mark.parametrize("step", ["issue", "sign"])
def test_identity_based_keys_and_signatures(build, step):
    if not build.board.verifies:
        pytest.skip("this board takes no commands")
    function = f"moteseal_p256_ibs_{step}"
    with build.open(function) as monitor:
        observer = Observer(monitor)
        for key in secrets("p256", 2):
            signing = (bytearray(48), bytes(48), key, b"a command", len(b"a command"))
            arguments = signing if step == "sign" else (bytearray(48), bytearray(32), key)
            assert observer.call(function, *arguments, 0) == 0
    observer.check_traces()
    assert len(observer.stacks) == 1


@pytest.mark.parametrize("field", FIELDS.values(), ids=FIELDS)
def test_field_kernels(build, field):
    with build.open(*map(field.function, KERNELS)) as monitor:
        for function in map(field.function, KERNELS):
            observer = Observer(monitor)
            for x, y in product(field.samples(), repeat=2):
                observer.call(function, bytearray(field.size), field.limbs(x), field.limbs(y))
            observer.check_traces()


SYMMETRIC = {
    "moteseal_sha256_compress": lambda secret: (bytearray(secret[:32]), secret[32:]),
    "moteseal_hmac_prepare": lambda secret: (bytearray(64), secret, len(secret)),
    "moteseal_drbg_start": lambda secret: (bytearray(96), secret, len(secret), 0),
    "moteseal_drbg_generate": lambda secret: (bytearray(secret), bytearray(40), 40, 0),
}


@pytest.mark.parametrize("function", SYMMETRIC)
def test_hashing(build, function):
    with build.open(*SYMMETRIC) as monitor:
        observer = Observer(monitor)
        for secret in PATTERNS:
            observer.call(function, *SYMMETRIC[function](secret))
    observer.check_traces()


def test_comparing_tags(build):
    function, tag = "moteseal_tags_match", PATTERNS[-1][:8]
    with build.open(function) as monitor:
        observer = Observer(monitor)
        for bit in range(0, 64, 9):
            assert (
                observer.call(function, tag, (int.from_bytes(tag) ^ 1 << bit).to_bytes(8), 8) == 0
            )
        assert monitor.call(function, tag, tag, 8) & 0xFF == 1
    observer.check_traces()


def test_each_kind_of_leak_is_caught(build):
    observers = {}
    leaks = ("leak_by_branch", "leak_by_index", "leak_by_stack")
    with build.open(*leaks, extra_sources=[Path(__file__).with_name("leaky.c")]) as monitor:
        for leak in leaks:
            observers[leak] = Observer(monitor)
            for secret in PATTERNS:
                observers[leak].call(leak, secret)
    assert len(observers["leak_by_branch"].paths) > 1
    assert len(observers["leak_by_stack"].stacks) > 1
    assert len(observers["leak_by_index"].paths) == 1
    if build.board.name in REPORTS_ADDRESSES:
        assert len(observers["leak_by_index"].accesses) > 1
