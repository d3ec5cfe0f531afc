"""Runs one operation in a board's emulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import mean

from moteseal.bench.trials import Checked, Operation, Output, Placed, Prepared, Trial
from moteseal.boards.board import Board
from moteseal.boards.build import link_alone, rom_source
from moteseal.boards.device import require_signer, require_verifier
from moteseal.boards.emulator import Measurement
from moteseal.boards.image import Image
from moteseal.boards.monitor import Argument, Monitor, open_monitor
from moteseal.errors import InputError
from moteseal.native import lib

_TABLE = "bench_table"


@dataclass(frozen=True)
class Result:
    board: str
    op: str
    speed: int
    cost: int
    unit: str
    instructions: int
    milliseconds: float
    millijoules: float
    stack: int
    flash: int
    profile: dict[str, int]  # the mean cost within each function, greatest first


def _run(operation: Operation, trial: Trial, monitor: Monitor) -> bool:
    """Whether the call succeeded, and wrote what it should."""
    outputs: dict[Output, bytearray] = {}
    checked: dict[Checked, bytearray] = {}
    arguments: list[Argument] = []
    for argument in trial:
        if isinstance(argument, Output):
            buffer = bytearray(argument.before.ljust(len(argument.expected), b"\0"))
            arguments.append(outputs.setdefault(argument, buffer))
        elif isinstance(argument, Checked):
            arguments.append(checked.setdefault(argument, bytearray(argument.size)))
        elif isinstance(argument, Prepared):
            arguments.append(argument.make(monitor))
        elif argument is Placed.TABLE:
            arguments.append(monitor.image.symbol(_TABLE).address)
        else:
            arguments.append(argument)
    if operation.takes_board:
        arguments.append(monitor.board_address)
    entry = operation.harness.entry if operation.harness else None
    status = monitor.call(entry or operation.function, *arguments) & 0xFF
    succeeded = status == lib.MOTESEAL_OK or not operation.returns_status
    return (
        succeeded
        and all(k.expected == v for k, v in outputs.items())
        and all(k.is_right(bytes(v)) for k, v in checked.items())
    )


def _check_supported(board: Board, operation: Operation, speed: int) -> None:
    if not board.emulated:
        raise InputError(f"the {board.name} board has no emulator to count its cycles")
    if speed not in board.speeds:
        raise InputError(f"the {board.name} board takes speeds 1 to {board.top_speed}, not {speed}")
    if operation.verifies:
        require_verifier(board)
    if operation.is_large and not board.verifies:
        raise InputError(f"the {board.name} board has too little RAM to measure {operation.name}")
    if operation.suite:
        require_signer(board, operation.suite)


def _flags(board: Board, operation: Operation, speed: int) -> list[str]:
    flags = [] if speed == board.default_speed else [f"-DMOTESEAL_SPEED={speed}"]
    return [*flags, *(operation.harness.flags if operation.harness else ())]


def run_trials(
    board: Board, operation: Operation, speed: int, trials: int, settings: Sequence[str] = ()
) -> tuple[Image, list[Measurement]]:
    """Checks each result. The keys are random, but the same on every run."""
    table = operation.table(speed)
    keep = [operation.function, _TABLE] if table else [operation.function]
    sources = [rom_source(_TABLE, table)] if table else []
    if harness := operation.harness:
        keep += harness.symbols
        sources.append(harness.source)
    flags, random, runs = _flags(board, operation, speed), Random(operation.name), []
    with open_monitor(
        board,
        keep,
        flags=[*flags, *settings],
        extra_sources=sources,
        profile=True,
        only_arithmetic=operation.only_arithmetic,
    ) as monitor:
        for _ in range(trials):
            if not _run(operation, operation.trial(random), monitor):
                raise InputError(f"{operation.name} gave a wrong result on {board.name}")
            runs.append(monitor.measurement)
    return monitor.image, runs


def measure(board: Board, operation: Operation, speed: int | None = None) -> Result:
    """The mean cost and the peak stack over the operation's trials."""
    speed = board.default_speed if speed is None else speed
    _check_supported(board, operation, speed)
    image, runs = run_trials(board, operation, speed, operation.trials)
    cost = round(mean(run.cost for run in runs))
    profile = image.by_function(spent for run in runs for spent in run.profile)
    flags = _flags(board, operation, speed)
    alone = link_alone(board, operation.function, flags, only_arithmetic=operation.only_arithmetic)
    return Result(
        board.name,
        operation.name,
        speed,
        cost,
        board.cost_unit,
        instructions=round(mean(run.instructions for run in runs)),
        milliseconds=round(board.milliseconds(cost), 3),
        millijoules=round(board.millijoules(cost), 4),
        stack=max(run.stack for run in runs),
        flash=alone.flash_used + len(operation.table(speed)),
        profile={name: round(total / len(runs)) for name, total in profile.most_common()},
    )
