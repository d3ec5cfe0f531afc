"""What the console shows, as JSON, commands and metrics."""

import json
import random
import subprocess
from collections import namedtuple
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from moteseal.station import schema
from moteseal.station.console import tree
from moteseal.station.pruning import Pruning
from moteseal.station.selection import parse_selection
from moteseal.station.state.gauges import Gauges
from moteseal.station.state.latest import latest_samples
from moteseal.station.state.series import MOST_STEPS
from moteseal.station.store import hours
from moteseal.support.database import reading, writing
from moteseal.tables.export import format_time
from support.members import frame
from support.pki import DAY, NOW
from support.stations import MOTESEAL
from support.stored import START, at, insert_readings, reading_row
from support.watching import listed, ship, watch_of

Placed = namedtuple("Placed", "node state address parent gateway")


def hear_some(farm, gateway="hill"):
    worker = farm.worker()
    farm.motes[1].path, farm.motes[2].path = (0,), (1, 0)
    farm.join(worker, [1, 2])
    ship(worker, gateway, farm.aggregate([1, 2]))
    farm.round = 3
    dropping = frame(farm.motes[2].status(3, dropped=range(2, 3)))
    ship(worker, gateway, farm.aggregate([1, 2]), dropping, farm.report(1), backlog=7)
    watch_of(farm).look()
    return worker


def test_nodes_gateways_and_the_overview(farm):
    hear_some(farm)
    first, second, third, *_, lone = listed(farm, "nodes")
    assert second | {"battery": None} == {
        "node": "n2",
        "state": "warning",
        "last_seen": format_time(farm.now()),
        "battery": None,
        "battery_end": None,
        "parent": "n1",
        "hops": 2,
        "gateway": "hill",
        "cluster": 1,
        "delivery": 0.6666,
        "samples": 2,
        "dropped": 1,
        "gaps": 1,
        "clock": "set",
        "synced": format_time(farm.now()),
        "certificate_end": format_time(NOW + 100 * DAY),
    }
    assert (first["parent"], first["hops"], first["delivery"]) == ("sink", 1, 1)
    assert (third["state"], third["last_seen"], third["delivery"]) == ("waiting", None, None)
    assert (lone["state"], lone["clock"], lone["parent"]) == ("active", "unset", None)
    assert [node["node"] for node in listed(farm, "nodes", clusters=["2"])] == ["n4", "n5", "n6"]
    (gateway,) = listed(farm, "gateways")
    assert (gateway["gateway"], gateway["nodes"], gateway["backlog"]) == ("hill", 3, 7)
    assert listed(farm, "gateways", nodes=["n3"]) == []
    (whole,) = listed(farm, "overview")
    counts = {"alerts": 1, "nodes": 7, "active": 2, "warning": 1, "waiting": 4, "silent": 0}
    assert whole.items() >= {**counts, "delivery": 0.8333, "gateways": 1, "backlog": 7}.items()

    samples = {
        (sample.name.removeprefix("moteseal_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(generate_latest(Gauges(farm.engine)).decode())
        for sample in family.samples
    }
    assert samples["node_last_seen_seconds", "n2"] == farm.now().timestamp()
    assert samples["node_delivery_ratio", "n2"] == 0.6666
    assert samples["node_info", "hill", "n1", "n2", "set", "warning"] == 1
    assert (samples["gateway_backlog", "hill"], samples["alerts", "lost_readings"]) == (7, 1)
    assert ("node_last_seen_seconds", "n3") not in samples


def test_a_message_from_a_spool_says_nothing_of_the_present(farm):
    worker, heard = hear_some(farm), format_time(farm.now())
    farm.round = 100
    future = farm.now() + DAY
    worker.take([replace(farm.report(2, time=future), received=NOW.timestamp())])
    (lone,) = listed(farm, "nodes", nodes=["n9"])
    assert (lone["last_seen"], lone["samples"], lone["clock"]) == (heard, 2, "wrong")


def test_the_commands_give_the_same_and_keep_a_gateways_name_as_text(small_farm):
    def station(*words):
        command = [MOTESEAL, "station", *words, "--database", small_farm.database]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    hear_some(small_farm, "=cmd|calc")
    assert json.loads(station("nodes", "--json")) == listed(small_farm, "nodes")
    assert station("gateways", "--csv").splitlines()[1].startswith("'=cmd|calc,active,")
    station("forget-gateway", "=cmd|calc")
    assert listed(small_farm, "gateways") == []


def test_a_series_agrees_with_its_readings_at_every_length(farm):
    chance = random.Random(1)
    minutes = sorted({*range(300), *chance.sample(range(366 * 1440), 500)})
    values = {minute: Decimal(chance.randrange(-999, 999)) / 4 for minute in minutes}
    rows = [reading_row("a", m, "t", str(values[m]), cluster=m % 2 or None) for m in minutes]
    insert_readings(farm.engine, *rows[:400], reading_row("b", 1, "t", "9999"))
    hours.sum_up(farm.engine)
    insert_readings(farm.engine, *rows[400:], reading_row("a", 2, "t", "no_reading"))
    for since, until, seconds in [
        (7, 19, 1),
        (0, 240, 30),
        (0, 20_160, 3600),
        (0, 527_040, 86_400),
    ]:
        ends = [format_time(START + timedelta(minutes=end)) for end in (since, until)]
        series = listed(farm, "series", nodes=["a"], since=ends[0], until=ends[1])
        expected = {}
        for minute in minutes:
            if since <= minute < until:
                start = START + timedelta(seconds=minute * 60 // seconds * seconds)
                expected.setdefault(format_time(start), []).append(minute)
        assert [step["time"] for step in series] == list(expected)
        assert len(series) <= MOST_STEPS
        for step, own in zip(series, expected.values(), strict=True):
            numbers = [float(values[minute]) for minute in own]
            assert (step["minimum"], step["maximum"]) == (min(numbers), max(numbers))
            assert step["mean"] == pytest.approx(sum(numbers) / len(own))
            assert (step["count"], step["signed"]) == (len(own), sum(m % 2 == 0 for m in own))

    with reading(farm.engine) as connection:
        latest = latest_samples(connection, parse_selection(["a"]), 5)
    assert [(each.time, each.is_signed) for each in latest] == [
        (START + timedelta(minutes=minute), minute % 2 == 0) for minute in minutes[:-6:-1]
    ]

    first, other = listed(farm, "hours", until=format_time(START + timedelta(minutes=1)))
    assert (first["flagged"], other["node"], other["count"], other["mean"]) == (1, "b", 1, 9999)
    with writing(farm.engine) as connection:
        connection.execute(schema.readings.delete().where(schema.readings.c.time < at(120)))
    series = listed(farm, "series", nodes=["a"], until=format_time(START + timedelta(hours=3)))
    assert [(s["seconds"], s["count"]) for s in series] == [(3600, 60)] * 2 + [(15, 1)] * 60
    assert listed(farm, "series", nodes=["c"]) == []
    assert first.items() >= series[0].items() - {("seconds", 3600)}


def test_a_series_has_each_pruned_hour_whole_whatever_is_left_of_it(farm):
    def series(since, until):
        since, until = (format_time(START + timedelta(minutes=end)) for end in (since, until))
        steps = listed(farm, "series", nodes=["a"], since=since, until=until)
        return [(step["seconds"], step["count"]) for step in steps]

    insert_readings(farm.engine, *(reading_row("a", m, "t", "1") for m in range(0, 240, 10)))
    Pruning(farm.engine, START + timedelta(minutes=150)).run()
    insert_readings(farm.engine, reading_row("a", 5, "t", "1"))  # a late one
    assert series(0, 240) == [(3600, 7), (3600, 6), (3600, 6)] + [(30, 1)] * 6
    assert series(125, 195) == [(3600, 6), (15, 1), (15, 1)]
    assert series(195, 215) == [(5, 1)] * 2


@pytest.mark.parametrize("count", [1, 54, 3000])
def test_a_map_accounts_for_every_node_whatever_their_parents_say(count):
    chance = random.Random(count)
    nodes = [
        Placed(f"n{a}", "active", a, chance.randrange(a + 9), f"g{a % 3}")
        for a in range(1, count + 1)
    ]
    nodes[-1] = nodes[-1]._replace(state="silent")
    boxes = tree.draw(nodes, {}).boxes
    shown = [box for box in boxes if box.sort == "node"]
    assert len(shown) + sum(box.count for box in boxes if box.sort == "rest") == count
    assert len(shown) == count or count > tree.WHOLE_ROWS
    assert any(box.state == "silent" for box in boxes)
    assert len({box.y for box in boxes if not box.children}) <= tree.WHOLE_ROWS
    assert len({(box.x, box.y) for box in boxes}) == len(boxes)
    assert all(box.x > box.parent.x + box.parent.width for box in boxes[1:])
    assert tree.draw(nodes, {}, "n1").boxes[0].name == "n1"
