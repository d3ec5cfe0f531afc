"""Readings in steps of time: by the hour, or in the few hundred that a chart needs."""

from collections import Counter
from typing import Any

import sqlalchemy as sql

from moteseal.errors import InputError
from moteseal.report import to_microseconds
from moteseal.station import schema
from moteseal.station.cells import rounded
from moteseal.station.listing import Listing, Row
from moteseal.station.queries import among, of_senders
from moteseal.station.schema import of_node, readings
from moteseal.station.selection import Selection
from moteseal.station.snapshots import to_time
from moteseal.station.state.rows import listing_of
from moteseal.station.store.hours import HOUR, hourly, summaries
from moteseal.support.database import reading
from moteseal.support.database.interruption import interruptible

MOST_STEPS = 750

_COLUMNS = ("time", "seconds", "name", "unit", "count", "signed", "minimum", "maximum", "mean")
_SECOND = 1_000_000
_DAY = 24 * HOUR
_SHORT_STEPS = [seconds * _SECOND for seconds in (1, 5, 15, 30, 60, 120, 300)]
_LONG_STEPS = [hours * HOUR for hours in (1, 3)]


def only_node(selection: Selection) -> str:
    if len(selection.nodes) != 1 or selection.clusters:
        raise InputError("name one node, and no cluster")
    return selection.nodes[0]


def list_series(engine: sql.Engine, selection: Selection) -> Listing:
    """A step of an hour or more has whole hours, so the range grows to the nearest."""
    node = only_node(selection)
    since, until = ends_of(selection)
    with reading(engine) as connection, interruptible(connection):
        hours = hours_of(node, selection)
        extent = sql.select(sql.func.min(hours.c.time), sql.func.max(hours.c.time) + HOUR)
        first, end = connection.execute(extent).one()
        if first is None:
            return Listing(_COLUMNS, [])
        since, until = max(since or first, first), min(until or end, end)
        step = _step_for(until - since)
        if step < HOUR:
            rows = _short_steps(connection, selection, since, until, step)
        else:
            rows = _steps(connection, hours, step, selection)
    return Listing(_COLUMNS, map(_cells, rows))


def list_hours(engine: sql.Engine, selection: Selection) -> Listing:
    """The summaries, which outlast pruning."""
    hours = hours_of(selection.nodes[0] if len(selection.nodes) == 1 else None, selection)
    mean = hours.c.total / sql.func.nullif(hours.c["count"], 0, type_=sql.Double)
    query = (
        sql.select(*hours.c["node", "time", "name", "unit", "count", "signed", "flagged"])
        .add_columns(*hours.c["minimum", "maximum"], mean.label("mean"))
        .where(*of_senders(hours.c.node, selection), *among(hours.c.name, selection.names))
        .order_by(*hours.c["time", "node", "name", "unit"])
    )
    return listing_of(engine, schema.hours, query)


def hours_of(node: str | None, selection: Selection) -> sql.Subquery:
    """The summaries of those that overlap the time range."""
    since, until = ends_of(selection)
    return hourly(node, since=since and _hour_of(since), until=until)


def of_node_during(node: str, since: int, until: int) -> sql.ColumnElement[bool]:
    """SQLite's indexes would serve neither BETWEEN here, nor the closer of two bounds."""
    return of_node(node) & (readings.c.time >= since) & (readings.c.time < until)


def ends_of(selection: Selection) -> list[int | None]:
    return [to_microseconds(end) if end else None for end in (selection.since, selection.until)]


def _step_for(span: int) -> int:
    least = -(-span // MOST_STEPS)
    whole_days = -(-least // _DAY) * _DAY
    return next((step for step in (*_SHORT_STEPS, *_LONG_STEPS) if step >= least), whole_days)


def _short_steps(
    connection: sql.Connection, selection: Selection, since: int, until: int, step: int
) -> list[Any]:
    """An hour of which any reading was pruned is one step, since only its summary is whole."""
    node = only_node(selection)

    def of_readings(start: int, end: int) -> list[Any]:
        parts = summaries(of_node_during(node, start, end), step=step).subquery()
        return _steps(connection, parts, step, selection) if start < end else []

    start, end = _hour_of(since), _hour_of(until + HOUR - 1)
    hours = _steps(connection, hourly(node, since=start, until=end), HOUR, selection)
    rows, lacking = of_readings(since, until), Counter[int]()
    for row in hours:
        lacking[row.time] += row.readings
    for row in (*of_readings(start, since), *rows, *of_readings(until, end)):
        lacking[_hour_of(row.time)] -= row.readings
    chosen = [row for row in hours if lacking[row.time] > 0]
    chosen += [row for row in rows if lacking[_hour_of(row.time)] <= 0]
    return sorted(chosen, key=lambda row: row.time)


def _hour_of(time: int) -> int:
    return time // HOUR * HOUR


def _steps(
    connection: sql.Connection, parts: sql.Subquery, step: int, selection: Selection
) -> list[Any]:
    time = (parts.c.time - parts.c.time % sql.literal_column(str(step))).label("time")
    keys, count = (time, *parts.c["name", "unit"]), sql.func.sum(parts.c["count"]).label("readings")
    query = (
        sql.select(*keys, sql.literal(step // _SECOND), count, sql.func.sum(parts.c.signed))
        .add_columns(sql.func.min(parts.c.minimum), sql.func.max(parts.c.maximum))
        .add_columns(sql.func.sum(parts.c.total))
        .where(parts.c["count"] > 0, *among(parts.c.name, selection.names))
        .group_by(*keys)
        .order_by(*keys)
    )
    return list(connection.execute(query))


def _cells(row: Any) -> Row:
    time, name, unit, seconds, count, signed, least, most, total = row
    values = map(rounded, (least, most, total / int(count)))
    return to_time(time), seconds, name, unit or None, int(count), int(signed), *values
