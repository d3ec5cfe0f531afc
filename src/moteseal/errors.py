"""The two ways in which moteseal refuses. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class MotesealError(Exception):
    """The base of every error that moteseal raises on purpose."""


class NotAuthenticError(MotesealError):
    """A well-formed message failed a check. Commands exit with status 1."""


class InputError(MotesealError):
    """A file, argument, peer or tool is unusable. Commands exit with status 2."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Says which file or peer an InputError is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
