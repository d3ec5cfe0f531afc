"""Versioned databases that several processes may share."""

import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sql

from moteseal.errors import InputError
from moteseal.support.plain_text import printable

LOCK_TIMEOUT_SECONDS = 60

_SETTINGS = (
    "foreign_keys = ON",
    "synchronous = EXTRA",
    "secure_delete = ON",
    "cache_spill = OFF",  # or a long transaction would lock readers out
)
_BEGIN_READING = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}
_BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    # A writer that freezes, or loses its network, must not keep its locks.
    "postgresql": f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_TIMEOUT_SECONDS}s'",
}
_MIGRATION_LOCK = int.from_bytes(b"moteseal")
_ALEMBIC = threading.Lock()  # it keeps the migration under way in module globals


@dataclass(frozen=True)
class Schema:
    name: str
    version: int
    migrations: Path
    """A folder of Alembic revisions, named "1" up to `version`."""
    write_ahead: bool = False
    """Commits are quicker, but even a reader must be able to write to the folder."""
    pragmas: tuple[str, ...] = ()

    @property
    def version_table(self) -> str:
        return self.name.replace(" ", "_") + "_version"


class Database:
    """An existing file, brought up to the schema's version. An empty file is a new database."""

    def __init__(self, path: Path, schema: Schema) -> None:
        self._engine = open_sqlite(path, schema)

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[sql.Connection]:
        return reading(self._engine)

    def writing(self) -> AbstractContextManager[sql.Connection]:
        return writing(self._engine)


def open_sqlite(path: Path, schema: Schema, *, create: bool = True) -> sql.Engine:
    engine = sql.create_engine(
        "sqlite://",
        creator=lambda: _connect(path, schema),
        poolclass=sql.QueuePool,
        pool_use_lifo=True,  # a commit through one connection empties the caches of all others
        hide_parameters=True,
    )
    migrated(engine, str(path), schema, create)
    if schema.write_ahead:  # It stays with the file, so only now that the file is ours.
        try:
            with closing(_connect(path, schema)) as connection:
                _start_write_ahead_log(connection)
        except sqlite3.Error as error:
            engine.dispose()
            raise InputError(f"{path}: {error}") from None
    return engine


def migrated(engine: sql.Engine, name: str, schema: Schema, create: bool) -> sql.Engine:
    """The engine, with its database at the schema's version. Errors will call it `name`."""
    engine.update_execution_options(database_name=name)
    try:
        with reading(engine) as connection:
            version = _version(connection, schema)
        if version == 0 and not create:
            raise InputError(f"{name}: empty, and not yet a moteseal {schema.name}")
        if version < schema.version:
            _upgrade(engine, schema)
    except BaseException:
        engine.dispose()
        raise
    return engine


def name_of(engine: sql.Engine) -> str:
    """Safe to show: it has no password."""
    return str(engine.get_execution_options()["database_name"])


def reading(engine: sql.Engine) -> AbstractContextManager[sql.Connection]:
    """One consistent view. A failure of the database is an InputError."""
    return _transaction(engine, _BEGIN_READING[engine.name])


def writing(engine: sql.Engine, *, small: bool = False) -> AbstractContextManager[sql.Connection]:
    """All or nothing, and durable. A failure of the database is an InputError.

    On SQLite other writers wait from the start, so what is read holds. On PostgreSQL that takes
    a lock on the rows. If it is `small`, SQLite keeps what it sorts, and the pages that undo a
    statement, in memory and not in temporary files.
    """
    return _transaction(engine, _BEGIN_WRITING[engine.name], small=small)


@contextmanager
def _transaction(
    engine: sql.Engine, begin: str, *, small: bool = False
) -> Iterator[sql.Connection]:
    try:
        with engine.begin() as connection:
            if engine.name == "sqlite" and connection.info.get("small", False) != small:
                connection.exec_driver_sql(f"PRAGMA temp_store = {'MEMORY' if small else 'FILE'}")
                connection.info["small"] = small
            connection.exec_driver_sql(begin)
            yield connection
    except sql.exc.DBAPIError as error:
        cause = printable(str(error.orig).partition("\n")[0])
        raise InputError(f"{name_of(engine)}: {cause}") from None


def _connect(path: Path, schema: Schema) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw",
        uri=True,
        timeout=LOCK_TIMEOUT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        for setting in (*_SETTINGS, *schema.pragmas):
            connection.execute(f"PRAGMA {setting}")
    except UnicodeDecodeError:  # SQLite's message quotes the damaged bytes
        connection.close()
        raise sqlite3.DatabaseError("malformed database schema") from None
    except BaseException:
        connection.close()
        raise
    return connection


def _upgrade(engine: sql.Engine, schema: Schema) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    with _ALEMBIC, writing(engine) as connection:
        if engine.name == "postgresql":
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        _version(connection, schema)  # a newer moteseal may have come first
        settings = config.Config(
            attributes={"connection": connection, "version_table": schema.version_table}
        )
        for option, value in {
            "script_location": Path(__file__).parent,
            "version_locations": schema.migrations,
            "path_separator": "newline",
        }.items():
            settings.set_main_option(option, str(value).replace("%", "%%"))
        command.upgrade(settings, str(schema.version))


def _version(connection: sql.Connection, schema: Schema) -> int:
    name = name_of(connection.engine)
    tables = sql.inspect(connection).get_table_names()
    if not tables:
        return 0
    version = ""
    if schema.version_table in tables:
        version = connection.scalar(sql.text(f"SELECT version_num FROM {schema.version_table}"))
    if not re.fullmatch("[1-9][0-9]{0,8}", str(version)):
        raise InputError(f"{name}: not a moteseal {schema.name}")
    if int(version) > schema.version:
        raise InputError(
            f"{name}: this {schema.name} has version {version}, but this moteseal"
            f" reads up to {schema.version}; upgrade moteseal"
        )
    return int(version)


def _start_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this change takes, so we do."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.01)
