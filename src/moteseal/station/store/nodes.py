"""How each node stands now: when it was last heard, and what it last said of itself."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from moteseal.mesh import wire
from moteseal.mesh.site import Site
from moteseal.station.dating import Arrival, Dating
from moteseal.station.schema import nodes

_TOLD = ("gateway", "clock", "synced", "battery", "parent", "hops")
_SIGHT = f"""
INSERT INTO nodes (node, revoked, first_seen, last_seen, samples, {", ".join(_TOLD)})
VALUES (?, FALSE, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (node) DO UPDATE SET
first_seen = coalesce(nodes.first_seen, excluded.first_seen),
last_seen = CASE WHEN nodes.last_seen BETWEEN excluded.last_seen AND ?
    THEN nodes.last_seen ELSE excluded.last_seen END,
samples = nodes.samples + excluded.samples,
{", ".join(f"{name} = coalesce(excluded.{name}, nodes.{name})" for name in _TOLD)}
"""
_ENROL = """
INSERT INTO nodes (node, address, cluster, revoked, samples) VALUES (?, ?, ?, ?, 0)
ON CONFLICT (node) DO UPDATE SET
address = excluded.address, cluster = excluded.cluster, revoked = excluded.revoked
"""
_NO_STATUS = (None,) * 4


@dataclass(slots=True)
class _Sighting:
    time: int
    samples: int = 0
    gateway: str | None = None
    clock: str | None = None
    status: tuple[int | None, ...] = _NO_STATUS  # the rest of `_TOLD`


class Sightings:
    """Those of one transaction. Only what is new and authentic counts, so a replay does not."""

    def __init__(self, now: int) -> None:
        self._now = now
        self._by_node: dict[str, _Sighting] = {}

    def note_sample(self, node: str, arrival: Arrival, dating: Dating, count: int = 1) -> None:
        sighting = self._see(node, arrival)
        sighting.samples += count
        if count:
            sighting.clock = "wrong" if dating.flag else "unset" if dating.source else "set"

    def note_status(self, node: str, arrival: Arrival, status: wire.Status) -> None:
        """For one that is acknowledged, which gives the node the time."""
        sighting, path = self._see(node, arrival), status.path
        sighting.clock = "set"
        sighting.status = self._now, status.battery_mv, path[0] if path else None, len(path) or None

    def write(self, connection: sql.Connection) -> None:
        """In the order of names, so that workers cannot lock each other out."""
        rows = [
            (node, s.time, s.time, s.samples, s.gateway, s.clock, *s.status, self._now)
            for node, s in sorted(self._by_node.items())
        ]
        _execute(connection, _SIGHT, rows)

    def _see(self, node: str, arrival: Arrival) -> _Sighting:
        """What waited in a gateway's spool says nothing of the present."""
        time = min(arrival.at_gateway or arrival.at_station, arrival.at_station)
        if (sighting := self._by_node.get(node)) is None:
            sighting = self._by_node[node] = _Sighting(time)
        if time >= sighting.time:
            sighting.time, sighting.gateway = time, arrival.gateway or None
        return sighting


def enrol(connection: sql.Connection, site: Site) -> None:
    """Gives each node of the site its row, so that one that is never heard shows too."""
    rows = [
        (name, address, site.cluster_of.get(address), address not in site.node_keys)
        for address, name in site.names.items()
    ]
    _execute(connection, _ENROL, sorted(rows))


def note_revoked(connection: sql.Connection, names: Collection[str]) -> None:
    if names:
        statement = nodes.update().where(nodes.c.node == sql.bindparam("name")).values(revoked=True)
        connection.execute(statement, [{"name": name} for name in sorted(names)])


def _execute(connection: sql.Connection, statement: str, rows: list[tuple[Any, ...]]) -> None:
    if rows:
        mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
        connection.exec_driver_sql(statement.replace("?", mark), rows)
