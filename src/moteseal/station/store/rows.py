"""Inserting many rows at once. Plain SQL, since SQLAlchemy's work on each value costs more than
the database's.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import sqlalchemy as sql

_ROWS_AT_ONCE = 256  # well within either database's limit on parameters


def execute(connection: sql.Connection, statement: str, rows: list[tuple[Any, ...]]) -> None:
    """Once for each row. Parameters are `?`."""
    if rows:
        connection.exec_driver_sql(_marked(connection, statement), rows)


def with_values(
    connection: sql.Connection, statement: str, rows: Sequence[tuple[Any, ...]], *after: object
) -> list[Any]:
    """Puts the rows where the statement has `VALUES {}`. Gives all that it returns.

    `after` are for any parameters that follow.
    """
    found: list[Any] = []
    at = 0
    while left := len(rows) - at:
        # A power of two, so that few statements are ever compiled.
        part = rows[at : (at := at + min(1 << left.bit_length() - 1, _ROWS_AT_ONCE))]
        marks = ", ".join([f"({', '.join('?' * len(part[0]))})"] * len(part))
        values = (*chain.from_iterable(part), *after)
        result = connection.exec_driver_sql(_marked(connection, statement.format(marks)), values)
        found += result.all() if result.returns_rows else ()
    return found


def append(connection: sql.Connection, table: sql.Table, rows: list[tuple[Any, ...]]) -> None:
    """A row has a value for each column but `id`."""
    if rows:
        names, rows = without_nulls(
            [each.name for each in table.columns if each.name != "id"], rows
        )
        with_values(connection, _insert(table, names), rows)


def without_nulls(
    names: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Leaves out the columns that no row has a value for. A null is slow to hand to SQLite."""
    kept = [
        at
        for at, first in enumerate(rows[0])
        if first is not None or set(map(itemgetter(at), rows)) != {None}
    ]
    return [names[at] for at in kept], list(map(_getter(kept), rows))


def insert_new(
    connection: sql.Connection,
    table: sql.Table,
    key: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
) -> dict[tuple[Any, ...], Any]:
    """Skips rows whose unique `key` is taken. Gives the first column of the others, by key."""
    if not (ordered := sorted(rows, key=itemgetter(*key))):
        return {}
    names, values = without_nulls(list(ordered[0]), list(map(_getter(list(ordered[0])), ordered)))
    returned = ", ".join([table.columns[0].name, *key])
    statement = f"{_insert(table, names)} ON CONFLICT DO NOTHING RETURNING {returned}"
    return {row[1:]: row[0] for row in with_values(connection, statement, values)}


def insert_each(
    connection: sql.Connection,
    table: sql.Table,
    key: Sequence[str],
    rows: Mapping[int, Mapping[str, Any]],
) -> dict[int, int]:
    """The first column of each row that was new. Of several with one key, only the first is."""
    key_of = _getter(key)
    first = {key_of(rows[at]): at for at in reversed(list(rows))}
    inserted = insert_new(connection, table, key, (rows[at] for at in first.values()))
    return {first[found]: id_ for found, id_ in inserted.items()}


def _getter(keys: Sequence[Any]) -> Callable[[Any], tuple[Any, ...]]:
    return itemgetter(*keys) if keys[1:] else lambda row: (row[keys[0]],)


def _insert(table: sql.Table, names: Sequence[str]) -> str:
    return f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {{}}"


def _marked(connection: sql.Connection, statement: str) -> str:
    return statement if connection.dialect.paramstyle == "qmark" else statement.replace("?", "%s")
