"""The shipping formulas on a group small enough to exhaust, where rare cases are common."""

import ctypes
import hashlib
import subprocess
from itertools import product
from random import Random

import ecdsa
import pytest
from ecdsa.ellipticcurve import INFINITY, Point

from generators import curve_tables
from generators.comb import Shape, has_exception, meets_half_its_sum, safe_first_block
from generators.curves import Curve
from support.builds import CONTRACTS
from support.curves import make_curve
from support.programs import NODE, compiled
from support.schnorr_model import Schnorr

ORDER = 271
BITS = ORDER.bit_length()
TINY_CURVES = [
    Curve(
        "usual",
        p=283,
        b=1,
        n=ORDER,
        generator=(280, 242),
        combs=(Shape(2, 2, 3),),
        signs_without_doubling=True,
    ),
    Curve("no-a", p=271, a=0, b=12, n=ORDER, generator=(194, 83), combs=(Shape(2, 2, 3),)),
]


@pytest.fixture(scope="module", params=TINY_CURVES, ids=lambda curve: curve.name)
def parameters(request):
    return request.param


@pytest.fixture(scope="module")
def curve(parameters):
    return make_curve(parameters.p, parameters.a, parameters.b, ORDER, parameters.generator)


@pytest.fixture(scope="module")
def multiples(curve):
    generator = Point(curve.curve, curve.generator.x(), curve.generator.y())
    return [generator * k for k in range(ORDER)]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, parameters):
    folder = tmp_path_factory.mktemp("tiny")
    header = curve_tables.header(parameters).replace("../../", "../")
    names = "#define CURVE(name) name\n#define COUPON_ECDSA 1\n"
    layers = '#include "prime_curve.inc"\n#include "../sign/schnorr.inc"\n'
    (folder / "tiny.c").write_text(f"{names}{header}{layers}")
    sources = [path for job in ("base", "field", "hash") for path in NODE.glob(f"src/{job}/**/*.c")]
    options = ["-O2", "-fPIC", "-DMOTESEAL_SPEED=1", CONTRACTS, f"-I{NODE}/include"]
    objects = compiled([folder / "tiny.c", *sources], *options, f"-I{NODE}/src/curve")
    subprocess.run(
        ["cc", "-shared", "-Wl,-Bsymbolic", *objects, "-o", folder / "tiny.so"], check=True
    )
    return ctypes.CDLL(folder / "tiny.so")


def number(value):
    return value.to_bytes(2)


def encoded(point):
    return b"\4" + number(point.x()) + number(point.y())


def digest_of(value):
    return (value << 256 - BITS).to_bytes(32)


def test_every_multiple_of_the_generator(tiny, multiples):
    out = ctypes.create_string_buffer(5)
    for k in range(1, ORDER):
        assert tiny.public_key(out, number(k), None) == 0
        assert out.raw == encoded(multiples[k])


def test_signing_retries_as_rfc_6979_says(tiny, curve):
    """Here candidates are often out of range, and r or s is sometimes zero."""
    out = ctypes.create_string_buffer(4)
    for secret in range(1, ORDER):
        key = ecdsa.SigningKey.from_secret_exponent(secret, curve, hashlib.sha256)
        for digest in map(digest_of, Random(secret).sample(range(1 << BITS), 8)):
            assert tiny.ecdsa_sign_digest(out, number(secret), digest, None) == 0
            assert out.raw == key.sign_digest_deterministic(digest, allow_truncate=True)


@pytest.mark.parametrize("secret", [1, 2, 100, ORDER - 1])
def test_verifying_with_every_pair_of_multipliers(tiny, multiples, secret):
    n, public = ORDER, encoded(multiples[secret])
    xs = [0 if point == INFINITY else point.x() % n for point in multiples]
    for a, b in product(range(n), range(1, n)):
        right = xs[(a + b * secret) % n]
        r = right if right and (a + b) % 3 else right % (n - 1) + 1
        s = r * pow(b, -1, n) % n
        status = tiny.ecdsa_verify_digest(number(r) + number(s), public, digest_of(a * s % n), None)
        assert (status == 0) == (r == right), (a, b)


def test_schnorr_retries_as_specified(tiny, curve):
    model, out = Schnorr.on(curve, 1), ctypes.create_string_buffer(3)
    for secret, digest in product(range(1, ORDER), map(digest_of, range(8))):
        assert tiny.schnorr_sign_digest(out, number(secret), digest, None) == 0
        assert out.raw == model.sign(secret, digest)


@pytest.mark.parametrize("secret", [1, 100])
def test_verifying_every_schnorr_signature(tiny, curve, multiples, secret):
    model, digest, public = Schnorr.on(curve, 1), digest_of(secret), encoded(multiples[secret])
    made = {model.sign_with(k, secret, digest) for k in range(1, ORDER)}
    every = (bytes([e]) + number(s) for e, s in product(range(256), range(ORDER + 2)))
    accepted = {one for one in every if tiny.schnorr_verify_digest(one, public, digest, None) == 0}
    assert accepted == {one for one in made if any(one[1:])}


def meets_an_exception(shape, first_block, n, k):
    signs = ((k if k % 2 else k - n) + (1 << shape.bits) - 1) // 2
    total = None
    for _, positions in shape.steps(first_block):
        entry = sum((2 * (signs >> i & 1) - 1) << i for i in positions)
        if total is not None and 0 in (total % n, (total - entry) % n, (total + entry) % n):
            return True
        total = (total or 0) + entry
    return False


def test_the_proof_about_combs_agrees_with_trying_every_scalar():
    verdicts = []
    sizes = [*product((2, 3, 4), (1, 2, 3), [0]), (3, 2, 1), (4, 2, 2)]
    for n, (teeth, blocks, fewer) in product((131, 251, 257, 509, 1021), sizes):
        shape = Shape(teeth, blocks, -(-n.bit_length() // (teeth * blocks - fewer)), fewer)
        for first in range(blocks):
            found = any(meets_an_exception(shape, first, n, k) for k in range(1, n))
            assert has_exception(shape, first, n) == found, (n, shape, first)
            verdicts.append(found)
    assert set(verdicts) == {True, False}


def adds_a_sum_to_itself(shape, first_block, n, k):
    signs = ((k if k % 2 else k - n) + (1 << shape.bits) - 1) // 2
    total = 0
    for step, (_, positions) in enumerate(shape.steps(first_block)):
        entry = sum((2 * (signs >> i & 1) - 1) << i for i in positions)
        if step and step % shape.blocks == 0 and total % n in (2 * entry % n, -2 * entry % n):
            return True
        total += entry
    return False


def test_the_proof_for_a_comb_without_doubling_agrees_with_trying_every_scalar():
    verdicts = []
    for n, teeth, blocks, mixed in product((131, 257, 509), (2, 3), (1, 2, 3), (False, True)):
        shape = Shape(teeth, blocks, -(-n.bit_length() // (teeth * blocks)), interleaved=mixed)
        for first in range(blocks):
            found = any(adds_a_sum_to_itself(shape, first, n, k) for k in range(1, n))
            assert meets_half_its_sum(shape, first, n) == found, (n, shape, first)
            verdicts.append(found)
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(("spacing", "fault"), [(2, "too few"), (20, "too many")])
def test_a_comb_of_the_wrong_size_is_refused(spacing, fault):
    with pytest.raises(ValueError, match=fault):
        safe_first_block(Shape(4, 1, spacing), ORDER)
