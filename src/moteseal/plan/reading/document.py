"""A scenario file that has passed its schema, and the refusals that name a key in it."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from moteseal.errors import InputError
from moteseal.plan.reading.schema import KEYS, SECTIONS, VERSION, ScenarioFile, dotted
from moteseal.plan.reading.values import suggestion
from moteseal.tables.table import quoted
from moteseal.tables.toml_file import read_toml

_PROBLEMS = {  # by pydantic's type of error
    "value_error": "{error}",
    "bool_type": "must be true or false, without quotes",
    "int_type": "must be a whole number, without quotes",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "too_short": "needs at least one item",
}


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        self._written = read_toml(path, self.notes)
        # First, since a file of a later version is no mistake.
        if str(self._written.get("version", VERSION)) != str(VERSION):
            problem = f"is not known to this moteseal, which reads version = {VERSION}"
            raise self.wrong("version", problem)
        try:
            self.content = ScenarioFile.model_validate(self._written, context=path)
        except ValidationError as invalid:
            # A misspelt key is also a missing one, and the spelling is what to mend.
            first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
            raise self._explain(first) from None

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")

    def wrong(self, key: str, problem: str, item: int | None = None) -> InputError:
        """Shows the dotted key's value as it is written, or that item of its list."""
        raw = self._at(key)
        if item is not None and isinstance(raw, list):
            raw = raw[item]
        text = str(raw).lower() if isinstance(raw, bool) else str(raw)
        shown = quoted(text) if isinstance(raw, str) else quoted(text)[1:-1]
        return self.error(f"{key} = {shown} {problem}")

    def missing(self, key: str, example: str) -> InputError:
        section, _, name = key.rpartition(".")
        return self.error(f"[{section}] needs {name}, as in {name} = {example}")

    def refuse(self, section: str, keys: Collection[str], reason: str) -> None:
        """A key that would have no effect is an error, since its writer expects one."""
        for key in self._at(section):
            if key in keys:
                raise self.wrong(dotted(section, key), reason)

    def _at(self, key: str) -> Any:
        raw: Any = self._written
        for part in key.split("."):
            raw = raw.get(part, {})
        return raw

    def _explain(self, error: ErrorDetails) -> InputError:
        *above, name = (part for part in error["loc"] if isinstance(part, str))
        item = next((part for part in error["loc"] if isinstance(part, int)), None)
        section, kind = ".".join(above), error["type"]
        key = dotted(section, name)
        if kind == "missing" and key in SECTIONS:
            advice = "`moteseal plan --example office` shows one"
            return InputError(f"{self.path} has no [{key}]; {advice}")
        if kind == "missing":
            return self.missing(key, str(SECTIONS[section].model_fields[name].description))
        if kind == "model_type":
            return self.error(f"{key} is a section: write [{key}], once")
        if isinstance(error["input"], dict) and item is None:
            return self.error(_unknown_section(key))
        if kind == "extra_forbidden":
            return self.error(_unknown_key(section, name))
        problem = _PROBLEMS.get(kind, "is not valid").format_map(error.get("ctx", {}))
        return self.wrong(key, problem, item)


def _unknown_section(name: str) -> str:
    sections = [known for known in SECTIONS if known]
    advice = suggestion(name, sections) or f"; the sections are {', '.join(sections)}"
    return f"unknown section {quoted(name)}{advice}"


def _unknown_key(section: str, name: str) -> str:
    keys = KEYS[section]
    if homes := [_place(home) for home, known in KEYS.items() if name in known]:
        advice = f"; it belongs {' or '.join(homes)}"
    else:
        advice = suggestion(name, keys) or f"; the keys there are {', '.join(keys)}"
    return f"unknown key {quoted(name)} {_place(section)}{advice}"


def _place(section: str) -> str:
    return f"in [{section}]" if section else "above the first section"
