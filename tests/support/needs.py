"""Marks each test by what it needs beyond `make build`. `make check` runs those that need nothing.

A board, a compiler or PostgreSQL as a parameter marks a test, and so does a server's fixture. Any
other test carries its own mark. One that lacks it fails in `make check`, which names the mark.
"""

import re
import sys
from pathlib import Path

import pytest

from moteseal.boards.catalog import BARE_BOARDS, BOARDS

PROGRAMS = {
    "emulated": r"emulator|avr-.*|arm-none-eabi-.*|riscv.*|qemu-.*|mspdebug|arduino-.*",
    "broker": r"mosquitto.*",
    "postgresql": r"initdb|pg_ctl|postgres",
    "toolchain": r"clang.*|valgrind|cmake|g\+\+|faketime|tshark",
    "install": r"uv|pip",
    "browser": r"chromium|chromedriver",
}
NEEDS = (*PROGRAMS, "public_data")
FIXTURES = {"broker": "broker", "postgresql": "postgres_url", "browser": "browser"}

EMULATED_BOARDS = [name for name, board in (BOARDS | BARE_BOARDS).items() if board.emulated]
# A board counts as a whole parameter, and not as a word of a command or a message.
PARAMETERS = {
    "emulated": re.compile(rf"[-+\[]({'|'.join(EMULATED_BOARDS)}|avr-gcc)[-+ \]]"),
    "postgresql": re.compile(r"[-\[]postgresql[-\]]"),
    "toolchain": re.compile(r"[-\[]clang-"),
}


def pytest_addoption(parser):
    parser.addoption("--needs", choices=["nothing", "something"], help="Run only these tests.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        for need, pattern in PARAMETERS.items():
            if pattern.search(item.name):
                item.add_marker(need)
        for need, fixture in FIXTURES.items():
            if fixture in item.fixturenames:
                item.add_marker(need)
    if wanted := config.getoption("needs"):
        items[:] = [item for item in items if bool(_needs_of(item)) == (wanted == "something")]


def pytest_collection_finish(session):
    if session.config.getoption("needs") == "nothing":
        sys.addaudithook(_refuse_needs)


def _needs_of(item):
    return {mark.name for mark in item.iter_markers()}.intersection(NEEDS)


def _refuse_needs(event, arguments):
    if event == "support.public_file":
        pytest.fail(f"it reads {arguments[0]}, so mark it `public_data`")
    if event == "subprocess.Popen":
        program = Path(arguments[0]).name
        for need, pattern in PROGRAMS.items():
            if re.fullmatch(pattern, program):
                pytest.fail(f"it runs {program}, so mark it `{need}`")
