"""GET /station?QUESTION. The station signs its answer, so the gateway only carries both."""

import asyncio
from collections.abc import Callable

import aiocoap

from moteseal.errors import InputError
from moteseal.mesh.outcomes import parse_question
from moteseal.support.serving.coap import reply_to
from moteseal.wire.receipts import Receipt, Status

_STATEMENTS_KEPT = 64
_NOT_NOW = (Status.LATER, Status.BUSY)


class Questions:
    """For one event loop."""

    def __init__(self) -> None:
        self.tell_station: Callable[[bytes], object] | None = None
        self._waiting: dict[bytes, list[asyncio.Future[Receipt]]] = {}
        self._statements: dict[bytes, bytes] = {}  # for clients that take them in blocks

    async def answer(self, request: aiocoap.Message) -> bytes:
        """The reply's datagram."""
        if self.tell_station is None:
            return reply_to(request, aiocoap.NOT_FOUND, b"the gateway has no station")
        try:
            parse_question(question := bytes.fromhex("".join(request.opt.uri_query)))
        except (InputError, ValueError):
            return reply_to(request, aiocoap.BAD_REQUEST, b"not a question for the station")
        continues = request.opt.block2 and request.opt.block2.start and question in self._statements
        if not continues:
            receipt = await self._ask(self.tell_station, question)
            if not receipt.orders:
                return reply_to(request, aiocoap.NOT_FOUND, receipt.reason.encode())
            self._statements.pop(question, None)
            self._statements[question] = receipt.orders[0]
            if len(self._statements) > _STATEMENTS_KEPT:
                del self._statements[next(iter(self._statements))]
        return reply_to(request, aiocoap.CONTENT, self._statements[question])

    def note_receipt(self, message: bytes, receipt: Receipt) -> None:
        for future in self._waiting.get(message, ()) if receipt.status not in _NOT_NOW else ():
            if not future.done():
                future.set_result(receipt)

    async def _ask(self, tell_station: Callable[[bytes], object], question: bytes) -> Receipt:
        future = asyncio.Future[Receipt]()
        self._waiting.setdefault(question, []).append(future)
        try:
            tell_station(question)
            return await future
        finally:
            self._waiting[question].remove(future)
            if not self._waiting[question]:
                del self._waiting[question]
