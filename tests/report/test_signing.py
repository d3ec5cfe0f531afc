"""Reports made by the C library, against the model and against other COSE libraries."""

import random
import string
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import cbor2
import cwt
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pycose.keys import CoseKey
from pycose.messages import CoseMessage

from moteseal.errors import InputError, MotesealError
from moteseal.native import ffi, lib
from moteseal.report import Reading, Report, Sign1, check_name, check_unit, parse_payload
from support.motes import IDENTITY, SECRET, Mote, RefusedError, Storage
from support.reports import private_key, sign_report

pytestmark = pytest.mark.host_c

PUBLIC_KEY = private_key(SECRET).public_key()
PUBLIC_PEM = PUBLIC_KEY.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)
FIRST, LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
ABSOLUTE = EPOCH + timedelta(seconds=2**28)

READINGS = (Reading("temp", Decimal("21.50"), "Cel"), Reading("light", Decimal(300)))
TIME = datetime(2024, 1, 1, tzinfo=UTC)
GOLDEN_REPORT = bytes.fromhex(
    "d284 46a20126031870 a0 583d 82"
    "a8 006474656d70 016343656c 02c48221190866 21676d6f74652d313a 221a65920080"
    "62626300 62626601 62627142cafe"
    "a2 00656c69676874 0219012c"
    "5840 15dcf10868b563251346c71eea4876919258a886a9c541cc19346756d75f9f0c"
    "dee44d25e5b3b71d197c6b1a9f059c05acceb795442c5a7422b5b360874ca043"
)


def accept(message):
    signed = Sign1.parse(message)
    signed.verify(PUBLIC_KEY)
    return parse_payload(signed.payload)


def assert_round_trip(mote, expected):
    message = mote.sign(expected.readings, expected.time, expected.nonce or b"")
    model = (expected.node, expected.counter, expected.readings, expected.time, expected.nonce)
    assert message == sign_report(SECRET, *model)
    assert repr(accept(message)) == repr(expected)  # which also compares trailing zeros


def test_golden_report():
    expected = Report("mote-1", 0, TIME, READINGS, b"\xca\xfe")
    assert Mote().start().sign(READINGS, TIME, b"\xca\xfe") == GOLDEN_REPORT
    assert accept(GOLDEN_REPORT) == expected
    assert Sign1.parse(GOLDEN_REPORT).content_type == 112


def test_every_flipped_bit_and_every_truncation_is_refused():
    number, size = int.from_bytes(GOLDEN_REPORT), len(GOLDEN_REPORT)
    flipped = [(number ^ 1 << bit).to_bytes(size) for bit in range(8 * size)]
    for message in flipped + [GOLDEN_REPORT[:end] for end in range(size)]:
        with pytest.raises(MotesealError):
            Sign1.parse(message).verify(PUBLIC_KEY)


@pytest.mark.parametrize("readings", [(), READINGS, READINGS * 20])
def test_pycose_and_cwt_accept_a_report(readings):
    message = Mote().start().sign(readings, TIME)
    payload = cwt.COSE.new().decode(message, cwt.COSEKey.from_pem(PUBLIC_PEM, alg="ES256"))
    assert cbor2.loads(payload)[0][-2] == "mote-1:"
    decoded = CoseMessage.decode(message)
    decoded.key = CoseKey.from_pem_public_key(PUBLIC_PEM)
    assert decoded.verify_signature()
    assert decoded.payload == payload


def test_random_reports_equal_the_model():
    rng = random.Random(8428)

    def text(first, others):
        return rng.choice(first) + "".join(rng.choices(others, k=rng.randrange(32)))

    def name():
        letters = string.ascii_letters + string.digits
        return text(letters, letters + "._-")

    def reading():
        mantissa = rng.choice([1, -1]) * rng.getrandbits(rng.randrange(64))
        exponent = rng.choice([0, -2, rng.randrange(-128, 128)])
        unit = rng.choice([None, text(string.punctuation, string.ascii_letters)])
        return Reading(name(), Decimal(f"{mantissa}E{exponent}"), unit)

    for _ in range(25):
        identity = replace(IDENTITY, name=name(), generation=rng.choice([0, rng.getrandbits(16)]))
        mote = Mote(Storage(image=identity.storage_image())).start()
        for counter in range(6):
            time = FIRST + rng.randrange((LAST - FIRST) // TICK) * TICK
            expected = Report(
                identity.name,
                identity.generation << 32 | counter,
                rng.choice([None, time, time.replace(microsecond=0)]),
                tuple(reading() for _ in range(rng.choice([0, 1, 2, 5, 23, 24]))),
                rng.randbytes(rng.randrange(33)) or None,
            )
            assert_round_trip(mote, expected)


def test_values_at_each_change_of_width():
    edges = [0, 23, 24, 255, 256, 65535, 65536, 2**32 - 1, 2**32, 2**63 - 1]
    mantissas = edges + [-1 - edge for edge in edges]
    exponents = [-128, -25, -24, -1, 0, 1, 23, 24, 127]
    readings = tuple(Reading("v", Decimal(f"{m}E{e}")) for m in mantissas for e in exponents)
    assert_round_trip(Mote().start(), Report("mote-1", 0, None, readings))


@pytest.mark.parametrize(
    "time", [FIRST, EPOCH - TICK, EPOCH - 10**6 * TICK, EPOCH, ABSOLUTE - TICK, ABSOLUTE, LAST]
)
def test_only_a_time_that_senml_reads_as_absolute_is_a_base_time(time):
    assert_round_trip(Mote().start(), Report("mote-1", 0, time, ()))
    payload = Sign1.parse(Mote().start().sign(time=time)).payload
    assert (-3 in cbor2.loads(payload)[0]) == (time >= ABSOLUTE)


@pytest.mark.parametrize(("count", "spare"), [(0, 1), (1, 2), (24, 0), (255, 0)])
def test_the_promised_capacity_is_enough_for_the_largest_report(count, spare):
    identity = replace(IDENTITY, name="n" * 32, generation=1)
    readings = [Reading("r" * 32, Decimal(f"{-(2**63)}E-128"), "u" * 32)] * count
    promised = lib.MOTESEAL_REPORT_OVERHEAD + 64 + count * (lib.MOTESEAL_READING_OVERHEAD + 64)
    mote = Mote(Storage(image=identity.storage_image())).start()
    assert len(mote.sign(readings, FIRST + TICK, bytes(32), promised)) == promised - spare


def test_a_buffer_too_small_costs_nothing():
    mote = Mote().start()
    needed = len(GOLDEN_REPORT)
    for capacity in range(needed):
        with pytest.raises(RefusedError, match="NO_ROOM"):
            mote.sign(READINGS, TIME, b"\xca\xfe", capacity)
        assert (mote.last_size, mote.last_buffer) == (needed, bytes(capacity))
    assert mote.storage.steps == 0
    assert mote.sign(READINGS, TIME, b"\xca\xfe", needed) == GOLDEN_REPORT


def test_no_report_leaves_before_its_counter_is_durable():
    mote = Mote().start()
    mote.storage.cut_power(3, lambda old, new: old)
    with pytest.raises(RefusedError, match="STORAGE_FAILED"):
        mote.sign(READINGS)
    assert mote.last_size == 0
    assert not any(mote.last_buffer)


def succeeds(call, *arguments):
    try:
        call(*arguments)
    except (InputError, RefusedError):
        return False
    return True


def test_node_and_host_agree_on_names_and_units():
    mote = Mote().start()
    characters = [chr(code) for code in range(1, 128)] + ["é", "\u0663"]
    for text in ["", "x" * 32, "x" * 33, *characters, *("x" + c for c in characters)]:
        assert succeeds(mote.sign, [Reading(text, Decimal(1))]) == succeeds(check_name, text)
        assert succeeds(mote.sign, [Reading("x", Decimal(1), text)]) == succeeds(check_unit, text)


@pytest.mark.parametrize(
    "arguments",
    [
        {"readings": READINGS * 128},
        {"readings": [Reading(None, Decimal(1))]},
        {"nonce": bytes(33)},
        {"time": (FIRST - EPOCH) // TICK - 1},
        {"time": (LAST - EPOCH) // TICK + 1},
        {"time": -(2**63)},
    ],
)
def test_bad_input_costs_nothing(arguments):
    mote = Mote().start()
    with pytest.raises(RefusedError, match="BAD_INPUT"):
        mote.sign(**arguments)
    assert not any(mote.last_buffer)
    assert mote.take() == 0


@pytest.mark.parametrize(
    ("count", "nonce_size", "status"),
    [(1, 0, lib.MOTESEAL_BAD_INPUT), (0, 1, lib.MOTESEAL_BAD_INPUT), (0, 0, lib.MOTESEAL_NO_ROOM)],
)
def test_null_pointers(count, nonce_size, status):
    mote, null, size = Mote().start(), ffi.NULL, ffi.new("size_t *")
    arguments = (null, count, null, null, nonce_size, null, 200, size)
    assert lib.moteseal_report_sign(mote.node, *arguments) == status


def test_long_reports_yield_for_every_reading_and_block():
    mote, calls = Mote().start(), []
    mote.take()
    mote.hook("yield", calls.append)
    short = len(mote.sign())
    base = len(calls)
    calls.clear()
    blocks = (len(mote.sign(READINGS * 100)) - short) // 64
    assert len(calls) - base >= 3 * 199 + blocks  # it checks, measures and writes each reading
