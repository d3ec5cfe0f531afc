"""Begins and ends alerts. Each change is committed with its announcements, so it happens once."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime

import sqlalchemy as sql

from moteseal.certificates import to_der
from moteseal.certificates.anchor import Revocations, TrustAnchor
from moteseal.mesh.site import Site
from moteseal.report import to_microseconds
from moteseal.station.alerts import outlooks
from moteseal.station.alerts.causes import GATEWAY_PATIENCE, Key, Survey
from moteseal.station.alerts.kinds import Kind
from moteseal.station.alerts.settings import Alerting
from moteseal.station.directory import Directory
from moteseal.station.schema import alerts, announcements
from moteseal.station.selection import Selection
from moteseal.station.snapshots import pages
from moteseal.station.state.alerts import OPEN, select_alerts
from moteseal.station.state.rows import Record, records_of
from moteseal.station.store.absences import PATIENCE
from moteseal.station.store.crls import load_crl
from moteseal.station.store.leases import Lease
from moteseal.station.store.nodes import note_revoked
from moteseal.support.database import reading, writing
from moteseal.support.trouble import log
from moteseal.tables.export import format_time

ANNOUNCEMENT_VERSION = 1

_SILENCES = Kind.SILENT_NODE, Kind.SILENT_GATEWAY
_LOGGED_AT_ONCE = 20
_BEGIN = alerts.insert().returning(alerts.c.id)


class Watch:
    """For one thread. Of several workers, only the one that has the lease does anything.

    `targets` name those to whom it announces. Without `directory`, it asks for no certificates.
    """

    def __init__(
        self,
        engine: sql.Engine,
        site: Site,
        alerting: Alerting,
        targets: Sequence[str],
        clock: Callable[[], datetime],
        anchor: TrustAnchor | None = None,
        directory: Directory | None = None,
    ) -> None:
        self._engine, self._site, self._alerting = engine, site, alerting
        self._targets, self._clock = targets, clock
        self._anchor, self._directory = anchor, directory
        self.lease = Lease(engine, "watch")
        self._started = clock()
        self._crl: bytes | None = None
        self._revocations: Revocations | None = None

    def look(self) -> None:
        if not self.lease.is_held():
            return
        self._follow_crl()
        outlooks.forecast_batteries(self._engine, self._alerting.low_millivolts)
        if self._anchor and self._directory:
            now = to_microseconds(self._clock())
            outlooks.ask_for_certificates(self._engine, self._directory, self._anchor, now)
        with reading(self._engine) as connection:
            raised, causes = self._survey(connection)
        if raised != causes:
            with writing(self._engine) as connection:
                texts = self._settle(connection) if self.lease.lock(connection) else []
            for text in texts[:_LOGGED_AT_ONCE]:
                log.warning("alert: %s", text)
            if more := len(texts[_LOGGED_AT_ONCE:]):
                log.warning("alert: %s more; `moteseal station alerts` lists them", f"{more:,}")

    def _follow_crl(self) -> None:
        """A revoked node falls silent, which is no cause for an alert."""
        if self._anchor is None:
            return
        with reading(self._engine) as connection:
            crl = load_crl(connection, to_der(self._anchor.certificate))
        if crl is not None and to_der(crl) != self._crl:
            revocations, site = self._anchor.open_crl(crl), self._site
            listed = [site.names[a] for a, n in site.serials.items() if n in revocations.serials]
            if listed:
                with writing(self._engine) as connection:
                    note_revoked(connection, listed)
            self._crl, self._revocations = to_der(crl), revocations

    def _survey(self, connection: sql.Connection) -> tuple[dict[Key, str], dict[Key, str]]:
        """The details of the alerts that are open, and of those that should be."""
        found = connection.execute(sql.select(*alerts.c["kind", "subject", "detail"]).where(OPEN))
        raised = {(Kind(kind), subject): detail for kind, subject, detail in found}
        now, crl = self._clock(), self._directory and self._revocations
        causes = Survey(
            connection,
            now,
            raised,
            self._site.period,
            self._alerting.low_millivolts,
            self._anchor.certificate.not_valid_after_utc if self._anchor else None,
            (crl.last_update, crl.next_update) if crl else None,
        ).causes()
        # A station that was down has heard nobody, and must first listen for a while.
        if abs(now - self._started) < min(PATIENCE * self._site.period, GATEWAY_PATIENCE):
            causes = {k: text for k, text in causes.items() if k in raised or k[0] not in _SILENCES}
        return raised, causes

    def _settle(self, connection: sql.Connection) -> list[str]:
        """Gives a line for each alert that began or ended."""
        (raised, causes), now = self._survey(connection), to_microseconds(self._clock())
        changed = []
        for key in sorted(raised.keys() | causes.keys()):
            if raised.get(key) == causes.get(key):
                continue
            kind, subject = key[0].value, key[1]
            own = alerts.update().where(alerts.c.kind == kind, alerts.c.subject == subject, OPEN)
            if key not in raised:
                row = {"kind": kind, "subject": subject, "time": now, "detail": causes[key]}
                changed.append(connection.scalar(_BEGIN, row))
            elif key not in causes:
                changed.append(connection.scalar(own.values(ended=now).returning(alerts.c.id)))
            else:
                connection.execute(own.values(detail=causes[key]))
        told: list[Record] = []
        for ids in pages(changed):
            query = select_alerts(Selection()).where(alerts.c.id.in_(ids)).order_by(alerts.c.id)
            told += map(_announcement, records_of(connection, alerts, query))
        payloads = [json.dumps(each, default=format_time) for each in told]
        if rows := [{"target": to, "payload": p} for to in self._targets for p in payloads]:
            connection.execute(announcements.insert(), rows)
        return [each["text"] for each in told]


def _announcement(alert: Record) -> Record:
    """`text` is what chat services show."""
    if alert["ended"]:
        event, text = "ended", f"Ended: {alert['detail']}"
    else:
        event, text = "began", f"{alert['detail']} {alert['advice']}"
    return {"version": ANNOUNCEMENT_VERSION, "event": event, **alert, "text": text}
