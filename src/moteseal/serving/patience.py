"""Bounds how long a server waits for its clients, and for how many."""

import asyncio
from collections.abc import Callable

MAX_CLIENTS = 200
CLIENT_SECONDS = 10.0

Drop = Callable[[], None]
"""Ends one client's connection, and stands for that client."""


class Patience:
    """When too many are waited for, the oldest gives way. To turn the newcomer away instead
    would let a few silent connections lock everyone out. It is for one event loop."""

    def __init__(self, capacity: int, seconds: float) -> None:
        self._capacity, self._seconds = capacity, seconds
        self._timers: dict[Drop, asyncio.TimerHandle] = {}  # oldest first

    def begin(self, drop: Drop) -> None:
        """A wait that has already begun keeps its deadline."""
        if drop not in self._timers:
            if len(self._timers) == self._capacity:
                self.drop_oldest()
            loop = asyncio.get_running_loop()
            self._timers[drop] = loop.call_later(self._seconds, self._give_up, drop)

    def end(self, drop: Drop) -> None:
        if timer := self._timers.pop(drop, None):
            timer.cancel()

    def drop_oldest(self) -> None:
        if self._timers:
            self._give_up(next(iter(self._timers)))

    def _give_up(self, drop: Drop) -> None:
        self.end(drop)
        drop()
