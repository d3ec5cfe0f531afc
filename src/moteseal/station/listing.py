"""Rows as CSV, JSON or a table for people, a piece at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import chain

from moteseal.station.snapshots import pages
from moteseal.tables.export import as_text, format_time, format_value

Cell = str | int | Decimal | datetime | tuple[str, ...] | None
Row = Sequence[Cell]


@dataclass(frozen=True)
class Listing:
    columns: Sequence[str]
    rows: Iterable[Row]
    """Read once, and only as far as the pieces are."""

    def as_csv(self) -> Iterator[str]:
        for rows in pages(chain([self.columns], self.rows)):
            piece = io.StringIO()
            writer = csv.writer(piece, lineterminator="\n")
            writer.writerows([_plain(cell, as_text) for cell in row] for row in rows)
            yield piece.getvalue()

    def as_json(self) -> Iterator[str]:
        """An array with one object on each line. One that is cut short does not parse."""
        labels = [f"{json.dumps(column)}: " for column in self.columns]
        empty = True
        for rows in pages(self.rows):
            fields = (", ".join(map(str.__add__, labels, map(_json, row))) for row in rows)
            yield ("[\n" if empty else ",\n") + ",\n".join(f"{{{each}}}" for each in fields)
            empty = False
        yield "[]\n" if empty else "\n]\n"

    def as_table(self) -> Iterator[str]:
        """A column widens when a later piece needs it to."""
        widths = [0] * len(self.columns)
        for rows in pages(chain([self.columns], self.rows)):
            lines = [[_plain(cell, _printable) or "-" for cell in row] for row in rows]
            widths = [
                max(width, *map(len, cells)) for width, *cells in zip(widths, *lines, strict=True)
            ]
            yield "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _plain(cell: Cell, make_safe: Callable[[str], str]) -> str:
    match cell:
        case str():
            return make_safe(cell)
        case Decimal():
            return format_value(cell)
        case datetime():
            return format_time(cell)
        case tuple():
            return make_safe(" ".join(cell))
        case None:
            return ""
    return json.dumps(cell)


def _json(cell: Cell) -> str:
    if cell is None or type(cell) is int:  # many times quicker than `json`
        return "null" if cell is None else str(cell)
    if isinstance(cell, Decimal):
        return format_value(cell)  # every digit, which `json` cannot write
    return json.dumps(format_time(cell) if isinstance(cell, datetime) else cell)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
