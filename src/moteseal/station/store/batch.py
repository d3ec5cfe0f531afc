"""The readings and events of one transaction, gathered so that each table is written once."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import groupby
from operator import attrgetter
from typing import Any

import sqlalchemy as sql

from moteseal.aggregate.channels import Value
from moteseal.mesh.findings import Cause, Reading
from moteseal.mesh.site import Site
from moteseal.report import Report, to_microseconds
from moteseal.report.values import EPOCH
from moteseal.station import schema
from moteseal.station.dating import Arrival, Dating
from moteseal.station.store import hours, rows
from moteseal.station.store.nodes import Sightings

OUTGOING_VERSION = 1

_MOMENT = attrgetter("round", "time", "is_signed")


class Roster:
    """What a site says of each node, by its name."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.address_of = {name: address for address, name in site.names.items()}
        self.cluster_of = {site.names[a]: number for a, number in site.cluster_of.items()}


class Batch:
    def __init__(self, roster: Roster, now: datetime, *, outbox: bool) -> None:
        self.now = to_microseconds(now)
        self.sightings = Sightings(self.now)
        self._roster, self._outbox = roster, outbox
        self._site = site = roster.site
        # A node's clock may be a round ahead.
        self._lead = max(each.period for each in site.schedules) // timedelta(microseconds=1)
        tables = schema.readings, schema.outbox, schema.faults
        self._rows: dict[sql.Table, list[Any]] = {table: [] for table in tables}  # end to end
        self._readings = self._rows[schema.readings]

    def add_samples(self, samples: Sequence[Reading], arrival: Arrival, report: int | None) -> int:
        """For those of one message. Gives the number of readings."""
        names, clusters = self._site.names, self._site.cluster_of
        readings, count = self._readings, 0
        for (round_, time, is_signed), alike in groupby(samples, _MOMENT):
            claimed = None if time is None else to_microseconds(time)
            dating = arrival.date(claimed, self.now, self._lead)
            origin = "report" if is_signed else "aggregate", round_, report
            nodes, end = [], origin + dating[1:]
            for sample in alike:
                nodes.append(node := names[sample.address])
                cluster, values = clusters.get(sample.address), sample.values
                for channel in sample.channels:
                    readings += dating.time, node, cluster, channel.name, channel.unit
                    readings += _value_columns(values[channel.name])
                    readings += end
                count += len(sample.channels)
                if self._outbox:
                    named = [(each.name, each.unit, values[each.name]) for each in sample.channels]
                    self._add_outgoing(dating, (node, cluster), named, origin)
            self.sightings.note_samples(nodes, arrival, dating)
        return count

    def add_report(self, report: Report, id_: int, arrival: Arrival, dating: Dating) -> int:
        values = [(each.name, each.unit or "", each.value) for each in report.readings]
        place = report.node, self._roster.cluster_of.get(report.node)
        self.sightings.note_samples([report.node], arrival, dating, min(len(values), 1))
        origin = "report", None, id_
        start, end = (dating.time, *place), origin + dating[1:]
        for name, unit, value in values:
            self._readings += *start, name, unit, *_value_columns(value), *end
        if self._outbox:
            self._add_outgoing(dating, place, values, origin)
        return len(values)

    def add_fault(
        self, suspects: Sequence[int], cause: Cause, round_: int, *, proven: bool
    ) -> None:
        """The first suspect is the node. Its path may name others that the site lacks."""
        known = self._site.names
        names = " ".join(dict.fromkeys(known[each] for each in suspects if each in known))
        row = self.now, self._site.cluster_of.get(suspects[0]), round_, cause.value, names, proven
        self._rows[schema.faults].extend(row)

    def add_reused_counter(self, node: str) -> None:
        cluster, cause = self._roster.cluster_of.get(node), Cause.COUNTER_REUSED.value
        self._rows[schema.faults].extend((self.now, cluster, None, cause, node, True))

    def write(self, connection: sql.Connection) -> None:
        if self._readings:
            hours.announce_readings(connection)
        for table, new in self._rows.items():
            rows.append(connection, table, new)
        self.sightings.write(connection)

    def _add_outgoing(
        self,
        dating: Dating,
        place: tuple[str, int | None],
        values: Sequence[tuple[str, str, Value]],
        origin: tuple[str, int | None, int | None],
    ) -> None:
        (node, cluster), (source, round_, report) = place, origin
        if values:
            time = EPOCH + timedelta(microseconds=dating.time)
            head = {
                "version": OUTGOING_VERSION,
                "node": node,
                "cluster": cluster,
                "time": time.isoformat().replace("+00:00", "Z"),
                "source": source,
                "round": round_,
                "report": report,
            }
            if dating.source:
                head |= {"time_source": dating.source, "time_flag": dating.flag}
            self._rows[schema.outbox].extend((node, _as_json(head, values), 0))


def _value_columns(value: Value) -> tuple[str | None, float | None, str | None]:
    if isinstance(value, Decimal):
        return (text := str(value)), float(text), None
    return None, None, value.name.lower()


def _as_json(head: Mapping[str, object], values: Sequence[tuple[str, str, Value]]) -> str:
    """Values are JSON numbers with all their digits, which `json` cannot write."""
    readings = ", ".join(
        f'{{"name": {json.dumps(name)}, "unit": {json.dumps(unit)}, '
        + (
            f'"value": {value}, "flag": null}}'
            if isinstance(value, Decimal)
            else f'"value": null, "flag": "{value.name.lower()}"}}'
        )
        for name, unit, value in values
    )
    return f'{json.dumps(head)[:-1]}, "readings": [{readings}]}}'
