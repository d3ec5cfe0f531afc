"""The log of commands. A command's targets are fixed when its frame is logged, each as silent."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sql

from moteseal.command.wire import Command
from moteseal.mesh import wire
from moteseal.mesh.outcomes import NAME, name_of, objection
from moteseal.mesh.site import Site
from moteseal.station.schema import commands, outcomes
from moteseal.station.store import rows

ACTED, REFUSED, SILENT = "acted", "refused", "silent"

_MICROSECONDS = 1_000_000

# A refusal may be followed by an act, but a replayed refusal must not undo one.
_ANSWER = sql.text("""
INSERT INTO outcomes VALUES (:command, :node, :standing, :time, :outcome, :result, :report)
ON CONFLICT (command, node) DO UPDATE SET standing = excluded.standing, time = excluded.time,
outcome = excluded.outcome, result = excluded.result, report = excluded.report
WHERE outcomes.outcome IS NULL OR (outcomes.outcome != 0 AND excluded.outcome = 0)
""")


def find(connection: sql.Connection, name: bytes) -> sql.Row[Any] | None:
    return connection.execute(commands.select().where(commands.c.name == name)).first()


def _enter(connection: sql.Connection, site: Site, name: bytes, now: int) -> sql.Row[Any]:
    if known := find(connection, name):  # an insertion that is skipped would use up an ID
        return known
    signer, issued, _ = NAME.unpack(name)
    row = {"name": name, "time": now, "issued": issued * _MICROSECONDS, "signer": signer}
    rows.insert_new(connection, commands, ["name"], [row | {"signed_by": site.users.get(signer)}])
    return connection.execute(commands.select().where(commands.c.name == name)).one()


def log_frame(
    connection: sql.Connection,
    site: Site,
    frame: bytes,
    command: Command,
    target: str,
    nodes: Iterable[str],
    now: int,
) -> bool:
    """Whether it is new. Its outcomes may have come first, through another gateway."""
    entry = _enter(connection, site, name_of(frame), now)
    if entry.frame is not None:
        return False
    connection.execute(
        commands.update()
        .where(commands.c.id == entry.id)
        .values(
            expiry=min(command.expiry, command.key_expiry) * _MICROSECONDS,
            target=target,
            verb=command.verb,
            payload=None if command.is_long else command.payload,
            frame=frame,
        )
    )
    silent = ({"command": entry.id, "node": node, "standing": SILENT} for node in nodes)
    rows.insert_new(connection, outcomes, ["command", "node"], silent)
    return True


def log_outcomes(connection: sql.Connection, site: Site, message: wire.Outcomes, now: int) -> bool:
    """For one that is authentic. Gives whether anything in it was new."""
    command, changes = _enter(connection, site, message.command, now).id, 0
    for entry in sorted(message.entries):
        row = {
            "command": command,
            "node": site.names[entry.address],
            "standing": REFUSED if objection(entry.outcome, entry.result) else ACTED,
            "time": now,
            "outcome": entry.outcome,
            "result": entry.result,
            "report": message.report or None,
        }
        changes += connection.execute(_ANSWER, row).rowcount
    return changes > 0


def name_signers(connection: sql.Connection, users: Mapping[int, str]) -> None:
    """For the commands of users who were newer than the site."""
    unnamed = commands.c.signed_by.is_(None)
    signers = connection.scalars(sql.select(commands.c.signer).where(unnamed).distinct())
    for signer in users.keys() & signers:
        theirs = commands.update().where(unnamed, commands.c.signer == signer)
        connection.execute(theirs.values(signed_by=users[signer]))


def page(connection: sql.Connection, command: int, after: str, size: int) -> Sequence[sql.Row[Any]]:
    query = outcomes.select().where(outcomes.c.command == command, outcomes.c.node > after)
    return connection.execute(query.order_by(outcomes.c.node).limit(size)).all()


def silent_about(connection: sql.Connection, command: int) -> Sequence[str]:
    its_own = outcomes.c.command == command
    query = sql.select(outcomes.c.node).where(its_own, outcomes.c.standing == SILENT)
    return connection.scalars(query).all()


def unanswered(
    connection: sql.Connection, nodes: Collection[str], logged: range, expiring_after: int
) -> Sequence[Any]:
    """A node, and a command's name, frame, expiry and time, with the newest command first."""
    recent = sql.select(commands.c.id).where(
        commands.c.expiry > expiring_after, commands.c.time.between(logged.start, logged.stop)
    )
    query = (
        sql.select(outcomes.c.node, commands.c.name, *commands.c["frame", "expiry", "time"])
        .join_from(outcomes, commands, outcomes.c.command == commands.c.id)
        .where(outcomes.c.command.in_(recent), outcomes.c.node.in_(nodes))
        .where(outcomes.c.standing == SILENT)
        .order_by(outcomes.c.command.desc())
    )
    return connection.execute(query).all()
