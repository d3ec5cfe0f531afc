"""The alerts that have been raised."""

from typing import Any

import sqlalchemy as sql

from moteseal.station.alerts.kinds import ADVICE, GATEWAY, NODE, Kind
from moteseal.station.listing import Listing
from moteseal.station.queries import of_senders, open_during
from moteseal.station.schema import alerts
from moteseal.station.selection import Selection
from moteseal.station.state.rows import listing_of

OPEN = alerts.c.ended.is_(None)


def is_raised(subject: sql.ColumnElement[str], *kinds: Kind) -> sql.ColumnElement[bool]:
    wanted = alerts.c.kind.in_([kind.value for kind in kinds])
    return sql.exists().where(wanted, alerts.c.subject == subject, OPEN)


def select_alerts(selection: Selection) -> sql.Select[Any]:
    """Those that overlap the time range."""
    node = _name_after(NODE)
    advice = sql.case({kind.value: text for kind, text in ADVICE.items()}, value=alerts.c.kind)
    return (
        sql.select(*alerts.c["id", "time", "ended", "kind"], node.label("node"))
        .add_columns(_name_after(GATEWAY).label("gateway"), alerts.c.detail, advice.label("advice"))
        .where(*of_senders(node, selection), *open_during(alerts, selection))
    )


def count_open(connection: sql.Connection) -> dict[str, int]:
    """By kind, for those kinds that have any."""
    query = sql.select(alerts.c.kind, sql.func.count()).where(OPEN).group_by(alerts.c.kind)
    return {row[0]: row[1] for row in connection.execute(query.order_by(alerts.c.kind))}


def list_alerts(engine: sql.Engine, selection: Selection) -> Listing:
    return listing_of(engine, alerts, select_alerts(selection).order_by(alerts.c.id))


def _name_after(start: str) -> sql.ColumnElement[str]:
    subject = alerts.c.subject
    return sql.case((subject.startswith(start), sql.func.substr(subject, len(start) + 1)))
