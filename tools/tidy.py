"""Run clang-tidy on the given C files, each compiled as for the processor that it is meant for."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

HOST = [
    "-std=gnu99",
    "-Inode/include",
    "-Ifirmware",
    "-Iports/common/include",
    *("-DPORT_RAM_SIZE=8192", "-DSENSOR_COMMANDS", "-DSENSOR_USE_COUPONS"),
    "-DMOTESEAL_INSECURE",
    "-DMOTESEAL_SCHEME=MOTESEAL_ANY_SCHEME",
]
AVR = ["--target=avr", "-mmcu=atmega128", "-isystem/usr/lib/avr/include"]
MSP430 = ["--target=msp430", "-ffreestanding"]
ARM = ["--target=thumbv6m-none-eabi", "-ffreestanding"]

# Folders and files that need a board's headers: the board, and how clang names its processor.
CROSS = {
    "firmware/boards/avr": ("atmega128", AVR),
    "firmware/boards/msp430": ("msp430", MSP430),
    "firmware/boards/micaz": ("atmega128", AVR),
    "firmware/boards/telosb": ("msp430", MSP430),
    "firmware/boards/cc2420.c": ("msp430", MSP430),
    "firmware/boards/mote_clock.c": ("msp430", MSP430),
    "firmware/app/mesh/sleeping_radio.c": ("msp430", MSP430),
    "tests/boards/msp430": ("msp430", MSP430),
    "firmware/boards/cortex_m": ("cortex-m0plus", ARM),
    "tests/boards/cortex_m": ("cortex-m0plus", ARM),
    "firmware/rig/emulated": ("atmega128", AVR),
}


# These need their systems' headers, which no package has.
SYSTEMS = ("ports/contiki-ng/", "ports/riot/", "ports/zephyr/")


def flags_for(path: str) -> list[str]:
    if not (cross := CROSS.get(path) or CROSS.get(Path(path).parent.as_posix())):
        return HOST
    # Late, so that the library can be checked while the package is being installed.
    from moteseal.boards.build import compile_flags
    from moteseal.boards.catalog import BOARDS

    board, target = cross
    return [*target, *(f for f in compile_flags(BOARDS[board]) if f.startswith(("-D", "-I")))]


def export_headers(folder: str) -> None:
    """The examples include what a fleet exports, by the commands of their README's first block."""
    block = Path("examples/README.md").read_text().split("```")[1]
    for command in re.findall(r"(?m)^moteseal .*", block):
        arguments = [*command.split(), "--fleet", "fleet"]
        subprocess.run(arguments, cwd=folder, capture_output=True, check=True)


def findings(exported: str, path: str) -> str:
    command = ["clang-tidy-19", "--quiet", path, "--", *flags_for(path), f"-isystem{exported}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr if done.returncode else ""


def main(paths: list[str]) -> int:
    paths = [path for path in paths if not path.startswith(SYSTEMS)]
    with TemporaryDirectory() as exported, ThreadPoolExecutor(os.cpu_count()) as pool:
        if any(path.startswith("examples/") for path in paths):
            export_headers(exported)
        report = "".join(pool.map(partial(findings, exported), paths))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
