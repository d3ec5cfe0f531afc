"""What a mote draws in each state, and a record of the states that it was in."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Self

from moteseal.boards.catalog import BOARDS, Board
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
    """docs/planning/simulators.md gives the source of each figure."""

    name: str
    board: Board
    volts: float
    milliamps: Mapping[State, float]  # of the whole mote
    write_s: float  # for each byte of storage
    erase_s: float  # for each page

    def watts(self, state: State) -> float:
        return self.volts * self.milliamps[state] / 1000

    def drawing(self, watts: Mapping[State, float]) -> Self:
        return replace(self, milliamps={state: 1000 * w / self.volts for state, w in watts.items()})

    def computing_at(self, milliamps: float) -> Self:
        return replace(self, milliamps={**self.milliamps, State.ACTIVE: milliamps})


_MICAZ = Mote(
    "micaz",
    BOARDS["atmega128"],
    volts=3.0,
    milliamps={
        State.TRANSMIT: 26.4,
        State.ACTIVE: 27.6,
        State.RECEIVE: 25.53,
        State.STANDBY: 0.002,
        State.IDLE: 22.0,
    },
    write_s=8.448e-3,  # the EEPROM's typical time
    erase_s=0.0,
)

# The TelosB's radio alone: the data sheet's 19.5 and 21.8 mA, less its processor's 1.8.
_CC2420_VOLTS, _CC2420_TRANSMIT_MA, _CC2420_RECEIVE_MA = 3.0, 17.7, 20.0


def _with_cc2420(
    name: str, board: Board, *, idle_ma: float, sleep_ma: float, write_s: float, erase_s: float
) -> Mote:
    """`idle_ma` is the processor's, while the radio listens."""
    processor_ma = 1000 * board.active_watts / _CC2420_VOLTS
    milliamps = {
        State.TRANSMIT: _CC2420_TRANSMIT_MA + processor_ma,
        State.ACTIVE: _CC2420_RECEIVE_MA + processor_ma,
        State.RECEIVE: _CC2420_RECEIVE_MA + processor_ma,
        State.STANDBY: sleep_ma,
        State.IDLE: _CC2420_RECEIVE_MA + idle_ma,
    }
    return Mote(name, board, _CC2420_VOLTS, milliamps, write_s, erase_s)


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


class Meter:
    """Keeps every change of state, since the span of interest is known only afterwards."""

    __slots__ = ("_applying", "_states", "_times")

    def __init__(self) -> None:
        self._applying = 1 << State.IDLE
        self._times = array("d", [0.0])
        self._states = bytearray([State.IDLE])

    def switch(self, now: float, state: State, applies: bool) -> None:
        bits = self._applying | 1 << state if applies else self._applying & ~(1 << state)
        self._applying = bits
        first = (bits & -bits).bit_length() - 1
        if first != self._states[-1]:
            self._times.append(now)
            self._states.append(first)

    def seconds(self, start: float, end: float) -> dict[State, float]:
        """The time in each state, which adds up to end - start."""
        totals = [0.0] * len(State)
        ends = (*self._times[1:], end)
        for state, since, until in zip(self._states, self._times, ends, strict=True):
            if until > start and since < end:
                totals[state] += min(until, end) - max(since, start)
        return dict(zip(State, totals, strict=True))

    def joules(self, mote: Mote, start: float, end: float) -> dict[State, float]:
        return {state: mote.watts(state) * s for state, s in self.seconds(start, end).items()}
