"""Positions files: a table of node, x, y and optionally z."""

from decimal import Decimal
from pathlib import Path

from moteseal.errors import InputError
from moteseal.tables.layout import read_table
from moteseal.tables.names import NODE_TITLES, read_names
from moteseal.tables.numbers import is_missing, is_number, read_numbers, unit_of
from moteseal.tables.table import Column, Hints, Table, quoted

Point = tuple[float, float, float]

_NODE_TITLES = (*NODE_TITLES, "id", "name")
_AXIS_TITLES = {
    axis: (axis, f"{axis}_m", f"pos_{axis}", f"{axis}_pos", f"{axis}_position", f"{axis}_coord")
    for axis in "xyz"
}
_METRES = {
    **dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), Decimal(1)),
    **{"mm": Decimal("0.001"), "cm": Decimal("0.01"), "km": Decimal(1000)},
    **dict.fromkeys(("ft", "feet"), Decimal("0.3048")),
}
_FARTHEST_M = 10**8


def read_positions(path: Path, hints: Hints | None = None) -> tuple[dict[str, Point], list[str]]:
    """Each node's position in metres, and notes on what was skipped or assumed."""
    known = [*_NODE_TITLES, *(title for titles in _AXIS_TITLES.values() for title in titles)]
    table = read_table(path, hints, known=known, unnamed=("node", *_AXIS_TITLES))
    node, x, y, z = (table.find(*titles) for titles in (_NODE_TITLES, *_AXIS_TITLES.values()))
    if not (node and x and y):
        raise InputError(f"{path} needs the columns node, x and y; --columns can name them")
    axes = [x, y, z] if z and _has_values(table, z) else [x, y]
    table.note_unused(node, *axes)
    for column in axes:
        for row, cell in enumerate(column.cells):
            if not is_number(cell):
                raise table.cell_error(row, column, "is not a number")
    values = zip(axes, read_numbers(table, axes), strict=True)
    metres = [_in_metres(table, column, numbers) for column, numbers in values]
    points: list[Point] = [(p[0], p[1], p[2] if p[2:] else 0.0) for p in zip(*metres, strict=True)]
    return dict(zip(_names(table, node), points, strict=True)), table.notes


def _has_values(table: Table, column: Column) -> bool:
    return not all(is_missing(cell, table.hints) for cell in column.cells)


def _names(table: Table, column: Column) -> list[str]:
    rows: dict[str, int] = {}
    for row, name in enumerate(read_names(table, column)):
        if rows.setdefault(name, row) != row:
            raise table.error(row, f"node {quoted(name)} is on line {table.lines[rows[name]]} too")
    return list(rows)


def _in_metres(table: Table, column: Column, numbers: list[Decimal | None]) -> list[float]:
    metres = []
    for row, (cell, number) in enumerate(zip(column.cells, numbers, strict=True)):
        if number is None:
            raise table.cell_error(row, column, "is marked as missing")
        unit = unit_of(cell) or column.unit
        if unit.lower() not in _METRES:
            raise table.cell_error(row, column, f"is in {quoted(unit)}; give it in metres")
        metres.append(float(number * _METRES[unit.lower()]))
        if abs(metres[-1]) > _FARTHEST_M:
            raise table.cell_error(row, column, "is too far to be a position in metres")
    return metres
