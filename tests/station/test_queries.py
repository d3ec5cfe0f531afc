import csv
import io
import json
import random
import statistics
import tracemalloc
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal, localcontext

import pytest

from moteseal.errors import InputError
from moteseal.station import queries, schema, snapshots
from moteseal.station.selection import Grouping, Selection, parse_grouping, parse_selection
from moteseal.station.state.lists import LISTS
from moteseal.station.summary import summarize
from support.stored import START, at, insert, insert_readings, reading_row, stored

__all__ = ["stored"]

FLAGS = ("below_range", "above_range", "no_reading")


def parsed(listing):
    return json.loads("".join(listing.as_json()), parse_float=Decimal)


def random_rows(count):
    draw = random.Random(5)
    values = {
        "temperature": lambda: f"{draw.randrange(-300, 300) / 10:.{draw.choice([1, 2])}f}",
        "Ticks": lambda: str(2**63 - 1 - draw.randrange(3000)),  # many share a float
        "wide": lambda: f"{draw.randrange(-99, 99)}E{draw.randrange(-128, 128)}",
        "broken": lambda: draw.choice(FLAGS),
    }
    for _ in range(count):
        name = draw.choice(list(values))
        yield reading_row(
            draw.choice(["a", "A", "b-1", "b_1"]),
            draw.randrange(240),
            name,
            draw.choice(FLAGS) if draw.random() < 0.1 else values[name](),
            unit=draw.choice(["Cel", "K", ""]),
            cluster=draw.choice([0, 2, 10, None]),
        )


def expected_summary(rows, columns):
    groups = defaultdict(list)
    for row in rows:
        hour = START + timedelta(hours=(row["time"] - at(0)) // (3600 * 10**6))
        groups[tuple((row | {"time": hour})[column] for column in columns)].append(row)
    for key in sorted(groups, key=lambda key: [-1 if part is None else part for part in key]):
        values = [Decimal(row["value"]) for row in groups[key] if row["value"]]
        figures = [None] * 4
        if values:
            with localcontext(prec=500):
                median = statistics.median(values)
            figures = [min(values), max(values), statistics.mean(values), median]
        flagged = [sum(row["flag"] == flag for row in groups[key]) for flag in FLAGS]
        yield (*(None if part == "" else part for part in key), len(values), *figures, *flagged)


def test_summaries_and_exports_agree_with_python(stored, monkeypatch):
    monkeypatch.setattr(snapshots, "PAGE_SIZE", 97)
    rows = list(random_rows(1500))
    insert_readings(stored, *rows)
    selections = [
        (Selection(), lambda row: True),
        (Selection(nodes=("a", "b_1")), lambda row: row["node"] in ("a", "b_1")),
        (Selection(nodes=("nobody",)), lambda row: False),
        (
            Selection(clusters=(0, 10), names=("Ticks",)),
            lambda row: row["cluster"] in (0, 10) and row["name"] == "Ticks",
        ),
        (
            parse_selection(since="2030-01-31T00:30", until="2030-01-31T04:00+02:00"),
            lambda row: at(30) <= row["time"] < at(120),
        ),
    ]
    groupings = [
        (parse_grouping(), ["node", "name", "unit"]),
        (parse_grouping(["name"]), ["name", "unit"]),
        (parse_grouping(["cluster"], "1h"), ["cluster", "name", "unit", "time"]),
        (parse_grouping(["node,cluster"]), ["cluster", "node", "name", "unit"]),
    ]
    for selection, wanted in selections:
        chosen = sorted(filter(wanted, rows), key=lambda row: row["time"])
        for grouping, columns in groupings:
            summary = summarize(stored, selection, grouping)
            assert list(summary.columns[:-8]) == columns
            assert list(summary.rows) == list(expected_summary(chosen, columns))
        exported = parsed(queries.list_readings(stored, selection))
        assert [(row["node"], row["value"], row["flag"]) for row in exported] == [
            (row["node"], row["value"] and Decimal(row["value"]), row["flag"]) for row in chosen
        ]


def test_periods_start_on_the_hour_even_before_1970(stored):
    minutes = (datetime(1969, 12, 31, 23, 59, tzinfo=UTC) - START) // timedelta(minutes=1)
    insert_readings(stored, *(reading_row("a", minutes + n, "t", "1") for n in range(3)))
    rows = parsed(summarize(stored, Selection(), parse_grouping(every="1h")))
    assert [(row["time"], row["count"]) for row in rows] == [
        ("1969-12-31T23:00:00Z", 1),
        ("1970-01-01T00:00:00Z", 2),
    ]


def test_csv_has_every_digit_and_no_formula(stored):
    insert_readings(
        stored,
        reading_row("=a", 0, "@t,é", "-21.50", unit="=1+1"),
        reading_row("b", 1, "t", "above_range"),
        reading_row("b", 2, "t", "0", unit="", cluster=None),
        reading_row("b", 3, "t", "9223372036854775807"),
    )
    assert "".join(queries.list_values(stored, Selection()).as_csv()) == (
        "node,time,name,value\n"
        "'=a,2030-01-31T00:00:00Z,\"'@t,é\",-21.50\n"
        "b,2030-01-31T00:02:00Z,t,0\n"
        "b,2030-01-31T00:03:00Z,t,9223372036854775807\n"
    )
    for listing in (
        queries.list_readings(stored, Selection()),
        summarize(stored, Selection(), Grouping()),
    ):
        first = next(csv.DictReader(io.StringIO("".join(listing.as_csv()))))
        assert (first["node"], first["name"], first["unit"]) == ("'=a", "'@t,é", "'=1+1")


def test_troubles_are_selected_by_node_cluster_and_time(stored):
    insert_readings(stored, reading_row("a", 0, "t", "1", cluster=7))
    fault = {"cluster": 7, "round": 3, "cause": "bad_packet", "proven": False}
    suspects = ["a b_1", "A aa bx1"]
    insert(stored, schema.faults, *(fault | {"time": at(0), "suspects": s} for s in suspects))
    absence = {"time": at(0), "cluster": 7, "round": 3}
    ends = {"a": None, "b": at(5)}
    insert(stored, schema.absences, *(absence | {"node": n, "ended": t} for n, t in ends.items()))
    failure = {"time": at(0), "counter": 1, "failures": 2, "disagreements": 0, "suspect": 9}
    insert(stored, schema.failures, *(failure | {"node": n, "frame": n.encode()} for n in "ab"))

    def found(kind, column, **words):
        return [row[column] for row in parsed(LISTS[kind](stored, parse_selection(**words)))]

    assert found("faults", "suspects", nodes=["a"]) == [["a", "b_1"]]
    assert found("faults", "suspects", nodes=["b_1", "%"]) == [["a", "b_1"]]
    assert found("faults", "proven", clusters=["7"]) == [False, False]
    assert found("faults", "time", since="2030-02-01") == []
    assert found("absences", "ended", since="2030-01-31T00:04") == [None, "2030-01-31T00:05:00Z"]
    assert found("absences", "node", since="2030-01-31T00:05") == ["a"]
    assert found("absences", "node", until="2030-01-31") == []
    assert found("failures", "node", clusters=["7"]) == ["a"]
    assert found("failures", "suspect", nodes=["b"]) == [9]


@pytest.mark.parametrize("summary", [False, True])
def test_a_paused_reader_holds_no_connection_and_sees_one_moment(stored, monkeypatch, summary):
    monkeypatch.setattr(snapshots, "PAGE_SIZE", 10)
    insert_readings(stored, *(reading_row("a", minute, "t", "1") for minute in range(50)))
    listing = queries.list_values(stored, Selection())
    if summary:
        listing = summarize(stored, Selection(), parse_grouping(every="1m"))
    pieces = listing.as_csv()
    first = next(pieces)
    assert stored.pool.checkedout() == 0
    insert_readings(stored, reading_row("a", 99, "t", "2"))
    assert (first + "".join(pieces)).count("\n") == 1 + 50


def test_memory_does_not_grow_with_the_readings(stored, monkeypatch):
    monkeypatch.setattr(snapshots, "PAGE_SIZE", 100)
    monkeypatch.setattr(snapshots, "_SPOOL_BYTES_IN_MEMORY", 1000)
    insert_readings(stored, *(reading_row("a", n, "t", str(n)) for n in range(6000)))

    def peak(minutes):
        selection = Selection(until=START + timedelta(minutes=minutes))
        tracemalloc.start()
        try:
            assert next(iter(summarize(stored, selection, Grouping()).rows))[3] == minutes
            pieces = queries.list_values(stored, selection).as_csv()
            assert sum(piece.count("\n") for piece in pieces) == 1 + minutes
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(300)  # fills the caches
    assert peak(6000) < 1.5 * peak(600)


@pytest.mark.parametrize(
    "text", ["2030-01-31", "2030-01-31T00:00Z", "2030-01-31 02:00+02:00", "2030-01-31T02:00 02:00"]
)
def test_spellings_of_a_time(text):
    assert parse_selection(since=text).since == START


def test_a_duration_counts_back_from_now():
    before = datetime.now(UTC)
    assert before <= parse_selection(since="36h").since + timedelta(hours=36) <= datetime.now(UTC)


@pytest.mark.parametrize(
    "words",
    [
        {"since": ""},
        {"since": "31/01/2030"},
        {"since": "0001-01-01T00:00+01:00"},
        {"until": "999999d"},
        {"since": "2030-01-31", "until": "2030-01-31"},
        {"clusters": ["65536"]},
        {"clusters": ["-1"]},
        {"clusters": ["9" * 5000]},
        {"nodes": ["a\0"]},
        {"nodes": ["\udcff"]},
        {"names": [""]},
        {"nodes": ["a"] * 101},
    ],
)
def test_unusable_selections_get_one_short_line(words):
    with pytest.raises(InputError, match=r"\A[ -~]{10,130}\Z"):
        parse_selection(**words)
