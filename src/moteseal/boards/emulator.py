"""Runs firmware in a process of its own, and talks to it over the probe (firmware/rig/probe.h)."""

import json
import os
import select
import subprocess
import tempfile
import tty
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from moteseal.boards.board import Core
from moteseal.boards.cache import SOURCES, cached, fingerprint, run_tool, tool_version
from moteseal.boards.catalog import HOST_COMPILER
from moteseal.boards.image import Image
from moteseal.errors import InputError

ANSWER_SECONDS = 120


@dataclass(frozen=True)
class Measurement:
    cost: int
    instructions: int
    stack: int
    stack_base: int  # the address just above those bytes
    longest_run: int  # the greatest cost between two yields
    path: int  # a fingerprint of the instructions run, in order
    accesses: int  # likewise of the addresses loaded and stored, on cores that report them
    profile: Sequence[tuple[int, int]]  # cost by address, if asked for


class ProbeProcess:
    """Any process with the probe on its standard input and output."""

    def __init__(self, command: Sequence[str | Path], pass_fds: Sequence[int] = ()) -> None:
        self.measurements: list[Measurement] = []
        self._peak_stack = 0
        self._unread = b""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115  # close() closes it
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            pass_fds=pass_fds,
            start_new_session=True,  # Ctrl-C is for us; the process ends when its input does
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cuts the power."""
        self._process.kill()
        self._process.wait()
        for file in (self._input, self._output, self._errors):
            with suppress(BrokenPipeError):
                file.close()

    def send(self, data: bytes) -> None:
        try:
            self._input.write(data)
            self._input.flush()
        except BrokenPipeError:
            raise self._stopped() from None

    def receive(self) -> bytes:
        """The next message. Measurements that came before it are then in `measurements`."""
        while "message" not in (event := json.loads(self._read_line())):
            self.measurements.append(Measurement(**event))
        self._peak_stack = event.get("peak_stack", 0)
        return bytes.fromhex(event["message"])

    def peak_stack(self) -> int:
        """The most stack in use between reset and the last message received."""
        return self._peak_stack

    def _read_line(self) -> bytes:
        while b"\n" not in self._unread:
            if not select.select([self._output], [], [], ANSWER_SECONDS)[0]:
                raise InputError(f"the firmware gave no answer in {ANSWER_SECONDS} s")
            if not (data := os.read(self._output.fileno(), 1 << 16)):
                raise self._stopped()
            self._unread += data
        line, self._unread = self._unread.split(b"\n", 1)
        return line

    def _stopped(self) -> InputError:
        status = self._process.wait()
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").splitlines()
        cause = next((line for line in lines if line.strip("= ")), f"status {status}")
        return InputError(f"the node stopped: {cause}")


def _build_emulator(core: Core) -> Path:
    root = SOURCES / "emulator"
    sources = sorted(
        path for each in (*core.shared, f"{core.folder}/*.c") for path in root.glob(each)
    )
    libraries = [f"-l{core.library}"] if core.library else []
    command: list[str | Path] = [HOST_COMPILER, "-O2", "-flto", *sources, *libraries]
    recipe = [tool_version(HOST_COMPILER), command, fingerprint(root, SOURCES / "firmware")]
    return cached(recipe, lambda draft: run_tool([*command, "-o", draft / "emulator"])) / "emulator"


def pad_storage(path: Path, size: int) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
        file.write(b"\xff" * (size - file.tell()))


def open_terminal(resources: ExitStack) -> tuple[int, str]:
    """A UART's end of a serial line, and the path of the other."""
    # We keep both ends open, so that the line stays up while gateways come and go.
    uart, terminal = os.openpty()
    resources.callback(os.close, uart)
    resources.callback(os.close, terminal)
    tty.setraw(terminal)
    os.set_blocking(uart, False)
    return uart, os.ttyname(terminal)


class Emulator(ProbeProcess):
    """An emulated board. Its storage lives in the given file, or is blank and thrown away."""

    def __init__(
        self, image: Image, storage: Path | None = None, serial: bool = False, profile: bool = False
    ) -> None:
        board = image.board
        assert board.core
        with ExitStack() as resources:
            scratch = Path(resources.enter_context(tempfile.TemporaryDirectory()))
            (scratch / "flash").write_bytes(image.flash)
            storage = storage or scratch / "storage"
            pad_storage(storage, board.storage_size)
            uart, self.serial_path = open_terminal(resources) if serial else (-1, "")
            arguments = (
                *(board.name, board.clock_hz, scratch / "flash", image.flash_address),
                *(image.stack_limit, storage, uart, int(profile)),
            )
            command = [str(part) for part in (_build_emulator(board.core), *arguments)]
            super().__init__(command, pass_fds=[uart] if serial else [])
            self._resources = resources.pop_all()

    def close(self) -> None:
        super().close()
        self._resources.close()
