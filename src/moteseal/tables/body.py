"""Finds a table's rows of data among comments, units and totals."""

from collections import Counter
from itertools import dropwhile, takewhile, zip_longest
from pathlib import Path

from moteseal.errors import InputError
from moteseal.tables.cells import SAMPLE_ROWS, SPACE, Kind, Row, kind_of
from moteseal.tables.header import is_units
from moteseal.tables.numbers import is_missing
from moteseal.tables.table import Hints, key_of, line_error, quoted

_SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "mean"}


def find_body(
    path: Path, rows: list[Row], header: Row | None, hints: Hints
) -> tuple[Row | None, list[Row]]:
    """The row of units, if there is one, and the rows of data."""
    start = header.line if header else 0
    body = [row for row in rows if row.line > start]
    if header:  # Files that were joined repeat it.
        body = [row for row in body if row.filled != header.filled]
    kinds = _column_kinds(body)
    body = _without_comments(path, body, kinds)
    units = None
    if header and kinds and body and (is_units(body[0]) or _is_labels(body[0], kinds)):
        units, *body = body
    if kinds and not header:
        body = list(dropwhile(lambda row: _is_prose(row, kinds, hints), body))
    while kinds and body and _is_footer(body[-1], kinds):
        body.pop()
    for row in takewhile(lambda row: row.line < start, rows):
        if kinds and not row.commented and _agreement(row, kinds) == (len(kinds), 0):
            raise line_error(path, row.line, "data comes before any header; give --columns")
    if not body:
        raise InputError(f"{path} has no rows of data")
    return units, body


def _column_kinds(rows: list[Row]) -> dict[int, Kind]:
    """The columns that hold mostly numbers or times, by position."""
    sample = [row for row in rows[:SAMPLE_ROWS] if row.has_values]
    sample = [row for row in sample if not row.commented] or sample
    kinds: dict[int, Kind] = {}
    for index, cells in enumerate(zip_longest(*(row.cells for row in sample), fillvalue="")):
        counts = Counter(kind_of(cell) for cell in cells if cell)
        if counts and (kind := counts.most_common(1)[0][0]) is not Kind.TEXT:
            kinds[index] = kind
    return kinds


def _agreement(row: Row, kinds: dict[int, Kind]) -> tuple[int, int]:
    """How many cells are of their column's kind, and how many are not."""
    fits = [kind_of(cell) is kinds[i] for i, cell in enumerate(row.cells) if cell and i in kinds]
    return sum(fits), len(fits) - sum(fits)


def _is_prose(row: Row, kinds: dict[int, Kind], hints: Hints) -> bool:
    cells = ["" if is_missing(cell, hints) else cell for cell in row.cells]
    agree, differ = _agreement(row._replace(cells=cells), kinds)
    return differ > agree or not row.has_values


def _is_labels(row: Row, kinds: dict[int, Kind]) -> bool:
    """Whether there are only words where the rows below have numbers, as in units spelled out."""
    return not any(char.isdigit() for char in "".join(row.cells)) and _agreement(row, kinds)[1] > 1


def _is_footer(row: Row, kinds: dict[int, Kind]) -> bool:
    if key_of(row.filled[0]) in _SUMMARIES:
        return True
    is_remark = row.extent == 1 and max(kinds) > 0 and SPACE in row.cells[0]
    return is_remark and row.cells[0][0].isalpha()


def _without_comments(path: Path, rows: list[Row], kinds: dict[int, Kind]) -> list[Row]:
    """A # starts a comment, unless it starts every row, as in a list of nodes #1, #2."""

    def is_like_data(row: Row) -> bool:
        is_name = 0 not in kinds and row.cells[0][1:2].isalnum()
        agree, differ = _agreement(row, kinds)
        return is_name and agree > differ

    doubtful = [row for row in rows if row.commented and is_like_data(row)]
    plain = [row for row in rows if not row.commented]
    if doubtful and plain:
        problem = "may be a name or a comment; put it in quotes, or a space after the #"
        raise line_error(path, doubtful[0].line, f"{quoted(doubtful[0].cells[0])} {problem}")
    return plain or doubtful
