"""A node's newest samples in a period, found without reading the rest."""

from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sql

from moteseal.station.schema import readings
from moteseal.station.selection import Selection
from moteseal.station.state.rows import Record, records_of
from moteseal.station.state.series import ends_of, hours_of, of_node_during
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
    (node,), (since, until) = selection.nodes, ends_of(selection)
    hours = hours_of(node, selection)
    newest = sql.select(hours.c.time).distinct().order_by(hours.c.time.desc()).limit(count)
    query = (
        sql.select(*readings.c[_COLUMNS])
        .order_by(readings.c.time.desc(), readings.c.id)
        .limit(count * _MOST_CHANNELS)
    )
    samples: dict[tuple[object, ...], Sample] = {}
    for hour in connection.scalars(newest).all():
        end = min(hour + HOUR, until or hour + HOUR)
        within = query.where(of_node_during(node, max(hour, since or hour), end))
        for each in records_of(connection, readings, within):
            key = each["time"], each["source"] == "report", each["report"], each["time_source"]
            if key not in samples and len(samples) == count:
                return list(samples.values())
            samples.setdefault(key, Sample(*key)).readings[each["name"], each["unit"]] = each
    return list(samples.values())
