"""The payload of a compact report: a bare array, as docs/formats/reports.md specifies."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from moteseal.errors import InputError
from moteseal.report import batch, cbor
from moteseal.report.layout import LAYOUT_NUMBERS, MAX_CHANNELS, STEPS
from moteseal.report.senml import UNUSABLE, report_in
from moteseal.report.usual_pack import read_usual
from moteseal.report.values import EPOCH, MAX_NONCE_SIZE, Report, to_microseconds

_VERSION = 1
_SECONDS = range(2**32)
_LAYOUT, _COUNTER, _NONCE = slice(1, 4), slice(4, 10), slice(10, None)


@dataclass(frozen=True, slots=True)
class CompactReport:
    """Only the certificate with this layout's number can name its node and its values."""

    layout: int
    counter: int
    time: datetime | None
    values: tuple[int | None, ...]
    nonce: bytes | None = None


def parse_payload(payload: bytes) -> Report | CompactReport | batch.Batch:
    """Reads any kind of report. Raises InputError, and checks no signature.

    A SenML pack starts with a map, and the others with a byte string that has their version.
    """
    if usual := read_usual(bytes(payload)):
        return usual
    items = cbor.decode(bytes(payload), UNUSABLE)
    if not (isinstance(items, list) and items and isinstance(head := items[0], bytes)):
        return report_in(items)
    if head[:1] == bytes([batch.VERSION]):
        return batch.Batch.parse(bytes(payload))
    return _compact(head, items[1:])


def parse_bundled(payload: bytes) -> Report | CompactReport:
    contents = parse_payload(payload)
    if isinstance(contents, batch.Batch):
        raise InputError("a batch cannot be bundled")
    return contents


def to_seconds(time: datetime) -> int:
    """The time as a node takes it for a compact report: cut to a whole second."""
    seconds = to_microseconds(time) // 10**6
    if seconds not in _SECONDS:
        raise InputError("the time of a compact report is from 1970 to February 2106")
    return seconds


def _compact(head: bytes, rest: list[cbor.Item]) -> CompactReport:
    if head and head[0] > _VERSION:
        raise _unusable(f"its format version, {head[0]}, needs a newer moteseal")
    if not _NONCE.start <= len(head) <= _NONCE.start + MAX_NONCE_SIZE or head[0] != _VERSION:
        raise _unusable("its head is malformed")
    layout, counter = int.from_bytes(head[_LAYOUT]), int.from_bytes(head[_COUNTER])
    if layout not in LAYOUT_NUMBERS:
        raise _unusable("it names no layout")
    if not 1 <= len(rest) - 1 <= MAX_CHANNELS:
        raise _unusable(f"it does not have a time and 1 to {MAX_CHANNELS} values")
    seconds = _optional(rest[0], _SECONDS, "its time")
    time = None if seconds is None else EPOCH + timedelta(seconds=seconds)
    values = tuple(_optional(item, STEPS, "a value") for item in rest[1:])
    return CompactReport(layout, counter, time, values, head[_NONCE] or None)


def _optional(item: cbor.Item, allowed: range, what: str) -> int | None:
    if item is None or (isinstance(item, int) and item in allowed):
        return item
    raise _unusable(f"{what} is neither null nor an integer of 32 bits")


def _unusable(cause: str) -> InputError:
    return InputError(f"not a usable compact report: {cause}")
