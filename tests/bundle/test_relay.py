"""The format, as the library and the Python package make and read it."""

import hashlib
from functools import partial
from random import Random

import cbor2
import pytest
from py_ecc import optimized_bls12_381 as py_ecc
from py_ecc.bls.hash_to_curve import hash_to_G1
from py_ecc.bls.point_compression import decompress_G1

from moteseal.boards.catalog import BOARDS
from moteseal.boards.monitor import open_monitor
from moteseal.errors import InputError
from moteseal.keys import SecretKey
from moteseal.native import ffi, lib
from moteseal.report.bundle import ARCHIVE, MESSAGE, Bundle, is_bundle
from support.bundles import CODES, CURVE, bundle, encode, key_of, member, parts, report, sign
from support.pki import damaged

pytestmark = pytest.mark.host_c

GOLDEN = (
    "9f0103583086f0008b7be421cedc3f29c8e9d7a337b5dfaf0550baf7835bd2dd90e4f500f15b7222385086d9"
    "3b95f6400cbf658c7c8241a043820715582181a6006468656174016343656c02c4822119086621636e313a62"
    "62630062626601ff"
)
IDENTITY = b"\xc0" + bytes(47)
BAD, NO_ROOM, WRONG = lib.MOTESEAL_BAD_INPUT, lib.MOTESEAL_NO_ROOM, lib.MOTESEAL_WRONG_SCHEME


def function(curve):
    return f"moteseal_bundle_add_{curve.replace('-', '_')}"


def add(ours, message, curve=CURVE, capacity=None):
    """The new bundle, or the status of a call that changed nothing."""
    capacity = len(ours) + len(message) if capacity is None else capacity
    before = ours.ljust(capacity, b"\xa5")
    buffer, size = ffi.new(f"uint8_t[{len(before)}]", list(before)), ffi.new("size_t *", len(ours))
    exact = ffi.new(f"uint8_t[{len(message)}]", list(message))  # so that ASan sees an overrun
    status = getattr(lib, function(curve))(buffer, size, capacity, exact, len(message), ffi.NULL)
    assert not status or (bytes(buffer), size[0]) == (before, len(ours))
    return status or bytes(buffer)[: size[0]]


def add_in_python(ours, message):
    return Bundle.fold([Bundle.parse(ours), Bundle.parse(message)]).encode()


def resigned(message, signature):
    return message[: -2 - len(parts(message)[3])] + cbor2.dumps(signature)


def varied(random, curve):
    """Short payloads are few, so the headers get to decide the order."""
    payload = random.choice([b"", b"a", random.randbytes(random.choice([23, 24, 255, 256]))])
    entries = random.choice([None, None, {}, {3: 60}, {3: 0}, {3: 112, 4: b"id"}])
    return sign(key_of(random.randrange(2**64), curve), payload, entries)


def test_the_golden_bundle():
    first, second = report(1), sign(key_of(2), b"\x82\x07\x15", {})
    assert add(add(b"", first), second).hex() == add_in_python(first, second).hex() == GOLDEN
    envelopes = Bundle.parse(bytes.fromhex(GOLDEN)).envelopes()
    assert [(each.protected, each.payload) for each in envelopes] == [
        (parts(message)[0], parts(message)[2]) for message in (second, first)
    ]


@pytest.mark.parametrize("curve", CODES)
def test_every_tree_gives_the_models_bytes(curve):
    random = Random(curve)
    for _ in range(20 if curve == CURVE else 1):
        distinct = {repr(member(each)): each for each in (varied(random, curve) for _ in range(8))}
        messages = list(distinct.values())
        expected, separate = bundle(messages, curve), sum(map(len, messages))
        while len(messages) > 1:
            random.shuffle(messages)
            left, right = messages.pop(), messages.pop()
            messages.append(add(add(b"", left, curve), right, curve))
            assert messages[-1] == add_in_python(left, right)
        assert messages == [expected]
        assert (
            len(expected) < separate - (len(distinct) - 1) * key_of(0, curve).suite.signature_size
        )


def test_py_ecc_verifies_a_relays_bundle():
    _, _, signature, *payloads = cbor2.loads(add(add(b"", report(2)), report(1)))
    tag, protected = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_POP_", {1: -65539, 3: 112}
    loop = partial(py_ecc.pairing, final_exponentiate=False)
    product = loop(py_ecc.G2, py_ecc.neg(decompress_G1(int.from_bytes(signature))))
    for secret, payload in zip((1001, 1002), payloads, strict=True):
        signed = cbor2.dumps(["Signature1", cbor2.dumps(protected), b"", payload])
        product *= loop(py_ecc.multiply(py_ecc.G2, secret), hash_to_G1(signed, tag, hashlib.sha256))
    assert py_ecc.final_exponentiate(product) == py_ecc.FQ12.one()


def test_what_neither_will_add():
    ours, new, other = bundle([report(1), report(2)]), report(3), report(4)
    signature, own = parts(new)[3], cbor2.loads(ours)[2]
    for message, status, cause in (
        (report(1), BAD, "twice"),
        (report(1)[1:], BAD, "twice"),
        (bundle([new, report(2)]), BAD, "twice"),
        (report(3, key=key_of(3, scheme="zss")), WRONG, "only reports that are signed with BLS"),
        (report(3, key=SecretKey.generate()), WRONG, "only reports that are signed with BLS"),
        (report(3, key=key_of(3, "bn158")), WRONG, "cannot hold both"),
        (bundle([report(3, key=key_of(3, "bn158"))], "bn158"), WRONG, "cannot hold both"),
        (encode(1, 4, signature, member(new)), WRONG, "not BLS"),
        (encode(2, "anything"), lib.MOTESEAL_UNKNOWN_VERSION, "newer moteseal"),
        (encode(1, 3, signature), BAD, "no reports"),
        (encode(1, 3, signature, member(new), member(new)), BAD, "repeated or out of order"),
        (encode(1, 3, signature, member(other), member(new)), BAD, "repeated or out of order"),
        (encode(1, 3, signature, [b"\xa1\x03\x18\x70", b"x"]), BAD, "shortest"),
        (encode(1, 3, signature, [b"", b"x"]), BAD, "malformed"),
        (encode(1, 3, signature)[:-1] + b"\x58\x01x\xff", BAD, "shortest"),
        (encode(1, 3, signature)[:-1] + b"\x59\xff\xffx\xff", BAD, "too soon"),
        (report(3, unprotected={5: b"x"}), BAD, "as a node encodes"),
        (resigned(new, signature[1:]), BAD, "wrong size"),
        (resigned(new, IDENTITY), BAD, "not a BLS signature"),
        (resigned(new, bytes([own[0] ^ 0x20]) + own[1:]), BAD, "cancel"),
        (sign(key_of(3), bytes(MESSAGE.size - 100)), NO_ROOM, "limit"),
        (sign(key_of(3), bytes(MESSAGE.size)), NO_ROOM, "larger than"),
        (b"", BAD, "too soon"),
    ):
        assert add(ours, message) == status, cause
        with pytest.raises(InputError, match=cause):
            add_in_python(ours, message)
    assert add(b"", resigned(new, IDENTITY)) == add(new, other) == add(ours[:-1], new) == BAD
    with pytest.raises(InputError, match="no reports"):
        Bundle.fold([])


def test_the_limits_are_exact():
    ours, whole = bundle([report(1)]), bundle([report(1), report(2)])
    assert add(ours, report(2), capacity=len(whole)) == whole
    assert add(ours, report(2), capacity=len(whole) - 1) == NO_ROOM
    assert add(ours, report(2), capacity=len(ours) - 1) == BAD
    assert (lib.MOTESEAL_BUNDLE_SIZE_MAX, lib.MOTESEAL_BUNDLE_REPORTS_MAX) == MESSAGE
    almost = encode(1, 3, parts(report(1))[3], *(bytes([n]) for n in range(MESSAGE.reports - 1)))
    full = add(almost, report(2))
    assert add(full, report(3)) == NO_ROOM
    overfull = Bundle.fold([Bundle.parse(full), Bundle.parse(report(3))], ARCHIVE).encode()
    with pytest.raises(InputError, match="more than 256"):
        Bundle.parse(overfull)


def test_both_treat_damage_alike():
    """Python alone refuses a signature outside the subgroup, and reads inside a header."""
    random, ours = Random(1), bundle([report(1)])
    bare = sign(key_of(3), b"abc", {})
    outcomes = set()
    for original in (report(2), bare, bundle([report(2), bare, sign(key_of(4), b"abd")])):
        signature = Bundle.parse(original).signature
        for message in (damaged(original, random) for _ in range(600)):
            result = add(ours, message)
            outcomes.add(result if isinstance(result, int) else 0)
            try:
                assert add_in_python(ours, message) == result
            except InputError:
                in_header = not is_bundle(message) and message[3:13] != original[3:13]
                assert isinstance(result, int) or signature not in message or in_header
    assert outcomes >= {0, BAD, WRONG}


@pytest.mark.parametrize(
    ("board", "curve"), [("atmega128", CURVE), ("msp430", CURVE), ("msp430", "bn158")]
)
@pytest.mark.emulated
def test_an_emulated_relay_folds_a_chain_and_a_tree(board, curve):
    a, b, c = (report(number, key=key_of(number, curve)) for number in (1, 2, 3))
    d = sign(key_of(4, curve), b"\x82\x07\x15", {})
    with open_monitor(BOARDS[board], [function(curve)]) as monitor:

        def relay(ours, message, capacity=256):
            before = ours.ljust(capacity, b"\xa5"), len(ours).to_bytes(2, "little")
            buffer, size = map(bytearray, before)
            arguments = buffer, size, capacity, message, len(message), monitor.board_address
            status = monitor.call(function(curve), *arguments) & 0xFF
            assert not status or (buffer, size) == before
            assert monitor.measurement.longest_run < 200_000
            return status or bytes(buffer[: int.from_bytes(size, "little")])

        pair = relay(relay(b"", c), a)
        assert relay(pair, b) == bundle([a, b, c], curve)
        assert relay(pair, bundle([b, d], curve)) == bundle([a, b, c, d], curve)
        assert relay(pair, a) == BAD
        assert relay(pair, b, capacity=len(pair) + 1) == NO_ROOM
        assert relay(pair, pair[:-1] + b"\x59\xff\xfe\xff") == BAD  # would wrap a 16-bit pointer
        linked = " ".join(symbol.name for symbol in monitor.image.symbols)
        assert [each for each in CODES if each.replace("-", "_") in linked] == [curve]
