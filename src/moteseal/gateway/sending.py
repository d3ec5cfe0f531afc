"""Carries a command frame to a gateway or a native node, and fetches its failure reports."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import urlsplit

import aiocoap

from moteseal.command import wire
from moteseal.support import defaults
from moteseal.support.transport import check_url
from moteseal.support.transport.exchange import unavailable
from moteseal.support.transport.over_coap import Coap
from moteseal.wire.verdicts import Verdict

__all__ = ["Verdict", "fetch_failure_reports", "send_frame"]


def send_frame(url: str, frame: bytes, *, timeout: float = defaults.TIMEOUT_SECONDS) -> Verdict:
    """Waits for the verdict on a command or a revocation. Raises InputError if none comes.

    Only the host and port of the coap:// `url` count, so the URL of the node's reports will do.
    """
    return asyncio.run(_send(url, frame, timeout))


async def _send(url: str, message: bytes, timeout: float) -> Verdict:
    """A node may have the frame of a long revocation and lack its list, so that always follows."""
    frame, *chunks = wire.frames_of(message)
    async with _asking(url, "/command", aiocoap.POST, timeout) as ask:
        verdict = _verdict(url, await ask(frame))
        if verdict in (Verdict.ACTED, Verdict.FLOODED, Verdict.REPLAYED):
            for chunk in chunks:
                taken = _verdict(url, await ask(chunk))
                if taken is Verdict.NOTED and frame[0] == wire.LONG_REVOCATION:
                    continue  # the node has this part of the list already
                if verdict is not Verdict.REPLAYED and taken is not verdict:
                    raise unavailable(url, "it took only the start of the message")
    return verdict


def _verdict(url: str, answer: bytes) -> Verdict:
    try:
        (number,) = answer
        return Verdict(number)
    except ValueError:
        raise unavailable(url, "its verdict is unknown to this moteseal") from None


def fetch_failure_reports(url: str, *, timeout: float = defaults.TIMEOUT_SECONDS) -> list[bytes]:
    """The latest failure-report frames, oldest first and unchecked."""
    rest = asyncio.run(_fetch(url, timeout))
    frames = []
    while rest:
        size, rest = rest[0], rest[1:]
        if size > len(rest):
            raise unavailable(url, "its list of failure reports is cut short")
        frames.append(rest[:size])
        rest = rest[size:]
    return frames


async def _fetch(url: str, timeout: float) -> bytes:
    async with _asking(url, "/failures", aiocoap.GET, timeout) as ask:
        return await ask(b"")


@asynccontextmanager
async def _asking(
    url: str, path: str, method: aiocoap.Code, timeout: float
) -> AsyncIterator[Callable[[bytes], Awaitable[bytes]]]:
    check_url(url, ("coap",))
    coap = await Coap.open(timeout)
    try:
        yield partial(_ask, coap, f"coap://{urlsplit(url).netloc}{path}", method)
    finally:
        await coap.close()


async def _ask(coap: Coap, url: str, method: aiocoap.Code, payload: bytes) -> bytes:
    async with coap.exchange(url) as deadline:
        reply = await coap.ask(url, deadline, code=method, payload=payload)
    if reply.code == aiocoap.NOT_FOUND:
        raise unavailable(url, "the node takes no commands", not_found=True)
    if not reply.code.is_successful():
        raise unavailable(url, reply.code)
    return bytes(reply.payload)
