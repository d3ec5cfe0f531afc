import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from moteseal.errors import InputError
from moteseal.keys import SecretKey
from moteseal.mesh.records import Epoch, NodeRecord
from moteseal.station import schema
from moteseal.station.store import pruned, sealing
from support.ingest import Farm, statuses
from support.members import flipped, frame, station_secret

GOLDEN = Path(__file__).parent / "station_database_1.sql"
GOLDEN_ORIGIN = datetime(2026, 12, 25, tzinfo=UTC)

KEY = b"an epoch's key.."
EPOCH = Epoch(
    KEY, b"a nonce.", 3, b"its tag.", 2**47, bytes(16), b"a check.", True, bytes(14), 5, 9
)
RECORD = NodeRecord([EPOCH], [], 2**47, 8, 200, (2, 65533), 12, 12, {14: 99}, [(1, 4)], 7, 6)
LEDGER = RECORD.encode()


def test_a_ledger_comes_back_whole_and_shows_no_key():
    sealed, again = (sealing.seal(LEDGER, station_secret(), 7) for _ in range(2))
    assert sealing.unseal(sealed, station_secret(), 7) == LEDGER
    assert KEY.hex().encode() not in sealed
    assert sealed[-40:] != again[-40:]


def test_a_ledger_opens_only_unaltered_in_its_own_row_for_its_own_site():
    secret = station_secret()
    sealed = sealing.seal(LEDGER, secret, 7)
    attempts = [(sealed, secret, 8), (sealed, SecretKey.generate(), 7)]
    attempts += [(flipped(sealed, at, 2), secret, 7) for at in range(len(sealed))]
    attempts += [(sealed[:size], secret, 7) for size in range(60)]
    for attempt in attempts:
        with pytest.raises(InputError, match="another site, or has been altered"):
            sealing.unseal(*attempt)


def test_a_ledger_of_version_2_opens():
    sealed = GOLDEN.with_name("ledger_2.bin").read_bytes()
    assert NodeRecord.decode(sealing.unseal(sealed, station_secret(), 7)) == RECORD


def test_a_newer_ledger_is_refused():
    sealed = sealing.seal(LEDGER, station_secret(), 7)
    with pytest.raises(InputError, match="version 3, which needs a newer moteseal"):
        sealing.unseal(b"\3" + sealed[1:], station_secret(), 7)


def test_a_database_of_version_1_still_works(tmp_path):
    with closing(sqlite3.connect(tmp_path / "station.db")) as connection:
        connection.executescript(GOLDEN.read_text())
    with Farm(tmp_path / "station.db", tmp_path / "keys") as farm:
        farm.change(origin=GOLDEN_ORIGIN)
        with farm.engine.connect() as connection:
            options = {"version_table": schema.SCHEMA.version_table}
            context = MigrationContext.configure(connection, opts=options)
            assert compare_metadata(context, schema.metadata) == []
        farm.change(secret=SecretKey.generate())
        with pytest.raises(InputError, match="belongs to another site"):
            farm.worker()
        farm.change(secret=station_secret())
        worker = farm.worker()
        farm.join(worker, (1, 2, 3))
        assert statuses(worker.take([farm.failure(7)])) == ["duplicate"]
        farm.round = 2
        assert statuses(worker.take([farm.aggregate((1,))])) == ["stored"]
        assert farm.rows("readings", "node round value", schema.readings.c.name == "heat") == [
            ("n1", 1, "1.00"),
            ("n1", 2, "1.00"),
            ("n2", 1, "2.00"),
            ("n3", 1, "3.00"),
            ("n9", None, "21.50"),
        ]
        assert [each.node for each in worker.claim(9)] == ["n1", "n2", "n3", "n9"]


def test_a_database_of_version_2_still_works(tmp_path):
    """Its rounds 721 and 722 each had a frame of n1 and n2, and a report. The first is pruned."""
    script = GOLDEN.with_name("station_database_2.sql").read_text()
    frames = [frame(bytes.fromhex(each)) for each in re.findall("-- frame: (.*)", script)]
    with closing(sqlite3.connect(tmp_path / "station.db")) as connection:
        connection.executescript(script)
    with Farm(tmp_path / "station.db", tmp_path / "keys") as farm:
        farm.change(origin=datetime(2026, 12, 31, tzinfo=UTC))
        farm.round = 723
        assert statuses(farm.worker().take([*frames, farm.failure(7)])) == ["duplicate"] * 3
        assert farm.rows("readings", "node round value", schema.readings.c.name == "heat") == [
            ("n1", 722, "1.00"),
            ("n2", 722, "2.00"),
            ("n9", None, "21.50"),
        ]
        summed = farm.rows("hours", "node count total", schema.hours.c.name == "heat")
        assert summed == [("n1", 2, 2.0), ("n2", 2, 4.0), ("n9", 2, 43.0)]
        ((signer,),) = farm.rows("reports", "signer")
        with farm.engine.connect() as connection:
            places = {counter: pruned.of_report("n9", signer, counter) for counter in (721, 722)}
            assert list(pruned.find(connection, places)) == [721]
            options = {"version_table": schema.SCHEMA.version_table}
            context = MigrationContext.configure(connection, opts=options)
            assert compare_metadata(context, schema.metadata) == []
