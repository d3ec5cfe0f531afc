"""Names that a report can carry, for whatever names a file has."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from moteseal.report import MAX_NAME_SIZE


def wire_names(names: Iterable[str], fallback: str) -> dict[str, str]:
    """A valid name for each, distinct even where case is ignored. Valid names stay if they can."""
    nearest = {name: _nearest(name) or fallback for name in names}
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name, wire in nearest.items():
        if wire == name and wire.lower() not in taken:
            chosen[name] = wire
            taken.add(wire.lower())
    clashes = Counter[str]()
    for name, stem in nearest.items():
        wire = stem
        while name not in chosen:
            if wire.lower() in taken:
                clashes[stem.lower()] += 1
                suffix = f"-{clashes[stem.lower()] + 1}"
                wire = stem[: MAX_NAME_SIZE - len(suffix)] + suffix
            else:
                chosen[name] = wire
                taken.add(wire.lower())
    return chosen


def _nearest(name: str) -> str:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    words = filter(None, re.split(r"[^A-Za-z0-9._-]+", letters))
    return "_".join(words).lstrip("._-")[:MAX_NAME_SIZE]
