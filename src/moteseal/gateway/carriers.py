"""One attempt to hand a shipment to the station, over CoAP or MQTT. A failure is an InputError."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Protocol

from aiocoap import COAP_PORT
from aiocoap.util import hostportsplit

from moteseal.errors import InputError
from moteseal.gateway.blockwise import Post
from moteseal.support import defaults
from moteseal.support.transport.coap_hosts import Host
from moteseal.wire.broker import Broker, Delivery, Session
from moteseal.wire.shipments import ROOM
from moteseal.wire.signed_receipts import Consignment

_HEADERS_SIZE = 1024  # ample for a shipment's head, and its topics and properties

Chore = Callable[[], None]


class Carrier(Protocol):
    @property
    def room(self) -> int:
        """For the messages of one shipment, in bytes."""

    async def carry(self, sent: Consignment, patience: float, meanwhile: Chore) -> bytes:
        """The answer, unchecked. `patience` is for a protocol that does not retransmit.

        `meanwhile` runs once all is sent, while the station is at work.
        """

    def look_again(self) -> None:
        """What answers is not the station, which may have moved."""


class _OverCoap:
    room = ROOM

    def __init__(self, url: str) -> None:
        self._host = Host(url)

    async def carry(self, sent: Consignment, patience: float, meanwhile: Chore) -> bytes:
        query = [f"{name}={value}" for name, value in sent.fields().items()]
        try:
            async with asyncio.timeout(defaults.TIMEOUT_SECONDS):
                host, port = hostportsplit(await self._host.locate())
            found = socket.getaddrinfo(host, port or COAP_PORT, type=socket.SOCK_DGRAM)[0]
            with socket.socket(*found[:2]) as line:
                line.setblocking(False)
                line.connect(found[-1])
                post = Post(line, uri_path=[sent.route], uri_query=query)
                return await post.send(sent.message, meanwhile)
        except OSError as error:
            cause = error.strerror.lower() if error.strerror else str(error)
            raise InputError(cause or "no receipt has come from the station") from None

    def look_again(self) -> None:
        self._host.doubt()


class _OverMqtt:
    """The broker's PUBACK counts for nothing. Only the station's receipt does."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._loop = asyncio.get_running_loop()
        self._awaited: dict[bytes | None, asyncio.Future[bytes]] = {}
        name = f"gateway{secrets.token_hex(8)}"
        self._receipts = broker.topic("receipts", name)
        self.session = Session(broker, name, [self._receipts], self._hear)

    @property
    def room(self) -> int:
        return min(self.session.largest_packet - _HEADERS_SIZE, ROOM)

    async def carry(self, sent: Consignment, patience: float, meanwhile: Chore) -> bytes:
        receipt = self._loop.create_future()
        self._awaited = {sent.nonce.encode(): receipt}
        if not self.session.ready.is_set():
            await asyncio.to_thread(self.session.ready.wait, 1)
        number = self.session.publish(
            self._broker.topic("in", sent.route),
            sent.message,
            ResponseTopic=self._receipts,
            CorrelationData=sent.nonce.encode(),
            UserProperty=list(sent.fields().items()),
        )
        if number is None:
            raise InputError("there is no connection to the broker")
        self._loop.call_soon(meanwhile)
        await asyncio.wait([receipt], timeout=patience)
        if not receipt.done():
            raise TimeoutError
        return receipt.result()  # type: ignore[no-any-return]

    def look_again(self) -> None:
        """The session looks the broker up whenever it connects."""

    def _hear(self, delivery: Delivery) -> None:
        delivery.acknowledge()
        self._loop.call_soon_threadsafe(self._read, delivery)

    def _read(self, delivery: Delivery) -> None:
        if awaited := self._awaited.pop(delivery.correlation, None):
            awaited.set_result(delivery.payload)


@asynccontextmanager
async def open_carrier(station: str | Broker) -> AsyncIterator[Carrier]:
    if isinstance(station, Broker):
        over_mqtt = _OverMqtt(station)
        over_mqtt.session.start()
        try:
            yield over_mqtt
        finally:
            over_mqtt.session.close()
        return
    yield _OverCoap(station)
