"""The gateway as a whole: a serial port, two sockets, and the thread that serves them."""

import asyncio
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from moteseal.gateway.coap import CoapRelay
from moteseal.gateway.collecting import Declining
from moteseal.gateway.latest import LatestReports
from moteseal.gateway.link import Link
from moteseal.gateway.port import Port
from moteseal.gateway.sink import Sink
from moteseal.support import defaults
from moteseal.support.serving.addresses import Addresses, listen
from moteseal.support.serving.quota import USUAL_LIMIT, RateLimit

if TYPE_CHECKING:
    from moteseal.gateway.forwarding import Forwarder
    from moteseal.gateway.uplink import Uplink


class Gateway:
    """Serves the sensor node on `port`, or the whole mesh of a sink, from a thread of its own,
    until it is closed. It outlives the port, and opens it again when it returns.

    A request that the mote has not answered within `timeout` seconds is given up. What the mote
    has for a station goes through the Uplink that `uplink` makes of a function for orders.
    """

    def __init__(
        self,
        port: str | Path,
        addresses: Addresses | None = None,
        *,
        baud: int = defaults.BAUD,
        timeout: float = defaults.TIMEOUT_SECONDS,
        limit: RateLimit = USUAL_LIMIT,
        uplink: "Callable[[Callable[[bytes], object]], Uplink] | None" = None,
    ) -> None:
        # These imports are slow, and most users of this package need none of them.
        from moteseal.gateway.http import HttpRelay
        from moteseal.support.serving import asgi

        wanted = addresses or Addresses()
        with ExitStack() as stack:
            line = stack.enter_context(closing(Port(str(port), baud)))
            udp = stack.enter_context(listen(socket.SOCK_DGRAM, wanted.host, wanted.coap_port))
            tcp = stack.enter_context(listen(socket.SOCK_STREAM, wanted.host, wanted.http_port))
            self.addresses = Addresses(wanted.host, udp.getsockname()[1], tcp.getsockname()[1])
            self._loop = asyncio.new_event_loop()
            link = Link(line.write, str(port))
            self._sink = sink = Sink(link, timeout)
            reports = LatestReports(sink, timeout)
            self._jobs: list[Callable[[], Coroutine[None, None, None]]] = [
                partial(line.serve, link.feed),
                CoapRelay(link, sink, reports, udp, timeout, limit).serve,
                sink.serve,
            ]
            self._forwarder: Forwarder | None = None
            if uplink:
                from moteseal.gateway import forwarding

                self._forwarder = forwarding.Forwarder(
                    link, sink, reports, self._loop, uplink, timeout
                )
            self._jobs.append((self._forwarder or Declining(link, sink)).serve)
            self._http = HttpRelay(link, sink, reports, self._loop, timeout)
            self._serving_http = ExitStack()
            self._serving_http.enter_context(asgi.serve(self._http, tcp, limit, half_close=True))
            self._resources = stack.pop_all()
        self._stopping = asyncio.Event()
        self._failure: Exception | None = None
        self._stopped = Future[None]()
        threading.Thread(target=self._run, name="gateway", daemon=True).start()

    @property
    def uplink(self) -> "Uplink | None":
        return self._forwarder.uplink if self._forwarder else None

    @property
    def coap_url(self) -> str:
        return self.addresses.coap_url

    @property
    def http_url(self) -> str:
        return self.addresses.http_url

    def give(self, message: bytes) -> None:
        """Passes a routed message to the sink, as if the station had sent it. For any thread."""
        self._loop.call_soon_threadsafe(self._sink.send, message)

    def settle(self, heard: int) -> Future[bool]:
        """For an emulated mesh, whose time stands still meanwhile. It is done when the sink's first
        `heard` messages have had their replies, or there is an obstacle between here and the
        station. Its result is False if the sink has no room for a reply yet."""
        return asyncio.run_coroutine_threadsafe(self._settle(heard), self._loop)

    async def _settle(self, heard: int) -> bool:
        await self._sink.await_heard(heard)
        if self._forwarder:
            await self._forwarder.settle()
        return await self._sink.flush()

    def wait(self) -> None:
        """Returns once it is closed. Raises InputError if the mote speaks another version."""
        self._stopped.result()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._stopped.result()
            if self._forwarder:
                self._forwarder.close()
            self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        try:
            with self._resources:
                self._loop.run_until_complete(self._serve())
        except Exception as error:
            self._failure = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
        finally:
            self._stopped.set_result(None)

    async def _serve(self) -> None:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job()) for job in self._jobs]
            try:
                await self._stopping.wait()
            finally:  # the HTTP server's last answers come from this loop
                self._http.give_up()
                await asyncio.to_thread(self._serving_http.close)
            for task in tasks:
                task.cancel()
