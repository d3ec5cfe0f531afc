"""Compiles the library and the programs in firmware/ for a board."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from moteseal.boards.board import Board
from moteseal.boards.cache import SOURCES, cached, failure, fingerprint, tool_version, try_tool
from moteseal.boards.catalog import require_tools
from moteseal.boards.compiler import Compiler
from moteseal.boards.image import Image, read_image
from moteseal.errors import InputError

__all__ = ["Image", "TooLargeError", "build_program", "compile_flags", "link_alone", "rom_source"]

NODE = SOURCES / "node"
FIRMWARE = SOURCES / "firmware"

# As GNU ld and lld word them.
_UNDEFINED = re.compile(r"undefined (?:reference to .|(?:hidden )?symbol: )(\w+)")
_DEFINED = re.compile(r"definition of (\w+)")
_OVERFLOW = re.compile(r"region .\w+. overflowed|will not fit in region|is not within region")


class TooLargeError(InputError):
    """An image does not fit its board."""


def compile_flags(board: Board) -> list[str]:
    port_folder = (FIRMWARE / board.toolchain.port[0]).parent
    return [
        *("-std=c99", "-Wall", "-Wextra", "-ffunction-sections", "-fdata-sections", "-fno-common"),
        *board.toolchain.flags,
        *board.flags,
        "-DMOTESEAL_INSECURE",  # the linker drops these curves unless a call names one
        f"-DPORT_RAM_SIZE={board.ram_size}",
        f"-DPORT_CLOCK_HZ={board.clock_hz}UL",
        *(f"-I{folder}" for folder in (NODE / "include", FIRMWARE, port_folder)),
    ]


def _for_the_linker(options: Iterable[str]) -> list[str]:
    """What a compiler would pass on of these options."""
    passed = []
    for option in options:
        if option.startswith("-Wl,"):
            passed += option.split(",")[1:]
        elif option != "-nostartfiles":
            passed.append(option)
    return passed


def _try_link(command: Sequence[str | Path], wanted: Sequence[str]) -> tuple[Path, list[str]]:
    """Where the image is, and the symbols that it still lacks."""

    def make(draft: Path) -> None:
        done = try_tool([*command, "-o", draft / "image.elf"])
        undefined = _UNDEFINED.findall(done.stderr)
        if done.returncode != 0 and _OVERFLOW.search(done.stderr):
            raise TooLargeError(str(failure(done)))
        if done.returncode != 0 and not undefined:
            raise failure(done)
        defined = _DEFINED.findall(done.stdout + done.stderr)
        (draft / "missing").write_text(" ".join({*undefined, *wanted} - {*defined}))

    scripts = fingerprint(*sorted(FIRMWARE.glob("*/*.ld")))
    folder = cached([tool_version(str(command[0])), command, scripts], make)
    return folder / "image.elf", (folder / "missing").read_text().split()


@cache
def _unindented_words(source: Path) -> set[str]:
    return set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\w.*", source.read_text("utf-8")))))


def _likely_homes(symbols: Sequence[str], library: Iterable[Path]) -> set[Path]:
    """A guess, which only saves time. A curve's or a mode's names are pasted from its file's."""
    starts = {name[: gap.end()] for name in symbols for gap in re.finditer("_", name)}
    ends = {name.rpartition("_")[2] for name in symbols if "_command_" in name}
    return {
        source
        for source in library
        if f"moteseal_{source.stem}_" in starts
        or source.stem in ends
        or not _unindented_words(source).isdisjoint(symbols)
    }


def _link(
    board: Board,
    sources: Sequence[Path],
    flags: Sequence[str],
    wanted: Sequence[str],
    link_flags: Iterable[str] = (),
) -> Image:
    """Adds the library's sources as the linker misses their symbols, and compiles no others."""
    require_tools(board)
    compiler = Compiler(board.toolchain.compiler, [*compile_flags(board), *flags], (NODE, FIRMWARE))
    library = {*NODE.glob("src/**/*.c"), *NODE.glob(f"src/**/*_{board.assembly}.S")}
    port = sorted(path for pattern in board.toolchain.port for path in FIRMWARE.glob(pattern))
    options = [
        "-Wl,--gc-sections",
        *(flag.format(firmware=FIRMWARE) for flag in board.toolchain.link_flags),
        *link_flags,
        *(f"-Wl,-u,{name},-y,{name}" for name in wanted),  # -y reports the definition
    ]
    driver = [board.toolchain.compiler, *compiler.code_flags]
    if board.toolchain.linker:
        driver, options = [board.toolchain.linker], _for_the_linker(options)
    used = _likely_homes(wanted, library)
    while True:
        command: list[str | Path] = [
            *driver,
            *compiler.objects([*sorted(used), *port, *sources]),
            *options,
        ]
        elf, missing = _try_link(command, wanted)
        if not missing or used == library:
            break
        used |= _likely_homes(missing, library - used) or library
    if not elf.exists():
        raise InputError(f"{driver[0]} failed: undefined reference to {', '.join(sorted(missing))}")
    return read_image(board, elf)


def _check_fit(image: Image) -> None:
    board = image.board
    for memory, used, size in (
        ("flash", len(image.flash), board.flash_size),
        ("RAM", image.static_ram, board.ram_size),
    ):
        if used > size:
            raise TooLargeError(
                f"the image needs {used} bytes of {memory}; {board.name} has {size}"
            )
    limit = board.toolchain.near_flash
    if not limit or len(image.flash) <= limit:
        return
    for symbol in image.symbols:
        if symbol.is_table and symbol.in_code and symbol.address + symbol.size > limit:
            raise TooLargeError(f"the table {symbol.name} lies beyond the first {limit} bytes")


def build_program(
    board: Board,
    program: str,
    *,
    flags: Sequence[str] = (),
    keep: Iterable[str] = (),
    extra_sources: Sequence[Path] = (),
) -> Image:
    """Builds a folder of firmware/. `keep` names symbols to link although nothing uses them."""
    sources = [*sorted((FIRMWARE / program).glob("*.c")), *extra_sources]
    image = _link(board, sources, flags, sorted(keep))
    if board.emulated:
        _check_fit(image)
    return image


def link_alone(board: Board, function: str, flags: Sequence[str] = ()) -> Image:
    """Just one function of the library and all that it needs, with no start-up code."""
    return _link(board, [], flags, [function], ["-nostartfiles", f"-Wl,-e,{function}"])


def rom_source(name: str, content: bytes) -> Path:
    """A C file that defines `name` as these public bytes in flash."""
    numbers = textwrap.fill(", ".join(map(str, content)))
    text = (
        f'#include "{NODE / "src" / "base" / "rom.h"}"\n'
        f"const uint8_t {name}[] MOTESEAL_ROM = {{\n{numbers}}};\n"
    )
    return cached([text], lambda draft: (draft / f"{name}.c").write_text(text)) / f"{name}.c"
