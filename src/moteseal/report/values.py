"""What a report holds, and the limits that a node puts on it."""

import re
import reprlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from moteseal.errors import InputError

MAX_NAME_SIZE = 32
MAX_UNIT_SIZE = 32
MAX_NONCE_SIZE = 32
MANTISSAS = range(-(2**63), 2**63)
EXPONENTS = range(-128, 128)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_MANTISSA_DIGITS = 19
_MICROSECOND = timedelta(microseconds=1)
_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9._-]{{0,{MAX_NAME_SIZE - 1}}}")
_UNIT = re.compile(rf"[!-~]{{1,{MAX_UNIT_SIZE}}}")


@dataclass(frozen=True, slots=True)
class Reading:
    name: str
    value: Decimal
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """One round's sample in a batch. A channel that had no reading is named nowhere."""

    time: datetime | None
    readings: tuple[Reading, ...]
    below_range: tuple[str, ...] = ()
    above_range: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Report:
    node: str
    counter: int
    time: datetime | None
    readings: tuple[Reading, ...]
    nonce: bytes | None = None
    rows: tuple[Row, ...] | None = None
    """All of a batch's, oldest first. The time and the readings above are then the last row's."""


def check_name(name: str) -> str:
    """Return the name of a node or channel if it is safe in SenML, file names and URLs."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{reprlib.repr(name)} is not a valid name: use 1 to {MAX_NAME_SIZE} ASCII letters, "
            "digits, '.', '_' or '-', starting with a letter or digit"
        )
    return name


def check_unit(unit: str) -> str:
    if not _UNIT.fullmatch(unit):
        raise InputError(
            f"{reprlib.repr(unit)} is not a valid unit: use 1 to {MAX_UNIT_SIZE} printable ASCII "
            "characters without spaces"
        )
    return unit


def split_decimal(value: Decimal) -> tuple[int, int]:
    """The mantissa and exponent that a node takes. It never rounds.

    Trailing zeros are kept as far as they fit, so that 21.50 comes back as 21.50.
    """
    negative, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise InputError("a reading must be a finite number")
    if not value:
        return 0, min(max(exponent, EXPONENTS[0]), EXPONENTS[-1])
    for kept in range(min(len(digits), _MANTISSA_DIGITS), 0, -1):
        if any(digits[kept:]):
            break
        mantissa = int(Decimal((negative, digits[:kept], 0)))
        scale = exponent + len(digits) - kept
        if mantissa in MANTISSAS and scale in EXPONENTS:
            return mantissa, scale
    raise InputError(
        f"{reprlib.repr(str(value))} does not fit a reading, which has a 64-bit mantissa "
        f"(18 digits) and an exponent from {EXPONENTS[0]} to {EXPONENTS[-1]}"
    )


def join_decimal(mantissa: int, exponent: int) -> Decimal:
    """Exact, whatever the precision of the current decimal context."""
    return Decimal(f"{mantissa}E{exponent}")


def to_microseconds(time: datetime) -> int:
    """The time as a node takes it. One without a zone is UTC."""
    if time.utcoffset() is None:
        time = time.replace(tzinfo=UTC)
    return (time - EPOCH) // _MICROSECOND
