"""Hands commands and revocations to a sink, which takes them only as fast as motes verify."""

import asyncio
import time

from moteseal.command import chunks, wire
from moteseal.errors import InputError
from moteseal.gateway.link import FrameLostError, NoRoomError
from moteseal.gateway.sink import Sink
from moteseal.support.trouble import log
from moteseal.wire.verdicts import Verdict

_MOST_WAITING = 128
_ROOM_SECONDS = 0.1
_TURN_SECONDS = 4.0  # for which a sender waits
_LONGEST_SECONDS = 3600.0


class Floods:
    """Commands wait their turn, and one that is dropped is logged. A revocation passes them."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._turn = asyncio.Lock()
        self._waiting: dict[bytes, asyncio.Task[Verdict | None]] = {}

    async def take(self, frame: bytes) -> Verdict:
        """Raises FrameLostError if the sink does not answer."""
        if frame[:1] == bytes([chunks.CHUNK]) and len(frame) <= wire.FRAME_MAX:
            return Verdict.FLOODED if self._sink.shelf.take(frame) else Verdict.NOTED
        try:  # a sink takes routed messages too, and those are not for clients to send
            parsed = wire.parse(frame) if len(frame) <= wire.FRAME_MAX else None
        except InputError:
            parsed = None
        if parsed is None:
            return Verdict.MALFORMED
        self._sink.shelf.take(frame)
        if isinstance(parsed, wire.Revocation):
            is_taken = await self._give(frame, time.time() + _TURN_SECONDS)
            return Verdict.FLOODED if is_taken else Verdict.BUSY
        if frame not in self._waiting:
            if len(self._waiting) >= _MOST_WAITING:
                log.warning("%s is refused: %d wait for the sink", _name(parsed), _MOST_WAITING)
                return Verdict.BUSY
            self._waiting[frame] = asyncio.create_task(self._give_in_turn(frame, parsed))
        # Waiting slows a run of commands to the mesh's pace, but the sender must not time out.
        done, _ = await asyncio.wait([self._waiting[frame]], timeout=_TURN_SECONDS)
        verdict = done.pop().result() if done else Verdict.FLOODED
        if verdict is None:
            raise FrameLostError
        return verdict

    async def _give_in_turn(self, frame: bytes, command: wire.Command) -> Verdict | None:
        cause: str | None = "the gateway has stopped"
        try:
            async with asyncio.timeout(_LONGEST_SECONDS), self._turn:
                is_taken = await self._give(frame, min(command.expiry, command.key_expiry))
            cause = None if is_taken else "it has expired"
            return Verdict.FLOODED if is_taken else Verdict.EXPIRED
        except (FrameLostError, TimeoutError):
            cause = "the sink does not take it"
            return None
        finally:
            del self._waiting[frame]
            if cause:
                log.warning("%s is dropped: %s", _name(command), cause)

    async def _give(self, frame: bytes, until: float) -> bool:
        while time.time() < until:
            try:
                await self._sink.give(frame)
            except NoRoomError:
                await asyncio.sleep(_ROOM_SECONDS)
                continue
            if tell_station := self._sink.questions.tell_station:
                tell_station(frame)
            return True
        return False


def _name(command: wire.Command) -> str:
    return f"command {command.counter} of signer {command.signer}"
