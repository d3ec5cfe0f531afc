"""The fleet as a mesh that takes commands: its table, its neighbours and its failure reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import sqlalchemy as sql

from moteseal.command import wire
from moteseal.command.wire import network_id
from moteseal.errors import InputError, NotAuthenticError
from moteseal.fleet.clustering import Clustering
from moteseal.fleet.exports import encode_provisioning, require_header, table_header
from moteseal.fleet.joining import check_address, membership_of
from moteseal.fleet.registry import Node, Registry
from moteseal.fleet.store import Store
from moteseal.fleet.users import briefing_for_export
from moteseal.keys import PublicKey, ibs
from moteseal.support import files

_SPEEDS = range(1, 5)

_NEIGHBOURS = sql.text(
    "SELECT name FROM neighbours JOIN nodes ON id = neighbour_id WHERE node_id = :one ORDER BY id"
)
_UNLINK = sql.text("DELETE FROM neighbours WHERE node_id = :one OR neighbour_id = :one")
_LINK = sql.text("REPLACE INTO neighbours VALUES (:one, :other), (:other, :one)")
_MARK = sql.text("SELECT counter FROM failure_marks WHERE point = :point")
_PUT_MARK = sql.text("REPLACE INTO failure_marks VALUES (:point, :counter)")


@dataclass(frozen=True)
class Failures:
    """An authentic failure report."""

    node: str
    report: wire.FailureReport
    suspect: str | None
    """The node that has the suspect's address, which any radio could have borrowed."""
    replayed: bool
    """Whether the fleet had already checked this report or a later one."""


class Network:
    """`Fleet.network`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def public_key(self) -> PublicKey:
        with self._store.reading() as registry:
            return registry.master()[0]

    @property
    def id(self) -> bytes:
        return network_id(self.public_key)

    def table(self, speed: int) -> bytes:
        """Public, and the same for every node whose firmware has this MOTESEAL_SPEED."""
        return ibs.make_table(self.public_key, check_speed(speed))

    def export_table(self, path: Path, speed: int) -> None:
        require_header(path)
        with files.new_files({path: files.PUBLIC_MODE}) as drafts:
            drafts[path].write_text(table_header(self.table(speed), self.id, speed))

    def provisioning(self, name: str) -> wire.Provisioning:
        """For a node whose storage has the briefing of its own export."""
        with self._store.writing() as registry:
            return _link_keys(self._store, registry, _addressed(registry, name))

    def export_provisioning(self, name: str, path: Path) -> None:
        """Into a new secret file. Unlike an identity, it may be flashed many times."""
        with (
            files.new_files({path: files.SECRET_MODE}) as drafts,
            self._store.writing() as registry,
        ):
            node = _addressed(registry, name)
            provisioning = provisioning_of(self._store, registry, node)
            membership = partial(membership_of, self._store, registry, node)
            drafts[path].write_bytes(encode_provisioning(path, name, provisioning, membership))

    def neighbours(self) -> dict[str, list[str]]:
        """Leaves out revoked nodes."""
        with self._store.reading() as registry:
            return {
                node.name: [other.name for other in _neighbours(registry, node)]
                for node in registry.nodes()
                if not node.revoked_at
            }

    def set_neighbours(self, lists: Mapping[str, Iterable[str]]) -> None:
        """Replaces the neighbours of the nodes that are keys of `lists`. Links go both ways."""
        with self._store.writing() as registry:
            nodes = {name: _addressed(registry, name) for name in lists}
            for node in nodes.values():
                registry.connection.execute(_UNLINK, {"one": node.address})
            for name, others in lists.items():
                for other in others:
                    if other == name:
                        raise InputError(f"{name} cannot be its own neighbour")
                    if other not in nodes:
                        nodes[other] = _addressed(registry, other)
                    ends = {"one": nodes[name].address, "other": nodes[other].address}
                    registry.connection.execute(_LINK, ends)
            for name, node in nodes.items():
                count = len(registry.connection.execute(_NEIGHBOURS, {"one": node.address}).all())
                if count > wire.NEIGHBOURS_MAX:
                    raise InputError(
                        f"{name} would have {count} neighbours; the limit is {wire.NEIGHBOURS_MAX}"
                    )

    def check_report(self, frame: bytes) -> Failures:
        """Checks a failure report, and remembers its counter."""
        address = wire.report_address(frame)
        with self._store.writing() as registry:
            node = registry.at(address)
            if node is None:
                raise NotAuthenticError(f"a failure report names the unknown address {address}")
            if node.revoked_at:
                raise NotAuthenticError(f"a failure report names {node.name}, which is revoked")
            report = wire.open_report(frame, self._store.master(registry).station_key(node))
            key = {"point": node.public_key.point}
            mark = registry.connection.scalar(_MARK, key)
            replayed = mark is not None and report.counter <= mark
            if not replayed:
                registry.connection.execute(_PUT_MARK, {**key, "counter": report.counter})
            suspect = registry.at(report.suspect)
        return Failures(node.name, report, suspect.name if suspect else None, replayed)


def check_speed(speed: int) -> int:
    if speed not in _SPEEDS:
        raise InputError(f"a speed is from {_SPEEDS[0]} to {_SPEEDS[-1]}, not {speed}")
    return speed


def provisioning_of(store: Store, registry: Registry, node: Node) -> wire.Provisioning:
    """For an export."""
    return replace(_link_keys(store, registry, node), briefing=briefing_for_export(registry))


def _link_keys(store: Store, registry: Registry, node: Node) -> wire.Provisioning:
    keys = store.master(registry).provisioning(node, _neighbours(registry, node))
    return replace(keys, cluster=Clustering(registry).seats().get(node.address))


def _neighbours(registry: Registry, node: Node) -> list[Node]:
    names = registry.connection.scalars(_NEIGHBOURS, {"one": node.address}).all()
    return [other for other in map(registry.existing, names) if not other.revoked_at]


def _addressed(registry: Registry, name: str) -> Node:
    node = registry.unrevoked(name)
    check_address(node.address)
    return node
