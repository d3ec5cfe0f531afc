"""From a TOML file's bytes to its keys and values."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from moteseal.errors import InputError
from moteseal.support.files import read_file
from moteseal.support.plain_text import printable
from moteseal.support.text_files import decode
from moteseal.tables.table import line_error, quoted

Table = dict[str, Any]

_MAX_SIZE = 1 << 16
_MOST_LINES = 1000
_LONGEST_LINE = 4096  # tomllib's time is quadratic in the parts of a dotted key
_DEEPEST = 8  # tables and lists within each other
_LINE_END = re.compile(r"\r?\r?\n|\r")
_FENCE = re.compile(r"```(?:toml)?\s*")
_POSITION = re.compile(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", re.DOTALL)
_ADVICE = (
    (re.compile("\u00a0"), "type its no-break space again as a plain one"),
    (re.compile("[\u201c-\u201e\u2018\u2019]"), 'use straight quotes, like "this"'),
    (re.compile(r'"[^"]*\\'), "write a path with /, or in single quotes"),
    (re.compile(r"""=[^"']*?([0-9]\s*[^\W\d]|%|[^\W\d]{2})"""), "put text and units in quotes"),
)


def read_toml(path: Path, notes: list[str]) -> Table:
    """Keys come in lower case, with `_` for `-`."""
    lines = _read_lines(path, notes)
    try:
        written = tomllib.loads("\n".join(lines))
    except RecursionError:
        raise InputError(f"{path} nests lists too deeply") from None
    except ValueError as error:
        raise _syntax_error(path, lines, str(error)) from None
    table: Table = {}
    _merge(path, table, written, "")
    return table


def _read_lines(path: Path, notes: list[str]) -> list[str]:
    decoded = decode(read_file(path, _MAX_SIZE))
    # Joined files have byte-order marks inside, and DOS ends a file with ^Z.
    text = decoded.text.replace("\ufeff", "").rstrip("\x1a\x00") if decoded else ""
    if not decoded or "\x00" in text:
        raise InputError(f"{path} is not a TOML file; save it as UTF-8 text")
    if decoded.note:
        notes.append(f"{path.name}: {decoded.note}")
    lines = _LINE_END.split(text)
    if len(lines) > _MOST_LINES:
        raise InputError(f"{path} has over {_MOST_LINES} lines")
    for number, line in enumerate(lines, 1):
        if len(line) > _LONGEST_LINE:
            raise line_error(path, number, f"longer than the limit of {_LONGEST_LINE:,} characters")
    return ["" if _FENCE.fullmatch(line) else line for line in lines]  # as copied from a manual


def _syntax_error(path: Path, lines: Sequence[str], message: str) -> InputError:
    position = _POSITION.fullmatch(message)
    if not position:
        return InputError(f"{path} is not valid TOML: {message}")
    line = int(position[2] or len(lines))
    if position[1].startswith("Cannot"):
        return line_error(path, line, "this key or section is given twice")
    statement = lines[line - 1].partition("#")[0]
    advice = next((f"; {text}" for pattern, text in _ADVICE if pattern.search(statement)), "")
    shown = re.sub("://.*", "://...", statement.strip())  # the rest of a URL may be a secret
    return line_error(path, line, f"{quoted(shown)} is not valid TOML{advice}")


def _merge(path: Path, table: Table, written: Table, section: str) -> None:
    for spelt, raw in written.items():
        key = spelt.strip().casefold().replace("-", "_")
        dotted = printable(section + key)
        if isinstance(raw, dict) and isinstance(table.setdefault(key, {}), dict):
            if dotted.count(".") > _DEEPEST:
                raise InputError(f"{path}: {dotted} is nested too deeply")
            _merge(path, table[key], raw, f"{dotted}.")
        elif problem := "is given twice" if key in table else next(_excesses(raw), None):
            raise InputError(f"{path}: {dotted} {problem}")
        else:
            table[key] = raw


def _excesses(raw: object, depth: int = 0) -> Iterator[str]:
    """tomllib takes values that Python then fails to turn into text."""
    if depth > _DEEPEST:
        yield "is nested too deeply"
    elif isinstance(raw, int) and raw.bit_length() > 64:
        yield "has a number that is too large"
    elif isinstance(raw, dict | list):
        for item in raw.values() if isinstance(raw, dict) else raw:
            yield from _excesses(item, depth + 1)
