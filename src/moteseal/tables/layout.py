"""From a file to its named columns."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from moteseal.errors import InputError
from moteseal.tables.body import find_body
from moteseal.tables.cells import SPACE, Row, split_rows
from moteseal.tables.header import find_header
from moteseal.tables.spaced import fit_spaced, words_of
from moteseal.tables.table import Column, Hints, Table, key_of, line_error, split_unit
from moteseal.tables.text import read_lines

MAX_COLUMNS = 1000
MAX_CELLS = 25_000_000

_RULE = re.compile(r"[-=+:_]{3,}|```\w*")


def read_table(
    path: Path,
    hints: Hints | None = None,
    *,
    known: Collection[str] = (),
    unnamed: Sequence[str] = (),
) -> Table:
    """Reads a table of at least one row, or raises InputError.

    `known` lists titles that mark the header. A file with none of them is taken to have no
    header if `unnamed` gives titles for its columns, of which it may lack the last ones.
    """
    hints = hints or Hints()
    notes: list[str] = []
    keys = {key_of(title) for title in (*known, *(hints.columns or ()))} - {""}
    separator, rows = split_rows(path, read_lines(path, hints.encoding, notes), hints, keys)
    spaced = {row.line: row for row in rows} if separator == SPACE else {}
    if spaced:
        rows = [row._replace(cells=words_of(row)) for row in rows]
    rows = [row for row in rows if not all(map(_RULE.fullmatch, row.filled))]
    if not rows:
        raise InputError(f"{path} is empty")

    header = find_header(rows, keys, named_only=bool(hints.columns or unnamed))
    units, body = find_body(path, rows, header, hints)
    titles = _titles(path, header, body, hints, unnamed)
    used = {row.line for row in (header, units, *body) if row}
    _note_lines(notes, [row for row in rows if row.line not in used], "not data, so skipped")
    if spaced:
        body = fit_spaced(path, body, spaced, len(titles))
    columns = _columns(path, titles, units.cells if units else [], body, notes, bool(hints.columns))
    return Table(path, hints, separator, columns, [row.line for row in body], notes)


def _titles(
    path: Path, header: Row | None, body: list[Row], hints: Hints, unnamed: Sequence[str]
) -> list[str]:
    if hints.columns:
        return [title.strip() for title in hints.columns]
    if header:
        return header.cells
    if unnamed:
        return list(unnamed[: max(row.extent for row in body)])
    raise line_error(path, body[0].line, "there is no header; name the columns with --columns")


def _columns(
    path: Path,
    titles: list[str],
    units: list[str],
    body: list[Row],
    notes: list[str],
    named_by_user: bool,
) -> list[Column]:
    width = max((i + 1 for i, title in enumerate(titles) if title), default=0)
    if width > MAX_COLUMNS or width * len(body) > MAX_CELLS:
        raise InputError(f"{path} has over {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells")
    for row in body:
        if len(row.cells) > width and row.extent > width:
            problem = f"{row.extent} cells for {width} columns"
            advice = "quote cells that hold the separator, or give --columns or --separator"
            raise line_error(path, row.line, f"{problem}; {advice}")
    short = [row for row in body if len(row.cells) < width]
    if len(short) == len(body) and named_by_user:
        raise line_error(path, body[0].line, f"{len(body[0].cells)} cells for {width} --columns")
    _note_lines(notes, short, f"fewer than {width} cells, so the last columns are left empty")
    columns = []
    for i, title in enumerate(titles[:width]):
        cells = [row.cells[i] if i < len(row.cells) else "" for row in body]
        unit = split_unit(title)[1] or (_unit_in(units[i]) if i < len(units) else "")
        if title or any(cells):
            columns.append(Column(title, unit, cells))
    return columns


def _unit_in(cell: str) -> str:
    unit = cell.strip("()[] ")
    return "" if unit == "-" else unit


def _note_lines(notes: list[str], rows: list[Row], remark: str) -> None:
    if rows:
        lines = ", ".join(str(row.line) for row in rows[:5])
        others = f" and {len(rows) - 5} more" if len(rows) > 5 else ""
        notes.append(f"line{'s' * (len(rows) > 1)} {lines}{others}: {remark}")
