"""The node library on models of EEPROM and NOR flash that enforce their rules and lose power."""

import hashlib
import random
from collections import Counter

from moteseal.native import ffi, lib
from moteseal.report import split_decimal, to_microseconds
from moteseal.wire.identity import Identity

SECRET = hashlib.sha256(b"secret").digest()
SEED = hashlib.sha256(b"seed").digest()
IDENTITY = Identity("mote-1", SECRET, SEED)


class RefusedError(Exception):
    def __init__(self, status):
        super().__init__(ffi.string(ffi.cast("moteseal_status", status)))


def check(status):
    if status != lib.MOTESEAL_OK:
        raise RefusedError(status)


class Storage:
    """EEPROM, or flash if it has a page size. A step is one write or one erase."""

    write_size = 0

    def __init__(self, size=1024, page_size=0, image=None):
        image = IDENTITY.storage_image() if image is None else image
        self.cells = bytearray(image.ljust(size, b"\xff")[:size])
        self.page_size = page_size
        self.programmed = set(range(0, len(image), 4))
        self.steps = 0
        self.wear = Counter()
        self.violations = []
        self.restore_power()

    def copy(self):
        twin = Storage(len(self.cells), self.page_size, bytes(self.cells))
        twin.programmed = set(self.programmed)
        return twin

    def restore_power(self):
        self.powered = True
        self.cut_at = None

    def cut_power(self, after_steps, tear):
        """`tear(old, new)` gives what the step that is cut leaves behind."""
        self.cut_at = self.steps + after_steps
        self.tear = tear

    def read(self, offset, size):
        if offset + size > len(self.cells):
            self.violations.append(f"read past the end, at {offset}")
        return self.cells[offset : offset + size] if self.powered else None

    def write(self, offset, data):
        words = set(range(offset, offset + len(data), 4))
        if self.page_size:
            if offset % 4 or len(data) % 4:
                self.violations.append(f"unaligned write at {offset}")
            if words & self.programmed or set(self.cells[offset : offset + len(data)]) != {0xFF}:
                self.violations.append(f"second write at {offset}")
        done = self._step(offset, data)
        # A write that was cut before it changed one bit counts as not begun.
        if done or set(self.cells[offset : offset + len(data)]) != {0xFF}:
            self.programmed |= words
        return done

    def erase(self, offset):
        if offset % self.page_size or offset == 0:
            self.violations.append(f"erase at {offset}")
        done = self._step(offset, b"\xff" * self.page_size)
        for word in range(offset, offset + self.page_size, 4):
            if self.cells[word : word + 4] == b"\xff" * 4:
                self.programmed.discard(word)
        return done

    def _step(self, offset, data):
        end = offset + len(data)
        if end > len(self.cells) or not self.powered:
            self.violations.append(f"write at {offset}, past the end or after a failure")
            return False
        if self.steps == self.cut_at:
            data = self.tear(bytes(self.cells[offset:end]), data)
            self.powered = False
        self.cells[offset:end] = data
        self.wear[offset] += 1
        self.steps += 1
        return self.powered


def tears(seed):
    """The ways in which a step may be cut."""
    rng = random.Random(seed)

    def not_begun(old, new):
        return old

    def complete(old, new):
        return new

    def at_one_byte(old, new):
        at = rng.randrange(len(new))
        return new[:at] + rng.randbytes(1) + old[at + 1 :]

    def from_the_end(old, new):
        return at_one_byte(old[::-1], new[::-1])[::-1]

    def some_bits(old, new):
        return bytes(a ^ ((a ^ b) & rng.getrandbits(8)) for a, b in zip(old, new, strict=True))

    def garbage(old, new):
        return rng.randbytes(len(new))

    return [not_begun, complete, at_one_byte, from_the_end, some_bits, garbage]


class Mote:
    """A node on a Storage. Its methods raise RefusedError with the name of the status."""

    def __init__(self, storage=None, noise=None):
        self.storage = storage or Storage()
        self.node = ffi.new("moteseal_node *")
        self.board = ffi.new("moteseal_board *")
        self.board.storage_size = len(self.storage.cells)
        self.board.page_size = self.storage.page_size
        self.board.write_size = self.storage.write_size
        self._callbacks = []
        self.hook("read", self._read)
        self.hook(
            "write", lambda _, at, data, size: self.storage.write(at, ffi.buffer(data, size)[:])
        )
        if self.storage.page_size:
            self.hook("erase", lambda _, at: self.storage.erase(at))
        if noise is not None:
            self.hook("entropy", lambda _, data, size: ffi.memmove(data, noise * size, size))

    def hook(self, name, function):
        self._callbacks.append(ffi.callback(ffi.typeof(getattr(self.board, name)), function))
        setattr(self.board, name, self._callbacks[-1])

    def _read(self, _, offset, data, size):
        found = self.storage.read(offset, size)
        if found is not None:
            ffi.memmove(data, found, len(found))
        return found is not None

    def start(self):
        self.storage.restore_power()
        check(lib.moteseal_node_start(self.node, self.board))
        return self

    def take(self):
        counter = ffi.new("uint64_t *")
        check(lib.moteseal_node_take_counter(self.node, counter))
        return counter[0]

    def random(self, size):
        out = ffi.new("uint8_t[]", size)
        check(lib.moteseal_node_random(self.node, out, size))
        return bytes(out)

    def sign(self, readings=(), time=None, nonce=b"", capacity=32768):
        """`time` is a datetime or microseconds. The size that C gave is left in `last_size`."""
        texts = [
            [ffi.NULL if text is None else ffi.new("char[]", text.encode()) for text in pair]
            for pair in ((reading.name, reading.unit) for reading in readings)
        ]
        rows = [(*pair, *split_decimal(r.value)) for pair, r in zip(texts, readings, strict=True)]
        if time is not None:
            time = ffi.new("int64_t *", time if isinstance(time, int) else to_microseconds(time))
        return self._signed(lib.moteseal_report_sign, (rows, len(rows)), time, nonce, capacity)

    def sign_compact(self, layout, values, seconds=None, nonce=b"", capacity=32768):
        steps = [-(2**31) if value is None else value for value in values]
        time = None if seconds is None else ffi.new("uint32_t *", seconds)
        contents = layout, steps, len(steps)
        return self._signed(lib.moteseal_compact_sign, contents, time, nonce, capacity)

    def _signed(self, sign, contents, time, nonce, capacity):
        out, size = ffi.new("uint8_t[]", capacity), ffi.new("size_t *")
        status = sign(
            self.node, *contents, time or ffi.NULL, nonce, len(nonce), out, capacity, size
        )
        self.last_size, self.last_buffer = size[0], ffi.buffer(out)[:]
        check(status)
        return self.last_buffer[: self.last_size]
