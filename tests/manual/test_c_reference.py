"""The C reference lists exactly the public functions, and none of them changes."""

import re
import subprocess
from pathlib import Path

import pytest

from moteseal.native import ffi, lib

ROOT = Path(__file__).parents[2]
HEADERS = sorted((ROOT / "node/include/moteseal").glob("*.h"))
PAGE = (ROOT / "docs/reference/c.md").read_text()
RELEASED = Path(__file__).with_name("released_c.txt")


def declared(name):
    value = getattr(lib, name)
    return f"{name}: {ffi.typeof(value).cname}" if callable(value) else f"{name} = {value}"


@pytest.fixture(scope="module")
def public_names():
    """The functions and integer constants of a build without MOTESEAL_INSECURE."""
    command = ["cc", "-E", "-P", "-dD", f"-I{ROOT}/node/include", *HEADERS]
    words = set(re.findall(r"\w+", subprocess.check_output(command, text=True)))
    return sorted(words & set(dir(lib)))


def test_it_lists_every_function_and_no_other(public_names):
    functions = {name for name in public_names if callable(getattr(lib, name))}
    types = set(ffi.list_types()[0])
    assert set(re.findall(r"`(moteseal_\w+)`", PAGE)) - types == functions


def test_it_lists_every_header_and_no_other():
    assert set(re.findall(r"`(\w+\.h)`", PAGE)) == {header.name for header in HEADERS}


def test_its_constants_and_settings_exist():
    sources = "".join(path.read_text() for path in (ROOT / "node").rglob("*.h"))
    assert set(re.findall(r"MOTESEAL_\w+", PAGE)) <= set(re.findall(r"MOTESEAL_\w+", sources))


def test_what_was_released_is_unchanged(public_names):
    """Lines may be added to the file, but never changed or removed."""
    assert RELEASED.read_text().splitlines() == [declared(name) for name in public_names]
