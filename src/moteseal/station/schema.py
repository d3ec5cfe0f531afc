"""The station's tables.

Every time is a count of microseconds since 1970, in UTC. A node is known by its name.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from moteseal.errors import InputError
from moteseal.support.database import Schema, open_sqlite
from moteseal.support.database.postgresql import open_postgresql
from moteseal.support.files import SECRET_MODE

SCHEMA = Schema(
    "station database",
    2,
    Path(__file__).parent / "migrations",
    write_ahead=True,
    pragmas=(
        "cache_size = -32768",  # 32 MiB
        "wal_autocheckpoint = 10000",  # pages; one that many commits change is then copied once
        "journal_size_limit = 67108864",  # or one long export would leave a large log for good
    ),
)

_ID = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only an INTEGER by itself
_NOT_A_FILE = re.compile(r"^\w[\w+]+:/|password\s*=")

metadata = sql.MetaData()

readings = Table(  # one value each; a lost packet has no row
    "readings",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("node", Text, nullable=False),
    Column("cluster", Integer),
    Column("name", Text, nullable=False),
    Column("unit", Text, nullable=False),
    Column("value", Text),  # the exact decimal, or null with a flag
    Column("number", Double),  # the nearest float
    Column("flag", Text),  # no_reading, below_range or above_range
    Column("source", Text, nullable=False),  # aggregate or report
    Column("round", BigInteger),
    Column("report", BigInteger),  # reports.id
    Column("time_source", Text),  # gateway or station, if `time` is only that of a receipt
    Column("time_flag", Text),  # impossible, if the node gave a time that cannot be true
    Index("readings_by_time", "time"),
    # An index of all rows by node would dirty a page for each reading, and this one does so for
    # each cluster. `of_node` finds a node's readings through its clusters.
    Index("readings_by_cluster", "cluster", "time"),
    Index(
        "readings_by_lone_node",
        "node",
        "time",
        sqlite_where=sql.text("cluster IS NULL"),
        postgresql_where=sql.text("cluster IS NULL"),
    ),
    Index(
        "readings_by_receipt",
        "time",
        sqlite_where=sql.text("time_source IS NOT NULL"),
        postgresql_where=sql.text("time_source IS NOT NULL"),
    ),
    Index(
        "readings_by_report",
        "report",
        sqlite_where=sql.text("report IS NOT NULL"),
        postgresql_where=sql.text("report IS NOT NULL"),
    ),
)

hours = Table(  # summaries, which outlast their readings; read them through store/hours.py
    "hours",
    metadata,
    Column("node", Text, primary_key=True),
    Column("time", BigInteger, primary_key=True, autoincrement=False),  # when the hour began
    Column("name", Text, primary_key=True),
    Column("unit", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),  # of the readings that have a value
    Column("signed", BigInteger, nullable=False),  # how many of those came in reports
    Column("flagged", BigInteger, nullable=False),  # how many others there were
    Column("minimum", Double),
    Column("maximum", Double),
    Column("total", Double, nullable=False),
    sqlite_with_rowid=False,
)

summed = Table(  # one row
    "summed",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("reading", BigInteger, nullable=False),  # `hours` has all up to this readings.id
)

memberships = Table(  # every cluster that a node has ever been in
    "memberships",
    metadata,
    Column("node", Text, primary_key=True),
    Column("cluster", Integer, primary_key=True),
)

reports = Table(
    "reports",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("node", Text, nullable=False),
    Column("counter", BigInteger, nullable=False),
    Column("signer", LargeBinary, nullable=False),  # the fingerprint of the public key
    Column("digest", LargeBinary, nullable=False),  # the SHA-256 of the signed payload
    # Empty for the first report under a counter, and `digest` for any other.
    Column("variant", LargeBinary, nullable=False),
    Column("time", BigInteger),  # as signed
    Column("received", BigInteger, nullable=False),  # when the station checked and stored it
    Column("message", LargeBinary),  # the whole COSE_Sign1, unless it came in a bundle
    Column("bundle", LargeBinary),  # bundles.digest
    Column("certificate", LargeBinary, nullable=False),  # certificates.digest
    Column("dated", BigInteger),  # the time of its readings, unless that is `time`
    Column("time_source", Text),  # as in `readings`
    Column("time_flag", Text),
    Index("reports_once", "node", "counter", "signer", "variant", unique=True),
    sqlite_autoincrement=True,  # or a link to a pruned report's evidence could lead to another's
)

seen = Table(  # every report that was ever stored, so that a deleted one cannot be replayed
    "seen",
    metadata,
    Column("digest", LargeBinary, nullable=False),
    Column("node", Text, primary_key=True),
    Column("counter", BigInteger, primary_key=True, autoincrement=False),
    Column("signer", LargeBinary, primary_key=True),
    Column("variant", LargeBinary, primary_key=True),
    sqlite_with_rowid=False,
)

samples = Table(  # every sample of a mesh that was ever stored, for the same reason
    "samples",
    metadata,
    Column("digest", BigInteger, nullable=False),  # of its values
    Column("round", BigInteger, primary_key=True, autoincrement=False),
    Column("address", Integer, primary_key=True, autoincrement=False),
    Column("is_signed", Integer, primary_key=True, autoincrement=False),
    # 0 for the first sample of a round, and `digest` for any other.
    Column("variant", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

pruned = Table(  # what `seen` and `samples` had of pruned readings, as a bit each
    "pruned",
    metadata,
    Column("series", Text, primary_key=True),  # see store/pruned.py
    Column("block", BigInteger, primary_key=True, autoincrement=False),
    Column("bits", LargeBinary, nullable=False),
    Column("latest", BigInteger, nullable=False),  # the time of the newest
    sqlite_with_rowid=False,
)

held = Table(  # messages that may yet prove authentic; see waits.py
    "held",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("digest", LargeBinary, nullable=False),  # tells a repeat
    Column("time", BigInteger, nullable=False),  # of its arrival at the station
    Column("gateway_time", BigInteger),  # of its receipt, as the gateway says
    Column("room", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("tried_with", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("size", Integer, nullable=False),  # what it counts for, in bytes
    Column("route", Text, nullable=False),
    Column("message", LargeBinary, nullable=False),
    Index("held_once", "digest", unique=True),
    Index("held_by_room", "room", "subject", "reason", "size", "time"),
    Index("held_by_subject", "subject", "tried_with"),
    sqlite_autoincrement=True,  # or a slow worker could settle a new row for an old one
)

bundles = Table(  # those that brought a new report
    "bundles",
    metadata,
    Column("digest", LargeBinary, primary_key=True),  # the SHA-256 of `message`
    Column("message", LargeBinary, nullable=False),
    Column("certificates", LargeBinary, nullable=False),  # the signers' digests, joined
)

certificates = Table(
    "certificates",
    metadata,
    Column("digest", LargeBinary, primary_key=True),  # the SHA-256 of `der`
    Column("der", LargeBinary, nullable=False),
    Column("authority", LargeBinary),  # the digest of its CA's row, which has none
)

channels = Table(  # of every site that was served, since a batch names them only by their digest
    "channels",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("description", LargeBinary, nullable=False),
)

crls = Table(  # the newest that the station has seen
    "crls",
    metadata,
    Column("authority", LargeBinary, primary_key=True),  # the SHA-256 of its certificate
    Column("der", LargeBinary, nullable=False),
)

failures = Table(  # of broadcast commands, as nodes report them
    "failures",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("time", BigInteger, nullable=False),  # of receipt
    Column("node", Text, nullable=False),
    Column("counter", BigInteger, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("disagreements", Integer, nullable=False),
    Column("suspect", Integer, nullable=False),  # an address
    Column("frame", LargeBinary, nullable=False),
    Index("failures_once", "frame", unique=True),
    Index("failures_by_time", "time"),
)

faults = Table(
    "faults",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("cluster", Integer),
    Column("round", BigInteger),
    Column("cause", Text, nullable=False),  # a `Cause`
    Column("suspects", Text, nullable=False),  # names, with spaces between them
    Column("proven", sql.Boolean, nullable=False),
    Index("faults_by_time", "time"),
)

absences = Table(
    "absences",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("cluster", Integer),
    Column("round", BigInteger, nullable=False),  # in which it was reported
    Column("node", Text, nullable=False),
    Column("ended", BigInteger),  # when the node was heard again, or was revoked
    Index(
        "absences_open",
        "node",
        sqlite_where=sql.text("ended IS NULL"),
        postgresql_where=sql.text("ended IS NULL"),
    ),
    Index("absences_by_node", "node", "time"),
)

gaps = Table(  # rounds whose samples may be missing
    "gaps",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("time", BigInteger, nullable=False),  # when the first round began
    Column("ended", BigInteger),  # when the last one ended; null while the node is silent
    Column("node", Text, nullable=False),
    Column("cluster", Integer),
    Column("cause", Text, nullable=False),  # dropped, restart or silent
    Column("first_round", BigInteger, nullable=False),
    Column("last_round", BigInteger),
    Column("dropped", Integer),  # how many samples, if the node has counted them
    Column("noted", BigInteger),  # when the station wrote the row
    Index("gaps_once", "node", "cause", "first_round", unique=True),
    Index("gaps_by_noted", "noted"),
)

commands = Table(  # each that a gateway has flooded, or that a node has answered
    "commands",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("name", LargeBinary, nullable=False),  # its signer, time of issue and digest
    Column("time", BigInteger, nullable=False),  # when the station first knew of it
    Column("issued", BigInteger, nullable=False),
    Column("signer", Integer, nullable=False),
    Column("signed_by", Text),  # the user's name, once a site has it
    Column("expiry", BigInteger),  # this and the rest are null until the frame has come
    Column("target", Text),  # "all", "cluster N" or "node NAME"
    Column("verb", Integer),
    Column("payload", LargeBinary),  # null for a long one
    Column("frame", LargeBinary),
    Index("commands_once", "name", unique=True),
    Index("commands_by_time", "time"),
    Index("commands_by_expiry", "expiry"),
    sqlite_autoincrement=True,
)

outcomes = Table(  # one for each target of a command
    "outcomes",
    metadata,
    Column("command", BigInteger, primary_key=True, autoincrement=False),  # commands.id
    Column("node", Text, primary_key=True),
    Column("standing", Text, nullable=False),  # acted, refused or silent
    Column("time", BigInteger),  # of its answer
    Column("outcome", Integer),  # as the node gave it, as is the next
    Column("result", Integer),
    Column("report", LargeBinary),  # signed, by the only target
    Index("outcomes_by_node", "node", "command"),
    sqlite_with_rowid=False,
)

members = Table(  # what each node of a mesh last proved
    "members",
    metadata,
    Column("node", Text, primary_key=True),
    Column("edition", BigInteger, nullable=False),  # of its keys
    Column("is_sink", sql.Boolean, nullable=False),
    Column("path", LargeBinary, nullable=False),
    Column("revocation", BigInteger, nullable=False),  # the latest that it was sent, or 0
    Column("tellings", Integer, nullable=False),  # how often
)

revocations = Table(  # of users, as gateways have flooded them
    "revocations",
    metadata,
    Column("sequence", BigInteger, primary_key=True, autoincrement=False),
    Column("frame", LargeBinary, nullable=False),
)

nodes = Table(  # how each stands now
    "nodes",
    metadata,
    Column("node", Text, primary_key=True),
    Column("address", Integer),
    Column("cluster", Integer),
    Column("revoked", sql.Boolean, nullable=False),
    Column("first_seen", BigInteger),
    Column("last_seen", BigInteger),
    Column("battery", Integer),  # in mV
    Column("parent", Integer),  # an address
    Column("hops", Integer),
    Column("gateway", Text),
    Column("clock", Text),  # set, unset or wrong
    Column("synced", BigInteger),  # when it was last told the time
    Column("samples", BigInteger, nullable=False),  # how many have been stored
)

outlooks = Table(  # when each node's battery and certificate will end
    "outlooks",
    metadata,
    Column("node", Text, primary_key=True),
    Column("voltages", Text),  # JSON: a time and millivolts, for each recent day
    Column("noted", BigInteger),  # when the last of those was added
    Column("battery_end", BigInteger),
    Column("certificate_start", BigInteger),
    Column("certificate_end", BigInteger),
    Column("asked", BigInteger),  # when its certificate was last asked for
    Column("crl", LargeBinary),  # the SHA-256 of the newest CRL at that time
    Column("serial", Text),  # of that certificate, in hexadecimal
)

gateways = Table(  # what each says of itself, for which nothing vouches
    "gateways",
    metadata,
    Column("name", Text, primary_key=True),
    Column("door", Text, nullable=False),  # coap or mqtt
    Column("last_seen", BigInteger, nullable=False),
    Column("backlog", BigInteger, nullable=False),  # messages in its spool
    Column("backlog_bytes", BigInteger, nullable=False),
    Column("capacity_bytes", BigInteger, nullable=False),
    Column("oldest", BigInteger),  # when it received the oldest of them
    Column("dropped", BigInteger, nullable=False),  # by its full spool
    Column("dropped_at", BigInteger),  # when the station last saw that count rise
    Column("stored", BigInteger, nullable=False),  # new, authentic messages; the station's count
)

alerts = Table(
    "alerts",
    metadata,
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
        sqlite_where=sql.text("ended IS NULL"),
        postgresql_where=sql.text("ended IS NULL"),
    ),
    Index("alerts_by_time", "time"),
    sqlite_autoincrement=True,
)

announcements = Table(  # alerts that wait to be delivered
    "announcements",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("target", Text, nullable=False),
    Column("payload", Text, nullable=False),
    sqlite_autoincrement=True,
)

leases = Table(  # which worker does a job that only one may do
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("until", BigInteger, nullable=False),
)

heads = Table(  # the heads that release 0.1 appointed; nothing is added
    "heads",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("cluster", Integer, nullable=False),
    Column("round", BigInteger, nullable=False),
    Column("node", Text, nullable=False),
)

ledgers = Table(  # see store/ledgers.py
    "ledgers",
    metadata,
    Column("address", Integer, primary_key=True, autoincrement=False),
    Column("due", BigInteger),  # the round in which the node becomes absent
    Column("sealed", LargeBinary),  # null until it has been heard
    Column("progress", LargeBinary),  # what its samples have changed since `sealed` was written
)

station = Table(  # one row
    "station",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("site", LargeBinary, nullable=False),  # a digest of the site that is being served
)

outbox = Table(  # what waits to be republished
    "outbox",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("node", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("claimed_until", BigInteger, nullable=False),
    sqlite_autoincrement=True,  # or a late acknowledgement could delete a new row
)


def of_node(node: str) -> sql.ColumnElement[bool]:
    """Selects what `readings.c.node == node` does, in a form that the indexes serve."""
    own = readings.c.node == node
    clusters = sql.select(memberships.c.cluster).where(memberships.c.node == node)
    return (own & readings.c.cluster.in_(clusters)) | (own & readings.c.cluster.is_(None))


def open_database(location: str | Path, *, create: bool = True) -> sql.Engine:
    """Opens a SQLite file or a PostgreSQL URL, and migrates it. Raises InputError."""
    if _NOT_A_FILE.search(str(location)):
        return open_postgresql(str(location), SCHEMA, create=create)
    path = Path(location)
    try:
        if create:
            # Never opens an existing file: closing it would drop this process's SQLite locks.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, SECRET_MODE))
        path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return open_sqlite(path, SCHEMA, create=create)
