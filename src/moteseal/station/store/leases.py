"""A job that only one worker at a time may do. If that worker dies, another soon takes over."""

import math
import secrets
import time

import sqlalchemy as sql

from moteseal.station.schema import leases
from moteseal.station.store.rows import insert_new
from moteseal.support.database import reading, writing

LEASE_SECONDS = 45


class Lease:
    """For one thread. Whoever has it may go on for at least half of `LEASE_SECONDS`."""

    def __init__(self, engine: sql.Engine, name: str) -> None:
        self._engine, self._name, self._holder = engine, name, secrets.token_hex(8)
        self._renewed_at = -math.inf

    def is_held(self) -> bool:
        """Takes or renews it if it can. That is seldom a write."""
        if time.monotonic() - self._renewed_at < LEASE_SECONDS / 2:
            return True
        with reading(self._engine) as connection:
            others = sql.select(leases.c.name).where(leases.c.name == self._name, ~self._is_free())
            if connection.scalar(others):
                return False
        began = time.monotonic()
        with writing(self._engine) as connection:
            is_ours = self.lock(connection)
        self._renewed_at = began if is_ours else -math.inf
        return is_ours

    def lock(self, connection: sql.Connection) -> bool:
        """Whether it is held. If so, it stays so until the commit, however long that takes."""
        row = {"name": self._name, "holder": self._holder, "until": _from_now(LEASE_SECONDS)}
        insert_new(connection, leases, ["name"], [row])
        taking = leases.update().where(leases.c.name == self._name, self._is_free()).values(row)
        return bool(connection.execute(taking).rowcount)

    def release(self) -> None:
        if self._renewed_at > -math.inf:
            self._renewed_at = -math.inf
            with writing(self._engine) as connection:
                connection.execute(leases.delete().where(leases.c.holder == self._holder))

    def _is_free(self) -> sql.ColumnElement[bool]:
        """One that lasts far too long was taken by a wrong clock."""
        is_running = leases.c.until.between(_from_now(0), _from_now(4 * LEASE_SECONDS))
        return (leases.c.holder == self._holder) | ~is_running


def _from_now(seconds: float) -> int:
    return round((time.time() + seconds) * 1_000_000)
