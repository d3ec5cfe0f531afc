"""How a simulated mesh is built."""

from dataclasses import dataclass, replace
from math import ceil, log2
from typing import Any, Self

from moteseal.bench.footprints import MOTE, NO_COMMANDS, footprints
from moteseal.errors import InputError
from moteseal.keys import DEFAULT_SUITE
from moteseal.native import lib
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import MOTES, Mote
from moteseal.simulate.link import BITS_PER_S

MOST_DRIFT_PPM = 10_000
_LONGEST_FRAME_BITS, _QUICK_FRAME_S = 1100, 0.064

# As firmware/app/mote/main.c has them.
AMPLE_RAM, _AMPLE_QUEUE, _AMPLE_BACKLOG = 8192, 1024, 2048


@dataclass(frozen=True)
class Settings:
    """The sizes of memory are those of the ATmega128's image."""

    mote: Mote = MOTES["micaz"]
    costs: UnitCosts | None = None  # by default, those measured for the mote
    period_s: float = 30.0
    sleeps: bool = False  # on the sleeping link, for which the next four must stay as they are
    duty_cycle: float = 1.0  # the share of the time in which another stack's idle radio listens
    wake_s: float = 0.0  # between its wakes, for which its senders wait on the air
    bits_per_s: float = BITS_PER_S
    delay_s: float = 0.0  # for a signal to reach the radios in range
    loss: float = 0.0  # of each frame and each acknowledgement, at each radio
    duplicates: float = 0.0  # the chance that a radio sends a frame twice
    drift_ppm: float = 0.0  # each node's ticks are this fast or this slow
    seed: int = 0
    merges: bool = True
    frame_size: int = lib.MOTESEAL_FRAME_MAX
    batch_rows: int = lib.MOTESEAL_BATCH_ROWS_MAX
    latency_s: float | None = None  # None for the library's default
    command_mode: str | None = None  # "solo" or "vouched"
    answers: bool = False  # whether targets tell the station what they did with a command
    command_curve: str = "p256"
    queue_size: int = lib.MOTESEAL_QUEUE_MIN
    backlog_size: int = 272
    storage_size: int = 4096
    page_size: int = 0

    @classmethod
    def of_image(cls, mote: Mote, **changes: Any) -> Self:
        """With the memory and the speed of the fullest image that fits the mote."""
        mote = mote.at_real_clock()
        board = mote.board
        images = (footprints()[board.name, p, DEFAULT_SUITE.name] for p in (MOTE, NO_COMMANDS))
        costs = UnitCosts.of_image(mote, next((each for each in images if each.speed), None))
        settings = cls(mote, costs, storage_size=board.storage_size, page_size=board.page_size)
        if board.ram_size >= AMPLE_RAM:
            settings = replace(settings, queue_size=_AMPLE_QUEUE, backlog_size=_AMPLE_BACKLOG)
        return replace(settings, **changes)

    @property
    def slowness(self) -> int:
        """As moteseal_mote_config has it."""
        frame_s = self.wake_s + 2 * self.delay_s + _LONGEST_FRAME_BITS / self.bits_per_s
        return min(max(0, ceil(log2(frame_s / _QUICK_FRAME_S))), int(lib.MOTESEAL_SLOWNESS_MAX))

    def __post_init__(self) -> None:
        if not 0 <= self.loss <= 1:
            raise InputError(f"the loss is a probability from 0 to 1, not {self.loss:g}")
        other_stack = self.duty_cycle, self.wake_s, self.bits_per_s, self.delay_s
        if self.sleeps and other_stack != (1, 0, BITS_PER_S, 0):
            raise InputError("the sleeping link has its own schedule, on IEEE 802.15.4 at 2.4 GHz")
        if not 0 <= self.drift_ppm <= MOST_DRIFT_PPM:
            raise InputError(
                f"the drift is from 0 to {MOST_DRIFT_PPM:,} ppm, not {self.drift_ppm:g}"
            )
        if not lib.MOTESEAL_FRAME_MIN <= self.frame_size <= lib.MOTESEAL_FRAME_MAX:
            raise InputError(
                f"a frame has {lib.MOTESEAL_FRAME_MIN} to {lib.MOTESEAL_FRAME_MAX} bytes"
            )
        if not 1 <= self.batch_rows <= lib.MOTESEAL_BATCH_ROWS_MAX:
            raise InputError(f"a batch has from 1 to {lib.MOTESEAL_BATCH_ROWS_MAX} rows")
        if self.latency_s is not None and not 0 <= self.latency_s < 1_000_000:
            raise InputError("the latency is from 0 to 1,000,000 seconds")
