"""Each node and gateway, and the open alerts, as Prometheus metrics."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sql
from prometheus_client.core import GaugeMetricFamily

from moteseal.station.alerts.kinds import Kind
from moteseal.station.selection import Selection
from moteseal.station.state.alerts import count_open
from moteseal.station.state.gateways import PROVEN, select_gateways
from moteseal.station.state.nodes import select_nodes
from moteseal.support.database import reading


class _Gauge(NamedTuple):
    column: str
    meaning: str
    divisor: int = 1


_SECONDS = 1_000_000
_OF_NODES = {
    "last_seen_seconds": _Gauge("last_seen", "When it was last heard.", _SECONDS),
    "battery_volts": _Gauge("battery", "Its battery's voltage.", 1000),
    "battery_end_seconds": _Gauge("battery_end", "When its battery should end.", _SECONDS),
    "hops": _Gauge("hops", "How far it is from its sink."),
    "delivery_ratio": _Gauge("delivery", "Its samples stored, of those and the dropped.", 10_000),
    "samples": _Gauge("samples", "How many of its samples have been stored."),
    "gaps": _Gauge("gaps", "How many gaps it has."),
    "certificate_end_seconds": _Gauge("certificate_end", "When its certificate ends.", _SECONDS),
}
_OF_GATEWAYS = {
    "last_seen_seconds": _Gauge("last_seen", "When it was last heard.", _SECONDS),
    "backlog": _Gauge("backlog", "Messages in its spool."),
    "backlog_bytes": _Gauge("backlog_bytes", "The size of its spool."),
    "dropped": _Gauge("dropped", "Messages that its full spool has dropped."),
}


class Gauges:
    """A collector of one moment's values. It reads them when it is made."""

    def __init__(self, engine: sql.Engine) -> None:
        with reading(engine) as connection:
            nodes = connection.execute(select_nodes(Selection())).mappings()
            self._nodes = [dict(node) for node in nodes if node["state"] != "revoked"]
            gateways = connection.execute(select_gateways(Selection()).where(PROVEN)).mappings()
            self._gateways = [dict(gateway) for gateway in gateways]
            self._alerts = count_open(connection)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from _families("node", self._nodes, _OF_NODES, "parent", "gateway", "clock")
        yield from _families("gateway", self._gateways, _OF_GATEWAYS, "door")
        family = GaugeMetricFamily("moteseal_alerts", "Open alerts.", labels=["kind"])
        for kind in Kind:
            family.add_metric([kind.value], self._alerts.get(kind, 0))
        yield family


def _families(
    what: str, rows: list[dict[str, Any]], gauges: Mapping[str, _Gauge], *words: str
) -> Iterator[GaugeMetricFamily]:
    labels = [what, "state", *words]
    info = GaugeMetricFamily(f"moteseal_{what}_info", "Always 1.", labels=labels)
    for row in rows:
        info.add_metric([row[label] or "" for label in labels], 1)
    yield info
    for name, (column, meaning, divisor) in gauges.items():
        family = GaugeMetricFamily(f"moteseal_{what}_{name}", meaning, labels=[what])
        for row in rows:
            if row[column] is not None:
                family.add_metric([row[what]], row[column] / divisor)
        yield family
