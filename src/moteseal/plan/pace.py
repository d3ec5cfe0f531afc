"""A scenario's readings as the rounds and rows of a mote, whose samples all have one size."""

from dataclasses import dataclass
from math import ceil
from typing import Self

from moteseal.native import lib
from moteseal.plan.scenario import Scenario

READING_BYTES = 6  # for [aggregates]: four values of 12 bits, as in the recorded cost of packing


@dataclass(frozen=True)
class Stream:
    """One kind of reading."""

    kind: str
    every_s: float
    rows: int  # that one reading takes, each in a round of its own
    signed: bool


@dataclass(frozen=True)
class Pace:
    sample_size: int
    streams: tuple[Stream, ...]

    @classmethod
    def of(cls, scenario: Scenario, aggregated: bool) -> Self:
        size, streams = READING_BYTES, []
        if aggregates := scenario.aggregates:
            streams.append(Stream("aggregates", aggregates.every_s, 1, not aggregated))
        if reports := scenario.reports:
            payload = reports.payload_bytes
            rows = ceil(payload / (size if aggregates else int(lib.MOTESEAL_SAMPLE_SIZE_MAX)))
            size = size if aggregates else ceil(payload / rows)
            streams.insert(0, Stream("reports", reports.every_s, rows, True))
        return cls(size, tuple(streams))

    @classmethod
    def resting(cls) -> Self:
        return cls(READING_BYTES, ())

    def rows_per_s(self, signed: bool) -> float:
        return sum(each.rows / each.every_s for each in self.streams if each.signed == signed)

    @property
    def period_s(self) -> float:
        """A round takes one sealed row and one signed one."""
        return 1 / max(map(self.rows_per_s, (False, True)))
