"""One node of the paper's diffusion: moteseal/command.h on bare packets, with no mesh around it.

It listens until it has the command, sends each packet once if it is a relay, and then stands by.
"""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, NamedTuple

from moteseal.boards.in_process.storage import Storage
from moteseal.command import paper, wire
from moteseal.native import ffi, lib
from moteseal.simulate.command.keys import EPOCH, STATION
from moteseal.simulate.command.modes import Mode
from moteseal.simulate.costs import SAVE_FIRST_LEDGER, UnitCosts, command_operations
from moteseal.simulate.energy import State
from moteseal.simulate.topology import address_of

_FULL_CHARGE = 255
_SLACK_S = 10.0  # beyond the wait for a hint, after which a node gives up


class Packet(Enum):
    COMMAND = "command"
    CERTIFICATE = "certificate"
    HINT = "hint"


_PACKETS = {
    wire.COMMAND: Packet.COMMAND,
    paper.ECDSA_COMMAND: Packet.COMMAND,
    paper.CERTIFICATE: Packet.CERTIFICATE,
    paper.HINT: Packet.HINT,
}
NO_TIME = dict.fromkeys(Packet, 0.0)


class Sent(NamedTuple):
    content: bytes
    sender: int  # an address
    start_s: float = 0.0
    end_s: float = 0.0

    @property
    def packet(self) -> Packet:
        return _PACKETS[self.content[0]]


def from_the_user(frames: Iterable[bytes], air_s: Mapping[Packet, float]) -> list[Sent]:
    sent, now_s = [], 0.0
    for frame in frames:
        sent.append(Sent(frame, STATION, now_s, now_s := now_s + air_s[_PACKETS[frame[0]]]))
    return sent


class Node:
    def __init__(
        self, index: int, mode: Mode, costs: UnitCosts, air_s: Mapping[Packet, float], relays: bool
    ) -> None:
        self._address, self._costs, self._air_s = address_of(index), costs, air_s
        self._relays, self._operations = relays, command_operations(mode.keys.curve)
        self._storage = Storage(mode.settings.mote.board, mode.keys.identity(index))
        self._now: Any = ffi.new("moteseal_command_now *")
        self._action: Any = ffi.new("moteseal_command_action *")
        self._commands: Any = ffi.new("moteseal_commands *")
        self._origin_s = self._now_s = 0.0
        node, (config, arrays) = ffi.new("moteseal_node *"), mode.configure(index)
        config.node, self._patience_s = node, config.alpha_ms / 1000 + _SLACK_S
        self._memory = node, config, arrays  # the library keeps pointers to these
        _require(lib.moteseal_node_start(node, self._storage.board))
        _require(lib.moteseal_command_start(self._commands, mode.native, config, self._time()))
        for frames in mode.earlier(EPOCH):
            self.live(from_the_user(frames, NO_TIME))

    def live(self, heard: Iterable[Sent]) -> None:
        """Its times count from the user's first packet."""
        self._origin_s, self._now_s = self._origin_s + self._now_s, 0.0
        self.work: Counter[str] = Counter()
        self.sent: list[Sent] = []
        self.spans: list[tuple[State, float, float]] = []
        self.delivered_s: float | None = None
        coming, action = deque(sorted(heard, key=lambda sent: sent.end_s)), self._action
        last_s = self._patience_s + (coming[-1].end_s if coming else 0.0)
        while True:
            while coming and coming[0].end_s <= self._now_s:
                content, sender, _, _ = coming.popleft()
                arguments = content, len(content), sender, self._time()
                lib.moteseal_command_receive(self._commands, *arguments)
                self._compute()
            _require(lib.moteseal_command_poll(self._commands, self._time(), action))
            self._compute()
            if action.kind == lib.MOTESEAL_COMMAND_DELIVER:
                self.delivered_s = self._now_s
            elif action.kind == lib.MOTESEAL_COMMAND_BROADCAST:
                self._send(ffi.buffer(action.bytes, action.size)[:])
            elif action.kind == lib.MOTESEAL_COMMAND_IDLE:
                if self.delivered_s is not None or self._now_s > last_s:
                    return
                self._listen(self._now_s + action.wait_ms / 1000, coming)

    def seconds(self, until_s: float) -> dict[State, float]:
        rest = State.IDLE if self.delivered_s is None else State.STANDBY
        totals = dict.fromkeys(State, 0.0)
        for state, start_s, end_s in (*self.spans, (rest, self._now_s, until_s)):
            totals[state] += max(0.0, min(end_s, until_s) - start_s)
        return totals

    def _time(self) -> Any:
        now, seconds = self._now, self._origin_s + self._now_s
        now.ms, now.clock, now.energy = round(1000 * seconds), EPOCH + int(seconds), _FULL_CHARGE
        return now

    def _stay(self, state: State, until_s: float) -> None:
        if until_s > self._now_s:
            self.spans.append((state, self._now_s, until_s))
            self._now_s = until_s

    def _compute(self) -> None:
        counts = zip(self._operations, self._commands.work, strict=True)
        work = {operation: count for operation, count in counts if count}
        self.work.update(work)
        seconds = self._costs.of(work) + self._storage.seconds(self._costs.seconds)
        seconds += self._costs.of({SAVE_FIRST_LEDGER: self._storage.has_changed})
        self._storage.begin()
        self._stay(State.ACTIVE, self._now_s + seconds)

    def _send(self, content: bytes) -> None:
        """The paper has no repeats and no beacons."""
        is_new = all(content != sent.content for sent in self.sent)
        if self._relays and is_new and content[0] in _PACKETS:
            end_s = self._now_s + self._air_s[_PACKETS[content[0]]]
            self.sent.append(Sent(content, self._address, self._now_s, end_s))
            self._stay(State.TRANSMIT, end_s)

    def _listen(self, until_s: float, coming: deque[Sent]) -> None:
        until_s = min(until_s, coming[0].end_s) if coming else until_s
        self._stay(State.IDLE, min([until_s, *(sent.start_s for sent in coming)]))
        self._stay(State.RECEIVE, until_s)


def _require(status: int) -> None:
    if status != lib.MOTESEAL_OK:
        raise RuntimeError(f"a node failed with {ffi.typeof('moteseal_status').elements[status]}")
