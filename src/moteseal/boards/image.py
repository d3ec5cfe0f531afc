"""A linked program, as read from its ELF file."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from moteseal.boards.board import Board


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int
    in_code: bool  # in an executable section, where AVR also keeps its tables
    is_table: bool


@dataclass(frozen=True)
class Image:
    board: Board
    elf: Path
    flash: bytes
    flash_address: int
    flash_used: int  # without the gaps between sections
    static_ram: int
    stack_limit: int  # the end of the static data
    speed: int | None = None  # its MOTESEAL_SPEED, where that was chosen to fit

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        with self.elf.open("rb") as file:
            return tuple(_symbols(ELFFile(file), self.board.toolchain.address_mask))

    def symbol(self, name: str) -> Symbol:
        return {symbol.name: symbol for symbol in self.symbols}[name]

    def by_function(self, costs: Iterable[tuple[int, int]]) -> Counter[str]:
        """Sums costs that are given by address."""
        # Bit 0 of an Arm function's address only selects the instruction set.
        names = {s.address & ~1: s.name for s in self.symbols if s.in_code and s.size}
        starts = sorted(names)
        totals: Counter[str] = Counter()
        for address, cost in costs:
            totals[names[starts[bisect_right(starts, address) - 1]]] += cost
        return totals


def _symbols(elf: ELFFile, mask: int) -> Iterable[Symbol]:
    flags = [section["sh_flags"] for section in elf.iter_sections()]
    table = elf.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    for entry in table.iter_symbols():
        if entry.name and isinstance(entry["st_shndx"], int):
            yield Symbol(
                entry.name,
                entry["st_value"] & mask,
                entry["st_size"],
                in_code=bool(flags[entry["st_shndx"]] & SH_FLAGS.SHF_EXECINSTR),
                is_table=entry["st_info"]["type"] == "STT_OBJECT",
            )


def read_image(board: Board, path: Path) -> Image:
    mask = board.toolchain.address_mask
    with path.open("rb") as file:
        elf = ELFFile(file)
        loads = [s for s in elf.iter_segments() if s["p_type"] == "PT_LOAD"]
        sections = [
            s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]
        ]
        pieces = {
            load["p_paddr"] + section["sh_offset"] - load["p_offset"]: section.data()
            for section in sections
            for load in loads
            if section["sh_type"] != "SHT_NOBITS" and load.section_in_segment(section)
        }
        ram = [s for s in sections if s["sh_flags"] & SH_FLAGS.SHF_WRITE]
        start = min(pieces)
        flash = bytearray()
        for address, data in sorted(pieces.items()):
            flash = flash.ljust(address - start, b"\xff") + data
        return Image(
            board,
            path,
            flash=bytes(flash),
            flash_address=start,
            flash_used=sum(map(len, pieces.values())),
            static_ram=sum(s["sh_size"] for s in ram),
            stack_limit=max(((s["sh_addr"] & mask) + s["sh_size"] for s in ram), default=0),
        )
