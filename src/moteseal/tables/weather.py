"""Weather files such as TMY3, and traces of time and power."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median
from typing import Literal

from moteseal.errors import InputError
from moteseal.tables.layout import read_table
from moteseal.tables.numbers import read_numbers, unit_of
from moteseal.tables.split_dates import join_split_dates
from moteseal.tables.table import Column, Hints, Table, key_of, quoted
from moteseal.tables.times import is_time_of_day, read_times

Quantity = Literal["irradiance", "wind speed", "power"]

_WATTS = {"w": 1.0, "mw": 1e-3, "uw": 1e-6, "μw": 1e-6, "watts": 1.0, "milliwatts": 1e-3}
_TITLES: dict[Quantity, tuple[str, ...]] = {
    "irradiance": ("ghi", "irradiance"),
    "wind speed": ("wspd", "wind_speed", "wind"),
    "power": ("power", *(f"power_{unit}" for unit in _WATTS), "watts"),
}
_UNITS: dict[Quantity, dict[str, float]] = {  # in lower case, with the default first
    "irradiance": dict.fromkeys(("w/m^2", "w/m2", "w/m²", "wm-2"), 1.0),
    "wind speed": {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600},
    "power": _WATTS,
}
_LARGEST: dict[Quantity, float] = {"irradiance": 2000, "wind speed": 120, "power": 1000}
_TIME_TITLES = ("time", "timestamp", "datetime", "time_s", "time_ms", "time_min", "time_h", "t")
_TMY3_MISSING = -9900
_COMMON_YEAR = 2001
_LONGEST = timedelta(days=30 * 366)
_GAP_ROWS = 5  # a row this many times as long as most is worth a note


@dataclass(frozen=True)
class Weather:
    """`values[i]` holds from `edges_s[i]` to `edges_s[i + 1]`, in W/m², m/s or W."""

    quantity: Quantity
    edges_s: list[float]  # ascending from 0
    values: list[float]


def read_weather(
    path: Path, wanted: Quantity, hints: Hints | None = None
) -> tuple[Weather, list[str]]:
    """The wanted quantity, or the file's power if it has that; and notes on what was assumed."""
    known = ["date", *_TIME_TITLES, *(title for titles in _TITLES.values() for title in titles)]
    table = read_table(path, hints, known=known, unnamed=("time", "power"))
    table = join_split_dates(table, ("date", *_TIME_TITLES))
    quantity: Quantity = "power" if table.find(*_TITLES["power"]) else wanted
    column = table.find(*_TITLES[quantity])
    if not column:
        raise InputError(
            f"{path} needs a column named power or {_TITLES[wanted][0]}; --columns can name it"
        )
    times, values = _times(table), _values(table, column, quantity)
    if len(times) < 2:
        raise InputError(f"{path} needs two rows or more, to show how long a row lasts")
    if quantity != "power":
        times = _in_one_year(table, times)
    if all(earlier > later for earlier, later in pairwise(times)):
        spans = _spans(table, times, backwards=True)[::-1]
        values.reverse()
    else:
        spans = _spans(table, times, backwards=False)
    # Weather is stamped at the end of its period, and a sample of power holds until the next.
    spans = [*spans, spans[-1]] if quantity == "power" else [spans[0], *spans]
    return Weather(quantity, list(accumulate(spans, initial=0.0)), values), table.notes


def _times(table: Table) -> list[datetime]:
    date, time = table.find("date"), table.find(*_TIME_TITLES)
    if date and time and is_time_of_day(time.cells[0]):
        return read_times(table, date, time)
    if column := time or date:
        return read_times(table, column)
    raise InputError(f"{table.path} needs a column named time; --columns can name it")


def _in_one_year(table: Table, times: list[datetime]) -> list[datetime]:
    """A typical year takes each month from another real year, and has no 29 February."""
    if all(abs(later - earlier) < timedelta(days=300) for earlier, later in pairwise(times)):
        return times
    tick = timedelta(microseconds=1)  # so that 24:00 stays with the day that it ends
    folded = []
    for row, time in enumerate(times):
        try:
            folded.append((time - tick).replace(year=_COMMON_YEAR) + tick)
        except (ValueError, OverflowError):
            raise table.error(row, "a typical year does not have this day") from None
    return folded


def _spans(table: Table, times: list[datetime], backwards: bool) -> list[float]:
    """The seconds between each row and the next."""
    spans = [(b - a).total_seconds() * (-1 if backwards else 1) for a, b in pairwise(times)]
    for row, span in enumerate(spans, start=1):
        if span <= 0:
            raise table.error(row, "the time is not later than that of the row above")
    if abs(times[-1] - times[0]) > _LONGEST:
        raise InputError(f"{table.path} spans more than 30 years; check --time-unit")
    if (longest := max(spans)) > _GAP_ROWS * median(spans):
        line = table.lines[spans.index(longest) + 1]
        table.notes.append(f"line {line}: one value is held over a gap of {longest:,.0f} s")
    return spans


def _values(table: Table, column: Column, quantity: Quantity) -> list[float]:
    numbers = read_numbers(table, [column])[0]
    known = [None if n is None or n == _TMY3_MISSING else float(n) for n in numbers]
    name = f"column {quoted(column.title)}"
    if known.count(None) == len(known):
        raise InputError(f"{table.path}: {name} has no values")
    if unusable := sum(value is None or value < 0 for value in known):
        table.notes.append(f"{name}: {unusable} missing or negative, taken as 0")
    scale = _scale(table, column, quantity)
    values = [max(0.0, value or 0.0) * scale for value in known]
    for row, value in enumerate(values):
        if value > _LARGEST[quantity]:
            raise table.cell_error(row, column, "is too large; check its unit, or give --missing")
    return values


def _scale(table: Table, column: Column, quantity: Quantity) -> float:
    units = _UNITS[quantity]
    in_title = key_of(column.title).removeprefix("power") if quantity == "power" else ""
    unit = next(filter(None, map(unit_of, column.cells)), "") or column.unit or in_title
    if not unit:
        unit = next(iter(units))
        shown = unit.replace("w", "W")
        table.notes.append(f"column {quoted(column.title)} has no unit, so it is read as {shown}")
    key = unit.casefold().replace(" ", "")
    if key not in units:
        advice = f"the known ones are {', '.join(units).replace('w', 'W')}"
        raise InputError(
            f"{table.path}: {quoted(unit)} is not a known unit of {quantity}; {advice}"
        )
    return units[key]
