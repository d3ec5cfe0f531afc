"""A request's query parameters. Whatever is unusable gets status 400, and one line."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.requests import Request

from moteseal.errors import InputError
from moteseal.station.selection import Selection, parse_selection


@contextmanager
def parameters_of(request: Request, *known: str) -> Iterator["Parameters"]:
    try:
        if unknown := set(request.query_params).difference(known):
            takes = ", ".join(known) or "no parameters"
            raise InputError(f"this takes {takes}, not {reprlib.repr(min(unknown))}")
        yield Parameters(request)
    except InputError as error:
        raise HTTPException(400, f"{error}\n") from None


def number_in(what: str, word: str) -> int:
    if not (word.isascii() and word.isdigit() and len(word) <= 15 and int(word)):
        raise InputError(f"{what} needs a number from 1 on, not {reprlib.repr(word)}")
    return int(word)


class Parameters:
    """Its methods raise InputError."""

    def __init__(self, request: Request) -> None:
        self.all = request.query_params.getlist

    def single(self, name: str) -> str | None:
        if len(words := self.all(name)) > 1:
            raise InputError(f"{name} may be given only once")
        return words[0] if words else None

    def choice(self, name: str, default: str, *others: str) -> str:
        word = self.single(name)
        if word not in (None, default, *others):
            wanted = " or ".join(filter(None, dict.fromkeys((default, *others))))
            raise InputError(f"{name} needs {wanted}, not {reprlib.repr(word)}")
        return word or default

    def number(self, name: str) -> int | None:
        return None if (word := self.single(name)) is None else number_in(name, word)

    def text(self, name: str) -> str:
        word = (self.single(name) or "").strip()
        if not word.isprintable():
            raise InputError(f"{name} needs printable text, not {reprlib.repr(word)}")
        return word

    def selection(self) -> Selection:
        nodes, clusters, names = map(self.all, ("node", "cluster", "name"))
        chosen = parse_selection(nodes, clusters, names, self.single("since"), self.single("until"))
        return replace(chosen, report=self.number("report"), command=self.number("command"))
