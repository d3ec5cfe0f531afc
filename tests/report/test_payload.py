"""SenML payloads that a captured node might sign, and the limits on values."""

import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, localcontext

import cbor2
import pytest
from cbor2 import CBORTag

from moteseal.errors import InputError
from moteseal.report import check_name, check_unit, parse_payload, split_decimal, to_microseconds
from support.reports import senml_pack

TIME = datetime(2024, 1, 1, 0, 0, 0, 5, tzinfo=UTC)
ABSENT = object()


def payload(changes=None, record=0):
    pack = senml_pack("mote", 7, [("a", "1.50", "V"), ("b", 2)], TIME, b"nonce")
    changed = pack[record] | (changes or {})
    pack[record] = {label: item for label, item in changed.items() if item is not ABSENT}
    return cbor2.dumps(pack)


def test_an_unknown_extension_is_skipped():
    assert parse_payload(payload({"later": 1.5})) == parse_payload(payload())


def test_values_are_exact_in_any_decimal_context():
    encoded = payload({2: Decimal("-1234.50")})
    with localcontext(prec=2):
        assert split_decimal(parse_payload(encoded).readings[0].value) == (-123450, -2)


@pytest.mark.parametrize(
    ("hostile", "cause"),
    [
        (cbor2.dumps([]), "not a SenML pack"),
        (cbor2.dumps({}), "not a SenML pack"),
        (cbor2.dumps([*senml_pack("m", 1, {"a": 1}), 5]), "not a map"),
        (cbor2.dumps([*senml_pack("m", 1), {0: "a", 2: 1}]), "no name"),
        (payload({"bf": 2}), "version, 2, needs a newer"),
        (payload({"bf": True}), "no format version"),
        (payload({"bf": ABSENT}), "no format version"),
        (payload({-2: "mote"}), "names no node"),
        (payload({-2: "../x:"}), "not a valid name"),
        (payload({"bc": -1}), "counter"),
        (payload({"bc": 2**48}), "counter"),
        (payload({"bc": 7.0}), "counter"),
        (payload({"bq": b""}), "nonce"),
        (payload({"bq": None}), "nonce"),
        (payload({"bq": bytes(33)}), "nonce"),
        (payload({-3: 2**28 - 1}), "relative"),
        (payload({-3: ABSENT, "be": 2**28}), "wrong field"),
        (payload({"be": 5}), "two times"),
        (payload({-3: CBORTag(4, [127, 2**63 - 1])}), "outside the years"),
        (payload({-3: CBORTag(4, [-7, 2**62])}), "finer"),
        (payload({2: CBORTag(4, [2**64 - 1, 1])}), "out of range"),
        (payload({2: CBORTag(4, [-129, 1])}), "out of range"),
        (payload({2: 2**63}), "out of range"),
        (payload({2: CBORTag(4, [0, 10**5000])}), "neither"),
        (payload({2: CBORTag(5, [0, 1])}), "neither"),
        (payload({2: float("nan")}), "neither"),
        (payload({2: True}), "neither"),
        (payload({0: "a\nb"}), "not a valid name"),
        (payload({1: "\x1b[2J"}), "not a valid unit"),
        (payload({1: None}), "not a text"),
        (payload({"must_": 1}), "unexpected field"),
        (payload({-5: 100}), "unexpected field -5"),
        (payload({-2: "other:"}, record=1), "unexpected field -2"),
        (payload({"bc": 8}, record=1), "unexpected field"),
        (payload({6: 60}, record=1), "unexpected field 6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_with_one_line(hostile, cause):
    with pytest.raises(InputError, match=rf"\A.*{cause}.*\Z"):
        parse_payload(hostile)


def test_mutated_payloads_are_read_as_cbor2_reads_them_or_refused():
    rng = random.Random(9052)
    sound, accepted = payload(), 0
    for _ in range(20_000):
        mutant = bytearray(sound)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutant))
            mutant[at : at + rng.choice([0, 1, 1, 1, 2])] = rng.randbytes(rng.choice([0, 1, 1, 2]))
        try:
            report = parse_payload(bytes(mutant))
        except InputError:
            continue
        accepted += 1
        pack = cbor2.loads(bytes(mutant))
        assert (report.counter, report.nonce) == (pack[0]["bc"], pack[0].get("bq"))
        assert [reading.value for reading in report.readings] == [record[2] for record in pack]
    assert accepted > 500


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("21.50", (2150, -2)),
        ("-0.001", (-1, -3)),
        ("-0.0", (0, -1)),
        ("1E+3", (1, 3)),
        ("-9223372036854775808", (-(2**63), 0)),
        ("9300000000000000000", (93 * 10**16, 1)),
        ("1.5" + "0" * 5000, (15 * 10**17, -18)),
        ("100E-130", (1, -128)),
        ("0E-999", (0, -128)),
    ],
    ids=lambda value: str(value)[:24],
)
def test_split_decimal(text, parts):
    assert split_decimal(Decimal(text)) == parts


@pytest.mark.parametrize(
    "text", ["NaN", "sNaN", "-Inf", "9223372036854775808", "1E-129", "1E999999999", "0." + "3" * 30]
)
def test_split_decimal_never_rounds(text):
    with pytest.raises(InputError):
        split_decimal(Decimal(text))


@pytest.mark.parametrize("name", ["", ".", "-a", "a:b", "a/b", "a b", "a\n", "é", "a" * 33])
def test_bad_names(name):
    with pytest.raises(InputError):
        check_name(name)


def test_good_names_and_units():
    assert check_name("0aZ._-") == "0aZ._-"
    assert check_unit("%RH") == "%RH"


def test_times_in_any_zone_or_none():
    local = TIME.astimezone(timezone(timedelta(hours=-5)))
    for time in (TIME, local, TIME.replace(tzinfo=None)):
        assert to_microseconds(time) == 1_704_067_200_000_005
