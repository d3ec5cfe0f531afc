"""The two boards that have a radio, as their motes really wire and clock them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from moteseal.boards.board import Board, Core
from moteseal.boards.catalog import BOARDS
from moteseal.errors import InputError

if TYPE_CHECKING:
    from moteseal.boards.image import Image

DEFAULT_CHANNEL = 26  # the one that Wi-Fi disturbs least

_EMULATOR = ("main.c", "meter.c", "storage.c", "mote/*.c")
_PORT = ("rig/emulated/*.c", "boards/mote_clock.c", "boards/cc2420.c")

_AVR, _MSP430 = BOARDS["atmega128"], BOARDS["msp430"]
assert _AVR.core

MICAZ = replace(
    _AVR,
    toolchain=replace(_AVR.toolchain, port=("boards/avr/*.S", "boards/micaz/*.c", *_PORT)),
    core=replace(_AVR.core, folder="micaz", shared=(*_EMULATOR, "avr/chip.c")),
)

_TELOSB_HZ = 128 * 32_768  # which the chip can keep up on a low battery
_TELOSB_PAGES = 7  # with two for the keys that come over the air
TELOSB = replace(
    _MSP430,
    toolchain=replace(
        _MSP430.toolchain,
        port=("boards/msp430/*.S", "boards/telosb/*.c", *_PORT),
        link_flags=(f"-Wl,--defsym=storage_pages={_TELOSB_PAGES}", *_MSP430.toolchain.link_flags),
    ),
    core=Core("telosb", shared=(*_EMULATOR, "msp430/[!p]*.c")),
    flash_size=_MSP430.flash_size + _MSP430.storage_size - _TELOSB_PAGES * _MSP430.page_size,
    storage_size=_TELOSB_PAGES * _MSP430.page_size,
    clock_hz=_TELOSB_HZ,
    active_watts=_MSP430.active_watts * _TELOSB_HZ / _MSP430.clock_hz,
)

_BY_NAME = {mote.name: mote for mote in (MICAZ, TELOSB)}


def has_radio(board: Board) -> bool:
    return board.name in _BY_NAME


def as_mote(board: Board) -> Board:
    """The board itself, if it has no radio."""
    return _BY_NAME.get(board.name, board)


def read_mote_image(path: Path, *, is_sink: bool) -> "Image":
    """An ELF file that `moteseal firmware` wrote for either."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    from moteseal.boards.image import read_image

    try:
        with path.open("rb") as file:
            board = {"EM_AVR": MICAZ, "EM_MSP430": TELOSB}.get(ELFFile(file)["e_machine"])
        image = read_image(board, path) if board else None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ELFError, AssertionError, ValueError):
        raise InputError(f"{path} is no whole ELF file; give `moteseal firmware` a .elf") from None
    if image is None:
        raise InputError(f"{path} is for neither a MICAz nor a TelosB")
    if any(symbol.name == "moteseal_station_table" for symbol in image.symbols) == is_sink:
        raise InputError(f"{path} is not the image of a {'sink' if is_sink else 'mote'}")
    return image
