"""The samples of a mesh. A unique index decides which are new, since a node's record forgets."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sql

from moteseal.mesh.findings import Cause, Reading
from moteseal.station.dating import Arrival
from moteseal.station.schema import samples
from moteseal.station.store import pruned
from moteseal.station.store.batch import Batch
from moteseal.station.store.rows import insert_each

_KEY = ("round", "address", "is_signed", "variant")
_DIGEST_OF_FIRST = sql.select(samples.c.digest).where(
    *(samples.c[name] == sql.bindparam(name) for name in _KEY)
)


class Sample(NamedTuple):
    reading: Reading
    arrival: Arrival
    report: int | None = None
    """The ID of the report that has it."""


def store_samples(connection: sql.Connection, batch: Batch, found: Sequence[Sample]) -> list[int]:
    """Gives how many readings each has added. Their nodes' ledgers must be locked."""
    marks = {
        index: {
            "digest": _digest(reading),
            "round": reading.round,
            "address": reading.address,
            "is_signed": int(reading.is_signed),
            "variant": 0,
        }
        for index, (reading, _, _) in enumerate(found)
    }
    firsts = insert_each(connection, samples, _KEY, marks)
    others = {
        index: {**mark, "variant": mark["digest"]}
        for index, mark in marks.items()
        if index not in firsts and connection.scalar(_DIGEST_OF_FIRST, mark) != mark["digest"]
    }
    rivals = insert_each(connection, samples, _KEY, others)
    if marks and (whole := pruned.first_whole_round(connection)):
        old = {at: marks[at] for at in firsts | rivals if marks[at]["round"] < whole}
        places = {at: pruned.of_sample(*(m[name] for name in _KEY[:3])) for at, m in old.items()}
        for index in pruned.find(connection, places):
            (firsts if index in firsts else rivals).pop(index)
    for index in rivals:
        reading = found[index].reading
        batch.add_fault([reading.address], Cause.ROUND_REUSED, reading.round, proven=True)
    return [
        batch.add_sample(*sample) if index in firsts or index in rivals else 0
        for index, sample in enumerate(found)
    ]


def _digest(reading: Reading) -> int:
    """Never 0, and within a signed 64-bit column."""
    text = " ".join([f"{name}={value}" for name, value in reading.values.items()])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True) | 1
