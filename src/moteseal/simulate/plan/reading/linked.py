"""The tables that a scenario points to, and its hints on how to read them."""

import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from moteseal.errors import InputError
from moteseal.simulate.plan.reading.document import Document, Section, Value
from moteseal.tables import Hints

Content = TypeVar("Content")

FORMAT_KEYS = tuple(field.name for field in fields(Hints))

_CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
    "time_unit": ("s", "ms", "us", "ns", "min", "h", "spreadsheet"),
}
_OPTION = re.compile(rf"(?<!\S)--({'|'.join(FORMAT_KEYS).replace('_', '-')})\b")


def read_linked(
    document: Document, link: Value, read: Callable[[Path, Hints], tuple[Content, list[str]]]
) -> Content:
    """Reads the file that `link` names, with the hints of its section's `format`."""
    section = document[link.key.partition(".")[0] + ".format"]
    path, hints = link.file(), _hints(section)

    def naming_keys(message: str) -> str:
        """The reader of tables advises command-line options, which are keys here."""
        return _OPTION.sub(lambda option: f"{section.name}.{option[1].replace('-', '_')}", message)

    try:
        content, notes = read(path, hints)
    except InputError as error:
        raise InputError(naming_keys(str(error))) from None
    document.notes += [f"{path.name}: {naming_keys(note)}" for note in notes]
    return content


def _hints(section: Section) -> Hints:
    hints: dict[str, Any] = {}
    for key, value in section.values.items():
        if key in _CHOICES:
            hints[key] = value.choice(_CHOICES[key])
        elif key in ("columns", "missing"):
            hints[key] = tuple(str(item.raw) for item in value.each())
        else:
            hints[key] = value.raw if value.raw in (" ", "\t") else value.text()
    return Hints(**hints)
