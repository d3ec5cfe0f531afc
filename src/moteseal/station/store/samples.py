"""The samples of a mesh. A unique index decides which are new, since a node's record forgets."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sql

from moteseal.mesh.findings import Cause, Reading
from moteseal.station.dating import Arrival
from moteseal.station.schema import samples
from moteseal.station.store import pruned
from moteseal.station.store.batch import Batch
from moteseal.station.store.rows import add_all_or_none, with_values

_KEY = ("round", "address", "is_signed", "variant")
_MARK = f"INSERT INTO samples ({', '.join(_KEY)}, digest) VALUES {{}} ON CONFLICT DO NOTHING"
_DIGEST_OF_FIRST = sql.select(samples.c.digest).where(
    *(samples.c[name] == sql.bindparam(name) for name in _KEY)
)


class Samples(NamedTuple):
    """Those of one message."""

    readings: Sequence[Reading]
    arrival: Arrival
    report: int | None = None
    """The ID of the report that has them."""


_Mark = tuple[int, int, int, int, int]  # the columns of `_KEY`, and the digest


def store_samples(connection: sql.Connection, batch: Batch, found: Sequence[Samples]) -> list[int]:
    """Gives how many readings each has added. Their nodes' ledgers must be locked."""
    readings = [reading for samples in found for reading in samples.readings]
    # A digest is never 0, which is the variant of a round's first sample.
    marks = [(each.round, each.address, +each.is_signed, 0, each.check + 1) for each in readings]
    known = _add_marks(connection, marks)
    others = [at for at in sorted(known) if _digest_of_first(connection, marks[at]) != marks[at][4]]
    repeats = _add_marks(
        connection, [(*marks[at][:3], marks[at][4], marks[at][4]) for at in others]
    )
    rivals = {at for place, at in enumerate(others) if place not in repeats}
    known -= rivals
    if marks and (whole := pruned.first_whole_round(connection)):
        old = {at: pruned.of_sample(*mark[:3]) for at, mark in enumerate(marks) if mark[0] < whole}
        known |= pruned.find(connection, old).keys()
    for reading in (readings[at] for at in sorted(rivals - known)):
        batch.add_fault([reading.address], Cause.ROUND_REUSED, reading.round, proven=True)
    counts, start = [], 0
    for own, arrival, report in found:
        fresh = [each for at, each in enumerate(own, start) if at not in known] if known else own
        counts.append(batch.add_samples(fresh, arrival, report))
        start += len(own)
    return counts


def _add_marks(connection: sql.Connection, marks: Sequence[_Mark]) -> set[int]:
    """The places of those whose key was taken, if only by an earlier one of these."""
    if add_all_or_none(connection, _MARK, marks):
        return set()
    added = with_values(connection, f"{_MARK} RETURNING {', '.join(_KEY)}", marks)
    firsts = {mark[:4]: at for at, mark in reversed(list(enumerate(marks)))}
    return set(range(len(marks))) - {firsts[tuple(key)] for key in added}


def _digest_of_first(connection: sql.Connection, mark: _Mark) -> int | None:
    return connection.execute(_DIGEST_OF_FIRST, dict(zip(_KEY, mark, strict=False))).scalar()
