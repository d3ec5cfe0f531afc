"""Where announcements go: each in order, and until its target has accepted it."""

import logging
import queue
from typing import Any, Protocol

import httpx
import sqlalchemy as sql

from moteseal.errors import InputError
from moteseal.station.schema import announcements
from moteseal.station.store.leases import Lease
from moteseal.support.database import reading, writing
from moteseal.support.transport.over_http import UNPROXIED
from moteseal.wire.broker import Broker, Session

ANSWER_SECONDS = 5


class Target(Protocol):
    def send(self, payload: str) -> None:
        """Raises InputError unless it was accepted."""

    def close(self) -> None: ...


class Webhook:
    def __init__(self, url: str) -> None:
        logging.getLogger("httpx").setLevel(logging.WARNING)  # or it would log the URL
        headers = {"Content-Type": "application/json", "User-Agent": "moteseal"}
        self._client = httpx.Client(headers=headers, timeout=ANSWER_SECONDS, mounts=UNPROXIED)
        self._url = url

    def send(self, payload: str) -> None:
        """It follows no redirect, and reads no body."""
        try:
            with self._client.stream("POST", self._url, content=payload) as answer:
                if not answer.is_success:
                    raise InputError(f"it answers with status {answer.status_code}")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(str(error) or "it does not answer") from None

    def close(self) -> None:
        self._client.close()


class Topic:
    def __init__(self, broker: Broker, worker: str) -> None:
        self._topic = broker.topic("alerts")
        self._pubacks = queue.SimpleQueue[bool]()
        self._awaited: str | None = None
        self._session = Session(broker, f"{broker.prefix}-alerts-{worker}")
        self._session.on_published = lambda _, accepted: self._pubacks.put(accepted)
        self._session.start()

    def send(self, payload: str) -> None:
        """The session itself repeats what a lost connection left open, so that is only awaited."""
        if self._awaited not in (None, payload):  # another worker has sent it meanwhile
            self._await_puback()
        if self._awaited is None:
            self._session.ready.wait(ANSWER_SECONDS)
            if self._session.publish(self._topic, payload.encode()) is None:
                raise InputError("there is no connection")
            self._awaited = payload
        if not self._await_puback():
            raise InputError(f"the broker refuses {self._topic}")

    def close(self) -> None:
        self._session.close()

    def _await_puback(self) -> bool:
        try:
            accepted = self._pubacks.get(timeout=ANSWER_SECONDS)
        except queue.Empty:
            raise InputError("the broker does not answer") from None
        self._awaited = None
        return accepted


class Courier:
    """For one thread. Of several workers, only the one that has the lease delivers."""

    def __init__(self, engine: sql.Engine, name: str, target: Target) -> None:
        self._engine, self._target = engine, target
        self._oldest = (
            sql.select(*announcements.c["id", "payload"])
            .where(announcements.c.target == name)
            .order_by(announcements.c.id)
            .limit(1)
        )
        self.lease = Lease(engine, name)
        self._accepted: int | None = None

    def deliver_next(self) -> bool:
        """Whether there was one. Only a crash just after it was accepted makes it go twice."""
        if not (self._next() and self.lease.is_held() and (waiting := self._next())):
            return False
        id_, payload = waiting
        if id_ != self._accepted:
            self._target.send(payload)
            self._accepted = id_
        with writing(self._engine) as connection:
            connection.execute(announcements.delete().where(announcements.c.id == id_))
        return True

    def _next(self) -> Any:
        with reading(self._engine) as connection:
            return connection.execute(self._oldest).first()
