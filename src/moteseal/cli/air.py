"""`moteseal air`: the images that you would flash, on emulated motes and radios."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from moteseal.cli.shared.mesh_options import MeshPositions, MeshRange, points_of, read_points
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.servers import until_interrupted
from moteseal.errors import InputError

if TYPE_CHECKING:
    from moteseal.boards.air import AirNode


def air(
    storages: Annotated[
        list[Path],
        Argument(
            metavar="STORAGE...",
            help="EEPROM images from `fleet export`, the sink's first. They are updated.",
        ),
    ],
    mote: Annotated[Path, Option(metavar="FILE", help="The motes' image, as an ELF file.")],
    sink: Annotated[Path, Option(metavar="FILE", help="The sink's image, likewise.")],
    positions: MeshPositions = None,
    range_m: MeshRange = None,
    loss: Annotated[float, Option(metavar="P", help="The share of frames that are lost.")] = 0.0,
    pcap: Annotated[
        Path | None, Option(metavar="FILE", help="Write the frames to a new file, for Wireshark.")
    ] = None,
) -> None:
    """Run MICAz or TelosB images on emulated radios, and print the sink's serial port.

    Give that port to `moteseal gateway`. Ctrl-C ends the run, and shows how long each was awake.
    """
    from moteseal.boards.air import Air, follow_host
    from moteseal.boards.emulator import open_terminal
    from moteseal.boards.motes import read_mote_image
    from moteseal.boards.radio import ORIGIN, Radio
    from moteseal.boards.stored import stored_name
    from moteseal.mesh.pcap import Capture
    from moteseal.support.files import PUBLIC_MODE, new_files

    images = [read_mote_image(sink, is_sink=True), read_mote_image(mote, is_sink=False)]
    names = [stored_name(storage) for storage in storages]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the node {twice[0]} is given twice")
    reach_m, points = math.inf if range_m is None else range_m, dict.fromkeys(names, ORIGIN)
    if given := read_points(positions, range_m):
        Radio(reach_m).require_connected(points := points_of(storages, given))
    chance = Random(0)
    with ExitStack() as stack:
        medium = stack.enter_context(Air(loss))
        if pcap:
            draft = stack.enter_context(new_files({pcap: PUBLIC_MODE}))[pcap]
            capture = stack.enter_context(Capture(draft))
            medium.on_frame = lambda time_s, frame: capture.add(time_s, frame[:-2])
        for index, (storage, point) in enumerate(zip(storages, points.values(), strict=True)):
            others = zip(medium.nodes, points.values(), strict=False)
            near = [node for node, other in others if math.dist(point, other) <= reach_m]
            # No two real motes start at one instant, or have equal crystals.
            medium.switch_on(images[index > 0], storage, near, ppm=chance.randint(-20, 20))
            medium.run(medium.now_s + chance.random() / 100)
        uart, path = open_terminal(stack)
        with until_interrupted():
            print(path, flush=True)
            follow_host(medium, medium.nodes[0], uart)
        _show_awake(names, medium.nodes, medium.now_s)


def _show_awake(names: Sequence[str], nodes: Sequence["AirNode"], seconds: float) -> None:
    for name, node in zip(names, nodes, strict=True):
        print_note(
            f"in {seconds:.0f} s, the radio of {name} was on for {node.awake.radio:.2f} s,"
            f" and its processor for {node.awake.processor:.2f} s"
        )
