"""A node's EEPROM or flash, as the `moteseal_board` that the C library uses."""

import operator
from collections.abc import Mapping
from typing import Any

from moteseal.boards.catalog import Board
from moteseal.native import ffi

WRITE_BYTE = "storage-write-byte"
ERASE_PAGE = "storage-erase-page"

_BLANK = b"\xff"


class Storage:
    """Outlives a node's reboots, and refuses what the chip could not do."""

    def __init__(self, board: Board, image: bytes = b"") -> None:
        self.contents = bytearray(image.ljust(board.storage_size, _BLANK))
        self._page_size = board.page_size
        self._changes: list[tuple[str, int]] = []  # each operation, and how many times
        self._handle = ffi.new_handle(self)
        callbacks = {
            "read": _read,
            "write": _write,
            "erase": _erase if board.page_size else ffi.NULL,
        }
        sizes = {"storage_size": board.storage_size, "page_size": board.page_size}
        self.board: Any = ffi.new(
            "moteseal_board *", {"context": self._handle, **sizes, **callbacks}
        )

    @property
    def has_changed(self) -> bool:
        return bool(self._changes)

    def begin(self) -> None:
        """Starts a step of the node's program."""
        self._changes.clear()

    def seconds(self, unit_seconds: Mapping[str, float]) -> float:
        """How long this step's changes take."""
        return sum(unit_seconds[op] * times for op, times in self._changes)

    def write(self, offset: int, data: bytes) -> bool:
        old = self.contents[offset : offset + len(data)]
        if len(old) != len(data) or (self._page_size and old.strip(_BLANK)):
            return False
        # The EEPROM driver skips bytes that already have their value.
        written = len(data) if self._page_size else sum(map(operator.ne, old, data))
        self._change(offset, data, WRITE_BYTE, written)
        return True

    def erase(self, offset: int) -> bool:
        if offset % self._page_size or offset >= len(self.contents):
            return False
        self._change(offset, _BLANK * self._page_size, ERASE_PAGE, 1)
        return True

    def _change(self, offset: int, data: bytes, op: str, times: int) -> None:
        self._changes.append((op, times))
        self.contents[offset : offset + len(data)] = data


def _storage(context: Any) -> Storage:
    storage: Storage = ffi.from_handle(context)
    return storage


# All nodes share three callbacks, because each one takes executable memory.
@ffi.callback("bool(void *, size_t, uint8_t *, size_t)")
def _read(context: Any, offset: int, target: Any, size: int) -> bool:
    data = _storage(context).contents[offset : offset + size]
    ffi.memmove(target, data, len(data))
    return len(data) == size


@ffi.callback("bool(void *, size_t, const uint8_t *, size_t)")
def _write(context: Any, offset: int, source: Any, size: int) -> bool:
    return _storage(context).write(offset, ffi.buffer(source, size)[:])


@ffi.callback("bool(void *, size_t)")
def _erase(context: Any, offset: int) -> bool:
    return _storage(context).erase(offset)
