"""Where the motes of an emulated mesh stand."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from moteseal.cli.shared.printing import print_note
from moteseal.errors import InputError

if TYPE_CHECKING:
    from moteseal.tables.positions import Point

MeshPositions = Annotated[
    Path | None,
    Option(metavar="FILE", help="Each node's x and y. The sink stands by the first node."),
]
MeshRange = Annotated[
    float | None, Option("--range", metavar="METRES", help="How far a radio reaches.")
]


def read_points(path: Path | None, range_m: float | None) -> Mapping[str, "Point"] | None:
    if (path is None) != (range_m is None):
        raise InputError("--positions and --range go together")
    if path is None:
        return None
    from moteseal.tables.positions import read_positions

    points, notes = read_positions(path)
    for note in notes:
        print_note(f"{path}: {note}")
    return points


def points_of(storages: Sequence[Path], points: Mapping[str, "Point"]) -> dict[str, "Point"]:
    from moteseal.boards.stored import stored_name

    names = [stored_name(storage) for storage in storages]
    if lacking := [name for name in names if name not in points]:
        raise InputError(f"--positions has no node named {lacking[0]}")
    return {name: points[name] for name in names}
