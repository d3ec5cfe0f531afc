"""The gateway as a whole: a serial port, two sockets, and the thread that serves them."""

import asyncio
import errno
import os
import socket
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

import serial

from moteseal import defaults
from moteseal.errors import InputError
from moteseal.gateway.coap import CoapRelay
from moteseal.gateway.http import HttpRelay
from moteseal.gateway.link import Link
from moteseal.serving.addresses import Addresses, listen
from moteseal.serving.quota import USUAL_LIMIT, RateLimit

if TYPE_CHECKING:
    from moteseal.gateway.broker import Broker
    from moteseal.gateway.folding import Folding
    from moteseal.gateway.forwarding import Forwarder
    from moteseal.gateway.uplink import Uplink

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Gateway:
    """Serves the mote on `port` from a thread of its own, until it is closed.

    A request that the mote has not answered within `timeout` seconds is given up. With a
    `station`, what the mote has for it is forwarded through `uplink`, and `folding` bundles
    its BLS reports.
    """

    def __init__(
        self,
        port: str | Path,
        addresses: Addresses | None = None,
        *,
        baud: int = defaults.BAUD,
        timeout: float = defaults.TIMEOUT_SECONDS,
        limit: RateLimit = USUAL_LIMIT,
        station: "str | Broker | None" = None,
        folding: "Folding | None" = None,
    ) -> None:
        wanted = addresses or Addresses()
        with ExitStack() as stack:
            line = stack.enter_context(_open_port(str(port), baud))
            udp = stack.enter_context(listen(socket.SOCK_DGRAM, wanted.host, wanted.coap_port))
            tcp = stack.enter_context(listen(socket.SOCK_STREAM, wanted.host, wanted.http_port))
            self.addresses = Addresses(wanted.host, udp.getsockname()[1], tcp.getsockname()[1])
            self._descriptor = line.fileno()
            self._link = Link(self._descriptor, str(port))
            self._relays: list[CoapRelay | HttpRelay | Forwarder] = [
                CoapRelay(self._link, udp, timeout, limit),
                HttpRelay(self._link, tcp, timeout, limit),
            ]
            self._loop = asyncio.new_event_loop()
            self.uplink = self._forward(station, udp, timeout, folding) if station else None
            self._resources = stack.pop_all()
        self._stopping = asyncio.Event()
        self._failure: Exception | None = None
        self._stopped = Future[None]()
        threading.Thread(target=self._run, name="gateway", daemon=True).start()

    @property
    def coap_url(self) -> str:
        return self.addresses.coap_url

    @property
    def http_url(self) -> str:
        return self.addresses.http_url

    def wait(self) -> None:
        """Returns once it is closed. Raises InputError if it stops because the mote has gone."""
        self._stopped.result()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._stopped.result()
            if self.uplink:
                self.uplink.close()
            self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _forward(
        self, station: "str | Broker", udp: socket.socket, timeout: float, folding: "Folding | None"
    ) -> "Uplink":
        from moteseal.gateway.forwarding import Forwarder  # most users need none of its imports

        host, port, *_ = udp.getsockname()
        own = Addresses(_LOOPBACK_OF.get(host, host), port)
        forwarder = Forwarder(self._link, self._loop, station, own.coap_url, timeout, folding)
        self._relays.append(forwarder)
        return forwarder.uplink

    def _run(self) -> None:
        try:
            with self._resources:
                self._loop.run_until_complete(self._serve())
        except Exception as error:
            self._failure = error
        finally:
            self._stopped.set_result(None)

    async def _serve(self) -> None:
        self._loop.add_reader(self._descriptor, self._read_port)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(relay.serve()) for relay in self._relays]
            await self._stopping.wait()
            self._loop.remove_reader(self._descriptor)
            for task in tasks:
                task.cancel()

    def _read_port(self) -> None:
        try:
            self._link.read()
        except InputError as error:
            self._failure = self._failure or error
            self._stopping.set()


def _open_port(port: str, baud: int) -> serial.Serial:
    if not 0 < baud < 2**31:
        raise InputError(f"{baud} is not a baud rate")
    try:
        return serial.Serial(port, baud, timeout=0, exclusive=True)
    except (serial.SerialException, ValueError) as error:
        number = getattr(error, "errno", None)
        if number == errno.EWOULDBLOCK:
            raise InputError(f"{port} is in use by another program") from None
        cause = os.strerror(number) if number else f"not a serial port that takes {baud} baud"
        raise InputError(f"{port}: {cause}") from None
