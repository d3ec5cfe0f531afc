"""GET and Observe over CoAP. We join blocks ourselves, since aiocoap sets no limit on size."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self
from urllib.parse import urlsplit

import aiocoap

from moteseal.errors import InputError
from moteseal.support.transport.coap_hosts import Host
from moteseal.support.transport.exchange import (
    check_size,
    declined,
    exchange,
    unavailable,
    wait_to_retry,
)

QUIET_SECONDS = 60.0
"""A node that restarts forgets its observers, so after this much silence we register again."""

_USUAL_MAX_AGE = 60


async def _close_context(context: aiocoap.Context) -> None:
    """aiocoap forgets its receiver before it closes its sockets, so a datagram that comes between
    would print a traceback. Only one context of a loop may be closing at a time."""
    loop = asyncio.get_running_loop()
    usual = loop.get_exception_handler()

    def drop_late_datagrams(loop: asyncio.AbstractEventLoop, details: dict[str, Any]) -> None:
        if isinstance(details.get("exception"), AttributeError):
            return
        if usual:
            usual(loop, details)
        else:
            loop.default_exception_handler(details)

    loop.set_exception_handler(drop_late_datagrams)
    try:
        await context.shutdown()
    finally:
        loop.set_exception_handler(usual)


async def _waited_out(reply: aiocoap.Message, deadline: asyncio.Timeout) -> bool:
    """Whether it is a 4.29 (RFC 8516), and it is now time to send the request again."""
    if reply.code != aiocoap.TOO_MANY_REQUESTS:
        return False
    seconds = _USUAL_MAX_AGE if reply.opt.max_age is None else reply.opt.max_age
    return await wait_to_retry(min(seconds, 2**32), deadline)


class Coap:
    def __init__(self, context: aiocoap.Context, timeout: float) -> None:
        self._context = context
        self._timeout = timeout
        self._hosts: dict[str, Host] = {}

    @classmethod
    async def open(cls, timeout: float) -> Self:
        # This transport connects a socket to each peer, and so listens to nobody else.
        return cls(await aiocoap.Context.create_client_context(transports=["simple6"]), timeout)

    async def close(self) -> None:
        await _close_context(self._context)

    @asynccontextmanager
    async def exchange(self, url: str, subject: str = "") -> AsyncIterator[asyncio.Timeout]:
        """Its errors name `subject`, or else the URL. After one, the host is looked up again."""
        try:
            async with exchange(subject or url, self._timeout, (aiocoap.error.Error,)) as deadline:
                yield deadline
        except InputError:
            self.host_of(url).doubt()
            raise

    async def ask(self, url: str, deadline: asyncio.Timeout, **fields: object) -> aiocoap.Message:
        """The reply to a request of these fields."""
        while True:
            message = await self._message(url, **fields)
            reply = await self._context.request(message, handle_blockwise=False).response
            if not await _waited_out(reply, deadline):
                return reply

    def host_of(self, url: str) -> Host:
        return self._hosts.setdefault(urlsplit(url).netloc, Host(url))

    async def get(self, url: str, limit: int) -> bytes:
        async with self.exchange(url) as deadline:
            return await self._whole(url, await self._get(url, deadline), limit, deadline)

    async def observe(self, url: str, limit: int) -> AsyncGenerator[bytes, None]:
        """Never ends by itself, and may give the same report more than once."""
        while True:
            async with self.exchange(url) as deadline:
                while True:
                    message = await self._message(url, code=aiocoap.GET, observe=0)
                    request = self._context.request(message, handle_blockwise=False)
                    notifications = aiter(request.observation)
                    reply = await request.response
                    if not await _waited_out(reply, deadline):
                        break
            try:
                if reply.code.is_successful() and reply.opt.observe is None:
                    raise unavailable(url, "it accepts no further observer")
                while reply is not None:
                    async with self.exchange(url) as deadline:
                        content = await self._whole(url, reply, limit, deadline)
                    yield content
                    reply = await _next_notification(notifications)
            finally:
                if not request.observation.cancelled:
                    request.observation.cancel()

    async def _message(self, url: str, **fields: object) -> aiocoap.Message:
        message = aiocoap.Message(uri=url, **fields)
        message.unresolved_remote = await self.host_of(url).locate()
        return message

    async def _get(self, url: str, deadline: asyncio.Timeout, **options: Any) -> aiocoap.Message:
        return await self.ask(url, deadline, code=aiocoap.GET, **options)

    async def _whole(
        self, url: str, reply: aiocoap.Message, limit: int, deadline: asyncio.Timeout
    ) -> bytes:
        content, version = bytearray(), reply.opt.etag
        while True:
            if reply.code != aiocoap.CONTENT:
                status = int(reply.code.dotted.replace(".", ""))
                raise declined(url, status, reply.code, reply.payload)
            block = reply.opt.block2
            if (block.start if block else 0) != len(content):
                raise unavailable(url, "its blocks do not fit together")
            if reply.opt.etag != version:  # the node signed a new report between two blocks
                reply = await self._get(url, deadline)
                content, version = bytearray(), reply.opt.etag
                continue
            content += reply.payload
            check_size(url, content, limit)
            if not (block and block.more):
                return bytes(content)
            following = (block.block_number + 1, False, block.size_exponent)
            reply = await self._get(url, deadline, block2=following)


async def _next_notification(notifications: Any) -> aiocoap.Message | None:
    """None when it is time to register again."""
    with suppress(TimeoutError, StopAsyncIteration, aiocoap.error.Error):
        async with asyncio.timeout(QUIET_SECONDS):
            return await anext(notifications)
    return None
