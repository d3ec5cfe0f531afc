"""Instants from cells: dates with times of day and zones, or counts of seconds or days."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from decimal import Decimal
from typing import NamedTuple

from moteseal.tables.dates import read_dates
from moteseal.tables.numbers import is_number, read_numbers
from moteseal.tables.table import Column, Table, key_of, quoted
from moteseal.tables.zones import OFFSET, zone_in_title, zone_of

ORIGIN = datetime(2000, 1, 1, tzinfo=UTC)  # of times that the file ties to no date

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_FIRST_UNIX_SECOND = 10**8  # 1973; smaller counts are time since some start
_SECONDS_IN = {
    "ns": Decimal("1e-9"),
    "us": Decimal("1e-6"),
    "ms": Decimal("1e-3"),
    "s": Decimal(1),
    "min": Decimal(60),
    "h": Decimal(3600),
    "d": Decimal(86400),
}
_UNIT_SPELLINGS = {
    **dict.fromkeys(("sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("µs", "μs", "microseconds"), "us"),
    **{"minutes": "min", "hours": "h", "days": "d"},
}

_CLOCK = re.compile(
    r"(?:T|(?<![\d:]))(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?(?![\d:])"
    rf"(?: ?(?P<half>[AP])\.?M\b\.?)? ?(?P<zone>{OFFSET}(?: UTC)?|Z\b|UTC|GMT)?",
    re.IGNORECASE,
)
_COMPACT = re.compile(
    r"((?:19|20)\d\d[01]\d[0-3]\d)(?:[T_: ]?([0-2]\d)([0-5]\d)([0-5]\d)?(\D.*)?)?"
)
_RESPELLINGS = [  # what other spellings become, in this order
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^'|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
        ("[\u2010-\u2013]", "-"),
        (r"^(\d{4})[年년:] ?(\d\d?)[月월:] ?(\d\d?)[日일]?", r"\1-\2-\3"),
        (r"^(\S{5,7}\d{4}):(?=\d\d:)", r"\1 "),  # 14/Mar/2024:13:05:00
        (r"^([-/.\d]{8,10})[ T_](\d\d?)([-.])(\d\d)\3(\d\d)\b", r"\1 \2:\4:\5"),
        (r"\b([ap])\. m\.", r"\1m"),
        (r"(:\d\d(?:\.\d+)? ?(?:GMT)?[-+]\d\d:?\d\d) ?(?:[a-z]{3,5}|\[.*\]|\(.*\))$", r"\1"),
    )
]
_USUAL = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+Z?|[\d.]+")
_LONGEST_STAMP = 100


class _Stamp(NamedTuple):
    day: str  # what is left of the cell without the time of day
    clock: timedelta | None
    zone: tzinfo | None


def read_times(table: Table, column: Column, clock: Column | None = None) -> list[datetime]:
    """Each row's instant in UTC. `clock` has the times of day, if `column` has only the dates."""
    for source in filter(None, (column, clock)):
        if "" in source.cells:
            raise table.error(source.cells.index(""), f"column {quoted(source.title)} is empty")
    zone = zone_in_title(table, clock or column) or zone_in_title(table, column) or UTC
    stamps = _read_stamps(table, column)
    if clock:
        clocks = _read_stamps(table, clock, alone=True)
        for row, stamp in enumerate(stamps):
            if stamp.clock:
                raise table.cell_error(row, column, "has a time of day, and so has another column")
        stamps = [new._replace(day=old.day) for old, new in zip(stamps, clocks, strict=True)]
    walls = _read_days(table, column, [stamp.day for stamp in stamps])
    times = []
    for row, (wall, stamp) in enumerate(zip(walls, stamps, strict=True)):
        try:
            wall += stamp.clock or timedelta()
            local = wall if wall.tzinfo else wall.replace(tzinfo=stamp.zone or zone)
            if local.utcoffset() != local.replace(fold=1).utcoffset():
                raise table.cell_error(row, column, "falls in a change of clocks; add its offset")
            times.append(local.astimezone(UTC))
        except OverflowError:
            raise table.cell_error(row, column, "is out of range") from None
    return times


def is_time_of_day(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(_respelled(cell)))


def _read_days(table: Table, column: Column, days: list[str]) -> list[datetime]:
    """What the time of day is added to. It has no zone unless the cell is a Unix time."""
    if not any(days):
        table.notes.append(f"the times have no date, so they are put on {ORIGIN.date()}")
        return [ORIGIN.replace(tzinfo=None)] * len(days)
    compact = not table.hints.time_unit and all(map(_COMPACT.fullmatch, days))
    if is_number(days[0]) and not compact:
        return _read_counts(table, column)
    return [datetime.combine(day, time()) for day in read_dates(table, column, days)]


def _read_stamps(table: Table, column: Column, alone: bool = False) -> list[_Stamp]:
    cells = [_respelled(cell) for cell in column.cells]
    if not table.hints.time_unit and all(map(_COMPACT.fullmatch, cells)):
        cells = [_expanded(cell) for cell in cells]
    stamps = []
    too_fine = False
    for row, cell in enumerate(cells):
        match = _CLOCK.search(cell)
        if alone and not (match and match[0] == cell):
            raise table.cell_error(row, column, "is not a time of day")
        if not match:
            stamps.append(_Stamp(cell, None, None))
            continue
        before, after = cell[: match.start()], cell[match.end() :]
        if re.fullmatch(r" ?[A-Z]{2,5}(?: \d{4})?", after):
            problem = "names a zone by letters, which are not unique; write an offset like +01:00"
            raise table.cell_error(row, column, problem)
        try:
            day = f"{before.removesuffix(' at ')} {after}".strip(" ,_")
            stamps.append(_Stamp(day, _time_of_day(match), zone_of(match["zone"])))
        except ValueError:
            raise table.cell_error(row, column, "is not a time") from None
        too_fine |= len((match["fraction"] or "").rstrip("0")) > 6
    if too_fine:
        table.notes.append(f"column {quoted(column.title)}: times are cut to microseconds")
    return stamps


def _respelled(cell: str) -> str:
    cell = " ".join(cell.split())
    if len(cell) <= _LONGEST_STAMP and not _USUAL.fullmatch(cell):
        for pattern, replacement in _RESPELLINGS:
            cell = pattern.sub(replacement, cell)
    return cell


def _expanded(compact: str) -> str:
    match = _COMPACT.fullmatch(compact)
    if not match or not match[2]:
        return compact
    return f"{match[1]} {match[2]}:{match[3]}:{match[4] or '00'}{match[5] or ''}"


def _time_of_day(match: re.Match[str]) -> timedelta:
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (match["half"].upper() == "P")
    clock = timedelta(
        hours=hour,
        minutes=int(match["minute"]),
        seconds=int(match["second"] or 0),
        microseconds=int((match["fraction"] or "")[:6].ljust(6, "0")),
    )
    if clock > timedelta(days=1):  # Weather files end each day at 24:00.
        raise ValueError
    return clock


def _read_counts(table: Table, column: Column) -> list[datetime]:
    counts = []
    for row, count in enumerate(read_numbers(table, [column])[0]):
        if count is None:
            raise table.cell_error(row, column, "is not a time")
        counts.append(count)
    unit = _unit_of_counts(table, column, counts)
    if unit == "spreadsheet":
        # Spreadsheets keep milliseconds; the digits beyond them are the error of a binary float.
        start, scale, step = _SPREADSHEET_EPOCH.replace(tzinfo=None), _SECONDS_IN["d"], 1000
    else:
        start, scale, step = _UNIX_EPOCH, _SECONDS_IN[unit], 1
        if max(counts) * scale < _FIRST_UNIX_SECOND:
            start = ORIGIN
            table.notes.append(f"the times are counted in {unit} from {ORIGIN.date()}")
    microseconds = [count * scale * 10**6 for count in counts]
    if step == 1 and any(count != count.to_integral_value() for count in microseconds):
        table.notes.append(f"column {quoted(column.title)}: times are rounded to microseconds")
    times = []
    for row, count in enumerate(microseconds):
        try:
            times.append(start + timedelta(microseconds=round(count / step) * step))
        except OverflowError:
            raise table.cell_error(row, column, "is out of range; check --time-unit") from None
    return times


def _unit_of_counts(table: Table, column: Column, counts: list[Decimal]) -> str:
    unit = table.hints.time_unit or column.unit.lower() or column.title.lower().split("_")[-1]
    unit = _UNIT_SPELLINGS.get(unit, unit)
    if unit in _SECONDS_IN or unit == "spreadsheet":
        return unit
    if _SPREADSHEET_DAYS[0] <= min(counts) and max(counts) < _SPREADSHEET_DAYS[1]:
        if key_of(column.title) in ("date", "datetime"):
            return "spreadsheet"
        choices = "a spreadsheet's date (--time-unit spreadsheet) or seconds (--time-unit s)"
        raise table.cell_error(0, column, f"is ambiguous: it is {choices}")
    # Each unit puts the years from 1973 to 5138 in a range of its own.
    units = [
        next((u for u in ("ns", "us", "ms") if count * _SECONDS_IN[u] >= _FIRST_UNIX_SECOND), "s")
        for count in counts
    ]
    for row, unit in enumerate(units):
        if unit != units[0]:
            raise table.cell_error(row, column, "is in another unit than the rows above it")
    return units[0]
