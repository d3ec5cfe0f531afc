"""One attempt to hand a message to the station, over CoAP or MQTT. A failure is an InputError."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import aiocoap

from moteseal import defaults
from moteseal.client.exchange import exchange
from moteseal.client.over_coap import ask, close_context, open_context
from moteseal.errors import InputError
from moteseal.gateway.broker import Broker, Delivery, Session
from moteseal.gateway.receipts import Bulletin, Receipt, Route, digest_of
from moteseal.gateway.trouble import log

OrderSink = Callable[[Sequence[bytes]], None]

_POLL_SECONDS = 1.0


class Carrier(Protocol):
    async def carry(self, route: Route, message: bytes, patience: float) -> Receipt:
        """`patience` is how long to wait, for a protocol that does not retransmit by itself."""

    async def fetch_orders(self) -> None:
        """Passes on the orders that the station has now, unless they come by themselves."""


class _Tuning(aiocoap.Reliable):  # type: ignore[misc]
    MAX_RETRANSMIT = 2  # so that an exchange ends within our timeout, and holds up no other


class _OverCoap:
    def __init__(self, context: aiocoap.Context, url: str, sink: OrderSink) -> None:
        self._context, self._url, self._sink = context, url, sink
        self._query = ""
        self._fetching = asyncio.Lock()

    async def carry(self, route: Route, message: bytes, patience: float) -> Receipt:
        receipt = Receipt.decode(await self._ask(aiocoap.POST, route, message))
        if receipt.digest != digest_of(message):
            raise InputError("the station's receipt is for another message")
        return receipt

    async def fetch_orders(self) -> None:
        async with self._fetching:
            while True:
                bulletin = Bulletin.decode(await self._ask(aiocoap.GET, f"orders{self._query}"))
                self._sink(bulletin.orders)
                asked, self._query = self._query, f"?after={bulletin.cursor}"
                if asked == self._query or not bulletin.orders:
                    return

    async def poll(self) -> None:
        while True:
            with suppress(InputError):  # the next message to be carried shows the cause
                await self.fetch_orders()
            await asyncio.sleep(_POLL_SECONDS)

    async def _ask(self, method: aiocoap.Code, path: str, payload: bytes = b"") -> bytes:
        url, failures = f"{self._url}/{path}", (aiocoap.error.Error,)
        async with exchange("no answer", defaults.TIMEOUT_SECONDS, failures) as deadline:
            fields = {"code": method, "uri": url, "payload": payload, "transport_tuning": _Tuning()}
            reply = await ask(self._context, deadline, blocks=True, **fields)
        if reply.opt.content_format != aiocoap.ContentFormat.JSON:
            raise InputError(f"the answer is {reply.code}, with no receipt")
        return bytes(reply.payload)


class _OverMqtt:
    """The broker's PUBACK counts for nothing. Only the station's receipt does."""

    def __init__(self, broker: Broker, sink: OrderSink) -> None:
        self._broker, self._sink = broker, sink
        self._loop = asyncio.get_running_loop()
        self._awaited: dict[str, asyncio.Future[Receipt]] = {}
        name = f"gateway{secrets.token_hex(8)}"
        self._receipts = broker.topic("receipts", name)
        self.session = Session(broker, name, [self._receipts, broker.topic("orders")], self._hear)

    async def carry(self, route: Route, message: bytes, patience: float) -> Receipt:
        receipt = self._loop.create_future()
        self._awaited = {digest_of(message): receipt}
        if not self.session.ready.is_set():
            await asyncio.to_thread(self.session.ready.wait, 1)
        topic = self._broker.topic("in", route)
        if self.session.publish(topic, message, ResponseTopic=self._receipts) is None:
            raise InputError("there is no connection to the broker")
        await asyncio.wait([receipt], timeout=patience)
        if not receipt.done():
            raise TimeoutError
        return receipt.result()  # type: ignore[no-any-return]

    async def fetch_orders(self) -> None:
        """The broker sends them as they are given."""

    def _hear(self, delivery: Delivery) -> None:
        delivery.acknowledge()
        self._loop.call_soon_threadsafe(self._read, delivery)

    def _read(self, delivery: Delivery) -> None:
        try:
            if delivery.topic != self._receipts:
                self._sink(Bulletin.decode(delivery.payload).orders)
                return
            receipt = Receipt.decode(delivery.payload)
        except InputError as error:
            log.warning("%s: %s", self._broker.url, error)
            return
        if awaited := self._awaited.pop(receipt.digest, None):
            awaited.set_result(receipt)


@asynccontextmanager
async def open_carrier(station: str | Broker, sink: OrderSink) -> AsyncIterator[Carrier]:
    if isinstance(station, Broker):
        over_mqtt = _OverMqtt(station, sink)
        over_mqtt.session.start()
        try:
            yield over_mqtt
        finally:
            over_mqtt.session.close()
        return
    context = await open_context()
    over_coap = _OverCoap(context, station, sink)
    polling = asyncio.create_task(over_coap.poll())
    try:
        yield over_coap
    finally:
        polling.cancel()
        await asyncio.wait([polling])  # aiocoap cannot shut down with a request half cancelled
        await close_context(context)
