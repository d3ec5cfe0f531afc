"""One file of messages that wait for the station. See docs/operating/gateway.md."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql

from moteseal.errors import InputError
from moteseal.support.database import Database, Schema
from moteseal.support.trouble import Trouble, log

SCHEMA = Schema(
    "gateway spool",
    version=1,
    migrations=Path(__file__).with_name("migrations"),
    write_ahead=True,
    pragmas=("secure_delete = OFF",),  # nothing here is secret, and flash wears
)
OVERHEAD = 32
"""What each message counts for beyond its own bytes: about what its row takes."""

_COLUMNS = "number, CAST(message AS BLOB), CAST(received AS REAL)"
_TOTALS = sql.text("SELECT count(*), total(length(message)) FROM messages")
_ADD = "INSERT INTO messages (message, received) VALUES (?, ?)"
_AFTER = f"SELECT {_COLUMNS} FROM messages WHERE number > ? ORDER BY number LIMIT ?"
_SIZES = sql.text("SELECT number, length(message) FROM messages ORDER BY number")
_RUN = "FROM messages WHERE number BETWEEN ? AND ?"
_DROP = sql.text("DELETE FROM messages WHERE number <= :number")
_DROPPED = sql.text("SELECT dropped FROM losses")
_COUNT_DROPPED = sql.text("UPDATE losses SET dropped = dropped + :count")


class Entry(NamedTuple):
    spool: "Spool"
    number: int
    """Grows with each message, and is never used again."""
    message: bytes
    received: float

    @property
    def was_dropped(self) -> bool:
        return self.number <= self.spool.last_dropped


class Spool:
    """For any thread of the one process that holds it. A failure of the disk is an InputError."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path, self.limit = path, limit
        self.last_dropped = 0
        self._settled: set[int] = set()  # but still on the disk
        self._lock = threading.Lock()
        self._trouble = Trouble("spooling")
        self._database = Database(path, SCHEMA)
        try:
            with self._database.reading() as connection:
                count, size = connection.execute(_TOTALS).one()
                self.dropped: int = connection.scalar(_DROPPED) or 0
        except InputError:
            self.close()
            raise
        self.count: int = count
        self.size: int = int(size) + count * OVERHEAD

    def close(self) -> None:
        self._database.close()

    def add(self, messages: Sequence[tuple[bytes, float]]) -> None:
        """Each has its time of receipt. They are on the disk when this returns, or none is.
        The oldest make room for them."""
        self._commit(messages)

    def after(self, number: int, limit: int = 1) -> list[Entry]:
        with self._database.reading() as connection:
            return [
                Entry(self, *row) for row in connection.exec_driver_sql(_AFTER, (number, limit))
            ]

    def forget(self, numbers: Iterable[int]) -> None:
        """If it fails, a later change to the spool makes up for it."""
        with self._lock:
            self._settled.update(numbers)
        self._commit()

    def _commit(self, messages: Sequence[tuple[bytes, float]] = ()) -> None:
        with self._lock:
            count, size = self.count, self.size
            try:
                with self._database.writing() as connection:
                    for run in _runs(self._settled):
                        totals = f"SELECT count(*), total(length(message)) {_RUN}"
                        gone, length = connection.exec_driver_sql(totals, run).one()
                        connection.exec_driver_sql(f"DELETE {_RUN}", run)
                        count, size = count - gone, size - int(length) - gone * OVERHEAD
                    if messages:
                        connection.exec_driver_sql(_ADD, list(messages))
                        count += len(messages)
                        size += sum(len(message) + OVERHEAD for message, _ in messages)
                    dropped, freed = _drop_oldest(connection, size - self.limit if messages else 0)
            except InputError as error:
                self._trouble.note(error)
                raise
            self._trouble.clear()
            self._settled.clear()
            self.count, self.size = count - len(dropped), size - freed
            if dropped:
                self._note_dropped(dropped)

    def _note_dropped(self, numbers: list[int]) -> None:
        before, self.last_dropped = self.dropped, numbers[-1]
        self.dropped += len(numbers)
        if self.dropped.bit_length() > before.bit_length() or self.dropped // 1000 > before // 1000:
            log.error("the spool is full, and drops its oldest; messages lost: %d", self.dropped)


def _runs(numbers: set[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each that has no hole."""
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    lasts = sorted(number for number in numbers if number + 1 not in numbers)
    return zip(firsts, lasts, strict=True)


def _drop_oldest(connection: sql.Connection, excess: int) -> tuple[list[int], int]:
    """Their numbers, and the room that they took."""
    numbers, freed = list[int](), 0
    if excess > 0:
        with connection.execute(_SIZES) as rows:
            for number, length in rows:
                numbers.append(number)
                if (freed := freed + length + OVERHEAD) >= excess:
                    break
    if numbers:
        connection.execute(_DROP, {"number": numbers[-1]})
        connection.execute(_COUNT_DROPPED, {"count": len(numbers)})
    return numbers, freed
