"""Keeps a mote's messages until the station has signed for them, and brings its orders back."""

import asyncio
import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec

from moteseal.errors import InputError
from moteseal.gateway.carriers import open_carrier
from moteseal.gateway.courier import Courier, usual_name
from moteseal.gateway.folding import Folding
from moteseal.gateway.parcels import Parcel, Parcels, route_of
from moteseal.gateway.settling import Settler
from moteseal.gateway.spool import OVERHEAD, Spool
from moteseal.gateway.spools import Spooling, Spools
from moteseal.gateway.station_key import StationKey
from moteseal.mesh import wire
from moteseal.support import defaults
from moteseal.support.transport import check_url
from moteseal.support.trouble import Trouble
from moteseal.wire.broker import Broker
from moteseal.wire.receipts import Outcome, Receipt, Route
from moteseal.wire.shipments import GatewayState, Item, Shipment, check_name
from moteseal.wire.signed_receipts import point_of

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 16.0
_FIRST_SEARCH_SECONDS, _SEARCH_SECONDS = 5.0, 60.0
_GREETING_SECONDS = 30.0
_LEAST_ROOM = 900  # which leaves a shipment in one CoAP block
_MAX_REQUESTS = 4096
_REQUESTS_AT_ONCE = 32  # so that their replies fit a receipt
_REQUEST_PATIENCE = 4.0  # about as long as its node waits


def find_station(
    url: str, password_file: Path | None = None, ca: Path | None = None
) -> str | Broker:
    """A coap:// URL without its path, or a broker."""
    if not url.lower().startswith("coap:"):
        if "@" not in url:  # or the message might repeat a password
            check_url(url, ("coap", "mqtt", "mqtts"))
        return Broker.at(url, password_file, ca)
    if password_file or ca or "@" in url:
        raise InputError("a user, a password and a CA certificate are for MQTT, not CoAP")
    check_url(url, ("coap",))
    return f"coap://{urlsplit(url).netloc}"


class Uplink:
    """Ships all that waits, in order, from a thread of its own. The callbacks run there.

    `trusted` is the fleet's authority, or the station's own key. Without it, the first key that
    signs a receipt is pinned. With `folding`, BLS reports wait for each other and go as bundles,
    and others overtake them. The station lists the gateway under `name`.

    A mesh's offers and statuses are never spooled, since the reply tells a node the time. Each
    waits until the spool has nothing more to send, so that the reply acknowledges all before it,
    and is sent once or dropped. Its node asks again.
    """

    def __init__(
        self,
        station: str | Broker,
        on_order: Callable[[bytes], object] = lambda _: None,
        *,
        spooling: Spooling | None = None,
        trusted: x509.Certificate | ec.EllipticCurvePublicKey | None = None,
        folding: Folding | None = None,
        on_receipt: Callable[[bytes, Receipt], object] = lambda *_: None,
        name: str | None = None,
    ) -> None:
        spooling = spooling or Spooling()
        name = name and check_name(name)
        self._station = find_station(station) if isinstance(station, str) else station
        url = self._station if isinstance(self._station, str) else self._station.url
        self._trouble, self._reading = Trouble(url), Trouble("reading the spool")
        self._requests: deque[tuple[bytes, float]] = deque(maxlen=_MAX_REQUESTS)
        self._flushes = 0
        self._room, self._pause, self._greet_at = _LEAST_ROOM, _FIRST_PAUSE, -math.inf
        self._arrived, self._idle = asyncio.Event(), asyncio.Event()
        self._stalled = asyncio.Event()  # it is idle, or has met an obstacle
        # A station whose key is given is the same station at any URL.
        known = isinstance(trusted, ec.EllipticCurvePublicKey) and point_of(trusted).hex()
        self._spools = Spools(spooling, known or url)
        try:
            self._name = name or check_name(usual_name(spooling.source, self._spools.suffix))
            self._key = StationKey(self._spools.folder, trusted)
        except BaseException:
            self._spools.close()
            raise
        self._strays: list[Spool] = []
        self._parcels = Parcels(self._spools.own, folding, self._wake)
        self._settler = Settler(self._parcels, url, on_order)
        self.watch(on_receipt)
        self._loop = asyncio.new_event_loop()
        # Gateways that start together each get time to take their own spools.
        self._search_at = self._loop.time() + _FIRST_SEARCH_SECONDS
        self._task = self._loop.create_task(self._serve(search=not self._spools.own.count))
        self._thread = threading.Thread(target=self._run, name="uplink", daemon=True)
        self._thread.start()

    def send(self, message: bytes, received: float | None = None) -> bool:
        """Returns once it is on the disk, or False at once if it is not for the station.

        It is for any thread. If the disk fails, it logs that and raises InputError.
        """
        return self.send_all([message], received) == 1

    def send_all(self, messages: Iterable[bytes], received: float | None = None) -> int:
        """As `send`, with one wait for the disk. Gives how many were for the station."""
        ours = [message for message in messages if route_of(message)]
        received = time.time() if received is None else received
        if kept := [(message, received) for message in ours if not _is_request(message)]:
            self._spools.own.add(kept)
        deadline = time.monotonic() + defaults.TIMEOUT_SECONDS
        self._requests.extend([(message, deadline) for message in ours if _is_request(message)])
        if ours:
            self._loop.call_soon_threadsafe(self._wake)
        return len(ours)

    def watch(self, on_receipt: Callable[[bytes, Receipt], object]) -> None:
        self._settler.watchers.append(on_receipt)

    @property
    def obstacle(self) -> str | None:
        """Why the last attempt got no receipt."""
        return self._trouble.cause or self._reading.cause

    def settle(self) -> Future[object]:
        """It is done when there is nothing to send now, and at once if there is an obstacle."""
        return asyncio.run_coroutine_threadsafe(self._await_stall(), self._loop)

    def flush(self, timeout: float) -> bool:
        """Whether all that was sent has its receipt, and its orders passed on, within `timeout`."""
        return asyncio.run_coroutine_threadsafe(self._flush(timeout), self._loop).result()

    def close(self) -> None:
        """What has no receipt stays in the spool."""
        if self._loop.is_closed():
            return
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()
        self._loop.close()
        self._spools.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._task)
        self._loop.run_until_complete(self._loop.shutdown_default_executor())

    def _wake(self) -> None:
        self._idle.clear()
        self._stalled.clear()
        self._arrived.set()

    async def _serve(self, *, search: bool) -> None:
        async with open_carrier(self._station) as carrier:
            self._courier = Courier(carrier, self._key, self._trouble)
            while True:
                try:
                    if search:
                        await self._adopt_strays()
                    search = await self._take_turn()
                    self._reading.clear()
                except (InputError, OSError) as error:
                    self._settler.finish()
                    self._reading.note(error)
                    self._stalled.set()
                    search = False
                    await asyncio.sleep(_FIRST_PAUSE)

    async def _take_turn(self) -> bool:
        """Ships what waits, or waits for more. Returns whether it is time to look for strays."""
        self._arrived.clear()
        requests = len(self._requests)  # those whose earlier readings are in the spool by now
        if parcels := self._parcels.take(self._loop.time(), self._room, hurry=self._flushes > 0):
            await self._ship(parcels)
        if not self._parcels.has_more:
            self._settler.finish()
            if requests:
                await self._ask(min(requests, _REQUESTS_AT_ONCE))
        if parcels or requests or self._requests:
            return False
        for spool in [each for each in self._strays if not each.count]:
            self._strays.remove(spool)
            self._parcels.stop_reading(spool)
            self._spools.release(spool)
        if self._loop.time() >= self._search_at:
            self._search_at = self._loop.time() + _SEARCH_SECONDS
            return True
        await self._rest()
        return False

    async def _rest(self) -> None:
        """Meanwhile it shows the station that it is there, which must delay no message."""
        if self._parcels.due is None:
            self._settler.delays.clear()
            self._idle.set()
        self._stalled.set()
        with suppress(TimeoutError):
            async with (
                asyncio.timeout_at(min(self._parcels.due or math.inf, self._search_at)),
                asyncio.TaskGroup() as group,
            ):
                greeting = group.create_task(self._keep_greeting())
                await self._arrived.wait()
                greeting.cancel()

    async def _keep_greeting(self) -> None:
        while True:
            await asyncio.sleep(self._greet_at - self._loop.time())
            if await self._deliver([], _REQUEST_PATIENCE) is None:
                self._greet_at = self._loop.time() + random.uniform(0.2, 1) * _LONGEST_PAUSE

    async def _adopt_strays(self) -> None:
        while self._key.known is None and self._spools.others_have_strays():
            began = self._loop.time()
            if await self._deliver([], self._pause) is None:  # its receipt shows the key
                await self._hold_back(began)
        if adopted := self._spools.adopt(self._key.known):
            self._strays += adopted
            self._parcels.read_first(adopted)
            self._idle.clear()

    async def _ship(self, parcels: Sequence[Parcel]) -> None:
        """Shipments grow while they arrive, and shrink when they do not, as on a bad link."""
        began, size = self._loop.time(), sum(parcel.size for parcel in parcels)
        items = [
            Item(route_of(each.message) or Route.FRAMES, each.message, each.entries[0].received)
            for each in parcels
        ]
        outcomes = await self._deliver(items, self._pause, parcels)
        if outcomes is None:
            self._parcels.give_back(parcels)
            self._room = max(size // 2, _LEAST_ROOM)
            await self._hold_back(began)
        else:
            self._room = min(max(self._room, 2 * size), self._courier.carrier.room)
            self._settler.settle(zip(parcels, outcomes, strict=True), self._loop.time())

    async def _hold_back(self, began: float) -> None:
        """At random, so that all gateways do not come back at once."""
        await asyncio.sleep(began + random.uniform(0.2, 1) * self._pause - self._loop.time())
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    async def _deliver(
        self, items: Sequence[Item], patience: float, aboard: Sequence[Parcel] = ()
    ) -> Sequence[Outcome] | None:
        try:
            shipment = Shipment(self._state(aboard), items)
            outcomes = await self._courier.deliver(shipment, patience, self._catch_up)
        finally:
            self._settler.finish()
        if outcomes is None:
            self._stalled.set()
        else:
            self._pause, self._greet_at = _FIRST_PAUSE, self._loop.time() + _GREETING_SECONDS
        return outcomes

    def _catch_up(self) -> None:
        """On the last shipment and the next, while the station is at work on this one."""
        self._settler.finish()
        if self._parcels.has_more:  # or a steady trickle could keep requests waiting
            with suppress(InputError):  # the next turn meets it too
                self._parcels.read_ahead()

    def _state(self, aboard: Sequence[Parcel]) -> GatewayState:
        spools, entries = self._spools.held, [entry for each in aboard for entry in each.entries]
        entries += self._settler.done
        count = max(sum(spool.count for spool in spools) - len(entries), 0)
        size = sum(spool.size for spool in spools) - sum(len(e.message) + OVERHEAD for e in entries)
        times = []
        with suppress(InputError):  # reading the messages says so
            times = [entry.received for spool in spools if count for entry in spool.after(0)]
        own = self._spools.own
        oldest = min(times, default=None)
        return GatewayState(self._name, count, max(size, 0), own.limit, own.dropped, oldest)

    async def _ask(self, count: int) -> None:
        """A statement is large, so a receipt has room for only one."""
        taken = [self._requests.popleft()]
        while len(taken) < count and taken[-1][0][0] != wire.INQUIRY:
            taken.append(self._requests.popleft())
        requests = [request for request, deadline in taken if time.monotonic() <= deadline]
        items = [Item(Route.FRAMES, request) for request in requests]
        if items and (outcomes := await self._deliver(items, _REQUEST_PATIENCE)):
            for request, outcome in zip(requests, outcomes, strict=True):
                self._settler.reply(request, outcome)

    async def _await_stall(self) -> object:
        return self.obstacle or await self._stalled.wait()

    async def _flush(self, timeout: float) -> bool:
        self._flushes += 1
        self._wake()
        try:
            async with asyncio.timeout(timeout):
                await self._idle.wait()
        except TimeoutError:
            return False
        finally:
            self._flushes -= 1
        return True


def _is_request(message: bytes) -> bool:
    return message[0] in wire.REQUESTS
