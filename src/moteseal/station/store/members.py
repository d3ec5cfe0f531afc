"""What each node of a mesh last proved: which edition of keys it has, and where it is."""

from collections.abc import Collection, Mapping

import sqlalchemy as sql

from moteseal.mesh import wire
from moteseal.mesh.site import Site
from moteseal.station.schema import members
from moteseal.support.database import reading

_NOTE = sql.text("""
INSERT INTO members VALUES (:node, :edition, :is_sink, :path, 0, 0) ON CONFLICT (node) DO UPDATE SET
edition = excluded.edition, is_sink = excluded.is_sink, path = excluded.path
WHERE (members.edition, members.path) != (excluded.edition, excluded.path)
""")


def note_members(connection: sql.Connection, site: Site, paths: Mapping[int, wire.Path]) -> None:
    """As `Findings.members` has them."""
    rows = [
        {
            "node": site.names[address],
            "edition": site.edition_number,
            "is_sink": not path,
            "path": wire.pack_path(path),
        }
        for address, path in sorted(paths.items())
    ]
    if rows:
        connection.execute(_NOTE, rows)


def editions_of(engine: sql.Engine) -> dict[str, int]:
    with reading(engine) as connection:
        return {row.node: row.edition for row in connection.execute(members.select())}


def sinks(connection: sql.Connection) -> set[str]:
    return set(connection.scalars(sql.select(members.c.node).where(members.c.is_sink)))


def paths_of(connection: sql.Connection, nodes: Collection[str]) -> dict[str, wire.Path]:
    """Leaves out those that have never been heard."""
    query = members.select().where(members.c.node.in_(nodes), ~members.c.is_sink)
    return {row.node: wire.parse_path(row.path) for row in connection.execute(query)}
