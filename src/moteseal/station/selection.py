"""What a query asks for, from the words that the commands and HTTP share."""

import re
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from moteseal.errors import InputError

_UNITS = {"s": "seconds", "m": "minutes", "min": "minutes", "h": "hours", "d": "days"}
_DURATION = re.compile(rf"([1-9][0-9]{{0,5}})({'|'.join(_UNITS)})")
_SPACE_FOR_PLUS = re.compile(r"(?<=:\d\d) (?=\d)|(?<=\.\d{3}) (?=\d)|(?<=\.\d{6}) (?=\d)")
_CLUSTERS = range(2**16)
_MOST_CHOICES = 100
_GROUPS = ("node", "cluster", "name")


@dataclass(frozen=True, slots=True)
class Selection:
    """Whatever is empty or None selects everything. `since` is included, and `until` is not."""

    nodes: tuple[str, ...] = ()
    clusters: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    report: int | None = None
    """The ID of one signed report."""
    command: int | None = None
    """The ID of one command."""


@dataclass(frozen=True, slots=True)
class Grouping:
    """What is summarized apart, besides each name and unit."""

    by_node: bool = True
    by_cluster: bool = False
    every: timedelta | None = None


def parse_selection(
    nodes: Iterable[str] | None = None,
    clusters: Iterable[str] | None = None,
    names: Iterable[str] | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Selection:
    now = datetime.now(UTC)
    start = None if since is None else _parse_time("since", since, now)
    end = None if until is None else _parse_time("until", until, now)
    if start and end and start >= end:
        raise InputError("since must be earlier than until, which is not included")
    numbers = tuple(map(_parse_cluster, _choices("cluster", clusters)))
    return Selection(_choices("node", nodes), numbers, _choices("name", names), start, end)


def parse_grouping(by: Iterable[str] | None = None, every: str | None = None) -> Grouping:
    groups = {group for word in by or () for group in word.split(",")} or {"node"}
    if unknown := groups.difference(_GROUPS):
        raise _unusable("by", "node, cluster or name", min(unknown))
    period = None if every is None else _duration(every)
    if every is not None and period is None:
        raise _unusable("every", "a duration such as 30s, 15m, 1h or 7d", every)
    return Grouping("node" in groups, "cluster" in groups, period)


def _choices(what: str, words: Iterable[str] | None) -> tuple[str, ...]:
    choices = tuple(words or ())
    if len(choices) > _MOST_CHOICES:
        raise InputError(f"{what} may be given at most {_MOST_CHOICES} times")
    for word in choices:
        if not (word and word.isprintable()):
            raise _unusable(what, "printable text", word)
    return choices


def _parse_cluster(word: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,5}", word) and int(word) in _CLUSTERS):
        raise _unusable("cluster", f"a number from 0 to {_CLUSTERS[-1]}", word)
    return int(word)


def _parse_time(what: str, text: str, now: datetime) -> datetime:
    try:
        if ago := _duration(text):
            return now - ago
        time = datetime.fromisoformat(_SPACE_FOR_PLUS.sub("+", text))  # as a URL delivers it
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise _unusable(
            what, "a time such as 2030-01-31T12:00Z, or 24h for a day ago", text
        ) from None


def _duration(text: str) -> timedelta | None:
    match = _DURATION.fullmatch(text)
    return timedelta(**{_UNITS[match[2]]: int(match[1])}) if match else None


def _unusable(what: str, wanted: str, given: str) -> InputError:
    return InputError(f"{what} needs {wanted}, not {reprlib.repr(given)}")
