"""Runs the native node as a mote or the sink of a mesh on UDP, on this computer's clock.

firmware/app/native_node/mesh.h has the formats.
"""

import os
import re
import socket
import struct
import tty
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from moteseal import native
from moteseal.boards.catalog import BOARDS
from moteseal.boards.emulator import ProbeProcess
from moteseal.boards.mote import EVERYONE
from moteseal.boards.node import await_listening, nonce_interval_ms
from moteseal.boards.sensors import SampleError
from moteseal.boards.stored import MESH_FAILURES, require_started, stored_key, stored_name
from moteseal.errors import InputError
from moteseal.gateway import Addresses
from moteseal.mesh.membership import Channels, stored_membership
from moteseal.native import lib
from moteseal.report import Reading

if TYPE_CHECKING:
    from moteseal.fleet import Fleet

_BOARD = BOARDS["native"]
_STATUS, _TAKEN, _OBEYED = range(3)
_COMMAND = struct.Struct(">BHI")
_ENDPOINT = struct.Struct("=16sHH")
_ADDRESS = re.compile(r"\[(.+)\](?::(\d{1,5}))?|([^:]+)(?::(\d{1,5}))?|(.+)", re.ASCII)


@dataclass(frozen=True)
class UdpLink:
    """An address is HOST or HOST:PORT, where IPv6 needs brackets before a port."""

    address: str
    interface: str | None = None
    """Its neighbours are found there by multicast."""
    parent: str | None = None


@dataclass(frozen=True)
class MoteSetup:
    """What an image holds for a whole fleet, and what the node's own channels mean."""

    station_table: bytes
    network_table: bytes
    channels: Channels

    @classmethod
    def of(cls, fleet: "Fleet", storage: Path) -> Self:
        node = fleet.find(stored_name(storage))
        if node is None or node.public_key != stored_key(storage).public_key:
            raise InputError(f"{storage} holds no current node of the fleet in {fleet.directory}")
        stored = stored_membership(storage.read_bytes(), _BOARD.page_size)
        channels = fleet.aggregation.exported_channels(stored.digest) if stored else None
        if stored and stored.has_channels and not channels:
            raise InputError(f"{storage} has channels that the fleet never exported")
        speed = _BOARD.default_speed
        return cls(fleet.aggregation.table(speed), fleet.network.table(speed), channels or ())


@dataclass(frozen=True)
class Taken:
    label: int


@dataclass(frozen=True)
class Command:
    """One that the node has obeyed."""

    verb: int
    signer: int
    counter: int
    payload: bytes


@dataclass(frozen=True)
class Place:
    parent: int | None = None
    held: int = 0  # samples that the station has not acknowledged
    has_time: bool = False


class UdpNode:
    """With no `setup` it is a sink, whose gateway opens `serial_path`. With `web`, a mote signs its
    samples, and serves the latest there. Otherwise it seals them."""

    def __init__(
        self,
        storage: Path,
        link: UdpLink,
        setup: MoteSetup | None,
        web: Addresses | None = None,
        nonce_interval: float | None = None,
    ) -> None:
        self._storage, self._channels = storage, setup.channels if setup else ()
        self.place = Place()
        interface = _index_of(link.interface) if link.interface else 0
        parent = _endpoint(link.parent, interface) if link.parent else b""
        tables = (setup.station_table, setup.network_table) if setup else (b"", b"")
        with ExitStack() as stack:
            with _bound(link.address, interface) as udp:
                host, port, *_ = udp.getsockname()
                self.address = f"[{host}]:{port}"
                line = 0 if setup else self._open_line(stack)
                words: list[object] = [storage, _BOARD.storage_size, udp.fileno(), interface]
                words += [len(parent), line, *map(len, tables)]
                if web:
                    words += [web.host, web.coap_port, web.http_port]
                    words.append(nonce_interval_ms(nonce_interval))
                command = [str(native.DIRECTORY / "moteseal-node"), "--mesh", *map(str, words)]
                descriptors = [udp.fileno(), line] if line else [udp.fileno()]
                self._process = stack.enter_context(ProbeProcess(command, descriptors))
            ports = await_listening(self._process)
            self.web = Addresses(web.host, *ports) if web else None
            self._process.send(parent + b"".join(tables))
            self.next_event()  # the first comes once it has started
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cuts the power."""
        self._resources.close()

    def give(self, label: int, readings: Sequence[Reading]) -> None:
        """The sample waits for a round that has none. A channel that it lacks has no reading.

        Raises SampleError. It may block while many wait, so another thread should take the events.
        """
        channels = {channel.name: channel for channel in self._channels}
        for reading in readings:
            if reading.name not in channels:
                raise SampleError(f"the node has no channel {reading.name!r}")
            if reading.unit and reading.unit != channels[reading.name].unit:
                raise SampleError(f"channel {reading.name!r} is not in {reading.unit!r}")
        values = {reading.name: reading.value for reading in readings}
        if not values or len(values) < len(readings):
            raise SampleError("it has two values for one channel" if values else "it has no value")
        steps = [channel.scale(values.get(channel.name)) for channel in self._channels]
        self._process.send(struct.pack(f">I{len(steps)}i", label % 2**32, *steps))

    def next_event(self) -> Taken | Command | Place:
        """Waits at most half a minute. Raises InputError if the node has failed."""
        message = self._process.receive()
        kind, body = message[0], message[1:]
        if kind == _STATUS:
            require_started(self._storage, body[0], MESH_FAILURES)
            return self.next_event()
        if kind == _TAKEN:
            return Taken(int.from_bytes(body))
        if kind == _OBEYED:
            verb, signer, counter = _COMMAND.unpack_from(body)
            return Command(verb, signer, counter, body[_COMMAND.size :])
        parent, held, has_time = struct.unpack(">HH?", body)
        self.place = Place(None if parent == EVERYONE else parent, held, has_time)
        return self.place

    def _open_line(self, stack: ExitStack) -> int:
        """Both ends stay open here, so that the line stays up while gateways come and go."""
        line, terminal = os.openpty()
        stack.callback(os.close, line)
        stack.callback(os.close, terminal)
        tty.setraw(terminal)
        os.set_blocking(line, False)
        self.serial_path = os.ttyname(terminal)
        return line


def _index_of(interface: str) -> int:
    try:
        return socket.if_nametoindex(interface)
    except OSError:
        raise InputError(f"this computer has no interface named {interface!r}") from None


def _resolve(text: str) -> Any:
    """As an IPv6 socket takes it. An IPv4 address is mapped."""
    groups = match.groups() if (match := _ADDRESS.fullmatch(text)) else ()
    host, *port = [group for group in groups if group] or [""]
    number = int(port[0]) if port else lib.MOTESEAL_UDP_PORT
    if number > 0xFFFF:
        raise InputError(f"{text}: a port is at most 65535")
    try:
        kind = socket.AF_INET6, socket.SOCK_DGRAM
        return socket.getaddrinfo(host, number, *kind, flags=socket.AI_V4MAPPED)[0][4]
    except (OSError, UnicodeError):
        raise InputError(f"{text!r} is no address; give one such as [::1]:61621") from None


def _endpoint(text: str, interface: int) -> bytes:
    host, port, *_ = _resolve(text)
    address = ip_address(host)
    if port == 0 or address.is_unspecified or address.is_multicast:
        raise InputError(f"{text} is not the address and port of one node")
    if address.is_link_local and not interface:
        raise InputError(f"the parent {text} is link-local, so give --interface too")
    return _ENDPOINT.pack(address.packed, port, interface if address.is_link_local else 0)


def _bound(text: str, interface: int) -> socket.socket:
    address = _resolve(text)
    if interface and not ip_address(address[0]).is_unspecified:
        raise InputError(f"{text} would hear no multicast; with --interface, listen on ::")
    with ExitStack() as stack:
        try:
            udp = stack.enter_context(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM))
            udp.bind(address)
        except OSError as error:
            raise InputError(f"cannot listen on {text}: {error.strerror}") from None
        udp.setblocking(False)
        stack.pop_all()
    return udp
