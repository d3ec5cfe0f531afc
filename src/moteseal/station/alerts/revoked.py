"""Which nodes are revoked. One that is falls silent, which is no cause for an alert."""

from typing import NamedTuple

import sqlalchemy as sql

from moteseal.certificates.anchor import Revocations
from moteseal.mesh.site import Site
from moteseal.station.alerts.outlooks import WITH_OUTLOOK
from moteseal.station.schema import nodes, outlooks
from moteseal.support.database import reading, writing


class Verdict(NamedTuple):
    revoked: set[str]
    doubted: list[str]
    """Their certificates are listed, but were fetched before that CRL. They may have new ones."""


def judge(
    engine: sql.Engine, site: Site, revocations: Revocations | None, crl: bytes | None
) -> Verdict:
    """By each node's current certificate, or else by the site's.

    `crl` is the digest of the CRL, or None if no certificates are fetched.
    """
    listed = revocations.serials if revocations else ()
    ended_in_site = {
        name
        for address, name in site.names.items()
        if address not in site.node_keys
        or (address in site.serials and site.serials[address] in listed)
    }
    query = sql.select(*nodes.c["node", "revoked", "synced"], *outlooks.c["serial", "crl"])
    with reading(engine) as connection:
        rows = connection.execute(query.select_from(WITH_OUTLOOK)).all()
    verdict = Verdict(set(), [])
    for node, was_revoked, synced, serial, asked_under in rows:
        if node in ended_in_site and (synced is not None or crl is None):
            verdict.revoked.add(node)  # on a mesh, a new key is of no use until the site has it
        elif crl and (int(serial, 16) in listed if serial else node in ended_in_site):
            if was_revoked or asked_under == crl:
                verdict.revoked.add(node)
            else:
                verdict.doubted.append(node)
    return verdict


def note_revoked(engine: sql.Engine, revoked: set[str]) -> None:
    """These and no others. It writes only what differs."""
    with reading(engine) as connection:
        noted = set(connection.scalars(sql.select(nodes.c.node).where(nodes.c.revoked)))
    if changes := [{"name": name, "revoked": name in revoked} for name in sorted(noted ^ revoked)]:
        with writing(engine) as connection:
            connection.execute(nodes.update().where(nodes.c.node == sql.bindparam("name")), changes)
