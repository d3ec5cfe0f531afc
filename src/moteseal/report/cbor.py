"""A strict reader of untrusted CBOR (RFC 8949).

cbor2 will not do for this: it lets a repeated key replace the first, takes `true` and `1.0` for
the key 1, and acts on tags (regular expressions, shared references, huge numbers) before any
signature is checked. Here tags stay inert.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

from moteseal.errors import InputError

MAX_DEPTH = 16

_UNSIGNED, _NEGATIVE, _BYTES, _TEXT, _ARRAY, _MAP, _TAG = range(7)
_INDEFINITE = 31
_NULL, _LONG_SIMPLE, _BREAK = 0xF6, 0xF8, 0xFF


@dataclass(slots=True)
class Tagged:
    tag: int
    item: "Item"


@dataclass(frozen=True, slots=True)
class Opaque:
    """A float, boolean or other simple value, or a key that is neither integer nor text."""

    encoding: bytes


Key: TypeAlias = int | str | Opaque
Map: TypeAlias = dict[Key, "Item"]
Item: TypeAlias = int | bytes | str | list["Item"] | Map | Tagged | Opaque | None


class _MalformedError(Exception):
    pass


def decode(data: bytes, subject: str) -> Item:
    """The one item that `data` holds. `subject` starts the message of an InputError."""
    try:
        item, end = _item(data, 0, 0)
        if end == len(data):
            return item
        cause = "bytes follow its end"
    except IndexError:
        cause = "it ends too soon"
    except UnicodeDecodeError:
        cause = "a text is not UTF-8"
    except _MalformedError as error:
        cause = str(error)
    raise InputError(f"{subject}: {cause}")


# Each function below reads from `at`, gives where it stopped, and raises IndexError if the data
# ends first. A station spends much of its time here, so a short number or string takes one call.


def _item(data: bytes, at: int, depth: int) -> tuple[Item, int]:
    if depth > MAX_DEPTH:
        raise _MalformedError(f"it nests more than {MAX_DEPTH} deep")
    first = data[at]
    major, argument, end = first >> 5, first & 31, at + 1
    if argument >= 24:
        if argument == _INDEFINITE and _BYTES <= major <= _MAP:
            return _indefinite(data, end, major, depth + 1)
        argument, end = _long_argument(data, at)
    if major <= _NEGATIVE:
        return (argument if major == _UNSIGNED else -1 - argument), end
    if major <= _TEXT:
        content = data[end : end + argument]
        if len(content) < argument:
            raise IndexError
        return (content if major == _BYTES else content.decode()), end + argument
    if major == _ARRAY:
        return _array(data, end, argument, depth + 1)
    if major == _MAP:
        return _map(data, end, argument, depth + 1)
    if major != _TAG:
        return (None if first == _NULL else Opaque(data[at:end])), end
    item, end = _item(data, end, depth + 1)
    return Tagged(argument, item), end


def _long_argument(data: bytes, at: int) -> tuple[int, int]:
    extra = data[at] & 31
    if extra < 28:
        end = at + 1 + (1 << extra - 24)
        if end > len(data):
            raise IndexError
        argument = int.from_bytes(data[at + 1 : end])
        if data[at] != _LONG_SIMPLE or argument >= 32:
            return argument, end
    raise _MalformedError("it is not well-formed CBOR")


def _array(data: bytes, at: int, count: int, depth: int) -> tuple[list[Item], int]:
    items = []
    for _ in range(count):  # Each takes a byte, so a false count soon meets the end.
        item, at = _item(data, at, depth)
        items.append(item)
    return items, at


def _map(data: bytes, at: int, count: int | None, depth: int) -> tuple[Map, int]:
    """With no count, it stops at the break."""
    entries: Map = {}
    while data[at] != _BREAK if count is None else len(entries) < count:
        key: Item = data[at]
        end = at + 1
        if data[at] >= 24:
            key, end = _item(data, at, depth)
        if not isinstance(key, (int, str)):
            key = Opaque(data[at:end])
        if key in entries:
            raise _MalformedError("a map has the same key twice")
        entries[key], at = _item(data, end, depth)
    return entries, at


def _indefinite(data: bytes, at: int, major: int, depth: int) -> tuple[Item, int]:
    if major == _MAP:
        entries, at = _map(data, at, None, depth)
        return entries, at + 1
    items: list[Any] = []
    while data[at] != _BREAK:
        if major != _ARRAY and (data[at] >> 5 != major or data[at] & 31 == _INDEFINITE):
            raise _MalformedError("a string has a chunk of another type")
        item, at = _item(data, at, depth if major == _ARRAY else 0)
        items.append(item)
    if major == _ARRAY:
        return items, at + 1
    return (b"".join(items) if major == _BYTES else "".join(items)), at + 1
