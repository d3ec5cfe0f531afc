"""The host's end of firmware/rig/air/sensors.c."""

import struct
from collections import deque
from collections.abc import Sequence

from moteseal.boards.build import FIRMWARE
from moteseal.boards.mote import NO_READING, Carriage

SOURCE = FIRMWARE / "rig" / "air" / "sensors.c"

_SAMPLE, _OBEY = range(2)


class AirSensors:
    """The mote takes one of the waiting samples in each round. `held` and `has_time` are as they
    were when the latest began."""

    def __init__(self) -> None:
        self.waiting: deque[tuple[Sequence[int | None], Carriage]] = deque()
        self.obeyed: list[bytes] = []
        self.held, self.has_time = 0, False

    def __call__(self, message: bytes) -> bytes:
        if message[0] == _OBEY:
            self.obeyed.append(message[1:])
            return b""
        self.held, self.has_time = struct.unpack("<H?", message[1:])
        values, carriage = self.waiting.popleft() if self.waiting else ((), Carriage.SEALED)
        self.held += bool(values)
        steps = [NO_READING if value is None else value for value in values]
        return struct.pack(f"<BB{len(steps)}i", len(steps), carriage, *steps)
