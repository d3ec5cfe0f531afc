"""Hourly summaries of each node's channels. They make a long chart quick, and outlast pruning.

Readings are summed in the order of their IDs, many at a time, so that a commit pays nothing for it.
"""

from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from moteseal.station.schema import hours, readings, summed
from moteseal.support.database import reading, writing

HOUR = 3_600_000_000
UNSUMMED = 50_000
"""About how many readings a running station lets wait. Each query of `hourly` scans them."""

_STEP = 100_000
_LARGEST = 1e290  # Others count as flagged, since their sum could overflow.
_ADDING = int.from_bytes(b"readings")  # an advisory lock of PostgreSQL's
_SUMMED = sql.select(summed.c.reading)
_NEWEST = sql.select(sql.func.coalesce(sql.func.max(readings.c.id), 0))


def hourly(
    node: str | None = None,
    name: str | None = None,
    since: int | None = None,
    until: int | None = None,
) -> sql.Subquery:
    """The table `hours` as if every reading were summed, for the hours that begin in the range."""
    waiting = summaries(readings.c.id > _SUMMED.scalar_subquery(), node).subquery()
    parts = []
    for table in (hours, waiting):
        part = sql.select(table)
        if node is not None:
            part = part.where(table.c.node == node)
        if name is not None:
            part = part.where(table.c.name == name)
        if since is not None:
            part = part.where(table.c.time >= since)
        if until is not None:
            part = part.where(table.c.time < until)
        parts.append(part)
    both = sql.union_all(*parts).subquery()
    keys = both.c["node", "time", "name", "unit"]
    counts = (
        sql.cast(sql.func.sum(count), sql.BigInteger).label(count.name)
        for count in both.c["count", "signed", "flagged"]
    )
    return (
        sql.select(*keys, *counts)
        .add_columns(sql.func.min(both.c.minimum).label("minimum"))
        .add_columns(sql.func.max(both.c.maximum).label("maximum"))
        .add_columns(sql.func.sum(both.c.total).label("total"))
        .group_by(*keys)
        .subquery()
    )


def announce_readings(connection: sql.Connection) -> None:
    """Call it before adding any. On PostgreSQL, a lower ID may be committed after a higher."""
    if connection.dialect.name == "postgresql":
        connection.execute(sql.select(sql.func.pg_advisory_xact_lock_shared(_ADDING)))


def sum_up(engine: sql.Engine, least: int = 1) -> bool:
    """Sums the next readings, unless fewer than `least` wait. Gives whether it did."""
    with reading(engine) as connection:
        if connection.scalar(_NEWEST) - connection.scalar(_SUMMED) < least:
            return False
    with writing(engine) as connection:
        if engine.name == "postgresql":
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_ADDING)))
        newest = connection.execute(_NEWEST).scalar_one()
    with writing(engine, small=True) as connection:
        done = lock(connection)
        # Pruning may have come between, after which SQLite gives out the highest IDs again.
        end = min(done + _STEP, newest, connection.execute(_NEWEST).scalar_one())
        if end > done:
            _add(connection, summaries(readings.c.id.between(done + 1, end)))
            connection.execute(summed.update().values(reading=end))
    return True


def lock(connection: sql.Connection) -> int:
    """Gives the ID up to which readings are summed. It stays so until the commit."""
    return int(connection.execute(_SUMMED.with_for_update()).scalar_one())


def note_deleted(connection: sql.Connection) -> None:
    """SQLite numbers a new reading from the highest that is left, and it must not seem summed."""
    if connection.dialect.name == "sqlite":
        newest = _NEWEST.scalar_subquery()
        connection.execute(summed.update().where(summed.c.reading > newest).values(reading=newest))


def summaries(
    chosen: sql.ColumnElement[bool], node: str | None = None, step: int = HOUR
) -> sql.Select[Any]:
    """Rows as in `hours`, of the chosen readings alone."""
    time, number = readings.c["time", "number"]
    hour = (time - time % sql.literal_column(str(step))).label("time")
    value = sql.case((sql.func.abs(number) < _LARGEST, number))
    keys = readings.c.node, hour, *readings.c["name", "unit"]
    return (
        sql.select(*keys, sql.func.count(value).label("count"))
        .add_columns(sql.func.count(value).filter(readings.c.source == "report").label("signed"))
        .add_columns((sql.func.count() - sql.func.count(value)).label("flagged"))
        .add_columns(sql.func.min(value).label("minimum"), sql.func.max(value).label("maximum"))
        .add_columns(sql.func.coalesce(sql.func.sum(value), 0.0).label("total"))
        .where(chosen, sql.true() if node is None else readings.c.node == node)
        .group_by(*keys)
    )


def _add(connection: sql.Connection, new_hours: sql.Select[Any]) -> None:
    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    insert = dialect.insert(hours).from_select(list(hours.c), new_hours)
    old, new = hours.c, insert.excluded
    merged = {name: old[name] + new[name] for name in ("count", "signed", "flagged", "total")}
    for name, stays in (
        ("minimum", old.minimum < new.minimum),
        ("maximum", old.maximum > new.maximum),
    ):
        merged[name] = sql.case((stays, old[name]), else_=sql.func.coalesce(new[name], old[name]))
    connection.execute(insert.on_conflict_do_update(index_elements=hours.primary_key, set_=merged))
