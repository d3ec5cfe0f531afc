"""What keeps a pruned sample or report from being stored again: one bit, by its round or counter.

Pruning moves a row of `samples` or `seen` here in one transaction. So ask only after adding a row
there, and one of the two is sure to have it.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sqlalchemy as sql

from moteseal.station.schema import pruned
from moteseal.station.store import rows

_BLOCK = 1024
_SAMPLES = "samples"
_NODES = 1 << 17  # two for each address
_LAST_OF_SAMPLES = sql.select(sql.func.max(pruned.c.block)).where(pruned.c.series == _SAMPLES)
_ANY = sql.select(pruned.c.block).limit(1)


class Place(NamedTuple):
    series: str
    block: int
    bit: int


def of_sample(round_: int, address: int, is_signed: int) -> Place:
    block, bit = divmod(round_, _BLOCK)
    return Place(_SAMPLES, block * _NODES + 2 * address + is_signed, bit)


def of_report(node: str, signer: bytes, counter: int) -> Place:
    return Place(f"{node} {signer.hex()}", *divmod(counter, _BLOCK))


def first_whole_round(connection: sql.Connection) -> int:
    """No sample has been pruned from this round on."""
    block = connection.scalar(_LAST_OF_SAMPLES)
    return 0 if block is None else (block // _NODES + 1) * _BLOCK


def has_any(connection: sql.Connection) -> bool:
    return connection.scalar(_ANY) is not None


def find(connection: sql.Connection, places: Mapping[int, Place]) -> dict[int, int]:
    """Those that were pruned, each with a time that it was no later than."""
    blocks = _load(connection, places.values())
    found = ((at, bit, blocks.get((series, block))) for at, (series, block, bit) in places.items())
    return {at: row[1] for at, bit, row in found if row and row[0] >> bit & 1}


def add(connection: sql.Connection, times: Mapping[Place, int]) -> None:
    """For one pruner at a time."""
    blocks = _load(connection, times)
    for (series, block, bit), time in times.items():
        bits, latest = blocks.get((series, block), (0, time))
        blocks[series, block] = bits | 1 << bit, max(latest, time)
    rows.execute(
        connection,
        "INSERT INTO pruned (series, block, bits, latest) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (series, block) DO UPDATE SET bits = excluded.bits, latest = excluded.latest",
        [(*key, bits.to_bytes(_BLOCK // 8), latest) for key, (bits, latest) in blocks.items()],
    )


def _load(
    connection: sql.Connection, places: Iterable[Place]
) -> dict[tuple[str, int], tuple[int, int]]:
    found = rows.with_values(
        connection,
        "WITH wanted (series, block) AS (VALUES {})"
        " SELECT series, block, bits, latest FROM wanted JOIN pruned USING (series, block)",
        list({place[:2] for place in places}),
    )
    return {(series, block): (int.from_bytes(bits), last) for series, block, bits, last in found}
