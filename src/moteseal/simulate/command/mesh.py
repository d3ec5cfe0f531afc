"""A mesh whose motes take commands in any mode, and in which a whole message can be overheard."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from moteseal.native import ffi, lib
from moteseal.simulate.command.keys import EPOCH
from moteseal.simulate.command.modes import Mode
from moteseal.simulate.costs import command_operations
from moteseal.simulate.link import as_settings, broadcast_s
from moteseal.simulate.mesh.base import Base
from moteseal.simulate.mesh.fleet import SimulatedFleet
from moteseal.simulate.mesh.network import Network
from moteseal.simulate.mesh.settings import Settings
from moteseal.simulate.mesh.usage import Usage

REBOOT_S = 0.5

_SAVING = lib.MOTESEAL_SIM_WRITTEN_BYTE, lib.MOTESEAL_SIM_ERASED_PAGE, lib.MOTESEAL_SIM_LEDGER_SAVE
_PERIOD_S = 3600.0  # no readings are taken, so rounds only pace the statuses
_FRAMES_MAX = 8  # of one message
_LOOK_S, _PATIENCE_S = 10.0, 1800.0  # for any progress, before the flood


class CommandMesh(Network):
    def __init__(self, mode: Mode) -> None:
        self.mode, flood = mode, mode.settings
        settings = Settings.of_image(
            flood.mote,
            costs=flood.unit_costs,
            period_s=_PERIOD_S,
            loss=flood.loss,
            seed=flood.seed,
            command_mode=flood.mode,
            command_curve=mode.keys.curve,
            **as_settings(flood.link, flood.topology.range_m),
        )
        fleet = SimulatedFleet(flood.topology, {}, settings)
        fleet.command_keys = mode.keys
        super().__init__(fleet, settings)
        self.base = Base(self)
        self.slowness = max(1.0, broadcast_s(flood.link, lib.MOTESEAL_FRAME_MAX))
        """By which waits that suit a broadcast of a second must be lengthened."""
        self._buffer: Any = ffi.new("uint8_t[]", lib.MOTESEAL_MESSAGE_MAX)
        self._counters = count(1 << 31, _FRAMES_MAX)

    def _add_commands(self, index: int, config: Any) -> None:
        made, arrays = self.mode.configure(index)
        made.beacon_ms = 0  # as in the mote's image
        made.answers = self.mode.settings.answers
        self.nodes[index].command_config = made[0]
        self.nodes[index].command_mode = self.mode.native
        self._owned += arrays

    @property
    def clock(self) -> int:
        """The station's, in seconds since 1970."""
        return EPOCH + int(self.now_s)

    def has_time(self, index: int) -> bool:
        mote, ends = ffi.addressof(self.nodes[index].mote), ffi.new("uint32_t[2]")
        return bool(lib.moteseal_mote_time(mote, self.ticks(index), ends, ends + 1))

    def run_until_all(self, nodes: Iterable[int], is_done: Callable[[int], bool]) -> None:
        """Or until no more of them seem to get there."""
        waiting, news_s = list(nodes), self.now_s
        while waiting and self.now_s < news_s + _PATIENCE_S:
            self.run(self.now_s + _LOOK_S)
            left = [node for node in waiting if not is_done(node)]
            waiting, news_s = left, self.now_s if len(left) < len(waiting) else news_s

    def reboot(self, index: int, at_s: float) -> None:
        """A poll saves at once what a mote saves at its end, so a cut before then must undo it."""
        node = self.nodes[index]
        stored, before = ffi.buffer(node.storage, node.storage_size)[:], list(node.tally.work)

        def cut() -> None:
            saving_s = sum((node.tally.work[u] - before[u]) * self.unit_seconds[u] for u in _SAVING)
            if node.free_us / 1e6 - at_s > saving_s:
                self.flash(index, stored)
            self.switch_off(index)

        self.at(at_s, cut)
        self.at(at_s + REBOOT_S, self.switch_on, index)

    def command_work(self, usage: Usage) -> dict[str, int]:
        """The operations of moteseal/command.h, as `bench` names them."""
        names = enumerate(command_operations(self.mode.keys.curve), lib.MOTESEAL_SIM_COMMAND_WORK)
        return dict(
            sorted((name, int(usage.work[unit])) for unit, name in names if usage.work[unit])
        )

    def watch(self, index: int, listener: Callable[[int, bytes], bool]) -> None:
        """It gets the message of each frame of commands, and says whether that is to go out."""

        def on_frame(_: int, frame: bytes) -> bytes | None:
            size = lib.moteseal_sim_flooded(self.nodes + index, self._buffer)
            is_kept_back = size and not listener(index, ffi.buffer(self._buffer, size)[:])
            return None if is_kept_back else frame

        self.tap(index, on_frame)

    def forge(self, message: bytes, sender: int) -> Iterator[bytes]:
        """The frames of a broadcast from that address, under the link's key."""
        sink, counter = self.nodes + self.fleet.sinks[0], next(self._counters)
        for index in range(_FRAMES_MAX):
            arguments = message, len(message), sender, counter, index
            if size := lib.moteseal_sim_forge(sink, self._buffer, *arguments):
                yield ffi.buffer(self._buffer, size)[:]
