"""Builds the mote's images, whose sizes the planner needs."""

from collections.abc import Iterator
from random import Random

from moteseal.bench.footprints import MOTE, NO_COMMANDS, Footprint
from moteseal.bench.measure import run_trials
from moteseal.bench.operations import find_operation
from moteseal.bench.trials import random_key
from moteseal.boards.build import Image, TooLargeError
from moteseal.boards.catalog import BOARDS
from moteseal.boards.mesh_images import NO_SENSORS, SQUEEZED, build_mote, is_squeezed
from moteseal.keys import DEFAULT_SUITE, SUITES
from recorded_cases import EMULATED, recorded_operations

ImageCase = tuple[str, str, str]

_OF_A_MOTE = ("aes-block", "collect-pack", "aggregate-p256-offer", "ecdsa-p256-sign")


def image_cases() -> Iterator[ImageCase]:
    """Each program, with each safe suite whose signing is recorded for the board."""
    for board in EMULATED:
        names = {operation.name for operation in recorded_operations(board)}
        for suite in SUITES:
            if suite.safe and f"{suite.name}-sign" in names:
                yield from ((board.name, each, suite.name) for each in (MOTE, NO_COMMANDS))


def measure_image(case: ImageCase) -> Footprint:
    """As `moteseal firmware` builds it for a real board, before the user adds sensors."""
    name, program, suite_name = case
    board, (suite,) = BOARDS[name], (suite for suite in SUITES if suite.name == suite_name)
    key = random_key("p256", Random("master")).public_key
    try:
        image = build_mote(board, key, key if program == MOTE else None, suite, sensors=NO_SENSORS)
    except TooLargeError as error:
        return Footprint(*case, lacking="RAM" if "RAM" in str(error) else "flash")
    is_simulated = is_squeezed(board) and suite == DEFAULT_SUITE
    cycles = {op: _squeezed_cycles(image, op) for op in _OF_A_MOTE} if is_simulated else None
    return Footprint(*case, None, image.speed, image.flash_used, image.static_ram, cycles)


def _squeezed_cycles(image: Image, name: str) -> int:
    board, speed = BOARDS[image.board.name], image.speed or 1
    return run_trials(board, find_operation(name), speed, 1, SQUEEZED)[1][0].cost
