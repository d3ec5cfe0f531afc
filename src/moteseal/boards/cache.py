"""Runs compilers, and keeps what they make for as long as its sources stay the same."""

import fcntl
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from moteseal.errors import InputError

_CAUSE = re.compile("error:|undefined|overflow|not fit", re.IGNORECASE)
_PACKAGE = Path(__file__).parents[1]

# Holds node/, firmware/ and emulator/: inside an installed package, or the root of a checkout.
SOURCES = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parents[1]


def try_tool(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    in_english = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(
        command, capture_output=True, errors="surrogateescape", env=in_english, check=False
    )


def failure(done: subprocess.CompletedProcess[str]) -> InputError:
    lines = done.stderr.splitlines() or ["no message"]
    return InputError(f"{done.args[0]} failed: {next(filter(_CAUSE.search, lines), lines[0])}")


def run_tool(command: Sequence[str | Path]) -> str:
    done = try_tool(command)
    if done.returncode != 0:
        raise failure(done)
    return done.stdout


@cache
def tool_version(tool: str) -> str:
    return run_tool([tool, "--version"])


def fingerprint(*paths: Path, with_times: bool = False) -> str:
    """Of these files, and of all the files under these folders."""
    digest = hashlib.sha256()
    for path in paths:
        for file in _files_under(str(path)) if path.is_dir() else [str(path)]:
            with open(file, "rb", buffering=0) as stream:  # noqa: PTH123  # Path is slow here
                stamp = (file, os.fstat(stream.fileno()).st_mtime_ns) if with_times else ()
                digest.update(repr((file.rpartition("/")[2], stamp)).encode())
                digest.update(hashlib.sha256(stream.read()).digest())
    return digest.hexdigest()


def _files_under(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(entry.path)
        elif entry.is_file():
            yield entry.path


def hash_of(recipe: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(recipe)).encode()).hexdigest()[:24]


def cached(recipe: Iterable[object], make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills. It appears whole or not at all, and one process makes it."""
    root = Path(os.environ.get("MOTESEAL_CACHE") or user_cache_path("moteseal")) / "firmware"
    folder = root.absolute() / hash_of(recipe)
    if folder.exists():
        return folder
    root.mkdir(parents=True, exist_ok=True)
    lock = folder.with_suffix(".lock")
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                make(draft)
                draft.rename(folder)
        lock.unlink(missing_ok=True)
    return folder
