"""The samples of a mesh. A unique index decides which are new, since a node's record forgets."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sql

from moteseal.mesh.findings import Cause, Reading
from moteseal.station.dating import Arrival
from moteseal.station.schema import samples
from moteseal.station.store import pruned
from moteseal.station.store.batch import Batch
from moteseal.station.store.rows import with_values

_KEY = ("round", "address", "is_signed", "variant")
_MARK = (
    f"INSERT INTO samples ({', '.join(_KEY)}, digest) VALUES {{}}"
    f" ON CONFLICT DO NOTHING RETURNING {', '.join(_KEY)}"
)
_DIGEST_OF_FIRST = sql.select(samples.c.digest).where(
    *(samples.c[name] == sql.bindparam(name) for name in _KEY)
)


class Samples(NamedTuple):
    """Those of one message."""

    readings: Sequence[Reading]
    arrival: Arrival
    report: int | None = None
    """The ID of the report that has them."""


_Key = tuple[int, int, int, int]


def store_samples(connection: sql.Connection, batch: Batch, found: Sequence[Samples]) -> list[int]:
    """Gives how many readings each has added. Their nodes' ledgers must be locked."""
    readings = [reading for samples in found for reading in samples.readings]
    keys = [(each.round, each.address, +each.is_signed, 0) for each in readings]
    digests = [each.check + 1 for each in readings]  # never 0, which is the first's variant
    new = _mark(connection, dict(enumerate(keys)), digests)
    others = {
        at: (*key[:3], digests[at])
        for at, key in enumerate(keys)
        if at not in new and connection.scalar(_DIGEST_OF_FIRST, _named(key)) != digests[at]
    }
    rivals = _mark(connection, others, digests)
    new |= rivals
    if new and (whole := pruned.first_whole_round(connection)):
        places = {at: pruned.of_sample(*keys[at][:3]) for at in new if keys[at][0] < whole}
        new -= pruned.find(connection, places).keys()
    for reading in (readings[at] for at in sorted(rivals & new)):
        batch.add_fault([reading.address], Cause.ROUND_REUSED, reading.round, proven=True)
    counts, start = [], 0
    for own, arrival, report in found:
        fresh = [reading for at, reading in enumerate(own, start) if at in new]
        counts.append(batch.add_samples(fresh, arrival, report))
        start += len(own)
    return counts


def _mark(connection: sql.Connection, keys: dict[int, _Key], digests: Sequence[int]) -> set[int]:
    """Those that were new. Of several with one key, only the first is."""
    firsts = {key: at for at, key in reversed(keys.items())}
    marks = sorted([(*key, digests[at]) for key, at in firsts.items()])
    return {firsts[tuple(key)] for key in with_values(connection, _MARK, marks)}


def _named(key: _Key) -> dict[str, int]:
    return dict(zip(_KEY, key, strict=True))
