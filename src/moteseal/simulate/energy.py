"""What a mote draws in each state."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Self

from moteseal.boards.catalog import BOARDS, Board
from moteseal.boards.motes import as_mote
from moteseal.errors import InputError


class State(IntEnum):
    """A mote is in exactly one: the first of these that applies."""

    TRANSMIT = 0
    ACTIVE = 1  # computing or writing to storage, with the radio on
    RECEIVE = 2
    STANDBY = 3  # radio off
    IDLE = 4  # listening


@dataclass(frozen=True)
class Mote:
    """The energy model of every simulation. docs/planning/simulators.md gives its sources."""

    name: str
    board: Board
    volts: float
    milliamps: Mapping[State, float]  # of the whole mote
    processor_ma: float  # computing or writing to storage, with the radio off
    write_s: float  # for each byte of storage
    erase_s: float  # for each page

    def watts(self, state: State) -> float:
        return self.volts * self.milliamps[state] / 1000

    @property
    def processor_w(self) -> float:
        return self.volts * self.processor_ma / 1000

    def drawing(self, watts: Mapping[State, float]) -> Self:
        """With other powers for these states."""
        changed = {state: 1000 * w / self.volts for state, w in watts.items()}
        return replace(self, milliamps={**self.milliamps, **changed})

    def at_real_clock(self) -> Self:
        """As the mote's image runs it, which on a TelosB is slower than the bare chip can go."""
        board = as_mote(self.board)
        if board.clock_hz == self.board.clock_hz:
            return self
        saved_ma = self.processor_ma * (1 - board.clock_hz / self.board.clock_hz)
        running = (State.TRANSMIT, State.ACTIVE, State.RECEIVE)
        milliamps = {**self.milliamps, **{s: self.milliamps[s] - saved_ma for s in running}}
        return replace(
            self, board=board, milliamps=milliamps, processor_ma=self.processor_ma - saved_ma
        )

    def with_radio(
        self, transmit_w: float | None, receive_w: float | None, listen_w: float | None
    ) -> Self:
        """The powers are the radio's alone. None keeps the mote's own."""
        sleep_w = self.watts(State.STANDBY)
        parts = {
            State.TRANSMIT: (transmit_w, sleep_w),
            State.ACTIVE: (listen_w, self.processor_w),
            State.RECEIVE: (receive_w, sleep_w),
            State.IDLE: (listen_w, sleep_w),
        }
        return self.drawing({s: w + rest_w for s, (w, rest_w) in parts.items() if w is not None})

    def resting_w(self, duty_cycle: float) -> dict[str, float]:
        """The mean draws of a mote with nothing to do, whose radio listens for that share."""
        return {
            "listen": duty_cycle * self.watts(State.IDLE),
            "sleep": (1 - duty_cycle) * self.watts(State.STANDBY),
        }

    def duty_cycled(self, duty_cycle: float) -> Self:
        """Between frames the radio listens for that share, so ACTIVE and IDLE become means."""
        active_w = duty_cycle * self.watts(State.ACTIVE) + (1 - duty_cycle) * self.processor_w
        idle_w = sum(self.resting_w(duty_cycle).values())
        return self.drawing({State.ACTIVE: active_w, State.IDLE: idle_w})


_VOLTS = 3.0


def _processor_ma(board: Board) -> float:
    return 1000 * board.active_watts / _VOLTS


_MICAZ = Mote(
    "micaz",
    BOARDS["atmega128"],
    volts=_VOLTS,
    milliamps={
        State.TRANSMIT: 26.4,
        State.ACTIVE: 27.6,
        State.RECEIVE: 25.53,
        State.STANDBY: 0.012,  # the processor's 8 µA, the radio's 2 and the serial flash's 2
        State.IDLE: 22.0,
    },
    processor_ma=_processor_ma(BOARDS["atmega128"]),
    write_s=8.448e-3,  # the EEPROM's typical time
    erase_s=0.0,
)

# The TelosB's radio alone: the data sheet's 19.5 and 21.8 mA, less the 1.8 that it gives the
# processor. Ours runs at 8 MHz, and so draws more.
_CC2420_TRANSMIT_MA, _CC2420_RECEIVE_MA = 17.7, 20.0


def _with_cc2420(
    name: str, board: Board, *, idle_ma: float, sleep_ma: float, write_s: float, erase_s: float
) -> Mote:
    """`idle_ma` is the processor's, while the radio listens."""
    processor_ma = _processor_ma(board)
    milliamps = {
        State.TRANSMIT: _CC2420_TRANSMIT_MA + processor_ma,
        State.ACTIVE: _CC2420_RECEIVE_MA + processor_ma,
        State.RECEIVE: _CC2420_RECEIVE_MA + processor_ma,
        State.STANDBY: sleep_ma,
        State.IDLE: _CC2420_RECEIVE_MA + idle_ma,
    }
    return Mote(name, board, _VOLTS, milliamps, processor_ma, write_s, erase_s)


_TELOSB = _with_cc2420(
    "telosb",
    BOARDS["msp430"],
    idle_ma=0.0545,
    sleep_ma=0.0051,
    write_s=35 / 2 / 400e3,  # typical cycles of the flash's 400 kHz clock, for a word and a page
    erase_s=4819 / 400e3,
)
# The Nordic chips have no IEEE 802.15.4 radio of their own. They write words of four bytes.
_nordic = partial(_with_cc2420, idle_ma=0.005, sleep_ma=0.005)
_NRF51822 = _nordic("nrf51822", BOARDS["cortex-m0plus"], write_s=46.3e-6 / 4, erase_s=22.3e-3)
_NRF52832 = _nordic("nrf52832", BOARDS["cortex-m4"], write_s=338e-6 / 4, erase_s=89.7e-3)

MOTES = {mote.name: mote for mote in (_MICAZ, _TELOSB, _NRF51822, _NRF52832)}


def find_mote(name: str) -> Mote:
    if name not in MOTES:
        raise InputError(f"unknown mote {name!r}; choose from {', '.join(MOTES)}")
    return MOTES[name]
