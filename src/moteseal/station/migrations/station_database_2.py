"""The hold, the CRL, whose time a reading has, what outlasts pruning, the mesh and the console."""

import sqlalchemy as sql
from alembic import op
from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Text

revision = "2"
down_revision = "1"

_ID = BigInteger().with_variant(Integer, "sqlite")
_YEAR_2001 = 978_307_200_000_000
_FIVE_MINUTES = 300_000_000


def upgrade() -> None:
    op.create_table(
        "crls",
        Column("authority", LargeBinary, primary_key=True),
        Column("der", LargeBinary, nullable=False),
    )
    _add_hold()
    _remember_reports()
    _mark_times()
    _number_reports_once()
    _drop_clusters_state()
    _add_mesh()
    _add_summaries()
    _add_standings()
    _add_alerts()
    _add_commands()


def _add_hold() -> None:
    op.create_table(
        "held",
        Column("id", _ID, primary_key=True),
        Column("digest", LargeBinary, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("gateway_time", BigInteger),
        Column("room", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("tried_with", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("size", Integer, nullable=False),
        Column("route", Text, nullable=False),
        Column("message", LargeBinary, nullable=False),
        Index("held_once", "digest", unique=True),
        Index("held_by_room", "room", "subject", "reason", "size", "time"),
        Index("held_by_subject", "subject", "tried_with"),
        sqlite_autoincrement=True,
    )


def _remember_reports() -> None:
    op.create_table(
        "seen",
        Column("digest", LargeBinary, nullable=False),
        Column("node", Text, primary_key=True),
        Column("counter", BigInteger, primary_key=True, autoincrement=False),
        Column("signer", LargeBinary, primary_key=True),
        Column("variant", LargeBinary, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO seen SELECT digest, node, counter, signer, variant FROM reports")


def _mark_times() -> None:
    """An impossible time gives way to the station's receipt. `reports.time` still has it."""
    op.add_column("reports", Column("dated", BigInteger))
    for table in ("reports", "readings"):
        op.add_column(table, Column("time_source", Text))
        op.add_column(table, Column("time_flag", Text))
    op.execute(
        "UPDATE reports SET dated = received, time_source = 'station',"
        " time_flag = CASE WHEN time IS NOT NULL THEN 'impossible' END"
        f" WHERE time IS NULL OR time < {_YEAR_2001} OR time > received + {_FIVE_MINUTES}"
    )
    op.execute(
        "UPDATE readings SET time = reports.dated, time_source = reports.time_source,"
        " time_flag = reports.time_flag FROM reports"
        " WHERE reports.id = readings.report AND reports.dated IS NOT NULL"
    )
    marked = sql.text("time_source IS NOT NULL")
    op.create_index(
        "readings_by_receipt", "readings", ["time"], sqlite_where=marked, postgresql_where=marked
    )


def _number_reports_once() -> None:
    """SQLite would give out the IDs of pruned ones again. It must copy the table to stop that."""
    if op.get_bind().dialect.name == "sqlite":
        options = {"sqlite_autoincrement": True}
        with op.batch_alter_table("reports", recreate="always", table_kwargs=options):
            pass


def _drop_clusters_state() -> None:
    """No mote speaks that protocol now. The ledger numbered -1 shows whose database this is."""
    query = sql.text("SELECT sealed FROM ledgers WHERE cluster = -1")
    owners = [{"address": -1, "sealed": each} for each in op.get_bind().scalars(query)]
    op.drop_table("ledgers")
    op.drop_table("orders")
    op.drop_column("station", "last_order")
    ledgers = op.create_table(
        "ledgers",
        Column("address", Integer, primary_key=True, autoincrement=False),
        Column("due", BigInteger),
        Column("sealed", LargeBinary),
        Column("progress", LargeBinary),
    )
    op.bulk_insert(ledgers, [row for row in owners if isinstance(row["sealed"], bytes)])


def _add_mesh() -> None:
    op.create_table(
        "channels",
        Column("digest", LargeBinary, primary_key=True),
        Column("description", LargeBinary, nullable=False),
    )
    op.create_table(
        "samples",
        Column("digest", BigInteger, nullable=False),
        Column("round", BigInteger, primary_key=True, autoincrement=False),
        Column("address", Integer, primary_key=True, autoincrement=False),
        Column("is_signed", Integer, primary_key=True, autoincrement=False),
        Column("variant", BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "gaps",
        Column("id", _ID, primary_key=True),
        Column("time", BigInteger, nullable=False),
        Column("ended", BigInteger),
        Column("node", Text, nullable=False),
        Column("cluster", Integer),
        Column("cause", Text, nullable=False),
        Column("first_round", BigInteger, nullable=False),
        Column("last_round", BigInteger),
        Column("dropped", Integer),
        Column("noted", BigInteger),
        Index("gaps_once", "node", "cause", "first_round", unique=True),
        Index("gaps_by_noted", "noted"),
    )
    op.drop_index("absences_open", "absences")
    with op.batch_alter_table("absences") as absences:
        absences.alter_column("cluster", nullable=True)
    still_open = sql.text("ended IS NULL")
    op.create_index(
        "absences_open", "absences", ["node"], sqlite_where=still_open, postgresql_where=still_open
    )


def _add_summaries() -> None:
    """A running station sums the readings that are here already, between its commits."""
    op.create_table(
        "hours",
        Column("node", Text, primary_key=True),
        Column("time", BigInteger, primary_key=True, autoincrement=False),
        Column("name", Text, primary_key=True),
        Column("unit", Text, primary_key=True),
        Column("count", BigInteger, nullable=False),
        Column("signed", BigInteger, nullable=False),
        Column("flagged", BigInteger, nullable=False),
        Column("minimum", Double),
        Column("maximum", Double),
        Column("total", Double, nullable=False),
        sqlite_with_rowid=False,
    )
    summed = op.create_table(
        "summed",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("reading", BigInteger, nullable=False),
    )
    op.bulk_insert(summed, [{"id": 1, "reading": 0}])
    op.create_table(
        "pruned",
        Column("series", Text, primary_key=True),
        Column("block", BigInteger, primary_key=True, autoincrement=False),
        Column("bits", LargeBinary, nullable=False),
        Column("latest", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    signed = sql.text("report IS NOT NULL")
    op.create_index(
        "readings_by_report", "readings", ["report"], sqlite_where=signed, postgresql_where=signed
    )


def _add_standings() -> None:
    op.create_table(
        "nodes",
        Column("node", Text, primary_key=True),
        Column("address", Integer),
        Column("cluster", Integer),
        Column("revoked", sql.Boolean, nullable=False),
        Column("first_seen", BigInteger),
        Column("last_seen", BigInteger),
        Column("battery", Integer),
        Column("parent", Integer),
        Column("hops", Integer),
        Column("gateway", Text),
        Column("clock", Text),
        Column("synced", BigInteger),
        Column("samples", BigInteger, nullable=False),
    )
    op.execute(
        "INSERT INTO nodes (node, revoked, first_seen, last_seen, samples)"
        " SELECT node, FALSE, min(time), max(time), count(DISTINCT time)"
        " FROM readings GROUP BY node"
    )
    op.create_table(
        "outlooks",
        Column("node", Text, primary_key=True),
        Column("voltages", Text),
        Column("noted", BigInteger),
        Column("battery_end", BigInteger),
        Column("certificate_start", BigInteger),
        Column("certificate_end", BigInteger),
        Column("asked", BigInteger),
        Column("crl", LargeBinary),
        Column("serial", Text),
    )
    op.create_table(
        "gateways",
        Column("name", Text, primary_key=True),
        Column("door", Text, nullable=False),
        Column("last_seen", BigInteger, nullable=False),
        Column("backlog", BigInteger, nullable=False),
        Column("backlog_bytes", BigInteger, nullable=False),
        Column("capacity_bytes", BigInteger, nullable=False),
        Column("oldest", BigInteger),
        Column("dropped", BigInteger, nullable=False),
        Column("dropped_at", BigInteger),
        Column("stored", BigInteger, nullable=False),
    )
    op.create_index("faults_by_time", "faults", ["time"])
    op.create_index("failures_by_time", "failures", ["time"])
    op.create_index("absences_by_node", "absences", ["node", "time"])


def _add_alerts() -> None:
    still_open = sql.text("ended IS NULL")
    op.create_table(
        "alerts",
        Column("id", _ID, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("ended", BigInteger),
        Column("detail", Text, nullable=False),
        Index(
            "alerts_open",
            "kind",
            "subject",
            unique=True,
            sqlite_where=still_open,
            postgresql_where=still_open,
        ),
        Index("alerts_by_time", "time"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "announcements",
        Column("id", _ID, primary_key=True),
        Column("target", Text, nullable=False),
        Column("payload", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "leases",
        Column("name", Text, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("until", BigInteger, nullable=False),
    )


def _add_commands() -> None:
    op.create_table(
        "commands",
        Column("id", _ID, primary_key=True),
        Column("name", LargeBinary, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("issued", BigInteger, nullable=False),
        Column("signer", Integer, nullable=False),
        Column("signed_by", Text),
        Column("expiry", BigInteger),
        Column("target", Text),
        Column("verb", Integer),
        Column("payload", LargeBinary),
        Column("frame", LargeBinary),
        Index("commands_once", "name", unique=True),
        Index("commands_by_time", "time"),
        Index("commands_by_expiry", "expiry"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outcomes",
        Column("command", BigInteger, primary_key=True, autoincrement=False),
        Column("node", Text, primary_key=True),
        Column("standing", Text, nullable=False),
        Column("time", BigInteger),
        Column("outcome", Integer),
        Column("result", Integer),
        Column("report", LargeBinary),
        Index("outcomes_by_node", "node", "command"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "members",
        Column("node", Text, primary_key=True),
        Column("edition", BigInteger, nullable=False),
        Column("is_sink", sql.Boolean, nullable=False),
        Column("path", LargeBinary, nullable=False),
        Column("revocation", BigInteger, nullable=False),
        Column("tellings", Integer, nullable=False),
    )
    op.create_table(
        "revocations",
        Column("sequence", BigInteger, primary_key=True, autoincrement=False),
        Column("frame", LargeBinary, nullable=False),
    )
