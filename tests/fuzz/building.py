"""Builds a target with libFuzzer, ASan and UBSan."""

import re
from functools import cache
from pathlib import Path

from moteseal.boards.cache import cached, run_tool
from moteseal.boards.compiler import Compiler

CLANG = "clang-19"
LIBRARY = Path(__file__).parents[2] / "node"
SOURCES = Path(__file__).parent / "targets"

_SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_FLAGS = (
    *("-std=gnu99", "-O1", "-gline-tables-only", *_SANITIZERS),
    *(f"-I{LIBRARY / 'include'}", "-DMOTESEAL_INSECURE", "-DMOTESEAL_SCHEME=MOTESEAL_ANY_SCHEME"),
)
_GUIDED = ("-fsanitize=fuzzer-no-link",)
# Tracing the comparisons in their loops would cost most of the time, and lead nowhere.
_ARITHMETIC = ("binary", "curve", "field", "hash", "pairing")
_EDGES_ONLY = ("-fsanitize-coverage=inline-8bit-counters,pc-table",)
_SHARED = ("chip.c", "input.c", "site.c", "storage.c")


@cache
def _compiler(flags):
    return Compiler(CLANG, (*_FLAGS, *flags), [LIBRARY, SOURCES])


def _archive(objects):
    """So that a target links, and counts as its coverage, only what it uses."""
    return cached(objects, lambda draft: run_tool(["ar", "rcs", draft / "a.a", *objects])) / "a.a"


@cache
def _library():
    sources = sorted((LIBRARY / "src").rglob("*.c"))
    arithmetic = [s for s in sources if s.relative_to(LIBRARY).parts[1] in _ARITHMETIC]
    rest = [source for source in sources if source not in arithmetic]
    return _archive(
        _compiler(_EDGES_ONLY).objects(arithmetic)
        + _compiler(_GUIDED).objects(rest)
        + _compiler(_EDGES_ONLY).objects([SOURCES / name for name in _SHARED])
    )


def build(name, program, replacement=None):
    """`replacement` is a source that takes the place of its namesake in the library."""
    objects = _compiler(_EDGES_ONLY).objects([SOURCES / f"{name}.c"])
    if replacement:
        objects += _compiler(_GUIDED).objects([replacement])
    wrapped = re.findall(r"__wrap_(\w+)", run_tool(["nm", objects[0]]))
    link = [CLANG, "-fsanitize=fuzzer", *_SANITIZERS]
    link += [f"-Wl,--wrap={function}" for function in wrapped]
    run_tool([*link, *objects, _library(), "-o", program])
    return program
