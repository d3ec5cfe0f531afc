"""The protocol's state: a sealed row for each node, which one worker at a time may change."""

import hashlib
import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sql

from moteseal.errors import InputError, naming
from moteseal.mesh.membership import describe_channels
from moteseal.mesh.records import NodeRecord
from moteseal.mesh.site import Site
from moteseal.station import schema
from moteseal.station.schema import ledgers
from moteseal.station.store import rows
from moteseal.station.store.sealing import derive, seal, unseal
from moteseal.support.database import name_of
from moteseal.support.trouble import log

_OWNER = -1
"""The row that belongs to no node. That it opens shows whose database this is."""

_ROWS_AT_ONCE = 64  # so that they stay in the processor's cache
_ROWS = "SELECT address, due, sealed, progress FROM ledgers"
_LOCK = {  # a parameter for each address would take longer than the query
    "sqlite": f"{_ROWS} WHERE address IN (SELECT value FROM json_each(?))",
    "postgresql": f"{_ROWS} WHERE address = ANY(ARRAY("
    "SELECT json_array_elements_text(%s::json)::integer)) ORDER BY address FOR UPDATE",
}
_SEAL = "UPDATE ledgers SET due = ?, sealed = ?, progress = NULL WHERE address = ?"
_ADVANCE = (
    "INSERT INTO ledgers (due, progress, address) VALUES {}"
    " ON CONFLICT (address) DO UPDATE SET due = excluded.due, progress = excluded.progress"
)
_UPDATE = ledgers.update().where(ledgers.c.address == sql.bindparam("node"))
_SITE = sql.select(sql.cast(schema.station.c.site, sql.LargeBinary))


class SiteChangedError(InputError):
    """Another worker has started with other nodes, keys or rounds. This one cannot go on."""


@dataclass(slots=True)
class Ledger:
    """One node's row, while its transaction lasts."""

    record: NodeRecord
    sealed: bytes | None
    due: int | None
    """The round in which the node becomes absent. None if it is, or is not awaited."""
    progress: bytes | None = None
    changed: bool = False
    advanced: bool = False
    """Only sealed samples have changed it, which needs no new seal."""


class Ledgers:
    """Locking a node takes it out of memory, and only `keep` puts it back, after the commit."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._digest = _digest(site)
        self._kept: dict[int, Ledger] = {}
        self.unsaved: set[int] = set()
        self.damaged: set[int] = set()
        """Nodes whose row did not open, and that have agreed no epoch since."""

    def lock(self, connection: sql.Connection, addresses: Collection[int]) -> dict[int, Ledger]:
        """A row that is missing or does not open starts blank, which costs a new handshake."""
        locked = self._lock_rows(connection, addresses) if addresses else {}
        if len(locked) < len(addresses):
            _add_rows(connection, missing := set(addresses) - locked.keys())
            locked |= self._lock_rows(connection, missing)
        return locked

    def save(
        self, connection: sql.Connection, locked: dict[int, Ledger], *, hurry: bool = False
    ) -> None:
        """With `hurry`, those that have only advanced stay in memory, and are `unsaved` until they
        are saved without it. Should they be lost, their nodes only send some samples again."""
        resealed, advanced = [], []
        for address, ledger in locked.items():
            if ledger.changed:
                ledger.sealed = seal(ledger.record.encode(), self._site.secret, address)
                ledger.progress = None
                ledger.changed = ledger.advanced = False
                resealed.append((ledger.due, ledger.sealed, address))
            elif ledger.advanced and not hurry:
                ledger.advanced = False
                ledger.progress = ledger.record.encode_progress()
                advanced.append((ledger.due, ledger.progress, address))
        rows.execute(connection, _SEAL, resealed)
        rows.with_values(connection, _ADVANCE, advanced)

    def keep(self, locked: dict[int, Ledger]) -> None:
        self._kept |= locked
        self.unsaved -= locked.keys()
        self.unsaved.update([address for address, each in locked.items() if each.advanced])
        if self.damaged:
            self.damaged -= {address for address, each in locked.items() if each.record.epochs}

    def check_site(self, connection: sql.Connection) -> None:
        if connection.scalar(_SITE) != self._digest:
            raise SiteChangedError(
                "another worker has started with a different site file; restart with that file"
            )

    def adopt_site(self, connection: sql.Connection) -> bool:
        """Whether the database last served another. Other workers wait until the commit."""
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("LOCK TABLE ledgers IN EXCLUSIVE MODE")
        site = self._site
        if connection.scalar(_SITE) == self._digest:
            return False
        self._check_owner(connection)
        _add_rows(connection, [_OWNER, *site.names])
        connection.execute(_UPDATE, {"node": _OWNER, "sealed": seal(b"", site.secret, _OWNER)})
        members = ({"node": site.names[a], "cluster": n} for a, n in site.cluster_of.items())
        rows.insert_new(connection, schema.memberships, ["node", "cluster"], members)
        known = site.channels_by_digest.items()
        described = ({"digest": key, "description": describe_channels(each)} for key, each in known)
        rows.insert_new(connection, schema.channels, ["digest"], described)
        connection.execute(schema.station.delete())
        connection.execute(schema.station.insert().values(id=1, site=self._digest))
        return True

    def _lock_rows(
        self, connection: sql.Connection, addresses: Collection[int]
    ) -> dict[int, Ledger]:
        query = _LOCK[connection.dialect.name], (json.dumps(sorted(addresses)),)
        with connection.exec_driver_sql(*query) as found:
            self.check_site(connection)
            pages = found.partitions(_ROWS_AT_ONCE)
            return {row[0]: self._open(*row) for page in pages for row in page}

    def _open(
        self, address: int, due: int | None, sealed: bytes | None, progress: bytes | None
    ) -> Ledger:
        kept = self._kept.pop(address, None)
        if sealed is None:
            return Ledger(NodeRecord(), None, due)
        if kept and kept.sealed == sealed and kept.progress == progress:  # each seal has a new salt
            kept.due = kept.due if kept.advanced else due
            return kept
        try:
            record = NodeRecord.decode(unseal(sealed, self._site.secret, address))
        except InputError as error:
            if address not in self.damaged:
                node = self._site.names[address]
                log.error("%s needs a new epoch, since its ledger does not open: %s", node, error)
            self.damaged.add(address)
            return Ledger(NodeRecord(), None, due)
        if isinstance(progress, bytes):
            record.restore_progress(progress)
        return Ledger(record, sealed, due, progress)

    def _check_owner(self, connection: sql.Connection) -> None:
        """Any one row that opens will do."""
        query = sql.select(ledgers.c.address, ledgers.c.sealed).where(ledgers.c.sealed.is_not(None))
        if found := connection.execute(query.order_by(ledgers.c.address)).all():
            for address, sealed in found[1:]:
                with suppress(InputError):
                    unseal(sealed, self._site.secret, address)
                    return
            with naming(name_of(connection.engine)):
                unseal(found[0].sealed, self._site.secret, found[0].address)


def _add_rows(connection: sql.Connection, addresses: Iterable[int]) -> None:
    rows.insert_new(connection, ledgers, ["address"], ({"address": each} for each in addresses))


def _digest(site: Site) -> bytes:
    """Covers all that workers must agree on."""
    digest = hashlib.sha256()
    for schedule in site.schedules:
        start = schedule.origin.timestamp(), schedule.period.total_seconds(), schedule.first_round
        digest.update(ascii(start).encode())
    for address, name in sorted(site.names.items()):
        standing = site.node_keys.get(address), site.cluster_of.get(address)
        digest.update(ascii((address, name, *standing)).encode())
    digest.update(b"".join(sorted(site.channels_by_digest)))
    return derive(site.secret, b"station site", digest.digest())
