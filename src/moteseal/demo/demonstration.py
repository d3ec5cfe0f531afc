"""The demo from start to end. Whatever can be refused is refused before the first write."""

from collections.abc import Mapping
from pathlib import Path

from moteseal.boards.catalog import Board, find_board, require_tools
from moteseal.demo.compacting import make_compact
from moteseal.demo.folder import replacing_output
from moteseal.demo.mesh_plan import on_a_grid, plan_live_greenhouse, plan_mesh
from moteseal.demo.run import mesh_fleet, run_demo, run_mesh_demo
from moteseal.demo.serving import serve_mesh
from moteseal.demo.show import note, progress_bar, show_crossed, show_demonstrated
from moteseal.demo.workload import make_workload
from moteseal.errors import InputError
from moteseal.keys import Suite
from moteseal.station.server import Doors
from moteseal.tables.positions import Point
from moteseal.tables.readings import Readings

_DEFAULT_BOARD = "atmega128"


def demonstrate(
    readings: Readings,
    board_name: str | None,
    limit: int | None,
    out: Path,
    suite: Suite,
    *,
    compact: bool = False,
) -> None:
    """The caller has decided that `suite` may be used, even if it is weak."""
    workload = make_workload(readings.samples[:limit], readings.path)
    if compact:
        workload = make_compact(workload, note)
    board = _choose_board(board_name)
    with replacing_output(out, readings.path) as draft:
        _show_notes(readings)
        with progress_bar(len(workload.jobs), f"Signing on {board.name}, verifying") as advance:
            shown = run_demo(workload, board, suite, draft, advance, tour=readings.path is None)
    show_demonstrated(shown, board, out)


def demonstrate_mesh(
    readings: Readings,
    points: Mapping[str, Point],
    range_m: float,
    board_name: str | None,
    limit: int | None,
    out: Path,
    suite: Suite,
) -> None:
    """As `demonstrate`, but the rows cross a mesh of all the nodes in `points`."""
    workload = make_workload(readings.samples[:limit], readings.path, points)
    plan = plan_mesh(workload, points, range_m, note)
    board = _choose_board(board_name)
    with replacing_output(out, readings.path) as draft:
        _show_notes(readings)
        title = f"Crossing a mesh of {len(points):,} on {board.name}"
        with progress_bar(len(plan.jobs), title) as advance:
            crossed = run_mesh_demo(workload, plan, board, suite, draft, advance)
    show_crossed(crossed, board, suite, out)


def demonstrate_live(
    readings: Readings | None,
    points: Mapping[str, Point] | None,
    range_m: float | None,
    board_name: str | None,
    limit: int | None,
    suite: Suite,
    doors: Doors,
) -> None:
    """Runs a mesh and its console until it is interrupted. Without `points`, it makes some up."""
    if readings is None:
        plan = plan_live_greenhouse()
    else:
        workload = make_workload(readings.samples[:limit], readings.path, points or ())
        if points is None or range_m is None:
            points, range_m = on_a_grid(list(workload.nodes.values()))
        plan = plan_mesh(workload, points, range_m, note)
        _show_notes(readings)
    board = _choose_board(board_name)
    with mesh_fleet(plan, suite) as fleet:
        serve_mesh(fleet, board, plan, doors)


def _show_notes(readings: Readings) -> None:
    for text in readings.notes:
        note(f"{readings.path}: {text}" if readings.path else text)


def _choose_board(name: str | None) -> Board:
    board = find_board(_DEFAULT_BOARD if name is None else name)
    try:
        require_tools(board)
    except InputError as lack:
        if name is not None:
            raise
        note(f"using the native node, since {lack}")
        return find_board("native")
    return board
