"""What a mote draws in each state, and a record of the states that it was in."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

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


def _with_cc2420(name: str, board: Board, sleep_ma: float, word_s: float, erase_s: float) -> Mote:
    """A chip without an IEEE 802.15.4 radio of its own, given the TelosB's."""
    volts, transmit_ma, receive_ma = 3.0, 19.5 - 1.8, 21.8 - 1.8
    processor_ma = 1000 * board.active_watts / volts
    milliamps = {
        State.TRANSMIT: transmit_ma + processor_ma,
        State.ACTIVE: receive_ma + processor_ma,
        State.RECEIVE: receive_ma + processor_ma,
        State.STANDBY: sleep_ma,
        State.IDLE: receive_ma + sleep_ma,
    }
    return Mote(name, board, volts, milliamps, word_s / 4, erase_s)


MOTES = {
    mote.name: mote
    for mote in (
        Mote(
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
            write_s=8.448e-3,
            erase_s=0.0,
        ),
        Mote(
            "telosb",
            BOARDS["msp430"],
            volts=3.0,
            milliamps={
                State.TRANSMIT: 19.5,
                State.ACTIVE: 21.8,
                State.RECEIVE: 21.8,
                State.STANDBY: 0.0051,
                State.IDLE: 21.8 - 1.8 + 0.0545,
            },
            write_s=35 / 2 / 400e3,
            erase_s=4819 / 400e3,
        ),
        _with_cc2420("nrf51822", BOARDS["cortex-m0plus"], 0.005, word_s=46.3e-6, erase_s=22.3e-3),
        _with_cc2420("nrf52832", BOARDS["cortex-m4"], 0.005, word_s=338e-6, erase_s=89.7e-3),
    )
}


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
