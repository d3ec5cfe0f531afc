"""The answer to a query, as a listing of any length or as the few records that a page shows."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sql

from moteseal.station.cells import to_rows
from moteseal.station.listing import Listing, Row
from moteseal.station.snapshots import spooled, streamed

Record = dict[str, Any]


def listing_of(engine: sql.Engine, table: sql.Table, query: sql.Select[Any]) -> Listing:
    """The first column is the key of `table`."""
    found = spooled(map(tuple, streamed(engine, query)))
    return Listing(query.selected_columns.keys(), _cells(table, query, found))


def records_of(
    connection: sql.Connection, table: sql.Table, query: sql.Select[Any]
) -> list[Record]:
    rows = _cells(table, query, connection.execute(query))
    return records_in(Listing(query.selected_columns.keys(), rows))


def records_in(listing: Listing) -> list[Record]:
    return [dict(zip(listing.columns, row, strict=True)) for row in listing.rows]


def _cells(table: sql.Table, query: sql.Select[Any], found: Iterable[Any]) -> Iterator[Row]:
    return to_rows(table.name, query.selected_columns.keys(), ((row[0], *row) for row in found))
