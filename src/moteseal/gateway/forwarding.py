"""Joins the serial link to the uplink: messages go up, and the station's replies down."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from moteseal.errors import InputError
from moteseal.gateway.collecting import Collecting
from moteseal.gateway.latest import LatestReports
from moteseal.gateway.link import Link
from moteseal.gateway.sink import Sink
from moteseal.gateway.uplink import Uplink
from moteseal.mesh import wire
from moteseal.mesh.gateway import Reassembly
from moteseal.wire.frames import Frame, Kind


class Forwarder:
    """`open_uplink` is given the function that takes the station's orders."""

    def __init__(
        self,
        link: Link,
        sink: Sink,
        reports: LatestReports,
        loop: asyncio.AbstractEventLoop,
        open_uplink: Callable[[Callable[[bytes], object]], Uplink],
        timeout: float,
    ) -> None:
        self._sink, self._reports, self._loop = sink, reports, loop
        self._reassembly = Reassembly()
        self.serve = Collecting(link, sink, self._keep, timeout).serve
        self._heard: deque[bytes] = deque()
        self._saver = ThreadPoolExecutor(1, "saver")  # it waits for the disk, and keeps the order
        self.uplink = open_uplink(lambda order: loop.call_soon_threadsafe(self._pass_down, order))
        self.uplink.watch(lambda *pair: loop.call_soon_threadsafe(reports.note_receipt, *pair))
        self._keep_failure = link.listeners[Kind.RADIO]
        link.listeners[Kind.RADIO] = self._hear_radio
        sink.on_message = self._hear_mesh
        sink.questions.tell_station = self._save_soon
        self.uplink.watch(
            lambda *pair: loop.call_soon_threadsafe(sink.questions.note_receipt, *pair)
        )

    async def settle(self) -> None:
        """Waits until the station has answered all that was heard, or there is an obstacle."""
        await self._loop.run_in_executor(self._saver, lambda: None)
        await asyncio.wrap_future(self.uplink.settle())

    def close(self) -> None:
        self._saver.shutdown()
        self.uplink.close()

    def _pass_down(self, order: bytes) -> None:
        if not self._sink.shelf.keeps_back(order):
            self._sink.send(order)

    def _hear_radio(self, frame: Frame) -> None:
        self._keep_failure(frame)
        self._save_soon(frame.payload)

    def _hear_mesh(self, content: bytes) -> None:
        """What this gateway cannot read goes on as it is, since the station may be newer."""
        message = None
        with suppress(InputError):
            message = wire.parse(content)
        if isinstance(message, wire.Notice):
            self._hear_radio(Frame(Kind.RADIO, 0, 0, message.frame))
        elif not isinstance(message, wire.Piece):
            self._save_soon(content)
        elif report := self._reassembly.add(message):
            self._reports.add(report)
            self._save_soon(report)

    async def _keep(self, report: bytes) -> bool:
        return await self._loop.run_in_executor(self._saver, self._save, [report])

    def _save_soon(self, message: bytes) -> None:
        """What is heard during one commit shares the next."""
        self._heard.append(message)
        self._saver.submit(
            lambda: self._save([self._heard.popleft() for _ in range(len(self._heard))])
        )

    def _save(self, messages: list[bytes]) -> bool:
        """Whether the mote may forget them, as it may what is not for the station."""
        try:
            self.uplink.send_all(messages)
        except InputError:  # which the uplink has logged
            return False
        return True
