"""How long a mote takes for each unit of work."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from moteseal.bench.footprints import Footprint
from moteseal.bench.recorded import recorded
from moteseal.boards.board import Board
from moteseal.boards.in_process.storage import ERASE_PAGE, WRITE_BYTE
from moteseal.errors import InputError
from moteseal.native import ffi, lib
from moteseal.simulate.energy import Mote

# The processor's part of a save: checksums, and reading back. The first also prepares the banks.
SAVE_LEDGER, SAVE_FIRST_LEDGER = "ledger-save", "ledger-save-first"

# What a report costs beyond its signature: checking, encoding, and reading the node's key.
COMPACT_ENVELOPE = "envelope-compact"


@dataclass(frozen=True)
class UnitCosts:
    """Seconds by operation: those of `bench`, the envelope, WRITE_BYTE and ERASE_PAGE."""

    seconds: Mapping[str, float]

    @classmethod
    def measured(cls, mote: Mote, speed: int | None = None) -> Self:
        """What is not recorded at that MOTESEAL_SPEED costs what it does at the board's default."""
        board = mote.board
        usual = _recorded_at(board, board.default_speed)
        envelope = {COMPACT_ENVELOPE: usual["report-compact"] - usual["ecdsa-p256-sign"]}
        costs = usual | envelope | _recorded_at(board, speed or board.default_speed)
        seconds = {op: board.milliseconds(cost) / 1000 for op, cost in costs.items()}
        return cls({**seconds, WRITE_BYTE: mote.write_s, ERASE_PAGE: mote.erase_s})

    @classmethod
    def of_image(cls, mote: Mote, image: Footprint | None) -> Self:
        """At the speed of that image of the mote, and with what squeezing it has slowed."""
        costs = cls.measured(mote, image.speed if image else None)
        cycles = image.cycles if image and image.cycles else {}
        return costs.replacing({op: count / mote.board.clock_hz for op, count in cycles.items()})

    def replacing(self, seconds: Mapping[str, float]) -> Self:
        self.of(dict.fromkeys(seconds, 1))  # a misspelt name must not pass unnoticed
        return replace(self, seconds={**self.seconds, **seconds})

    def of(self, work: Mapping[str, float]) -> float:
        """The seconds for these counts of operations."""
        try:
            return sum(self.seconds[op] * count for op, count in work.items())
        except KeyError as unknown:
            raise InputError(f"no cost is known for the operation {unknown}") from None


def command_operations(curve: str) -> list[str]:
    """The names that `bench` has for the members of `moteseal_commands.work`."""
    kinds = ffi.typeof("moteseal_command_work").elements
    words = (
        kinds[index].removeprefix("MOTESEAL_WORK_").lower().split("_")
        for index in range(lib.MOTESEAL_WORK_KINDS)
    )
    return [
        "-".join([scheme, *rest] if scheme == "sha256" else [scheme, curve, *rest])
        for scheme, *rest in words
    ]


def _recorded_at(board: Board, speed: int) -> dict[str, int]:
    rows = recorded().values()
    return {row.op: row.cost for row in rows if (row.board, row.speed) == (board.name, speed)}
