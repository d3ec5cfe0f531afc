"""Runs a mote's or a sink's firmware one action at a time, on the caller's clock.

The calls are those of moteseal/mote.h. Between them the node stands still and costs nothing, and
its computing takes no time on that clock. firmware/rig/mesh/devices.c has the formats.
"""

import os
import struct
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Self

from moteseal.boards.emulator import Emulator, ProbeProcess, open_terminal
from moteseal.boards.image import Image
from moteseal.boards.mesh_images import build_mote, build_sink
from moteseal.boards.stored import MESH_FAILURES, require_started, stored_name
from moteseal.errors import InputError
from moteseal.native import lib
from moteseal.wire.frames import Frame, FrameReader, Kind, LinkOutcome

__all__ = [
    "EVERYONE",
    "Action",
    "Carriage",
    "MeshNode",
    "Mote",
    "Obey",
    "Sample",
    "Send",
    "Sink",
    "Sleep",
    "build_mote",
    "build_sink",
]

EVERYONE = 0xFFFF

_STATUS, _LINE, _WAIT, _SAMPLE, _OBEY, _PIECE = range(6)
_RESUME, _BYTES, _VALUES = range(3)
NO_READING = -(2**31)


class Carriage(IntEnum):
    SEALED = 0
    SIGNED = 1
    ALARM = 2


@dataclass(frozen=True, slots=True)
class Sleep:
    wait_ms: int


@dataclass(frozen=True, slots=True)
class Send:
    to: int
    frame: bytes


@dataclass(frozen=True, slots=True)
class Sample:
    pass


@dataclass(frozen=True, slots=True)
class Obey:
    signer: int
    counter: int
    payload: bytes


Action = Sleep | Send | Sample | Obey


class MeshNode:
    """Boots the node that `storage` holds. `parent`, `held` and `has_time` are as they were at its
    latest Sleep or Send."""

    def __init__(self, image: Image, storage: Path, now_ms: int = 0) -> None:
        self.name = stored_name(storage)
        self.parent: int | None = None
        self.held = 0  # samples that the station has not acknowledged
        self.has_time = False
        self._storage = storage
        self._action: Action | None = None
        self._radio_sequence = 0
        self._pieces = b""
        self._arrived = self._acknowledged = False
        with ExitStack() as resources:
            if image.board.emulated:
                self._process: ProbeProcess = resources.enter_context(Emulator(image, storage))
            else:
                self._process = resources.enter_context(ProbeProcess([image.elf]))
                self._process.send(bytes(storage) + b"\0")
            self._order(now_ms, _RESUME)
            self.address, self.channels = self._take_status(self._process.receive()[1:])
            self._resources = resources.pop_all()
        self._first: Action | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cuts the power."""
        self._resources.close()

    def peak_stack(self) -> int:
        return self._process.peak_stack()

    def poll(self, now_ms: int) -> Action:
        self.begin_poll(now_ms)
        return self.end_poll()

    def begin_poll(self, now_ms: int) -> None:
        """The node then works while the caller begins others. Only end_poll may follow."""
        match self._action:
            case Send(to):
                outcome = LinkOutcome.ACCEPTED if self._arrived else LinkOutcome.REFUSED
                done = Frame(Kind.DONE, self._radio_sequence, to, bytes([Kind.RADIO, outcome, 0]))
                self._give(now_ms, done.encode())
            case Sleep() | Sample() | Obey():
                self._order(now_ms, _RESUME)
        self._arrived = False

    def end_poll(self) -> Action:
        self._action, self._first = self._first or self._next_action(), None
        return self._action

    def sent(self, arrived: bool) -> None:
        self._arrived = arrived

    def receive(self, frame: bytes, now_ms: int) -> bool:
        """Gives whether its radio acknowledges. After a Sample or an Obey it hears nothing."""
        self._acknowledged = False
        if self._listens():
            self._serve(Frame(Kind.RADIO, 1, self.address, frame), now_ms)
        return self._acknowledged

    def _standing(self) -> Action:
        """A node polls once of itself as it boots, and the first poll gives that action."""
        if self._action:
            return self._action
        self._first = self._first or self._next_action()
        return self._first

    def _listens(self) -> bool:
        return isinstance(self._standing(), Sleep | Send)

    def _serve(self, frame: Frame, now_ms: int) -> None:
        self._give(now_ms, frame.encode())
        self._next_action()

    def _give(self, now_ms: int, line: bytes) -> None:
        self._order(now_ms, _BYTES, len(line).to_bytes(2) + line)

    def _order(self, now_ms: int, order: int, body: bytes = b"") -> None:
        self._now_ms = now_ms
        self._process.send(struct.pack(">IB", now_ms % 2**32, order) + body)

    def _next_action(self) -> Action:
        """Reads until the node stands still."""
        send = None
        while True:
            message = self._process.receive()
            kind, body = message[0], message[1:]
            if kind == _LINE:
                send = self._take_line(body) or send
            elif kind == _WAIT:
                wait_ms, parent, self.held, self.has_time = struct.unpack(">IHH?", body)
                self.parent = None if parent == EVERYONE else parent
                return send or Sleep(wait_ms)
            elif kind == _SAMPLE:
                return Sample()
            elif kind in (_OBEY, _PIECE):
                signer, counter, offset = struct.unpack_from(">HIH", body)
                payload = self._pieces[:offset] + body[8:]
                if kind == _OBEY:
                    return Obey(signer, counter, payload)
                self._pieces = payload
            else:
                self._take_status(body)

    def _take_status(self, body: bytes) -> tuple[int, int]:
        status, address, channels = struct.unpack(">BHB", body)
        require_started(self._storage, status, MESH_FAILURES)
        return address, channels

    def _take_line(self, written: bytes) -> Send | None:
        send = None
        for frame in FrameReader().feed(written):
            if frame.kind == Kind.RADIO:
                self._radio_sequence, send = frame.sequence, Send(frame.peer, frame.payload)
            elif frame.kind == Kind.DONE and frame.payload[0] == Kind.RADIO:
                self._acknowledged = frame.payload[1] == LinkOutcome.ACCEPTED
            else:
                self._tell_gateway(frame)
        return send

    def _tell_gateway(self, frame: Frame) -> None:
        """Only a sink has one."""


class Mote(MeshNode):
    def sample(self, values: Sequence[int | None], carriage: Carriage = Carriage.SEALED) -> bool:
        """For the round of the latest Sample; poll afterwards. Values are in their channels' steps,
        or None for no reading. Gives False if that round has such a sample, or none has begun."""
        if len(values) != self.channels or not values:
            raise InputError(f"node {self.name} has {self.channels} channels, not {len(values)}")
        steps = [NO_READING if value is None else value for value in values]
        self._standing()
        body = struct.pack(f">BB{len(steps)}i", carriage, len(steps), *steps)
        self._order(self._now_ms, _VALUES, body)
        return bool(self._process.receive()[0] == lib.MOTESEAL_OK)


class Sink(MeshNode):
    """Its gateway's end of the serial line is the terminal at `serial_path`."""

    def __init__(self, image: Image, storage: Path, now_ms: int = 0) -> None:
        super().__init__(image, storage, now_ms)
        self.uplinks = 0
        self._reader = FrameReader()
        self._line, self.serial_path = open_terminal(self._resources)

    def fileno(self) -> int:
        """Readable when the gateway has written."""
        return self._line

    def serve_line(self, now_ms: int) -> bool:
        """Gives the sink what the gateway has written. If there was any, poll it."""
        try:
            data = os.read(self._line, 4096)
        except BlockingIOError:
            return False
        for frame in self._reader.feed(data):
            if frame.kind not in (Kind.DONE, Kind.RADIO) and self._listens():
                self._serve(frame, now_ms)
        return True

    def _tell_gateway(self, frame: Frame) -> None:
        self.uplinks += frame.kind == Kind.MESH and frame.sequence == 0
        with suppress(BlockingIOError):  # as on a wire, what nobody listens to is lost
            os.write(self._line, frame.encode())
