"""Times that are spread over the columns year, month, day, and perhaps hour, minute and second."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

from moteseal.tables.cells import Kind, kind_of
from moteseal.tables.table import Column, Table, key_of
from moteseal.tables.times import is_time_of_day

_PARTS = ("year", "month", "day", "hour", "minute", "second")


def join_split_dates(table: Table, time_titles: Collection[str]) -> Table:
    """With one column `date` in place of those, unless the table has its dates elsewhere."""
    parts = list(filter(None, takewhile(bool, map(table.find, _PARTS))))
    keys = {key_of(title) for title in time_titles}
    if len(parts) < 3 or any(_has_dates(column, keys) for column in table.columns):
        return table
    cells = [_joined(*row) for row in zip(*(part.cells for part in parts), strict=True)]
    zone = parts[3].unit if parts[3:] else ""
    others = [column for column in table.columns if column not in parts]
    return replace(table, columns=[Column("date", zone, cells), *others])


def _has_dates(column: Column, keys: Collection[str]) -> bool:
    cell = column.cells[0]
    is_titled = key_of(column.title) in keys
    return (is_titled or kind_of(cell) is Kind.TIME) and not is_time_of_day(cell)


def _joined(year: str, month: str, day: str, *clock: str) -> str:
    if not clock:
        return f"{year}-{month}-{day}"
    hour, minute, second = (*clock, "00", "00")[:3]
    whole, point, fraction = second.replace(",", ".").partition(".")
    return f"{year}-{month}-{day} {hour}:{_padded(minute)}:{_padded(whole)}{point}{fraction}"


def _padded(digits: str) -> str:
    return f"0{digits}" if len(digits) == 1 else digits
