"""Lists the log of commands, newest first."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sql

from moteseal.mesh.outcomes import objection
from moteseal.report import to_microseconds
from moteseal.station.listing import Listing, Row
from moteseal.station.schema import commands, outcomes
from moteseal.station.selection import Selection
from moteseal.station.snapshots import to_time
from moteseal.station.store.commands import ACTED, REFUSED, SILENT
from moteseal.support.database import reading
from moteseal.support.database.interruption import interruptible

_STANDINGS = (ACTED, REFUSED, SILENT)


def list_commands(engine: sql.Engine, selection: Selection, limit: int | None = None) -> Listing:
    """With how many targets have each standing. One whose frame never came has no target."""
    columns = ("id", "time", "user", "signer", "target", "verb", "payload", *_STANDINGS)
    counts = (
        sql.select(sql.func.count())
        .where(outcomes.c.command == commands.c.id, outcomes.c.standing == standing)
        .scalar_subquery()
        for standing in _STANDINGS
    )
    query = sql.select(
        *commands.c["id", "time", "signed_by", "signer", "target", "verb", "payload"], *counts
    ).where(*_during(selection))
    if selection.nodes:
        theirs = sql.select(outcomes.c.command).where(outcomes.c.node.in_(selection.nodes))
        query = query.where(commands.c.id.in_(theirs))
    rows = _read(engine, query.order_by(commands.c.id.desc()).limit(limit))
    return Listing(
        columns, ((r.id, to_time(r.time), *r[2:6], _shown(r.payload), *r[7:]) for r in rows)
    )


def list_outcomes(
    engine: sql.Engine, selection: Selection, command: int | None = None, limit: int | None = None
) -> Listing:
    query = (
        sql.select(*outcomes.c["command", "node", "standing", "outcome", "result", "time"])
        .add_columns(outcomes.c.report.is_not(None).label("signed"))
        .join_from(outcomes, commands, outcomes.c.command == commands.c.id)
        .where(*_during(selection))
    )
    if selection.nodes:
        query = query.where(outcomes.c.node.in_(selection.nodes))
    if command is not None:
        query = query.where(outcomes.c.command == command)
    rows = _read(engine, query.order_by(outcomes.c.command.desc(), outcomes.c.node).limit(limit))
    columns = ("command", "node", "standing", "reason", "time", "signed")
    return Listing(columns, map(_outcome, rows))


def _read(engine: sql.Engine, query: sql.Select[Any]) -> Sequence[sql.Row[Any]]:
    with reading(engine) as connection, interruptible(connection):
        return connection.execute(query).all()


def _outcome(row: sql.Row[Any]) -> Row:
    reason = objection(row.outcome, row.result) if row.standing == REFUSED else None
    return row.command, row.node, row.standing, reason, to_time(row.time), bool(row.signed)


def _during(selection: Selection) -> Iterator[sql.ColumnElement[bool]]:
    if selection.since:
        yield commands.c.time >= to_microseconds(selection.since)
    if selection.until:
        yield commands.c.time < to_microseconds(selection.until)


def _shown(payload: bytes | None) -> str | None:
    if payload is None:
        return None
    text = payload.decode(errors="surrogateescape")
    return text if text.isprintable() and not text.startswith("hex:") else f"hex:{payload.hex()}"
