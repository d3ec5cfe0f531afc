"""Runs queries for HTTP in a few threads, and stops those whose client has gone."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import sqlalchemy as sql
from starlette.exceptions import HTTPException
from starlette.requests import Request

from moteseal.errors import InputError
from moteseal.support.database.interruption import Cancellation
from moteseal.support.serving.quota import RETRY_SECONDS

_Result = TypeVar("_Result")

MAX_QUERIES = 32
"""That have no first row yet. Those beyond are refused, so that /health always has room."""
UNREADABLE = (InputError, OSError, sql.exc.TimeoutError)

_THREADS = 2  # and so connections: the rest of the engine's pool is for ingest

_log = logging.getLogger(__name__)


class Readers:
    """For one event loop."""

    def __init__(self, engine: sql.Engine) -> None:
        self._engine = engine
        self._threads = ThreadPoolExecutor(_THREADS, "station-reader")
        self._queries = 0

    async def run(self, request: Request, query: Callable[[sql.Engine], _Result]) -> _Result:
        """Raises HTTPException, while a status can still say how it went."""
        if self._queries == MAX_QUERIES:
            retry = {"Retry-After": str(RETRY_SECONDS)}
            raise HTTPException(503, "too many requests are waiting\n", retry)
        self._queries += 1
        cancellation = Cancellation(self._engine)
        result = asyncio.wrap_future(self._threads.submit(query, cancellation.engine))
        gone = asyncio.create_task(_left(request))
        try:
            either: list[asyncio.Future[Any]] = [result, gone]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise HTTPException(503, "nobody waits for the answer\n")
            return result.result()
        except UNREADABLE as error:
            _log.warning("a query failed: %s", error)
            raise HTTPException(503, "the database cannot be read now\n") from None
        finally:
            self._queries -= 1
            gone.cancel()
            if result.cancel():
                await asyncio.to_thread(cancellation.cancel)

    async def stream(
        self, request: Request, query: Callable[[sql.Engine], Iterator[str]]
    ) -> AsyncIterator[str]:
        """As `run`, up to the first piece."""

        def begin(engine: sql.Engine) -> tuple[str, Iterator[str]]:
            pieces = query(engine)
            return next(pieces, ""), pieces

        return self._rest(*await self.run(request, begin))

    async def _rest(self, piece: str, pieces: Iterator[str]) -> AsyncIterator[str]:
        """Between pieces, a reader has neither a thread nor a connection."""
        while piece:
            yield piece
            piece = await asyncio.wrap_future(self._threads.submit(next, pieces, ""))


async def _left(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
