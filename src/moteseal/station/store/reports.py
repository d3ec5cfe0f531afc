"""Signed reports and failure reports. A unique index, not memory, decides which are new."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import sqlalchemy as sql
from cryptography import x509

from moteseal.certificates import parse_certificate
from moteseal.certificates.resolver import SIGNERS_KEPT
from moteseal.report import to_microseconds
from moteseal.report.bundle import is_bundle
from moteseal.station import schema
from moteseal.station.dating import Arrival, Dating
from moteseal.station.messages import Receipt, stored_receipt
from moteseal.station.store import pruned
from moteseal.station.store.batch import Batch
from moteseal.station.store.rows import add_all_or_none, insert_each, insert_new, with_flat_values
from moteseal.station.trust import SignedFailure, SignedReport
from moteseal.wire.receipts import Status

_KEY = ("node", "counter", "signer", "variant")
_KEY_OF, _MARK_OF = itemgetter(*_KEY), itemgetter(*_KEY, "digest")
_SEE = f"INSERT INTO seen ({', '.join(_KEY)}, digest) VALUES {{}} ON CONFLICT DO NOTHING"
_DIGEST_OF_FIRST = sql.select(schema.seen.c.digest).where(
    *(schema.seen.c[name] == sql.bindparam(name) for name in _KEY)
)
_LATEST = (
    sql.select(schema.reports.c.signer, schema.certificates.c.der)
    .where(schema.reports.c.certificate == schema.certificates.c.digest)
    .where(schema.reports.c.node == sql.bindparam("node"))
    .order_by(schema.reports.c.id.desc())
    .limit(1)
)
_HIGHEST = sql.select(sql.func.max(schema.seen.c.counter)).where(
    *(schema.seen.c[name] == sql.bindparam(name) for name in ("node", "signer"))
)
_LACKING = (
    "SELECT column1 FROM (VALUES {}) AS wanted"
    " WHERE NOT EXISTS (SELECT 1 FROM certificates WHERE digest = column1)"
)
_DUPLICATE = Receipt(Status.DUPLICATE)


def store_reports(
    connection: sql.Connection,
    batch: Batch,
    checked: Mapping[int, tuple[bytes, Sequence[SignedReport]]],
    arrivals: Sequence[Arrival],
    authority: bytes | None,
) -> tuple[dict[int, Receipt], dict[int, int]]:
    """`checked` has each message and the reports in it, by its place in the batch.

    Gives the receipts, and the ID of each new report that came alone.
    """
    places, reports, rows = list[int](), list[SignedReport](), dict[int, dict[str, Any]]()
    datings = list[Dating]()
    for at, (message, members) in checked.items():
        bundle = _digest(message) if is_bundle(message) else None
        source = {"message": None if bundle else message, "bundle": bundle, "received": batch.now}
        for signed in members:
            rows[len(rows)] = row = _report_row(signed)
            row |= source
            datings.append(dating := arrivals[at].date(row["time"], batch.now))
            row["dated"] = dating.time if dating.source else None
            row["time_source"], row["time_flag"] = dating.source, dating.flag
            places.append(at)
            reports.append(signed)
    firsts = _unseen(connection, rows)
    rivals = {
        index: {**row, "variant": row["digest"]}
        for index, row in rows.items()
        if index not in firsts and connection.scalar(_DIGEST_OF_FIRST, row) != row["digest"]
    }
    for index, latest in _pruned_among(connection, firsts | rivals).items():
        row = (firsts if index in firsts else rivals).pop(index)
        if row["time"] is None or row["time"] > latest:  # so it is not the one that was pruned
            rivals[index] = {**row, "variant": row["digest"]}
    ids = insert_each(connection, schema.reports, _KEY, firsts | _unseen(connection, rivals))

    readings = defaultdict[int, int](int)  # has the place of each message with a new report
    for index, id_ in sorted(ids.items()):
        at, report = places[index], reports[index].report
        readings[at] += batch.add_report(report, id_, arrivals[at], datings[index])
        if index in rivals:
            batch.add_reused_counter(report.node)
    _store_evidence(connection, [checked[at] for at in readings], authority)
    stored = {at: stored_receipt(count) for at, count in readings.items()}
    lone = {places[index]: id_ for index, id_ in ids.items() if rows[index]["message"]}
    return dict.fromkeys(checked, _DUPLICATE) | stored, lone


def highest_counter(
    connection: sql.Connection, node: str, crl: x509.CertificateRevocationList | None
) -> int:
    """Of the stored reports under a node's present key, or -1. A new key counts from the start."""
    latest = connection.execute(_LATEST, {"node": node}).first()
    if latest is None:
        return -1
    serial = parse_certificate(latest.der).serial_number
    if crl is not None and crl.get_revoked_certificate_by_serial_number(serial) is not None:
        return -1
    highest: int | None = connection.scalar(_HIGHEST, {"node": node, "signer": latest.signer})
    return -1 if highest is None else highest


def store_failures(
    connection: sql.Connection, now: int, checked: Mapping[int, tuple[bytes, SignedFailure]]
) -> dict[int, Receipt]:
    """A tag has only one valid form, so the frame itself tells a repeat."""
    rows = {
        at: {
            "time": now,
            "node": signed.node,
            "counter": signed.report.counter,
            "failures": signed.report.failures,
            "disagreements": signed.report.disagreements,
            "suspect": signed.report.suspect,
            "frame": frame,
        }
        for at, (frame, signed) in checked.items()
    }
    ids = insert_each(connection, schema.failures, ("frame",), rows)
    return {at: Receipt(Status.STORED) if at in ids else _DUPLICATE for at in rows}


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


_certificate_digest = lru_cache(maxsize=SIGNERS_KEPT)(_digest)


def _report_row(signed: SignedReport) -> dict[str, Any]:
    report = signed.report
    return {
        "node": report.node,
        "counter": report.counter,
        "signer": signed.key_id,
        "digest": signed.digest,
        "variant": b"",
        "time": None if report.time is None else to_microseconds(report.time),
        "certificate": _certificate_digest(signed.certificate),
    }


def _unseen(
    connection: sql.Connection, rows: Mapping[int, dict[str, Any]]
) -> dict[int, dict[str, Any]]:
    """From now on they count as seen."""
    if add_all_or_none(connection, _SEE, list(map(_MARK_OF, sorted(rows.values(), key=_KEY_OF)))):
        return dict(rows)
    marks = {at: {name: row[name] for name in ("digest", *_KEY)} for at, row in rows.items()}
    return {at: rows[at] for at in insert_each(connection, schema.seen, _KEY, marks)}


def _pruned_among(connection: sql.Connection, rows: Mapping[int, dict[str, Any]]) -> dict[int, int]:
    if not (rows and pruned.has_any(connection)):
        return {}
    places = {at: pruned.of_report(r["node"], r["signer"], r["counter"]) for at, r in rows.items()}
    return pruned.find(connection, places)


def _store_evidence(
    connection: sql.Connection,
    messages: Iterable[tuple[bytes, Sequence[SignedReport]]],
    authority: bytes | None,
) -> None:
    """A bundle can be checked only whole, and with the certificates of all its signers."""
    certificates: dict[bytes, bytes] = {}
    bundles = []
    for message, members in messages:
        own = {_certificate_digest(signed.certificate): signed.certificate for signed in members}
        certificates |= own
        if is_bundle(message):
            row = {"digest": _digest(message), "message": message, "certificates": b"".join(own)}
            bundles.append(row)
    insert_new(connection, schema.bundles, ["digest"], bundles)
    lacking = with_flat_values(connection, _LACKING, list(certificates), 1)
    issuer = _digest(authority) if authority else None
    rows = [{"digest": key, "der": certificates[key], "authority": issuer} for (key,) in lacking]
    if rows and authority:
        rows.append({"digest": issuer, "der": authority, "authority": None})
    insert_new(connection, schema.certificates, ["digest"], rows)
