"""MICAz and TelosB images on one medium and one clock, with their radios, timers and sleep.

Each mote is a process, and emulator/mote/air.h has what it says. Only the one that is furthest
behind runs, so nothing depends on the host's speed, and time in which all sleep costs nothing.
"""

import heapq
import os
import random
import select
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Self

from moteseal.boards.emulator import Emulator, pad_storage
from moteseal.boards.image import Image
from moteseal.errors import InputError

_SECOND = 10**12
_BYTE = 32 * 10**6
_TURNAROUND = 6 * _BYTE  # from a command to send, to the preamble
_FRAMING = 6  # bytes of preamble and length
_STEP_S = 0.02
_LINE_BYTES = 200  # which a UART receives within a step
_NEVER = 2**64 - 1
_STORAGE_SIZE = 4096 + 2**20  # the processor's own, and then the external flash


@dataclass(frozen=True, slots=True)
class Awake:
    """In seconds. The radio counts while it calibrates, receives or sends."""

    processor: float = 0.0
    radio: float = 0.0


class AirNode(Emulator):
    """`on_line` gets what its UART sends, and `on_probe` answers each of the probe's messages."""

    def __init__(self, image: Image, storage: Path, start: int, ppm: int, volts: float) -> None:
        pad_storage(storage, _STORAGE_SIZE)
        super().__init__(image, storage)
        self.hearers: list[AirNode] = []
        self.on_line: Callable[[bytes], object] = lambda _: None
        self.on_probe: Callable[[bytes], bytes] = lambda _: b""
        self.awake = Awake()
        self.next = start  # before which it does nothing, unless it hears something
        self._listens = False
        self._orders = [f"start {start} {ppm} {round(1000 * volts)}\n"]

    def hear(self, start: int, frame: bytes, is_intact: bool) -> None:
        if self._listens:
            self.next = min(self.next, start)
        end = start + (_FRAMING + len(frame)) * _BYTE
        if end + _TURNAROUND > self.next:
            self._orders.append(f"hear {start} {is_intact:d} {frame.hex()}\n")

    def write(self, time: int, line: bytes) -> None:
        self._orders.append(f"line {line.hex()}\n")
        self.next = min(self.next, time)

    def run(self, known: int, stop: int) -> list[tuple[int, bytes]]:
        """Gives the frames that it sent, with their starts."""
        self.send("".join([*self._orders, f"run {known} {stop}\n"]).encode())
        self._orders.clear()
        sent: list[tuple[int, bytes]] = []
        while True:
            kind, *fields = self._read_line().decode().split(" ")
            if kind == "wait":
                self.next, listens, processor, radio, self._peak_stack = map(int, fields)
                self._listens, self.awake = bool(listens), Awake(processor / 1e12, radio / 1e12)
                return sent
            content = bytes.fromhex(fields[-1])
            if kind == "send":
                sent.append((int(fields[0]), content))
            elif kind == "line":
                self.on_line(content)
            else:
                self.send(f"probe {self.on_probe(content).hex()}\n".encode())


class Air:
    """Frames that overlap at a receiver spoil each other, and `loss` is the chance that one is
    spoilt anyway. `on_frame` gets each frame with its checksum, and the time at which it began."""

    def __init__(self, loss: float = 0.0, seed: int = 0) -> None:
        if not 0 <= loss < 1:
            raise InputError(f"the loss is a share from 0 to below 1, not {loss:g}")
        self.nodes: list[AirNode] = []
        self.on_frame: Callable[[float, bytes], object] = lambda *_: None
        self._loss, self._chance = loss, random.Random(seed)
        self._now = 0
        self._agenda: list[tuple[int, int, Callable[[], object]]] = []
        self._order = count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.close()

    @property
    def now_s(self) -> float:
        return self._now / _SECOND

    def switch_on(
        self, image: Image, storage: Path, near: list[AirNode], ppm: int = 0, volts: float = 3.0
    ) -> AirNode:
        """It hears the nodes that are `near`, and they it. Its crystal is `ppm` too fast."""
        node = AirNode(image, storage, self._now, ppm, volts)
        self.nodes.append(node)
        node.hearers += near
        for other in near:
            other.hearers.append(node)
        return node

    def switch_off(self, node: AirNode) -> None:
        self.nodes.remove(node)
        for other in node.hearers:
            other.hearers.remove(node)
        node.close()

    def write(self, node: AirNode, line: bytes) -> None:
        """To its UART. Call it between runs, or from `at`."""
        self._run_node(node, self._now)
        node.write(self._now, line)

    def at(self, time_s: float, deed: Callable[..., object], *arguments: object) -> None:
        time = max(round(time_s * _SECOND), self._now)
        heapq.heappush(self._agenda, (time, next(self._order), lambda: deed(*arguments)))

    def run(self, until_s: float) -> None:
        end = max(round(until_s * _SECOND), self._now)
        while True:
            stop = min(self._agenda[0][0], end) if self._agenda else end
            node = min(self.nodes, key=lambda each: each.next, default=None)
            if node and node.next <= stop:
                self._now = max(self._now, node.next)
                self._run_node(node, stop)
                continue
            self._now = stop
            if not self._agenda or self._agenda[0][0] > end:
                return
            heapq.heappop(self._agenda)[2]()

    def _run_node(self, node: AirNode, stop: int) -> None:
        others = min((each.next for each in self.nodes if each is not node), default=_NEVER)
        for start, frame in node.run(min(others + _TURNAROUND, _NEVER), stop):
            self.on_frame(start / _SECOND, frame)
            for hearer in node.hearers:
                hearer.hear(start, frame, self._chance.random() >= self._loss)


def follow_host(air: Air, sink: AirNode, uart: int) -> None:
    """Runs for ever, no faster than this computer's clock, with the sink's UART on a terminal."""

    def tell_gateway(line: bytes) -> None:
        with suppress(BlockingIOError):  # as on a wire, what nobody listens to is lost
            os.write(uart, line)

    sink.on_line = tell_gateway
    began_s = monotonic() - air.now_s
    while True:
        early_s = max(0.0, began_s + air.now_s + _STEP_S - monotonic())
        if select.select([uart], [], [], early_s)[0]:
            air.write(sink, os.read(uart, _LINE_BYTES))
        air.run(air.now_s + _STEP_S)
