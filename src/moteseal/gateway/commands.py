"""POST /command and GET /failures, which the gateway serves itself: a command and its CoAP header
together would not fit a small mote's buffer. Only the mote can tell a true frame from a false."""

import asyncio
import os
from collections import deque
from contextlib import suppress
from functools import partial

import aiocoap

from moteseal.command import wire
from moteseal.gateway.floods import Floods
from moteseal.gateway.link import (
    FrameLostError,
    Link,
    UnknownKindError,
    with_retries,
)
from moteseal.gateway.sink import Sink
from moteseal.support.serving.coap import is_request, objection_to, parse, reply_to
from moteseal.wire.frames import Frame, Kind
from moteseal.wire.verdicts import Verdict

NO_ADDRESS = 0xFFFF

_REQUEST_ID_SIZE = 4
_MAX_FAILURES = 8
_ROUTES = {(aiocoap.POST, ("command",)), (aiocoap.GET, ("failures",)), (aiocoap.GET, ("station",))}


def find_request(datagram: bytes) -> aiocoap.Message | None:
    """None for all but these requests. The rest is for the mote to answer or refuse."""
    if not any(path.encode() in datagram for _, (path,) in _ROUTES):
        return None
    request = parse(datagram)
    if request is None or not is_request(request) or objection_to(request):
        return None
    return request if (request.code, request.opt.uri_path) in _ROUTES else None


class CommandRoutes:
    def __init__(self, link: Link, sink: Sink) -> None:
        self._link, self._sink = link, sink
        self._turn = asyncio.Lock()  # the mote remembers one request ID
        self._floods = Floods(sink)
        self._failures: deque[bytes] = deque(maxlen=_MAX_FAILURES)
        link.listeners[Kind.RADIO] = self._hear

    async def answer(self, request: aiocoap.Message) -> bytes:
        """The reply's datagram. Raises FrameLostError if the mote's verdict is unknown."""
        if request.opt.uri_path == ("station",):
            return await self._sink.questions.answer(request)
        if request.code == aiocoap.GET:
            listed = b"".join(bytes([len(frame)]) + frame for frame in self._failures)
            return reply_to(request, aiocoap.CONTENT, listed)
        if not self._sink.is_known:
            with suppress(UnknownKindError):
                return reply_to(request, aiocoap.CHANGED, await self._post(request.payload))
        if not await self._sink.is_there():
            return reply_to(request, aiocoap.NOT_FOUND)
        return reply_to(request, aiocoap.CHANGED, bytes([await self._floods.take(request.payload)]))

    async def _post(self, frame: bytes) -> bytes:
        """Each attempt has the same request ID, so the mote repeats its verdict, not "replayed"."""
        if not 0 < len(frame) <= wire.FRAME_MAX:
            return bytes([Verdict.MALFORMED])
        request = os.urandom(_REQUEST_ID_SIZE) + frame
        async with self._turn:
            answers = await with_retries(
                partial(self._link.exchange, Kind.COMMAND, NO_ADDRESS, request)
            )
        if len(answers) != 1:
            raise FrameLostError
        return answers[0]

    def _hear(self, frame: Frame) -> None:
        """There is no radio for the mote's relays and beacons."""
        if 0 < len(frame.payload) <= wire.FRAME_MAX and frame.payload[0] == wire.REPORT:
            self._failures.append(frame.payload)
