"""Makes up a large station's folder, on which to time queries, pruning and the console.

    python tools/large_station.py --nodes 10000 --readings 10000000 --out large
    moteseal station --site large/site.json --database large/station.db --keys large/keys

Each node's handshake and one signed report go through the station. The other readings are written
as rows: two fifths are a year of node-1, in four channels, and the rest the others' latest.
So are a tree behind a gateway for each thousand nodes, batteries, commands and some trouble.
"""

import argparse
import math
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import Any

import sqlalchemy as sql

from moteseal.bench.station.traffic import Traffic
from moteseal.mesh.site import Site
from moteseal.report import to_microseconds
from moteseal.station import schema
from moteseal.station.ingest import Ingest
from moteseal.station.store import hours, rows
from moteseal.station.trust import Trust
from moteseal.support.database import writing

_DAY = 24 * hours.HOUR
_YEAR = 365 * _DAY
_STEP = hours.HOUR // 6
_CHANNELS = ("temperature", "Cel"), ("humidity", "%RH"), ("light", "lx"), ("voltage", "V")
_SIGNED_EVERY = 10
_ROWS_AT_ONCE = 100_000
_NODES_OF_A_GATEWAY = 1000
_TROUBLED_EVERY = 25
_COMMANDS = 30
_OUTCOMES = ("acted", 0), ("refused", 4), ("silent", None)


def make(folder: Path, nodes: int, readings: int) -> None:
    traffic = Traffic(nodes, folder / "keys")
    site = traffic.site
    site.save(folder / "site.json")
    engine = schema.open_database(folder / "station.db")
    made_up = _history(site, max(readings - nodes, 0))
    while part := list(islice(made_up, _ROWS_AT_ONCE)):
        with writing(engine) as connection:
            rows.append(connection, schema.readings, list(chain(*part)))
        hours.sum_up(engine)
    _hear_each_node(engine, traffic, folder / "keys")
    with writing(engine) as connection:
        make_up_network(connection, site, to_microseconds(site.origin))
    engine.dispose()


def _history(site: Site, count: int) -> Iterator[tuple[Any, ...]]:
    end, others = to_microseconds(site.origin), list(site.names)[1:]
    samples = (count * 2 // 5 if others else count) // len(_CHANNELS)
    for index in range(samples):
        for channel in _CHANNELS:
            yield _row(site, 1, end - _YEAR + index * _YEAR // samples, channel, index)
    for left in reversed(range(count - samples * len(_CHANNELS) if others else 0)):
        index, place = divmod(left, len(others))
        yield _row(site, others[place], end - (index + 1) * _STEP, _CHANNELS[0], index)


def _row(
    site: Site, address: int, time: int, channel: tuple[str, str], index: int
) -> tuple[Any, ...]:
    waves = 3 * math.sin(math.tau * time / _DAY + address) + 8 * math.sin(math.tau * time / _YEAR)
    value = f"{20 + waves:.2f}"
    source = "aggregate" if index % _SIGNED_EVERY else "report"
    place = site.names[address], site.cluster_of[address]
    return time, *place, *channel, value, float(value), None, source, None, None, None, None


def _hear_each_node(engine: sql.Engine, traffic: Traffic, keys: Path) -> None:
    with Trust(traffic.site, keys, clock=traffic.now) as trust:
        ingest = Ingest(engine, traffic.site, trust, clock=traffic.now)
        for speak in (traffic.offers, traffic.statuses, traffic.reports):
            for receipt in ingest.take(speak()):
                traffic.deliver(receipt.orders)


def make_up_network(connection: sql.Connection, site: Site, now: int) -> None:
    chance, hops, changes = Random(1), {0: 0}, []
    for address, node in site.names.items():
        gateway, place = divmod(address - 1, _NODES_OF_A_GATEWAY)
        parent = address - place + chance.randrange(place // 4, place // 2) if place > 2 else 0
        hops[address] = hops[parent] + 1
        change = {"name": node, "parent": parent, "hops": hops[address], "samples": 1000}
        changes.append(
            change | {"gateway": f"hill-{gateway}", "battery": chance.randint(2790, 3100)}
        )
    connection.execute(
        schema.nodes.update().where(schema.nodes.c.node == sql.bindparam("name")), changes
    )
    for number in range(math.ceil(len(site.names) / _NODES_OF_A_GATEWAY)):
        backlog = {
            "backlog": 999 * number,
            "backlog_bytes": number << 24,
            "capacity_bytes": 1 << 28,
        }
        row = {
            "name": f"hill-{number}",
            "door": "coap",
            "last_seen": now,
            "dropped": 0,
            "stored": 1,
        }
        connection.execute(schema.gateways.insert(), row | backlog)
    for node in list(site.names.values())[1::_TROUBLED_EVERY]:
        time = now - chance.randrange(9 * _DAY)
        fault = {"time": time, "cause": "damaged_entry", "suspects": node, "proven": False}
        connection.execute(schema.faults.insert(), fault)
        gap = {"node": node, "cause": "dropped", "first_round": 1, "last_round": 9, "dropped": 9}
        times = {"time": time - _STEP, "ended": time, "noted": time}
        connection.execute(schema.gaps.insert(), gap | times)
    for number in range(1, _COMMANDS + 1):
        time = now - (_COMMANDS - number) * _DAY
        command = {"name": bytes([number]), "time": time, "issued": time, "expiry": time + _STEP}
        command |= {"signer": 1, "signed_by": "gardener", "target": "all", "verb": 0}
        connection.execute(schema.commands.insert(), command | {"payload": b"close vent"})
        standings = chance.choices(_OUTCOMES, (90, 5, 5), k=len(site.names))
        outcomes = [
            (number, node, standing, None if outcome is None else time, outcome, 0, None)
            for node, (standing, outcome) in zip(site.names.values(), standings, strict=True)
        ]
        rows.append(connection, schema.outcomes, list(chain(*outcomes)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--readings", type=int, default=10_000_000)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    options = parser.parse_args()
    options.out.mkdir()
    make(options.out, options.nodes, options.readings)
