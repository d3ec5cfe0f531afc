"""Inserting many rows at once. Plain SQL, since SQLAlchemy's work on each value costs more than
the database's.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import sqlalchemy as sql

_ROWS_AT_ONCE = 500  # well within either database's limit on parameters


def execute(connection: sql.Connection, statement: str, rows: list[tuple[Any, ...]]) -> None:
    """Once for each row. Parameters are `?`."""
    if rows:
        connection.exec_driver_sql(_marked(connection, statement), rows)


def with_values(
    connection: sql.Connection, statement: str, rows: Sequence[tuple[Any, ...]]
) -> list[Any]:
    """Puts the rows where the statement has `VALUES {}`. Gives all that it returns."""
    found: list[Any] = []
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[at : at + _ROWS_AT_ONCE]
        marks = ", ".join([f"({', '.join('?' * len(part[0]))})"] * len(part))
        values = tuple(chain.from_iterable(part))
        result = connection.exec_driver_sql(_marked(connection, statement.format(marks)), values)
        found += result.all() if result.returns_rows else ()
    return found


def append(connection: sql.Connection, table: sql.Table, rows: list[tuple[Any, ...]]) -> None:
    """A row has a value for each column but `id`."""
    names = [column.name for column in table.columns if column.name != "id"]
    with_values(connection, _insert(table, names), rows)


def insert_new(
    connection: sql.Connection,
    table: sql.Table,
    key: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
) -> dict[tuple[Any, ...], Any]:
    """Skips rows whose unique `key` is taken. Gives the first column of the others, by key."""
    if not (ordered := sorted(rows, key=itemgetter(*key))):
        return {}
    names, returned = list(ordered[0]), ", ".join([table.columns[0].name, *key])
    statement = f"{_insert(table, names)} ON CONFLICT DO NOTHING RETURNING {returned}"
    values = [tuple([row[name] for name in names]) for row in ordered]
    return {row[1:]: row[0] for row in with_values(connection, statement, values)}


def insert_each(
    connection: sql.Connection,
    table: sql.Table,
    key: Sequence[str],
    rows: Mapping[int, Mapping[str, Any]],
) -> dict[int, int]:
    """The first column of each row that was new. Of several with one key, only the first is."""
    first: dict[tuple[Any, ...], int] = {}
    for at, row in rows.items():
        first.setdefault(tuple([row[name] for name in key]), at)
    inserted = insert_new(connection, table, key, (rows[at] for at in first.values()))
    return {first[found]: id_ for found, id_ in inserted.items()}


def _insert(table: sql.Table, names: Sequence[str]) -> str:
    return f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {{}}"


def _marked(connection: sql.Connection, statement: str) -> str:
    return statement if connection.dialect.paramstyle == "qmark" else statement.replace("?", "%s")
