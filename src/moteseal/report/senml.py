"""The payload of a report: a SenML pack in CBOR (RFC 8428)."""

import reprlib
from datetime import datetime, timedelta

from moteseal.errors import InputError
from moteseal.report import cbor
from moteseal.report.values import (
    EPOCH,
    EXPONENTS,
    MANTISSAS,
    MAX_NONCE_SIZE,
    Reading,
    Report,
    check_name,
    check_unit,
    join_decimal,
)

FORMAT_VERSION = 1
UNUSABLE = "not a usable report"

_NAME, _UNIT, _VALUE, _BASE_NAME, _BASE_TIME = 0, 1, 2, -2, -3
_COUNTER, _EARLY_TIME, _FORMAT, _NONCE = "bc", "be", "bf", "bq"
_READING_LABELS = frozenset((_NAME, _UNIT, _VALUE))
_BASE_LABELS = frozenset((_BASE_NAME, _BASE_TIME, _COUNTER, _EARLY_TIME, _FORMAT, _NONCE))
_DECIMAL_TAG = 4
_COUNTERS = range(2**48)
_FIRST_ABSOLUTE_TIME = EPOCH + timedelta(seconds=2**28)  # SenML reads less as relative to now


def report_in(pack: cbor.Item) -> Report:
    if not (isinstance(pack, list) and pack and isinstance(pack[0], dict)):
        raise _unusable("its payload is not a SenML pack")
    base = pack[0]
    _check_version(base.get(_FORMAT))
    first = {label: item for label, item in base.items() if label not in _BASE_LABELS}
    if len(pack) == 1 and _READING_LABELS.isdisjoint(first):
        _check_labels(first)
        readings: tuple[Reading, ...] = ()
    else:
        readings = tuple(map(_reading, [first, *pack[1:]]))
    return Report(_node(base), _counter(base), _time(base), readings, _nonce(base))


def _unusable(cause: str) -> InputError:
    return InputError(f"{UNUSABLE}: {cause}")


def _check_version(version: cbor.Item) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise _unusable(f"its format version, {version}, needs a newer moteseal")
    if version != FORMAT_VERSION:
        raise _unusable("it has no format version")


def _check_labels(record: cbor.Map) -> None:
    """SenML has readers skip an unknown extension, unless its label ends in an underscore."""
    for label in record.keys() - _READING_LABELS:
        if not isinstance(label, str) or label.endswith("_") or label in _BASE_LABELS:
            raise _unusable(f"it has the unexpected field {reprlib.repr(label)}")


def _node(base: cbor.Map) -> str:
    name = base.get(_BASE_NAME)
    if not (isinstance(name, str) and name.endswith(":")):
        raise _unusable("it names no node")
    return check_name(name[:-1])


def _counter(base: cbor.Map) -> int:
    counter = base.get(_COUNTER)
    if not (isinstance(counter, int) and counter in _COUNTERS):
        raise _unusable("its counter is absent or out of range")
    return counter


def _nonce(base: cbor.Map) -> bytes | None:
    if _NONCE not in base:
        return None
    nonce = base[_NONCE]
    if not (isinstance(nonce, bytes) and 1 <= len(nonce) <= MAX_NONCE_SIZE):
        raise _unusable(f"its nonce is not 1 to {MAX_NONCE_SIZE} bytes")
    return nonce


def _time(base: cbor.Map) -> datetime | None:
    labels = [label for label in (_BASE_TIME, _EARLY_TIME) if label in base]
    if not labels:
        return None
    if len(labels) > 1:
        raise _unusable("it has two times")
    mantissa, exponent = _number(base[labels[0]], "its time")
    if exponent < -6:
        raise _unusable("its time is finer than a microsecond")
    try:
        time = EPOCH + timedelta(microseconds=mantissa * 10 ** (exponent + 6))
    except OverflowError:
        raise _unusable("its time is outside the years 1 to 9999") from None
    if (time < _FIRST_ABSOLUTE_TIME) != (labels[0] == _EARLY_TIME):
        raise _unusable("its time is relative, or is in the wrong field")
    return time


def _reading(record: cbor.Item) -> Reading:
    if not isinstance(record, dict):
        raise _unusable("a record is not a map")
    _check_labels(record)
    name, unit = record.get(_NAME), record.get(_UNIT)
    if not isinstance(name, str):
        raise _unusable("a reading has no name")
    check_name(name)
    value = join_decimal(*_number(record.get(_VALUE), f"the value of {name}"))
    if _UNIT not in record:
        return Reading(name, value)
    if not isinstance(unit, str):
        raise _unusable(f"the unit of {name} is not a text")
    return Reading(name, value, check_unit(unit))


def _number(item: cbor.Item, what: str) -> tuple[int, int]:
    parts = item.item if isinstance(item, cbor.Tagged) and item.tag == _DECIMAL_TAG else [0, item]
    exponent, mantissa = parts if isinstance(parts, list) and len(parts) == 2 else (None, None)
    if not (isinstance(exponent, int) and isinstance(mantissa, int)):
        raise _unusable(f"{what} is neither an integer nor a decimal fraction")
    if mantissa not in MANTISSAS or exponent not in EXPONENTS:
        raise _unusable(f"{what} is out of range")
    return mantissa, exponent
