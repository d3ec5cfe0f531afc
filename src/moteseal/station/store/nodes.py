"""How each node stands now: when it was last heard, and what it last said of itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sqlalchemy as sql

from moteseal.mesh import wire
from moteseal.mesh.site import Site
from moteseal.station.dating import Arrival, Dating
from moteseal.station.store.rows import drop_nulls, execute, with_flat_values

_TOLD = ("gateway", "clock", "synced", "battery", "parent", "hops")
_SIGHTED = ("node", "revoked", "first_seen", "last_seen", "samples", *_TOLD)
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

    def note_samples(
        self, names: Iterable[str], arrival: Arrival, dating: Dating, count: int = 1
    ) -> None:
        """`count` for each of these nodes."""
        clock = "wrong" if dating.flag else "unset" if dating.source else "set"
        for sighting in self._see(names, arrival, 0 if dating.source else dating.time):
            sighting.samples += count
            if count:
                sighting.clock = clock

    def note_status(self, node: str, arrival: Arrival, status: wire.Status) -> None:
        """For one that is acknowledged, which gives the node the time."""
        (sighting,), path = self._see([node], arrival), status.path
        sighting.clock = "set"
        sighting.status = self._now, status.battery_mv, path[0] if path else None, len(path) or None

    def write(self, connection: sql.Connection) -> None:
        """In the order of names, so that workers cannot lock each other out."""
        if not self._by_node:
            return
        values: list[object] = []
        for node in sorted(self._by_node):
            seen = self._by_node[node]
            values += node, False, seen.time, seen.time, seen.samples, seen.gateway, seen.clock
            values += seen.status
        names = drop_nulls(_SIGHTED, values)
        told = (f", {n} = coalesce(excluded.{n}, nodes.{n})" for n in names if n in _TOLD)
        statement = f"""
            INSERT INTO nodes ({", ".join(names)}) VALUES {{}} ON CONFLICT (node) DO UPDATE SET
            first_seen = coalesce(nodes.first_seen, excluded.first_seen),
            last_seen = CASE WHEN nodes.last_seen BETWEEN excluded.last_seen AND ?
                THEN nodes.last_seen ELSE excluded.last_seen END,
            samples = nodes.samples + excluded.samples {"".join(told)}"""
        with_flat_values(connection, statement, values, len(names), self._now)

    def _see(self, names: Iterable[str], arrival: Arrival, signed: int = 0) -> Iterator[_Sighting]:
        """What waited in a gateway's spool says nothing of the present. But a gateway's clock may
        be slow, and it cannot have heard anything before the time that the node `signed`."""
        time = min(max(arrival.at_gateway or arrival.at_station, signed), arrival.at_station)
        gateway = arrival.gateway or None
        for node in names:
            if (sighting := self._by_node.get(node)) is None:
                sighting = self._by_node[node] = _Sighting(time)
            if time >= sighting.time:
                sighting.time, sighting.gateway = time, gateway
            yield sighting


def enrol(connection: sql.Connection, site: Site) -> None:
    """Gives each node of the site its row, so that one that is never heard shows too."""
    rows = [
        (name, address, site.cluster_of.get(address), address not in site.node_keys)
        for address, name in site.names.items()
    ]
    execute(connection, _ENROL, sorted(rows))
