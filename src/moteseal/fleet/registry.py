"""The registry's tables, and the queries on them.

A node has had one or more keys, and a key one or more certificates; the last of each is current.
Revocation marks a key, and so covers every certificate that was ever issued for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sql
from cryptography import x509

from moteseal.certificates import parse_certificate, parse_crl, to_der
from moteseal.errors import InputError
from moteseal.keys import PublicKey
from moteseal.report import Layout, check_name
from moteseal.report.layout import layout_of
from moteseal.support.database import Schema

SCHEMA = Schema("registry", version=2, migrations=Path(__file__).with_name("migrations"))


def _table(name: str, *columns: str) -> sql.TableClause:
    return sql.table(name, *map(sql.column, columns))


_nodes = _table("nodes", "id", "name", "folded_name")
_keys = _table(
    "keys",
    "id",
    "node_id",
    "scheme",
    "curve",
    "point",
    "proof",
    "sealed_secret",
    "exports",
    "revoked_at",
)
_certificates = _table("certificates", "id", "key_id", "der")
_crl = _table("crl", "der")
_master = _table("master", "point", "sealed_secret", "edition")

_HISTORY = (
    sql.select(_nodes.c.name, _keys, _certificates.c.der)
    .join_from(_nodes, _keys, _keys.c.node_id == _nodes.c.id)
    .join(_certificates, _certificates.c.key_id == _keys.c.id)
)
_CURRENT = (
    _HISTORY.where(_nodes.c.folded_name == sql.bindparam("folded_name"))
    .order_by(_certificates.c.id.desc())
    .limit(1)
)
_OWNER = _HISTORY.where(_keys.c.point == sql.bindparam("point")).limit(1)


@dataclass(frozen=True)
class Node:
    """A node, with its current key and certificate."""

    name: str
    public_key: PublicKey
    certificate: x509.Certificate = field(repr=False)
    exports: int
    """How often this key has been exported, and so the generation of its next export."""
    revoked_at: datetime | None
    exportable: bool
    """Whether the fleet holds the secret key."""
    address: int
    """Its number in the mesh, which never changes."""
    proof: bytes | None = field(default=None, repr=False)
    """Of possession, for a BLS key."""

    @property
    def layout(self) -> Layout | None:
        """Of its compact reports."""
        return layout_of(self.certificate)

    @property
    def status(self) -> Literal["valid", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.certificate.not_valid_after_utc < datetime.now(UTC) else "valid"


class Registry:
    """The queries, within one transaction."""

    def __init__(self, connection: sql.Connection) -> None:
        self.connection = connection

    def find(self, name: str) -> Node | None:
        """Ignores letter case."""
        row = self.connection.execute(_CURRENT, {"folded_name": name.lower()}).first()
        return _node(row) if row else None

    def existing(self, name: str) -> Node:
        check_name(name)
        node = self.find(name)
        if node is None or node.name != name:
            hint = f"; it has {node.name}" if node else ""
            raise InputError(f"the fleet has no node named {name}{hint}")
        return node

    def unrevoked(self, name: str) -> Node:
        node = self.existing(name)
        if node.revoked_at:
            raise InputError(f"{name} is revoked; `moteseal fleet rekey` gives it a new key")
        return node

    def at(self, address: int) -> Node | None:
        name = self.connection.scalar(sql.select(_nodes.c.name).where(_nodes.c.id == address))
        return self.find(name) if name else None

    def nodes(self) -> list[Node]:
        rows = self.connection.execute(_HISTORY.order_by(_nodes.c.id, _certificates.c.id))
        return [_node(row) for row in {row.name: row for row in rows}.values()]

    def names(self) -> dict[int, str]:
        """By address."""
        return {row.id: row.name for row in self.connection.execute(sql.select(_nodes))}

    def owner(self, key: PublicKey) -> str | None:
        """The node that has this key, or once had it."""
        name: str | None = self.connection.scalar(_OWNER, {"point": key.point})
        return name

    def key_number(self, key: PublicKey) -> int:
        """Keys are never deleted, so no other will have it."""
        number: int = self.connection.scalar(
            sql.select(_keys.c.id).where(_keys.c.point == key.point)
        )
        return number

    def last_certificate(self, key_number: int) -> x509.Certificate | None:
        query = sql.select(_certificates.c.der).where(_certificates.c.key_id == key_number)
        der = self.connection.scalar(query.order_by(_certificates.c.id.desc()).limit(1))
        return _stored_certificate(der) if der else None

    def add_node(self, name: str) -> None:
        values = {"name": name, "folded_name": name.lower()}
        self.connection.execute(sql.insert(_nodes), values)

    def add_key(
        self, name: str, key: PublicKey, sealed_secret: bytes | None, proof: bytes | None
    ) -> None:
        node_id = self.connection.scalar(
            sql.select(_nodes.c.id).where(_nodes.c.folded_name == name.lower())
        )
        values = {"scheme": key.scheme, "curve": key.curve, "point": key.point, "proof": proof}
        self.connection.execute(
            sql.insert(_keys), {"node_id": node_id, "sealed_secret": sealed_secret, **values}
        )

    def add_certificate(self, key: PublicKey, certificate: x509.Certificate) -> None:
        values = {"key_id": self.key_number(key), "der": to_der(certificate)}
        self.connection.execute(sql.insert(_certificates), values)

    def count_export(self, key: PublicKey) -> bytes:
        """Returns the sealed secret."""
        this_key = _keys.c.point == key.point
        self.connection.execute(
            sql.update(_keys).where(this_key).values(exports=_keys.c.exports + 1)
        )
        sealed: bytes = self.connection.scalar(sql.select(_keys.c.sealed_secret).where(this_key))
        return sealed

    def revoke(self, key: PublicKey) -> None:
        """Also erases the secret. A key that is revoked again keeps its first date."""
        self.connection.execute(
            sql.update(_keys)
            .where(_keys.c.point == key.point, _keys.c.revoked_at.is_(None))
            .values(revoked_at=int(datetime.now(UTC).timestamp()), sealed_secret=None)
        )

    def revocations(self) -> Iterator[tuple[int, datetime]]:
        """Serial numbers and times."""
        for row in self.connection.execute(_HISTORY.where(_keys.c.revoked_at.is_not(None))):
            serial = _stored_certificate(row.der).serial_number
            yield serial, datetime.fromtimestamp(row.revoked_at, UTC)

    def keys_by_serial(self) -> dict[int, PublicKey]:
        """For every certificate that was ever issued."""
        nodes = map(_node, self.connection.execute(_HISTORY))
        return {node.certificate.serial_number: node.public_key for node in nodes}

    def crl(self) -> x509.CertificateRevocationList:
        der = self.connection.scalar(sql.select(_crl.c.der))
        if not isinstance(der, bytes):
            raise InputError("the registry is damaged: it has no CRL")
        return parse_crl(der)

    def set_crl(self, crl: x509.CertificateRevocationList) -> None:
        self.connection.execute(sql.delete(_crl))
        self.connection.execute(sql.insert(_crl), {"der": to_der(crl)})

    def master(self) -> tuple[PublicKey, bytes]:
        """The master key for commands, and its sealed secret."""
        row = self.connection.execute(sql.select(_master)).first()
        if row is None:
            raise InputError("the registry is damaged: it has no master key")
        return PublicKey("p256", row.point), row.sealed_secret

    def add_master(self, key: PublicKey, sealed_secret: bytes) -> None:
        values = {"point": key.point, "sealed_secret": sealed_secret}
        self.connection.execute(sql.insert(_master), values)

    def edition(self) -> int:
        """Of the mesh's keys: the time of the latest recovery, or 0."""
        return int(self.connection.scalar(sql.select(_master.c.edition)) or 0)

    def raise_edition(self, edition: int) -> None:
        self.connection.execute(sql.update(_master).values(edition=max(edition, self.edition())))

    def image(self) -> bytes:
        """The whole database file, as this transaction sees it."""
        image: bytes = self.connection.connection.serialize()
        return image


def _stored_certificate(der: bytes) -> x509.Certificate:
    try:
        return parse_certificate(der)
    except InputError:
        raise InputError(
            "a certificate in the registry is damaged; restore the last backup"
        ) from None


def _node(row: Any) -> Node:
    return Node(
        name=row.name,
        public_key=PublicKey(row.curve, row.point, row.scheme),
        certificate=_stored_certificate(row.der),
        exports=row.exports,
        revoked_at=row.revoked_at and datetime.fromtimestamp(row.revoked_at, UTC),
        exportable=row.sealed_secret is not None,
        address=row.node_id,
        proof=row.proof,
    )
