"""Lists what the station has stored, oldest first."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sql

from moteseal.report import to_microseconds
from moteseal.station import schema
from moteseal.station.cells import to_rows
from moteseal.station.listing import Listing, Row
from moteseal.station.selection import Selection
from moteseal.station.snapshots import paged, to_time
from moteseal.support.database import reading
from moteseal.support.database.interruption import interruptible

_Conditions = Iterable[sql.ColumnElement[bool]]

_TIME_MARKS = ("time_source", "time_flag")
DATING = ("dated", *_TIME_MARKS)
OWN_TIME = schema.readings.c.time_source.is_(None)
_REPORT_TIME = sql.func.coalesce(*schema.reports.c["dated", "time", "received"])


def list_values(engine: sql.Engine, selection: Selection) -> Listing:
    """As in readings.csv, which has no row where there is no value.

    If some time is only that of a receipt, two more columns say which.
    """
    columns: tuple[str, ...] = ("node", "time", "name", "value")
    conditions = [*of_readings(selection), schema.readings.c.value.is_not(None)]
    if has_receipts(engine, conditions):
        columns += _TIME_MARKS
    else:
        conditions.append(OWN_TIME)
    return _listing(engine, schema.readings, columns, conditions)


def list_readings(engine: sql.Engine, selection: Selection) -> Listing:
    columns = ("node", "time", "name", "value", "unit", "flag", "cluster", "source", *_TIME_MARKS)
    return _listing(engine, schema.readings, columns, of_readings(selection))


def has_receipts(engine: sql.Engine, conditions: _Conditions) -> bool:
    """Whether any of these readings has a time of receipt. If not, select with `OWN_TIME`, since
    one may come meanwhile."""
    marked = schema.readings.c.time_source.is_not(None)
    query = sql.select(schema.readings.c.id).where(marked, *conditions).limit(1)
    with reading(engine) as connection, interruptible(connection):
        return connection.scalar(query) is not None


def list_reports(engine: sql.Engine, selection: Selection) -> Listing:
    """The message and the two certificates (DER) are in base64."""
    columns = ("node", "counter", "time", "received", "message", "certificate", "ca", *DATING)
    rows = (
        (
            *(row.node, row.counter, to_time(row.time), to_time(row.received)),
            *map(_base64, (row.message, row.certificate, row.ca)),
            *dating_of(row),
        )
        for row in read_reports(engine, selection)
    )
    return Listing(columns, rows)


def dating_of(report: Any) -> Row:
    """The columns of `DATING`, for a row of `read_reports`."""
    return to_time(report.dated), report.time_source, report.time_flag


def read_reports(
    engine: sql.Engine, selection: Selection, *, newest_first: bool = False
) -> Iterator[Any]:
    """Rows of node, counter, time, received, message, certificate, ca (or None) and `DATING`.

    The message of a report that came in a bundle is that whole bundle.
    """
    bundles = schema.bundles
    reports, own, ca = schema.reports, schema.certificates, schema.certificates.alias()
    time = _REPORT_TIME
    query = (
        sql.select(
            *reports.c["node", "counter", "time", "received", *_TIME_MARKS], time.label("dated")
        )
        .add_columns(sql.func.coalesce(reports.c.message, bundles.c.message).label("message"))
        .add_columns(own.c.der.label("certificate"), ca.c.der.label("ca"))
        .join_from(reports, own, reports.c.certificate == own.c.digest)
        .outerjoin(ca, own.c.authority == ca.c.digest)
        .outerjoin(bundles, reports.c.bundle == bundles.c.digest)
    )
    order = time.desc() if newest_first else time
    return paged(engine, reports, query, _of_reports(selection), order)


def count_reports(engine: sql.Engine, selection: Selection) -> int:
    query = sql.select(sql.func.count()).select_from(schema.reports).where(*_of_reports(selection))
    with reading(engine) as connection, interruptible(connection):
        return connection.execute(query).scalar_one()


def _of_reports(selection: Selection) -> _Conditions:
    yield from of_senders(schema.reports.c.node, selection)
    yield from during(_REPORT_TIME, selection)
    if selection.report is not None:
        yield schema.reports.c.id == selection.report


def read_signers(engine: sql.Engine, bundle: bytes) -> list[bytes]:
    """The certificates (DER) with which a stored bundle was checked."""
    bundles, certificates = schema.bundles, schema.certificates
    digest = hashlib.sha256(bundle).digest()
    with reading(engine) as connection:
        query = sql.select(bundles.c.certificates).where(bundles.c.digest == digest)
        joined = connection.execute(query).scalar_one()
        digests = [joined[at : at + len(digest)] for at in range(0, len(joined), len(digest))]
        query = sql.select(certificates.c.der).where(certificates.c.digest.in_(digests))
        return list(connection.scalars(query))


def read_channels(engine: sql.Engine, digest: bytes) -> bytes | None:
    query = sql.select(schema.channels.c.description).where(schema.channels.c.digest == digest)
    with reading(engine) as connection:
        return connection.execute(query).scalar()


def list_faults(engine: sql.Engine, selection: Selection) -> Listing:
    """A node selects the faults of which it is a suspect."""
    table = schema.faults
    conditions = [
        *among(table.c.cluster, selection.clusters),
        *during(table.c.time, selection),
    ]
    if selection.nodes:
        names = " " + table.c.suspects + " "  # not LIKE, which ignores case on SQLite alone
        suspected = (sql.func.replace(names, f" {node} ", "") != names for node in selection.nodes)
        conditions.append(sql.or_(*suspected))
    columns = ("time", "cluster", "round", "cause", "proven", "suspects")
    return _listing(engine, table, columns, conditions)


def list_absences(engine: sql.Engine, selection: Selection) -> Listing:
    """Those that overlap the time range."""
    columns = ("time", "node", "cluster", "round", "ended")
    return _listing(engine, schema.absences, columns, _overlapping(schema.absences, selection))


def list_gaps(engine: sql.Engine, selection: Selection) -> Listing:
    """Those that overlap the time range."""
    columns = ("time", "ended", "node", "cluster", "cause", "first_round", "last_round", "dropped")
    return _listing(engine, schema.gaps, columns, _overlapping(schema.gaps, selection))


def list_failures(engine: sql.Engine, selection: Selection) -> Listing:
    table = schema.failures
    conditions = [
        *of_senders(table.c.node, selection),
        *during(table.c.time, selection),
    ]
    columns = ("time", "node", "counter", "failures", "disagreements", "suspect")
    return _listing(engine, table, columns, conditions)


def list_held(engine: sql.Engine, selection: Selection) -> Listing:
    """A node selects the reports that name it."""
    table = schema.held
    node = sql.func.replace(table.c.subject, "node ", "", type_=sql.Text)
    conditions = [*of_senders(node, selection), *during(table.c.time, selection)]
    return _listing(engine, table, ("time", "route", "subject", "room", "reason"), conditions)


def of_readings(selection: Selection) -> _Conditions:
    table = schema.readings
    if selection.nodes:
        yield sql.or_(*map(schema.of_node, selection.nodes))
    yield from among(table.c.cluster, selection.clusters)
    yield from among(table.c.name, selection.names)
    yield from during(table.c.time, selection)


def _base64(content: bytes | None) -> str | None:
    return None if content is None else b64encode(content).decode()


def _listing(
    engine: sql.Engine, table: sql.Table, columns: tuple[str, ...], conditions: _Conditions
) -> Listing:
    found = paged(
        engine, table, sql.select(table.c.id, *table.c[columns]), conditions, table.c.time
    )
    return Listing(columns, to_rows(table.name, columns, found))


def of_senders(node: sql.ColumnElement[str], selection: Selection) -> _Conditions:
    """For what belongs to no cluster itself: a cluster selects whoever has been its member."""
    yield from among(node, selection.nodes)
    for condition in among(schema.memberships.c.cluster, selection.clusters):
        yield node.in_(sql.select(schema.memberships.c.node).where(condition))


def _overlapping(table: sql.Table, selection: Selection) -> _Conditions:
    yield from among(table.c.node, selection.nodes)
    yield from among(table.c.cluster, selection.clusters)
    yield from open_during(table, selection)


def open_during(table: sql.Table, selection: Selection) -> _Conditions:
    yield from during(table.c.time, replace(selection, since=None))
    if selection.since:
        yield table.c.ended.is_(None) | (table.c.ended > to_microseconds(selection.since))


def among(column: sql.ColumnElement[Any], choices: tuple[object, ...]) -> _Conditions:
    if choices:
        yield column.in_(choices)


def during(time: sql.ColumnElement[int], selection: Selection) -> _Conditions:
    if selection.since:
        yield time >= to_microseconds(selection.since)
    if selection.until:
        yield time < to_microseconds(selection.until)
