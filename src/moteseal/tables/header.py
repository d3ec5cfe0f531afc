"""Finds a table's header among titles and comments."""

import re
from collections.abc import Collection
from itertools import takewhile

from moteseal.tables.cells import SAMPLE_ROWS, Row, count_known, most_common
from moteseal.tables.numbers import UNITS

_BRACKETED = re.compile(r"\(.*\)|\[.*\]")


def _uncommented(row: Row) -> Row:
    first = row.cells[0].lstrip("# ")
    if not row.commented or (not first and row.extent == 1):
        return row
    return row._replace(cells=[first or row.cells[0], *row.cells[1:]])


def find_header(rows: list[Row], known: Collection[str], named_only: bool) -> Row | None:
    sample = rows[:SAMPLE_ROWS]
    plain = [row for row in sample if not row.commented]
    width = most_common(row.extent for row in [r for r in plain if r.has_values] or plain)
    sample = [_uncommented(row) for row in sample]
    # "# a b" has two titles, and "#,a,b" has three.
    sample = [
        row._replace(cells=row.cells[1:]) if row.cells[0] == "#" and row.extent > width else row
        for row in sample
    ]

    def rank(row: Row) -> tuple[int, ...]:
        return not row.has_values, not row.commented, count_known(row, known), len(row.filled)

    wide = [row for row in sample if row.extent >= width - 1 and 2 * len(row.filled) > width - 1]
    named = [row for row in wide if count_known(row, known)]
    above_data = takewhile(lambda row: not row.has_values or row.extent < width, sample)
    wordy = [row for row in above_data if row.filled and not row.has_values and not is_units(row)]
    if any(not row.commented for row in wordy if row.extent >= width):
        named = [row for row in named if not row.commented]
    if named or named_only:
        return max(named, key=rank, default=None)
    return max(
        reversed(wordy),
        key=lambda row: (row.extent >= width, not row.commented, min(len(row.filled), width)),
        default=None,
    )


def is_units(row: Row) -> bool:
    units = sum(
        bool(_BRACKETED.fullmatch(cell)) or cell in UNITS or cell == "-" for cell in row.filled
    )
    return not row.has_values and 2 * units >= len(row.filled)
