"""What moteseal needs to know of a board, and of the tools that build and emulate it."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    packages: tuple[str, ...]  # Debian's, with the emulator's library
    port: tuple[str, ...]  # patterns under firmware/; headers are in the first one's folder
    flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()  # {firmware} stands for that folder
    linker: str | None = None  # run directly, where the compiler cannot run it
    lto_flags: tuple[str, ...] = ()  # for that linker, where it generates the code
    other_tools: tuple[str, ...] = ()
    libc: str | None = None  # if the firmware needs one, which the compiler's package lacks
    address_mask: int = 0xFFFFFFFF  # removes what the linker adds to tell address spaces apart
    code_unit: int = 1  # bytes for each step of a function pointer
    word_shifts: tuple[int, ...] = (0,)  # how a 32-bit argument splits into pointer-sized ones
    near_flash: int | None = None  # constants must lie below this address

    def linked_by(self, script: str) -> Self:
        return replace(self, link_flags=(*self.link_flags, f"-T{script}"))


@dataclass(frozen=True)
class Core:
    """An emulator's processor: a folder under emulator/, and the host library that it needs."""

    folder: str
    header: str | None = None
    library: str | None = None
    shared: tuple[str, ...] = ("*.c",)  # patterns under emulator/, for what else it needs


@dataclass(frozen=True)
class Board:
    name: str
    toolchain: Toolchain
    storage_size: int
    page_size: int = 0  # 0 for EEPROM
    storage_address: int = 0  # in flash, of the first byte
    core: Core | None = None
    assembly: str | None = None  # how the names of the library's .S files for it end
    flags: tuple[str, ...] = ()
    flash_size: int = 0
    ram_size: int = 0
    clock_hz: int = 0
    active_watts: float = 0.0
    default_speed: int = 3  # as node/src/base/config.h chooses MOTESEAL_SPEED
    top_speed: int = 4  # the last whose tables fit the flash
    verifies: bool = True  # whether it has the RAM to
    command_speed: int | None = 3  # of a sensor node that takes commands, if one fits
    has_entropy: bool = False  # whether its port has a source
    cost_unit: str = "cycles"  # or "instructions", each of which is taken to be a cycle

    @property
    def emulated(self) -> bool:
        return self.core is not None

    @property
    def speeds(self) -> range:
        return range(1, self.top_speed + 1)

    def milliseconds(self, cost: float) -> float:
        return 1000 * cost / self.clock_hz

    def millijoules(self, cost: float) -> float:
        return self.milliseconds(cost) * self.active_watts
