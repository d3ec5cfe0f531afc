"""Runs an ASGI application under uvicorn, which by itself waits for a slow client for ever.

Its options cannot keep the limits of docs/limits.md, so we extend its classes. No timeout covers a
request that stalls or an answer that is not read. `limit_concurrency` counts stalled connections,
which then lock everyone out. `h11_max_incomplete_event_size` passes a head that arrives whole.
"""

import asyncio
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

import uvicorn
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from moteseal.support.serving.patience import CLIENT_SECONDS, MAX_CLIENTS, Patience
from moteseal.support.serving.quota import RETRY_SECONDS, USUAL_LIMIT, Quota, RateLimit
from moteseal.support.serving.senders import sender_of

MAX_REQUEST_SIZE = 16384
MAX_ANSWERING = 256
MAX_SLOW_READERS = 64
READER_SECONDS = 60.0

_PIECE_SIZE = 1 << 16
_ACCEPTED_AT_ONCE = 16
_STOP_SECONDS = 3
_RETRY = {"Retry-After": str(RETRY_SECONDS)}
_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\n"
    b"Content-Length: 0\r\nConnection: close\r\n\r\n"
)


def busy() -> Response:
    return PlainTextResponse("too many requests are waiting\n", 503, _RETRY)


def _too_many() -> Response:
    return PlainTextResponse("too many requests from this address\n", 429, _RETRY)


@contextmanager
def serve(
    app: ASGIApp,
    listener: socket.socket,
    limit: RateLimit = USUAL_LIMIT,
    *,
    half_close: bool = False,
    tls: ssl.SSLContext | None = None,
) -> Iterator[None]:
    """Serves from a thread of its own.

    A client that ends its side of the connection has gone; or, with `half_close`, still gets its
    answer, which must then close the connection.
    """
    # Connections inherit both. Without the first, a body waits 40 ms behind its headers. Without
    # the second, the kernel takes megabytes, and a steady reader seems to make no progress.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _PIECE_SIZE)
    clients = _Clients(limit)
    plain = partial(_Connection, clients, half_close)
    protocol = partial(_Handshake, tls, clients, plain) if tls else plain
    settings = uvicorn.Config(
        app,
        http=cast(type[asyncio.Protocol], protocol),
        loop="asyncio",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_ACCEPTED_AT_ONCE,
        timeout_graceful_shutdown=_STOP_SECONDS,
    )
    server = _Server(settings)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """asyncio has one number for the kernel's queue and for how many it accepts at once.
        A burst must wait in that queue, or it would use up descriptors and push itself out."""
        await super().startup(sockets)
        for listener in sockets or []:
            listener.listen(socket.SOMAXCONN)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Readers are cut off before uvicorn cancels their answers, which it logs as a fault."""
        asyncio.get_running_loop().call_later(_STOP_SECONDS / 2, self._cut_off)
        await super().shutdown(sockets)

    def _cut_off(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


class _Clients:
    """Readers are apart, so that silent connections cannot cut an answer short."""

    def __init__(self, limit: RateLimit) -> None:
        self.quota = Quota(limit, MAX_ANSWERING)
        self.writers = Patience(MAX_CLIENTS, CLIENT_SECONDS)
        self.readers = Patience(MAX_SLOW_READERS, READER_SECONDS)
        self.answering = 0


class _Handshake(asyncio.Protocol):
    """Starts TLS. uvicorn would show us a connection only after that, and so wait for any number
    of clients that never finish."""

    def __init__(
        self,
        context: ssl.SSLContext,
        clients: _Clients,
        connect: Callable[..., "_Connection"],
        **arguments: Any,
    ) -> None:
        self._context, self._waiting = context, clients.writers
        self._connect = partial(connect, **arguments)
        self._early = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._task = asyncio.create_task(self._secure(cast(asyncio.Transport, transport)))

    def data_received(self, data: bytes) -> None:
        self._early += data

    async def _secure(self, plain: asyncio.Transport) -> None:
        loop = asyncio.get_running_loop()
        self._waiting.begin(plain.abort, sender_of(plain.get_extra_info("peername")))
        try:
            secured = await loop.start_tls(plain, self, self._context, server_side=True)
        except OSError:
            return
        finally:
            self._waiting.end(plain.abort)
        if secured and not plain.is_closing():
            secured.set_protocol(connection := self._connect())
            connection.connection_made(secured)
            if self._early:
                connection.data_received(self._early)


class _Connection(H11Protocol):
    """At any time it waits for the client to send, for the client to read, or for the answer."""

    def __init__(self, clients: _Clients, half_close: bool, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._clients, self._application = clients, self.app
        self.app = self._answer
        self._half_close = half_close
        self._sender = ""
        self._answering = 0
        self._refused = self._lost = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._sender = sender_of(self.client)
        # Any byte unsent pauses the answer. With TLS that takes reaching the limit, not passing it.
        transport.set_write_buffer_limits(1 if self.scheme == "https" else 0, 0)
        self._note_wait()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._lost = True
        self._note_wait()

    def eof_received(self) -> bool:  # type: ignore[override]
        return self._half_close and bool(self.cycle) and not self.cycle.response_complete

    def pause_writing(self) -> None:
        super().pause_writing()
        self._note_wait()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._note_wait()

    def data_received(self, data: bytes) -> None:
        if self._refused:  # to close with bytes unread could lose the refusal
            return
        unparsed, _ = self.conn.trailing_data
        if len(unparsed) + len(data) <= MAX_REQUEST_SIZE:
            super().data_received(data)
        elif self.cycle and not self.cycle.response_complete:
            self._drop()
        else:
            self._refused = True
            self.transport.write(_TOO_LARGE)
            with suppress(OSError, NotImplementedError):  # TLS has no half close
                self.transport.write_eof()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._clients.answering >= MAX_ANSWERING:
            await self._run(busy(), scope, receive, send)
        elif not self._clients.quota.admit(self._sender):
            await self._run(_too_many(), scope, receive, send)
        else:
            try:
                await self._run(self._application, scope, receive, send)
            finally:
                self._clients.quota.release(self._sender)

    async def _run(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        self._count_answers(1)
        try:
            await app(scope, receive, partial(_send_in_pieces, send))
        finally:
            self._count_answers(-1)

    def _count_answers(self, change: int) -> None:
        self._answering += change
        self._clients.answering += change
        self._note_wait()

    def _note_wait(self) -> None:
        reading = self.flow.write_paused
        sending = not (reading or self._answering)
        for patience, waits in (self._clients.readers, reading), (self._clients.writers, sending):
            if waits and not self._lost:
                patience.begin(self._drop, self._sender)
            else:
                patience.end(self._drop)

    def _drop(self) -> None:
        self.transport.abort()


async def _send_in_pieces(send: Send, message: Message) -> None:
    """Each piece that a reader takes renews its time, however large the whole is."""
    body = message.get("body", b"")
    last = max(len(body) - 1, 0) // _PIECE_SIZE * _PIECE_SIZE
    for start in range(0, last, _PIECE_SIZE):
        await send({**message, "body": body[start : start + _PIECE_SIZE], "more_body": True})
    await send({**message, "body": body[last:]} if last else message)
