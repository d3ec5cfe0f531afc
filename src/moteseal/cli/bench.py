"""`moteseal bench`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.printing import AsJson

if TYPE_CHECKING:
    from moteseal.bench.measure import Result

_SMALLEST_SHARE_SHOWN = 0.002


def bench(
    board: Annotated[str, typer.Option(help="The board to emulate.")] = "atmega128",
    op: Annotated[
        list[str] | None, typer.Option(help="Such as ecdsa-p256-sign. The default is all.")
    ] = None,
    speed: Annotated[
        int | None, typer.Option(help="MOTESEAL_SPEED, from 1 (smallest) to 4 (largest tables).")
    ] = None,
    profile: Annotated[bool, typer.Option("--profile", help="Add the cost by function.")] = False,
    as_json: AsJson = False,
) -> None:
    """Measure cycles, time, energy, stack and flash in a board's emulator."""
    from moteseal.bench.measure import measure
    from moteseal.bench.operations import find_operation, operations_for
    from moteseal.boards.catalog import find_board

    target = find_board(board)
    operations = [find_operation(name) for name in op] if op else operations_for(target)
    results = [measure(target, operation, speed) for operation in operations]
    if as_json:
        rows = [{k: v for k, v in asdict(r).items() if profile or k != "profile"} for r in results]
        print(json.dumps(rows, indent=2))
        return
    print(f"{target.name} at {target.clock_hz / 1e6:g} MHz, speed {results[0].speed}, emulated")
    print(f"{'operation':36}{target.cost_unit:>14}{'ms':>10}{'mJ':>9}{'stack':>8}{'flash':>9}")
    for result in results:
        _print_result(result)
        if profile:
            _print_profile(result)
    if target.cycles_per_cost != 1:
        print(f"Time and energy are estimates, at {target.cycles_per_cost} cycles an instruction.")


def _print_result(result: "Result") -> None:
    print(
        f"{result.op:36}{result.cost:14,}{result.milliseconds:10,.1f}{result.millijoules:9.2f}"
        f"{result.stack:8,}{result.flash:9,}"
    )


def _print_profile(result: "Result") -> None:
    for function, cost in result.profile.items():
        if (share := cost / result.cost) >= _SMALLEST_SHARE_SHOWN:
            print(f"  {function:34}{cost:14,}{share:10.1%}")
