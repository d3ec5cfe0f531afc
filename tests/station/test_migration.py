"""A database of version 1, on SQLite and on PostgreSQL."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from moteseal.report import to_microseconds
from moteseal.station import schema
from moteseal.support.database import writing
from support.ingest import Farm, statuses

GOLDEN = Path(__file__).parent / "station_database_1.sql"
ORIGIN = datetime(2026, 12, 25, tzinfo=UTC)
RECEIVED = to_microseconds(ORIGIN) + 10**6
SIGNED = {2: RECEIVED - 5, 3: 21 * 10**6, 4: to_microseconds(ORIGIN.replace(year=2099))}


def golden_rows():
    """Its one report has no time. Beside it go one with a true time, and two with impossible."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(GOLDEN.read_text())
        connection.row_factory = sqlite3.Row
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '*_*'"
        tables = {
            name: list(map(dict, connection.execute(f"SELECT * FROM {name}")))
            for (name,) in connection.execute(names).fetchall()
        }
    report, reading = tables["reports"][0], tables["readings"][-1]
    for id_, time in SIGNED.items():
        tables["reports"].append(report | {"id": id_, "counter": 10 + id_, "time": time})
        tables["readings"].append(reading | {"id": 10 + id_, "report": id_, "time": time})
    fault = {"cause": "bad_aggregate", "suspects": "n1", "proven": False}
    place = {"id": 1, "time": RECEIVED, "cluster": 1, "round": 1}
    tables["faults"].append(place | fault)
    tables["absences"].append(place | {"node": "n4", "ended": None})
    return tables


def test_it_opens_whole_and_its_doubtful_times_are_marked(database_url, tmp_path, monkeypatch):
    tables = golden_rows()
    with monkeypatch.context() as patch:
        patch.setattr(schema, "SCHEMA", replace(schema.SCHEMA, version=1))
        engine = schema.open_database(database_url)
    with writing(engine) as connection:
        for name, rows in tables.items():
            if rows:
                connection.execute(sql.table(name, *map(sql.column, rows[0])).insert(), rows)
    engine.dispose()

    with Farm(database_url, tmp_path / "keys") as farm:
        with farm.engine.connect() as connection:
            options = {"version_table": schema.SCHEMA.version_table}
            context = MigrationContext.configure(connection, opts=options)
            assert compare_metadata(context, schema.metadata) == []
        for reading in tables["readings"][-2:]:
            reading["time"] = RECEIVED
        for name in ("ledgers", "orders", "station"):  # the old protocol's state
            del tables[name]
        assert all(tables[name] for name in ("readings", "reports", "faults", "absences"))
        for name, rows in tables.items():
            expected = sorted((tuple(row.values()) for row in rows), key=repr)
            assert not rows or farm.rows(name, " ".join(rows[0])) == expected
        latest = {}
        for reading in sorted(tables["readings"], key=lambda row: row["time"]):
            latest[reading["node"]] = reading["time"]
        assert dict(farm.rows("nodes", "node last_seen")) == latest
        assert set(farm.rows("readings", "report time_source time_flag")) == {
            (None, None, None),
            (1, "station", None),
            (2, None, None),
            (3, "station", "impossible"),
            (4, "station", "impossible"),
        }
        key = "node counter signer variant digest"
        assert farm.rows("seen", key) == farm.rows("reports", key)
        farm.change(origin=ORIGIN)
        assert statuses(farm.worker().take([farm.failure(7)])) == ["duplicate"]
        farm.join(farm.worker(), [4])
        assert farm.rows("absences", "node ended") == [("n4", to_microseconds(farm.now()))]
