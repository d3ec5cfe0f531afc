"""A strict model of flash with error correction, which programs a block at once."""

import random

from moteseal.native import ffi
from support.motes import IDENTITY, Mote

# What a cut leaves of the block that it strikes, or of each block of a page that is being erased.
TEARS = ("not begun", "complete", "faults", "garbage")


class BlockFlash:
    """It has the interface of motes.Storage. A step programs one block, or erases one page.

    A block is programmed once between erases, even with blank bytes. So is all of `image`.
    """

    def __init__(self, write_size, page_size, size, image=None):
        image = IDENTITY.storage_image().ljust(2048, b"\xff") if image is None else image
        self.write_size, self.page_size = write_size, page_size
        self.cells = bytearray(image.ljust(size, b"\xff"))
        self.programmed, self.faulty = set(self._blocks(0, len(image))), set()
        self.kept, self.steps, self.violations = len(image), 0, []
        self.restore_power()

    def copy(self):
        twin = BlockFlash(self.write_size, self.page_size, len(self.cells), b"")
        twin.cells[:], twin.kept = self.cells, self.kept
        twin.programmed, twin.faulty = set(self.programmed), set(self.faulty)
        return twin

    def restore_power(self):
        self.powered, self._cut_at = True, None

    def cut_power(self, after_steps, tear):
        self._cut_at, self._tear = self.steps + after_steps, tear
        self._random = random.Random(self._cut_at)

    def read(self, offset, size):
        if offset + size > len(self.cells):
            self.violations.append(f"read past the end, at {offset}")
        is_sound = self.powered and self.faulty.isdisjoint(self._blocks(offset, size))
        return self.cells[offset : offset + size] if is_sound else None

    def write(self, offset, data):
        if offset % self.write_size or len(data) % self.write_size or not data:
            self.violations.append(f"{len(data)} bytes written at {offset}")
        for block in self._blocks(offset, len(data)):
            if block in self.programmed:
                self.violations.append(f"second write at {block}")
            self._change(block, data[block - offset :][: self.write_size], self._step(block))
            if not self.powered:
                break
        return self.powered

    def erase(self, offset):
        if offset % self.page_size or offset < self.kept:
            self.violations.append(f"erase at {offset}")
        outcome = self._step(offset)
        for block in self._blocks(offset, self.page_size):
            is_torn = outcome in ("faults", "garbage")
            self._change(block, None, self._random.choice(TEARS) if is_torn else outcome)
        return self.powered

    def _blocks(self, offset, size):
        return range(offset - offset % self.write_size, offset + size, self.write_size)

    def _step(self, offset):
        if offset >= len(self.cells) or not self.powered:
            self.violations.append(f"write at {offset}, past the end or after a failure")
            return "not begun"
        self.powered = self.steps != self._cut_at
        self.steps += 1
        return "complete" if self.powered else self._tear

    def _change(self, block, data, outcome):
        """No data erases it."""
        if outcome == "not begun":
            return
        self.programmed.add(block)
        self.faulty.discard(block)
        if outcome == "faults":
            self.faulty.add(block)
        elif outcome == "garbage":
            data = self._random.randbytes(self.write_size)
        elif data is None:
            self.programmed.discard(block)
        self.cells[block : block + self.write_size] = data or b"\xff" * self.write_size


def as_chip(flash):
    """Its `moteseal_flash`, and what must be kept for as long as that is."""
    sizes = {"size": len(flash.cells), "unit_size": flash.page_size, "write_size": flash.write_size}
    chip, bus, hooks = ffi.new("moteseal_flash *", sizes), Mote(flash), []
    for name in ("read", "write", "erase"):
        hooks.append(ffi.callback(ffi.typeof(getattr(chip, name)), getattr(bus.board, name)))
        setattr(chip, name, hooks[-1])
    return chip, (bus, hooks)
