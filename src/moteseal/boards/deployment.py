"""Emulated motes and their sink on one radio, with a real gateway to a station."""

import math
import secrets
import select
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from moteseal.boards.board import Board
from moteseal.boards.emulator import ANSWER_SECONDS
from moteseal.boards.mote import Carriage, Mote, Sink, build_mote, build_sink
from moteseal.boards.radio import ORIGIN, Radio
from moteseal.boards.sensors import SampleError
from moteseal.boards.stored import stored_name, stored_suite
from moteseal.errors import InputError, naming
from moteseal.gateway import Addresses, Gateway
from moteseal.gateway.spools import Spooling
from moteseal.gateway.uplink import Uplink
from moteseal.keys import PublicKey
from moteseal.mesh import grants, wire
from moteseal.mesh.membership import KEY_SIZE, SINK_ADDRESS, Membership, period_ms
from moteseal.mesh.site import Site
from moteseal.support import defaults
from moteseal.tables.positions import Point
from moteseal.wire.receipts import Receipt, Status
from moteseal.wire.storage_images import joined, sink_image

_STATION_PATIENCE_MS = 60_000
_MESH_PATIENCE_MS = 900_000
_RESEND_AFTER_MS = 20_000
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Setup:
    """`master` is the key that commands are checked with. Without it, the motes take none."""

    board: Board
    master: PublicKey | None = None
    latency: timedelta | None = None
    coap_port: int = 0
    spool_folder: Path | None = None
    timeout: float = defaults.TIMEOUT_SECONDS
    follows_host: bool = False
    """Emulated time never runs ahead of this computer's, as a station on that clock needs."""
    gateway_name: str | None = None


class Deployment:
    """Runs only within its methods, from one thread. The sink stands by the first mote.

    The radio's time stands still while a message is with the station, unless that is unreachable.
    It may fall behind this computer's, and no timer of a node can tell.
    """

    def __init__(
        self,
        site: Site,
        station_url: str,
        storages: Sequence[Path],
        setup: Setup,
        radio: Radio,
        points: Mapping[str, Point] | None = None,
    ) -> None:
        sink_firmware = build_sink(setup.board)  # which refuses a board that is too small
        self.radio, self._setup = radio, setup
        self._sink_root = secrets.token_bytes(KEY_SIZE)
        self.motes: dict[str, Mote] = {}
        self.memberships = _prepare(site, storages, setup.board)
        # Of each node's latest offer, by address, and of the latest readings or report.
        self._refusals: dict[int | None, str] = {}
        self._settled, self._sink_is_full = 0, False
        with ExitStack() as stack:
            self._bell, self._alarm = map(stack.enter_context, socket.socketpair())
            self._boot(site, storages, stack)
            storage = Path(stack.enter_context(TemporaryDirectory())) / "sink"
            storage.write_bytes(sink_image(site, setup.board.page_size, self._sink_root))
            self._sink = stack.enter_context(Sink(sink_firmware, storage))
            for name, mote in self.motes.items():
                radio.join(mote, points[name] if points else ORIGIN)
            radio.join(self._sink, points[next(iter(self.motes))] if points else ORIGIN)
            open_uplink = partial(
                Uplink,
                station_url,
                spooling=Spooling("cluster", setup.spool_folder),
                trusted=site.receipt_key().public_key(),
                on_receipt=self._note_receipt,
                name=setup.gateway_name,
            )
            addresses = Addresses(coap_port=setup.coap_port)
            self.gateway = stack.enter_context(
                Gateway(
                    self._sink.serial_path, addresses, timeout=setup.timeout, uplink=open_uplink
                )
            )
            self._resources = stack.pop_all()
        assert self.gateway.uplink
        self.uplink = self.gateway.uplink
        self._began = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def host_ms(self) -> int:
        """This computer's time, on the radio's scale. For any thread."""
        return int(1000 * (time.monotonic() - self._began))

    def follow(self, site: Site) -> None:
        """Takes a later export of the site. The sink is no node of the fleet, so after a recovery
        its grant has to come from here."""
        if site.edition:
            grant = grants.grant(self._sink_root, site.edition.number, site.network_key)
            self.gateway.give(wire.down(SINK_ADDRESS, (), grant))

    def hops(self, name: str) -> int:
        parents = {mote.address: mote.parent for mote in self.motes.values()}
        hops, address = 0, self.motes[name].address
        while address in parents:
            hops, address = hops + 1, parents.pop(address) or -1
        return hops

    def sample(
        self, name: str, values: Mapping[str, Decimal], carriage: Carriage = Carriage.SEALED
    ) -> None:
        """For the node's current round. A channel that `values` lacks has no reading."""
        mote, channels = self.motes[name], self.memberships[name].channels
        if odd := values.keys() - {channel.name for channel in channels}:
            raise SampleError(f"node {name} has no channel {min(odd)!r}")
        if not channels:
            raise SampleError(f"node {name} has no channels")
        if not mote.sample([each.scale(values.get(each.name)) for each in channels], carriage):
            raise SampleError(f"node {name} takes no further sample in this round")
        self.radio.wake(mote)

    def run_to(self, time_ms: int) -> None:
        self._step(time_ms)
        while self.radio.now_ms < time_ms:
            self._step(time_ms)

    def await_joining(self) -> None:
        self.run_until(lambda mote: not mote.has_time, "has not joined the mesh")

    def await_delivery(self) -> None:
        """Until the station has acknowledged every sample to its node."""
        self._step(self.radio.now_ms)
        self.run_until(lambda mote: mote.held, "still holds samples")

    def run_until(self, left: Callable[[Mote], int], complaint: str) -> None:
        """Until no mote has anything `left`. Raises InputError if that stops going down."""
        least, since_ms, hurried_ms, clear_ms = math.inf, 0, 0, self.radio.now_ms
        rounds_ms = 0 if self._setup.follows_host else 32 * self._longest_period_ms()
        while total := sum(map(left, self.motes.values())):
            now_ms = self.radio.now_ms
            if total < least:
                least, since_ms, hurried_ms = total, now_ms, now_ms
            cause = self.uplink.obstacle or next(iter(self._refusals.copy().values()), None)
            if not cause:
                clear_ms = now_ms
            elif now_ms - clear_ms > _STATION_PATIENCE_MS:
                raise InputError(f"the station left the mesh waiting for 60 s: {cause}")
            if now_ms - since_ms > _MESH_PATIENCE_MS + rounds_ms:
                names = [name for name, mote in self.motes.items() if left(mote)]
                raise InputError(f"the mesh has stalled: node {_listed(names)} {complaint}")
            if self._setup.follows_host and now_ms - hurried_ms > _RESEND_AFTER_MS:
                hurried_ms = now_ms
                self._end_rounds()
            self._step(now_ms + 1000)

    def stand_still(self, until: Future[Any], *, or_given: bool = False) -> None:
        """Serves the gateway alone. With `or_given`, only until it has given the sink something."""
        until.add_done_callback(self._ring)
        while not until.done():
            ready = select.select(
                [self._sink.fileno(), self._alarm.fileno()], [], [], ANSWER_SECONDS
            )[0]
            if not ready:
                raise InputError(f"the gateway gave no answer in {ANSWER_SECONDS} s")
            if self._alarm.fileno() in ready:
                self._alarm.recv(64)
            if self._serve_line() and or_given:
                return

    def _ring(self, _: object) -> None:
        with suppress(OSError):  # it is closed
            self._bell.send(b"!")

    def _boot(self, site: Site, storages: Sequence[Path], stack: ExitStack) -> None:
        board, latency = self._setup.board, self._setup.latency
        latency_ms = None if latency is None else latency // timedelta(milliseconds=1)
        image_for = cache(partial(build_mote, board, site.secret.public_key, self._setup.master))
        for storage, (name, membership) in zip(storages, self.memberships.items(), strict=True):
            # A mote's first round begins a round and a quarter after it starts: make that now.
            start_ms = -period_ms(membership.period) * 5 // 4
            image = image_for(stored_suite(storage), latency_ms)
            self.motes[name] = mote = stack.enter_context(Mote(image, storage, start_ms))
            mote.poll(start_ms)

    def _step(self, limit_ms: int) -> None:
        radio = self.radio
        limit_ms = min(limit_ms, radio.next_ms)
        if self._setup.follows_host or self.uplink.obstacle:
            limit_ms = self._wait_for(limit_ms)
        radio.step(limit_ms)
        self._serve_line()
        if self._sink.uplinks > self._settled or self._sink_is_full:
            self._settled = self._sink.uplinks
            self.stand_still(settling := self.gateway.settle(self._settled))
            self._sink_is_full = not settling.result()

    def _wait_for(self, time_ms: int) -> int:
        """Lets it pass on this computer too. Gives an earlier time if the gateway writes first."""
        if not self._setup.follows_host:
            self._began = time.monotonic() - self.radio.now_ms / 1000
        seconds = (time_ms - self.host_ms()) / 1000
        if seconds > 0 and select.select([self._sink], [], [], seconds)[0]:
            return min(time_ms, self.host_ms())
        return time_ms

    def _serve_line(self) -> bool:
        if was_written := self._sink.serve_line(self.radio.now_ms):
            self.radio.wake(self._sink)
        return was_written

    def _end_rounds(self) -> None:
        """A mote sends a lost sample again only after its round, which may last for days. The
        station's next reply puts its clock right."""
        for name, mote in self.motes.items():
            if mote.held and mote.has_time and not self.uplink.obstacle:
                self.radio.wake(mote, period_ms(self.memberships[name].period))

    def _longest_period_ms(self) -> int:
        return max(period_ms(each.period) for each in self.memberships.values())

    def _note_receipt(self, message: bytes, receipt: Receipt) -> None:
        if message[0] == wire.OFFER and isinstance(offer := wire.parse(message), wire.Offer):
            self._refusals.pop(offer.address, None)
            if not receipt.orders:
                self._refusals[offer.address] = receipt.reason
        elif message[0] not in wire.REQUESTS:
            self._refusals.pop(None, None)
            if receipt.status not in (Status.STORED, Status.DUPLICATE):
                self._refusals[None] = receipt.reason


def _prepare(site: Site, storages: Sequence[Path], board: Board) -> dict[str, Membership]:
    """By name. Writes a membership into each storage that lacks one, unless any is unusable."""
    memberships, changed = {}, {}
    for storage in storages:
        if (name := stored_name(storage)) in memberships:
            raise InputError(f"{storage} holds the node {name}, which is given twice")
        before = storage.read_bytes()
        with naming(storage):
            after, memberships[name] = joined(site, before, board.page_size)
        if after != before:
            changed[storage] = after
    for storage, content in changed.items():
        with storage.open("r+b") as file:
            file.write(content)
    return memberships


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
