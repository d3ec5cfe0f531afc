"""The gateway's side of a mesh's sink: messages come up unasked, and go down one at a time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from moteseal.gateway.link import (
    FrameLostError,
    Link,
    NoRoomError,
    UnknownKindError,
    with_retries,
)
from moteseal.gateway.questions import Questions
from moteseal.mesh.shelf import WANT, Shelf
from moteseal.support.trouble import Trouble
from moteseal.wire.frames import Frame, Kind

_MAX_WAITING = 1024
_RETRY_SECONDS = 0.1


class Sink:
    """Whatever is on the line, which may turn out to be a sensor node, or be swapped for one.

    A message that the sink has not taken within `timeout` seconds is dropped: its node asks again.
    """

    def __init__(self, link: Link, timeout: float) -> None:
        self.name = f"the sink on {link.name}"
        self.is_known = False
        self.shelf = Shelf()
        self.questions = Questions()
        self.on_message: Callable[[bytes], object] = lambda _: None
        self._link, self._timeout = link, timeout
        self._trouble = Trouble(self.name)
        self._heard, self._hearing = 0, asyncio.Event()
        self._waiting: deque[tuple[bytes, float]] = deque(maxlen=_MAX_WAITING)
        self._has_work, self._rests = asyncio.Event(), asyncio.Event()
        link.listeners[Kind.MESH] = self._hear

    async def is_there(self) -> bool:
        """Asks, unless it is known. For when the mote has refused what a sensor node takes."""
        if not self.is_known:
            with suppress(FrameLostError):
                greeting = b"".join(await with_retries(partial(self._exchange, b"")))
                self.is_known = True
                if any(greeting[:1]):
                    self._trouble.note("it has not started; flash it with an export for a mesh")
        return self.is_known

    async def give(self, message: bytes) -> None:
        """Raises FrameLostError, or a kind of it, unless the sink has taken the message."""
        await with_retries(partial(self._exchange, message))

    def send(self, message: bytes) -> None:
        """Gives it in its turn, and waits for room."""
        self._waiting.append((message, time.monotonic() + self._timeout))
        self._has_work.set()

    async def serve(self) -> None:
        while True:
            self._has_work.clear()
            while self._waiting and await self._give_first():
                pass
            if not self._has_work.is_set():
                self._rests.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_SECONDS if self._waiting else None):
                    await self._has_work.wait()

    async def await_heard(self, count: int) -> None:
        while self._heard < count:
            self._hearing.clear()
            await self._hearing.wait()

    async def flush(self) -> bool:
        """Gives the sink all that it has room for now. Returns whether that was all."""
        self._rests.clear()
        self._has_work.set()
        await self._rests.wait()
        return not self._waiting

    async def _give_first(self) -> bool:
        """False if it must wait for room."""
        message, deadline = first = self._waiting.popleft()
        try:
            async with asyncio.timeout(self._timeout):
                if time.monotonic() < deadline:
                    await self.give(message)
                    self._trouble.clear()
                else:
                    self._trouble.note("it has no room for the station's replies")
        except NoRoomError:
            self._waiting.appendleft(first)
            return False
        except TimeoutError:
            self._trouble.note("it does not answer")
        except FrameLostError:
            self._trouble.note("it does not take the station's replies")
        return True

    async def _exchange(self, message: bytes) -> list[bytes]:
        try:
            return await self._link.exchange(Kind.MESH, 0, message)
        except UnknownKindError:
            self.is_known = False
            raise

    def _hear(self, frame: Frame) -> None:
        if frame.sequence == 0:
            self.is_known = True
            if frame.payload[:1] != bytes([WANT]):
                self.on_message(frame.payload)
            elif reply := self.shelf.reply_to(frame.payload):
                self.send(reply)
            self._heard += 1
            self._hearing.set()
