"""One attempt to hand a shipment to the station, over CoAP or MQTT. A failure is an InputError."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Protocol
from urllib.parse import urlencode

import aiocoap
from aiocoap.optiontypes import BlockOption

from moteseal.errors import InputError
from moteseal.support import defaults
from moteseal.support.serving.coap import BLOCK_SIZE
from moteseal.support.transport.over_coap import Coap
from moteseal.wire.broker import Broker, Delivery, Session
from moteseal.wire.signed_receipts import Consignment

_LARGEST_EXPONENT = 6  # which stands for BLOCK_SIZE
_MAX_ANSWER_SIZE = 1 << 16


class Carrier(Protocol):
    async def carry(self, sent: Consignment, patience: float) -> bytes:
        """The answer, unchecked. `patience` is for a protocol that does not retransmit."""

    def look_again(self) -> None:
        """What answers is not the station, which may have moved."""


class _Tuning(aiocoap.Reliable):  # type: ignore[misc]
    MAX_RETRANSMIT = 2  # so that an exchange ends within our timeout, and holds up no other


class _OverCoap:
    def __init__(self, coap: Coap, url: str) -> None:
        self._coap, self._url = coap, url

    async def carry(self, sent: Consignment, patience: float) -> bytes:
        """Each block has its own time limit, and is asked again alone after a 4.29."""
        url, content = f"{self._url}/{sent.route}?{urlencode(sent.fields())}", sent.message
        block = BlockOption.BlockwiseTuple(0, len(content) > BLOCK_SIZE, _LARGEST_EXPONENT)
        while True:
            piece = content[block.start : block.start + BLOCK_SIZE]
            reply = await self._post(url, payload=piece, block1=block if piece != content else None)
            if not (block.more and reply.code == aiocoap.CONTINUE):
                break
            more = len(content) > block.start + 2 * BLOCK_SIZE
            block = block._replace(block_number=block.block_number + 1, more=more)
        answer = b""
        while True:
            if reply.opt.content_format != aiocoap.ContentFormat.JSON:
                raise InputError(f"the answer is {reply.code}, with no receipt")
            answer, got = answer + bytes(reply.payload), reply.opt.block2
            if not (got and got.more and reply.payload and len(answer) < _MAX_ANSWER_SIZE):
                return answer
            reply = await self._post(url, block2=(got.block_number + 1, False, got.size_exponent))

    async def _post(self, url: str, **fields: Any) -> aiocoap.Message:
        async with self._coap.exchange(url, "no answer") as deadline:
            return await self._coap.ask(
                url, deadline, code=aiocoap.POST, transport_tuning=_Tuning(), **fields
            )

    def look_again(self) -> None:
        self._coap.host_of(self._url).doubt()


class _OverMqtt:
    """The broker's PUBACK counts for nothing. Only the station's receipt does."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._loop = asyncio.get_running_loop()
        self._awaited: dict[bytes | None, asyncio.Future[bytes]] = {}
        name = f"gateway{secrets.token_hex(8)}"
        self._receipts = broker.topic("receipts", name)
        self.session = Session(broker, name, [self._receipts], self._hear)

    async def carry(self, sent: Consignment, patience: float) -> bytes:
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
    coap = await Coap.open(defaults.TIMEOUT_SECONDS)
    try:
        yield _OverCoap(coap, station)
    finally:
        await asyncio.sleep(0)  # aiocoap cannot shut down with a request half cancelled
        await coap.close()
