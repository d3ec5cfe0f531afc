"""The revocations of users that gateways have flooded, and who was sent the latest."""

from collections.abc import Collection

import sqlalchemy as sql

from moteseal.station.schema import members, revocations
from moteseal.station.store import rows

_TELLINGS = 3  # since a node does not acknowledge one


def keep(connection: sql.Connection, sequence: int, frame: bytes) -> bool:
    """Whether it is new."""
    row = {"sequence": sequence, "frame": frame}
    return bool(rows.insert_new(connection, revocations, ["sequence"], [row]))


def after(connection: sql.Connection, sequence: int) -> bytes | None:
    """The latest frame, if it is later than that."""
    later = sql.select(revocations.c.frame).where(revocations.c.sequence > sequence)
    frame: bytes | None = connection.scalar(later.order_by(revocations.c.sequence.desc()).limit(1))
    return frame


def count_telling(connection: sql.Connection, nodes: Collection[str], sequence: int) -> set[str]:
    """Gives those of the nodes that are to be sent this revocation now, and counts that."""
    is_same = members.c.revocation == sequence
    update = (
        members.update()
        .where(members.c.node.in_(nodes), ~is_same | (members.c.tellings < _TELLINGS))
        .values(revocation=sequence, tellings=sql.case((is_same, members.c.tellings + 1), else_=1))
    )
    return set(connection.scalars(update.returning(members.c.node)))
