"""Stored values as cells of a listing. SQL can damage them, so a bad one names its row."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from moteseal.errors import InputError
from moteseal.station.listing import Cell, Row
from moteseal.station.snapshots import to_time

FLAGS = ("below_range", "above_range", "no_reading")
DAMAGE = (ArithmeticError, TypeError, ValueError)

_MOST_PLACES = 400  # beyond any report's or channel's


def to_value(text: Any) -> Decimal:
    value = Decimal(_text(text))
    if (
        not value.is_finite()
        or max(value.adjusted(), -int(value.as_tuple().exponent)) > _MOST_PLACES
    ):
        raise ValueError(text)
    return value


def rounded(number: Any) -> Decimal:
    """Of a sum of floats, whose last digits are noise."""
    return Decimal(f"{number:.14g}")


def _text(cell: Any) -> str:
    if not isinstance(cell, str):
        raise TypeError(cell)
    return cell


def _as_it_is(cell: Any) -> Cell:
    return cell if isinstance(cell, int) else _text(cell)


_READERS: dict[str, Callable[[Any], Cell]] = {
    **dict.fromkeys(("time", "ended", "last_seen", "synced", "oldest"), to_time),
    **dict.fromkeys(("battery_end", "certificate_end"), to_time),
    **dict.fromkeys(("battery", "lowest_battery"), lambda mv: Decimal(mv).scaleb(-3)),
    "delivery": lambda ten_thousandths: Decimal(ten_thousandths) / 10_000,
    **dict.fromkeys(("minimum", "maximum", "mean"), rounded),
    "value": to_value,
    "unit": lambda unit: _text(unit) or None,
    "suspects": lambda names: tuple(_text(names).split()),
}


def to_cell(table: str, id_: int, column: str, stored: Any) -> Cell:
    try:
        return None if stored is None else _READERS.get(column, _as_it_is)(stored)
    except DAMAGE:
        raise damaged(table, id_, column, stored) from None


def to_rows(table: str, columns: Sequence[str], found: Iterable[Any]) -> Iterator[Row]:
    """Each of `found` has the row's ID, and then the columns."""
    readers = [_READERS.get(column, _as_it_is) for column in columns]
    for id_, *stored in found:
        try:
            pairs = zip(readers, stored, strict=True)
            row = [None if cell is None else read(cell) for read, cell in pairs]
        except DAMAGE:
            row = [to_cell(table, id_, *pair) for pair in zip(columns, stored, strict=True)]
        yield tuple(row)


def damaged(table: str, id_: int, column: str, stored: object) -> InputError:
    return InputError(
        f"the row of `{table}` with id {id_} has a damaged {column}, {reprlib.repr(stored)};"
        " correct it or delete it"
    )
