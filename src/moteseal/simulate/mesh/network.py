"""Motes and sinks in the simulator's C loop, and the events that it gives back."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from moteseal.command.terms import ALL_RIGHTS
from moteseal.errors import InputError
from moteseal.native import ffi, lib
from moteseal.simulate.chance import stream
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.mesh import work
from moteseal.simulate.mesh.fleet import SimulatedFleet
from moteseal.simulate.mesh.settings import Settings

_RESTART_S = 1.0
_ACKNOWLEDGEMENT = b"\x02\x00"  # its frame control
_SINK_QUEUE_SIZE = 2048
_COMMAND_SLOTS, _CACHED_KEYS, _SUSPECTS = 2, 1, 4


@dataclass(frozen=True, slots=True)
class Row:
    """A node takes it in the first round that begins once it is due, and has no such sample."""

    due_s: float
    steps: Sequence[int]
    carriage: int = lib.MOTESEAL_SEALED


@dataclass(frozen=True, slots=True)
class Obeyed:
    node: int
    at_s: float
    signer: int
    counter: int
    payload: bytes


def _traffic_name(kind: int) -> str:
    name: str = ffi.typeof("moteseal_sim_traffic").elements[kind]
    return name.removeprefix("MOTESEAL_SIM_").lower()


def _aired(node: Any) -> bytes:
    if node.antenna.acknowledges:
        return _ACKNOWLEDGEMENT + bytes([node.antenna.sequence])
    return bytes(ffi.buffer(node.frame, node.frame_size))


class Network:
    """A node is known by its index: the topology's first, and then the sinks."""

    def __init__(self, fleet: SimulatedFleet, settings: Settings) -> None:
        self.fleet, self.settings = fleet, settings
        self.on_uplink: Callable[[int, bytes], None] = lambda sink, message: None
        self.obeyed: list[Obeyed] = []
        self.on_obeyed: Callable[[Obeyed], None] = self.obeyed.append
        self.stops = 0  # nodes that lost their power within a write, and started again
        self._taps: dict[int, Callable[[int, bytes], bytes | None]] = {}
        self._agenda: list[tuple[int, int, Callable[[], object]]] = []
        self._pieces: dict[int, bytes] = {}
        self._order = count()
        self._owned: list[Any] = []
        self._chance = stream(settings.seed, "mesh")
        costs = settings.costs or UnitCosts.measured(settings.mote)
        self.unit_seconds = work.unit_seconds(costs, settings.mote, settings.command_curve)
        self._on_air: Callable[[float, bytes], object] = lambda time_s, frame: None
        size = len(fleet.hearers)
        self.nodes: Any = ffi.new("moteseal_sim_node[]", size)
        self._sim = self._new("moteseal_sim *", None)
        self._sim.nodes, self._sim.count = self.nodes, size
        self._sim.heap = self._new("uint32_t[]", size)
        self._sim.loss, self._sim.chance = settings.loss, self._chance.getrandbits(64)
        self._sim.duplicates, self._sim.sleeps = settings.duplicates, settings.sleeps
        self._sim.byte_us = 8e6 / settings.bits_per_s
        self._sim.delay_us = round(1e6 * settings.delay_s)
        self._sim.wake_us = round(1e6 * settings.wake_s)
        self._sim.unit_us = [1e6 * seconds for seconds in self.unit_seconds]
        for index in range(size):
            self._build(index)
        lib.moteseal_sim_begin(self._sim)
        for index in range(size):
            self.at(self._chance.random(), self.switch_on, index)

    def _new(self, kind: str, content: object) -> Any:
        self._owned.append(ffi.new(kind, content))
        return self._owned[-1]

    def _build(self, index: int) -> None:
        node, fleet, settings = self.nodes[index], self.fleet, self.settings
        node.is_sink = index in fleet.sinks
        node.drift = 1e-6 * settings.drift_ppm * self._chance.choice((-1, 1))
        node.hearers = self._new("uint32_t[]", fleet.hearers[index])
        node.hearer_count = len(fleet.hearers[index])
        node.storage_size, node.page_size = settings.storage_size, settings.page_size
        node.storage = self._new("uint8_t[]", settings.storage_size)
        self.flash(index, fleet.export(index))
        config = node.config
        lib.moteseal_mote_defaults(ffi.addressof(config))
        config.station_table = fleet.station_table
        config.queue_size = _SINK_QUEUE_SIZE if node.is_sink else settings.queue_size
        config.queue = self._new("uint8_t[]", config.queue_size)
        config.backlog_size = settings.backlog_size
        config.backlog = self._new("uint8_t[]", config.backlog_size)
        config.frame_size, config.merges = settings.frame_size, settings.merges
        config.slowness = settings.slowness
        config.batch_rows = settings.batch_rows
        if settings.latency_s is not None:
            config.latency_ms = round(1000 * settings.latency_s)
        if settings.command_mode and not node.is_sink:
            self._add_commands(index, node.command_config)

    def _add_commands(self, index: int, config: Any) -> None:
        mode = getattr(lib, f"moteseal_p256_command_{self.settings.command_mode}")
        self.nodes[index].command_mode = mode()
        lib.moteseal_command_defaults(ffi.addressof(config))
        config.beacon_ms = 0  # as in the mote's image
        config.verbs, config.takes_long = ALL_RIGHTS, True
        config.table, config.answers = self.fleet.command_keys.table, self.settings.answers
        config.queue = self._new("moteseal_command_slot[]", _COMMAND_SLOTS)
        config.cache = self._new("moteseal_command_key[]", _CACHED_KEYS)
        config.suspects = self._new("moteseal_command_suspect[]", _SUSPECTS)
        config.queue_size, config.cache_size = _COMMAND_SLOTS, _CACHED_KEYS
        config.suspects_size = _SUSPECTS
        if self.settings.command_mode == "vouched":
            config.hints = self._new("moteseal_command_hint[]", _COMMAND_SLOTS)
            provisioning = self.fleet.command_keys.provisioning(index)
            config.provisioning = self._new("uint8_t[]", provisioning)
        else:
            config.read_provisioning = lib.moteseal_mote_provisioning

    @property
    def now_s(self) -> float:
        return float(self._sim.now_us / 1e6)

    def ticks(self, index: int) -> int:
        return int(lib.moteseal_sim_ticks(self._sim, index))

    def at(self, time_s: float, deed: Callable[..., object], *arguments: object) -> None:
        time_us = max(round(1e6 * time_s), self._sim.now_us)
        heapq.heappush(self._agenda, (time_us, next(self._order), lambda: deed(*arguments)))

    def flash(self, index: int, image: bytes) -> None:
        """Erases the node's storage, and writes an export to it."""
        node = self.nodes[index]
        if len(image) > node.storage_size:
            raise InputError(f"a mesh's node needs {len(image):,} bytes of storage or more")
        ffi.memmove(node.storage, image.ljust(node.storage_size, b"\xff"), node.storage_size)

    def give_rows(self, index: int, rows: Sequence[Row]) -> None:
        node = self.nodes[index]
        fields = [(round(1e6 * row.due_s), list(row.steps), row.carriage) for row in rows]
        node.rows = self._new("moteseal_sim_row[]", fields)
        node.row_count, node.rows_taken, node.rows_dated = len(rows), 0, 0

    def taken_at_s(self, index: int) -> list[float]:
        """For each row that the node has taken."""
        node = self.nodes[index]
        return [node.rows[row].taken_us / 1e6 for row in range(node.rows_taken)]

    def rounds_taken(self, index: int) -> list[int]:
        """Likewise, the round that the node gave it."""
        node = self.nodes[index]
        return [node.rows[row].round for row in range(node.rows_taken)]

    def has_rows(self, index: int) -> bool:
        """Whether any are still to be taken, or to be acknowledged."""
        node = self.nodes[index]
        held = lib.moteseal_mote_held(ffi.addressof(node.mote))
        return bool(held or node.rows_taken < node.row_count)

    def switch_on(self, index: int) -> None:
        """Restarts a node that is on."""
        node = self.nodes[index]
        node.first_tick = self._chance.getrandbits(32)
        is_doomed = node.writes_to_cut > 0
        if status := lib.moteseal_sim_switch_on(self._sim, index):
            if not is_doomed or node.writes_to_cut > 0:
                raise RuntimeError(f"node {index} failed to start, with status {status}")
            self._restart(index)

    def _restart(self, index: int) -> None:
        self.stops += 1
        self.at(self.now_s + _RESTART_S, self.switch_on, index)

    def switch_off(self, index: int) -> None:
        lib.moteseal_sim_switch_off(self._sim, index)

    def tap(self, index: int, listener: Callable[[int, bytes], bytes | None]) -> None:
        """It gets each frame that the node is about to send, and gives what goes out, if any."""
        self._taps[index] = listener
        self.nodes[index].is_tapped = True

    def capture(self, listener: Callable[[float, bytes], object]) -> None:
        """It gets the time and the bytes of every copy and acknowledgement on the air."""
        self._on_air, self._sim.captures = listener, True

    def hear(self, index: int, frame: bytes) -> bool:
        """From a radio that is no node's."""
        return bool(lib.moteseal_sim_hear(self._sim, index, frame, len(frame)))

    def give(self, sink: int, message: bytes) -> int:
        """As moteseal_sink_take."""
        return int(lib.moteseal_sim_give(self._sim, sink, message, len(message)))

    def parent(self, index: int) -> int | None:
        address = lib.moteseal_mote_parent(ffi.addressof(self.nodes[index].mote))
        return None if address == lib.MOTESEAL_EVERYONE else self.fleet.index_of(address)

    def busiest_relay(self) -> int | None:
        """The node with most descendants, of those that the others can do without."""
        motes, topology = self.fleet.motes, self.fleet.topology
        off = frozenset(node for node in motes if not self.nodes[node].is_on)
        load = Counter[int]()
        for node in motes:
            path = [node]
            while (parent := self.parent(path[-1])) is not None and parent not in (*path, *off):
                path.append(parent)
            load.update(relay for relay in path[1:] if relay in motes and node not in off)
        others = len(topology.hops(off)) - 1
        spared = (n for n, _ in load.most_common() if len(topology.hops(off | {n})) == others)
        return next(spared, None)

    def set_energy(self, index: int, energy: int) -> None:
        lib.moteseal_mote_set_energy(ffi.addressof(self.nodes[index].mote), energy)

    def seconds(self, index: int) -> dict[str, float]:
        lib.moteseal_sim_settle(self._sim, index)
        return work.seconds(self.settings, self.unit_seconds, self.nodes[index].tally)

    def joules(self, index: int) -> dict[str, float]:
        """For its own frames and its work."""
        return work.joules(self.settings.mote, self.seconds(index))

    def draw_j(self, index: int) -> dict[str, float]:
        """Those, and all else that its battery gave."""
        resting = work.resting_joules(self.settings, self.seconds(index), self.now_s)
        return self.joules(index) | resting

    def duty_cycle(self, index: int) -> float:
        """The share of the time in which its radio was on."""
        spent_s = self.seconds(index)
        return (spent_s["transmit"] + spent_s["receive"] + spent_s["listen"]) / self.now_s

    def bytes_by_kind(self) -> dict[str, int]:
        return {_traffic_name(kind): count for kind, count in enumerate(self._sim.bytes)}

    def traffic(self, index: int) -> str:
        """The kind of the node's latest frame, as `bytes_by_kind` names it."""
        return _traffic_name(self.nodes[index].traffic)

    def run(self, until_s: float) -> None:
        end_us = max(round(1e6 * until_s), self._sim.now_us)
        while True:
            next_us = self._agenda[0][0] if self._agenda else end_us + 1
            event = lib.moteseal_sim_run(self._sim, min(next_us, end_us))
            if event != lib.MOTESEAL_SIM_TIME_UP:
                self._handle(event, self._sim.subject)
            elif next_us <= end_us:
                heapq.heappop(self._agenda)[2]()
            else:
                return

    def _handle(self, event: int, index: int) -> None:
        node = self.nodes[index]
        if event == lib.MOTESEAL_SIM_STOPPED:
            self._restart(index)
            return
        if event == lib.MOTESEAL_SIM_AIRED:
            self._on_air(self.now_s, _aired(node))
            return
        action = node.action
        content = bytes(ffi.buffer(action.bytes, action.size))
        if event == lib.MOTESEAL_SIM_UPLINK:
            self.on_uplink(index, content)
        elif event == lib.MOTESEAL_SIM_OBEYED:
            if action.kind == lib.MOTESEAL_OBEY_PIECE:
                content = self._pieces[index] = (
                    self._pieces.get(index, b"")[: action.offset] + content
                )
            if action.is_last:
                self.on_obeyed(Obeyed(index, self.now_s, action.signer, action.counter, content))
        elif (frame := self._taps[index](index, content)) is None:
            node.swallows = True
        else:
            node.frame[0 : len(frame)], node.frame_size = frame, len(frame)
