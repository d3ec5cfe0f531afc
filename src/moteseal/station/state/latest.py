"""A node's newest samples in a period, found without reading the rest."""

from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sql

from moteseal.station.queries import during
from moteseal.station.schema import of_node, readings
from moteseal.station.selection import Selection
from moteseal.station.state.rows import Record, records_of
from moteseal.station.state.series import hours_of
from moteseal.station.store.hours import HOUR

_MOST_CHANNELS = 8  # that a mesh's sample can have
_COLUMNS = ("id", "time", "name", "unit", "value", "flag", "source", "report", "time_source")


@dataclass
class Sample:
    time: datetime
    is_signed: bool
    report: int | None
    time_source: str | None
    readings: dict[tuple[str, str | None], Record] = field(default_factory=dict)
    """By name and unit."""


def latest_samples(connection: sql.Connection, selection: Selection, count: int) -> list[Sample]:
    """Newest first. The summaries tell which hours to look in, as the readings have no index by
    node: a node that has long been silent would cost a search of all that its cluster has sent."""
    (node,) = selection.nodes
    hours = hours_of(node, selection)
    newest = sql.select(hours.c.time).distinct().order_by(hours.c.time.desc()).limit(count)
    query = (
        sql.select(*readings.c[_COLUMNS])
        .where(of_node(node), *during(readings.c.time, selection))
        .order_by(readings.c.time.desc(), readings.c.id)
        .limit(count * _MOST_CHANNELS)
    )
    samples: dict[tuple[object, ...], Sample] = {}
    for hour in connection.scalars(newest).all():
        within = query.where(readings.c.time.between(hour, hour + HOUR - 1))
        for each in records_of(connection, readings, within):
            key = each["time"], each["source"] == "report", each["report"], each["time_source"]
            if key not in samples and len(samples) == count:
                return list(samples.values())
            samples.setdefault(key, Sample(*key)).readings[each["name"], each["unit"]] = each
    return list(samples.values())
