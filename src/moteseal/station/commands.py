"""Lists the log of commands, newest first."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sql

from moteseal.mesh.outcomes import objection
from moteseal.station.listing import Listing, Row
from moteseal.station.queries import during, of_senders
from moteseal.station.schema import commands, outcomes
from moteseal.station.selection import Selection
from moteseal.station.snapshots import spooled, streamed, to_time
from moteseal.station.store.commands import ACTED, REFUSED, SILENT

STANDINGS = (ACTED, REFUSED, SILENT)


def list_commands(engine: sql.Engine, selection: Selection, limit: int | None = None) -> Listing:
    """With how many targets have each standing. One whose frame never came has no target."""
    columns = ("id", "time", "user", "signer", "target", "verb", "payload", *STANDINGS)
    counts = (
        sql.select(sql.func.count())
        .where(outcomes.c.command == commands.c.id, outcomes.c.standing == standing)
        .scalar_subquery()
        for standing in STANDINGS
    )
    query = sql.select(
        *commands.c["id", "time", "signed_by", "signer", "target", "verb", "payload"], *counts
    ).where(*_chosen(selection))
    if targets := list(of_senders(outcomes.c.node, selection)):
        query = query.where(commands.c.id.in_(sql.select(outcomes.c.command).where(*targets)))
    rows = spooled(streamed(engine, query.order_by(commands.c.id.desc()).limit(limit)))
    return Listing(
        columns, ((r.id, to_time(r.time), *r[2:6], _shown(r.payload), *r[7:]) for r in rows)
    )


def list_outcomes(engine: sql.Engine, selection: Selection) -> Listing:
    return as_outcomes(spooled(streamed(engine, select_outcomes(selection))))


def select_outcomes(selection: Selection) -> sql.Select[Any]:
    return (
        sql.select(*outcomes.c["command", "node", "standing", "outcome", "result", "time"])
        .add_columns(outcomes.c.report.is_not(None).label("signed"))
        .join_from(outcomes, commands, outcomes.c.command == commands.c.id)
        .where(*_chosen(selection), *of_senders(outcomes.c.node, selection))
        .order_by(outcomes.c.command.desc(), outcomes.c.node)
    )


def as_outcomes(rows: Iterable[Any]) -> Listing:
    """`rows` are those of `select_outcomes`."""
    columns = ("command", "node", "standing", "reason", "time", "signed")
    return Listing(columns, map(_outcome, rows))


def _outcome(row: sql.Row[Any]) -> Row:
    reason = objection(row.outcome, row.result) if row.standing == REFUSED else None
    return row.command, row.node, row.standing, reason, to_time(row.time), bool(row.signed)


def _chosen(selection: Selection) -> Iterator[sql.ColumnElement[bool]]:
    yield from during(commands.c.time, selection)
    if selection.command is not None:
        yield commands.c.id == selection.command


def _shown(payload: bytes | None) -> str | None:
    if payload is None:
        return None
    text = payload.decode(errors="surrogateescape")
    return text if text.isprintable() and not text.startswith("hex:") else f"hex:{payload.hex()}"
