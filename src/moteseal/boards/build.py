"""Compiles the library and the programs in firmware/ for a board."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from moteseal.boards import outlining
from moteseal.boards.board import Board
from moteseal.boards.cache import (
    SOURCES,
    cached,
    failure,
    fingerprint,
    run_tool,
    tool_version,
    try_tool,
)
from moteseal.boards.catalog import require_tools
from moteseal.boards.compiler import Compiler
from moteseal.boards.image import Image, read_image
from moteseal.errors import InputError
from moteseal.keys import DEFAULT_SUITE, SUITES

__all__ = ["Image", "TooLargeError", "build_program", "compile_flags", "link_alone", "rom_source"]

NODE = SOURCES / "node"
FIRMWARE = SOURCES / "firmware"
_STACK_HEADER = NODE / "include" / "moteseal" / "stack.h"

_ARITHMETIC = ("base", "hash", "field", "curve", "pairing", "binary")
_OTHER_CURVES = {suite.curve.replace("-", "_") for suite in SUITES} - {DEFAULT_SUITE.curve}
_PROGRAMS_SETTING = re.compile(r"-[DU](?!MOTESEAL_)")
_BITCODE = b"BC\xc0\xde"
# As GNU ld and lld word it.
_OVERFLOW = re.compile(r"region .\w+. overflowed|will not fit in region|is not within region")


class TooLargeError(InputError):
    """An image does not fit its board."""


def _library_flags(board: Board) -> list[str]:
    return [
        *("-std=c99", "-Wall", "-Wextra", "-ffunction-sections", "-fdata-sections", "-fno-common"),
        *board.toolchain.flags,
        *board.flags,
        "-DMOTESEAL_INSECURE",  # the linker drops these curves unless a call names one
        f"-I{NODE / 'include'}",
    ]


def compile_flags(board: Board) -> list[str]:
    port_folder = (FIRMWARE / board.toolchain.port[0]).parent
    return [
        *_library_flags(board),
        f"-DPORT_RAM_SIZE={board.ram_size}",
        f"-DPORT_CLOCK_HZ={board.clock_hz}UL",
        *(f"-I{folder}" for folder in (FIRMWARE, port_folder)),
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


def _library(
    board: Board, flags: Sequence[str], wanted: Sequence[str], only_arithmetic: bool
) -> Path:
    """An archive, shared by all programs with the same settings of the library.

    It leaves out the curves that nothing names, which would be half of the work. All that needs a
    curve bears its name: a function, or a value of MOTESEAL_SCHEME.
    """
    require_tools(board)
    settings = [flag for flag in flags if not _PROGRAMS_SETTING.match(flag)]
    mentioned = " ".join([*settings, *wanted]).lower()
    unused = tuple(curve for curve in _OTHER_CURVES if curve not in mentioned)
    sources = sorted(
        source
        for folder in (_ARITHMETIC if only_arithmetic else ["*"])
        for pattern in ("*.c", f"*_{board.assembly}.S")
        for source in NODE.glob(f"src/{folder}/**/{pattern}")
        if not source.name.startswith(unused)
    )
    compiler = Compiler(board.toolchain.compiler, [*_library_flags(board), *settings], [NODE])
    objects, name = compiler.objects(sources), "libmoteseal.a"
    return cached(objects, lambda draft: run_tool(["ar", "qcs", draft / name, *objects])) / name


def _outlined(compiler: Compiler, linking: Sequence[str], inputs: Sequence[Path]) -> list[Path]:
    """Compiles all the bitcode among `inputs` into one object, by way of assembly to outline."""

    def make(draft: Path) -> None:
        run_tool([*linking, *inputs, "--lto-emit-asm", "-o", draft / "whole"])
        assembly = next(draft.iterdir()).read_text()
        (draft / "outlined.s").write_text(outlining.outline(assembly))

    recipe = [tool_version(linking[0]), linking, inputs, fingerprint(Path(outlining.__file__))]
    whole = compiler.objects([cached(recipe, make) / "outlined.s"])
    return [*whole, *(path for path in inputs if not path.read_bytes().startswith(_BITCODE))]


def _link(
    board: Board,
    sources: Sequence[Path],
    library: Path,
    flags: Sequence[str],
    wanted: Sequence[str],
    link_flags: Iterable[str] = (),
) -> Image:
    tools = board.toolchain
    compiler = Compiler(tools.compiler, [*compile_flags(board), *flags], (NODE, FIRMWARE))
    port = sorted(path for pattern in tools.port for path in FIRMWARE.glob(pattern))
    options = [
        "-Wl,--gc-sections",
        *(flag.format(firmware=FIRMWARE) for flag in tools.link_flags),
        *link_flags,
        *(f"-Wl,-u,{name}" for name in wanted),
    ]
    driver = [tools.compiler, *compiler.code_flags]
    if tools.linker:
        driver, options = [tools.linker], _for_the_linker(options)
    inputs = [*compiler.objects([*port, *sources]), library]
    if tools.linker and "-flto" in flags:
        inputs = _outlined(compiler, [*driver, *tools.lto_flags, *options], inputs)
    command: list[str | Path] = [*driver, *inputs, *options]

    def make(draft: Path) -> None:
        done = try_tool([*command, "-o", draft / "image.elf"])
        if done.returncode != 0 and _OVERFLOW.search(done.stderr):
            raise TooLargeError(str(failure(done)))
        if done.returncode != 0:
            raise failure(done)

    scripts = fingerprint(*sorted(FIRMWARE.glob("**/*.ld")))
    folder = cached([tool_version(driver[0]), command, scripts], make)
    return read_image(board, folder / "image.elf")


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


def _check_stack(image: Image, flags: Sequence[str]) -> None:
    """The stack has the RAM that the static data leaves, and moteseal/stack.h judges it."""
    board = image.board
    room = board.ram_size - image.static_ram
    command = [board.toolchain.compiler, *compile_flags(board), *flags]
    done = try_tool([*command, f"-DMOTESEAL_STACK_SIZE={room}", "-E", _STACK_HEADER])
    if done.returncode != 0:
        raise TooLargeError(f"the image leaves too little RAM for its stack: {room} bytes")


def build_program(
    board: Board,
    program: str,
    *,
    flags: Sequence[str] = (),
    keep: Iterable[str] = (),
    extra_sources: Sequence[Path] = (),
    only_arithmetic: bool = False,
) -> Image:
    """Builds the folders of that name in firmware/ and firmware/rig/, which stands in for its
    hardware. `keep` names symbols to link although nothing uses them. `only_arithmetic` saves
    compiling storage and the protocols, if it needs nothing above the signature schemes."""
    own = {path for home in (FIRMWARE, FIRMWARE / "rig") for path in (home / program).glob("*.c")}
    sources = [*sorted(own), *extra_sources]
    wanted = sorted(keep)
    image = _link(board, sources, _library(board, flags, wanted, only_arithmetic), flags, wanted)
    if board.emulated:
        _check_fit(image)
    if board.emulated and program != "monitor":  # whose calls are not known until it runs
        _check_stack(image, flags)
    return image


def link_alone(
    board: Board, function: str, flags: Sequence[str] = (), *, only_arithmetic: bool = False
) -> Image:
    """Just one function of the library and all that it needs, with no start-up code."""
    library = _library(board, flags, [function], only_arithmetic)
    return _link(board, [], library, flags, [function], ["-nostartfiles", f"-Wl,-e,{function}"])


def rom_source(name: str, content: bytes) -> Path:
    """A C file that defines `name` as these public bytes in flash."""
    numbers = textwrap.fill(", ".join(map(str, content)))
    text = (
        f'#include "{NODE / "src" / "base" / "rom.h"}"\n'
        f"const uint8_t {name}[] MOTESEAL_ROM = {{\n{numbers}}};\n"
    )
    return cached([text], lambda draft: (draft / f"{name}.c").write_text(text)) / f"{name}.c"


def opaque_blank(name: str, size: int) -> Path:
    """Defines `name` as blank flash, in assembly, so that the linker cannot optimize for it."""
    text = (
        f'.section .rodata.{name},"a"\n.balign 4\n.global {name}\n.type {name},%object\n'
        f"{name}: .fill {size},1,0xff\n.size {name},{size}\n"
    )
    return cached([text], lambda draft: (draft / f"{name}.S").write_text(text)) / f"{name}.S"
