"""Montgomery multiplication for a prime of 24 words below R / 8, from the blocks of products.py.

It takes 11 cycles a product, and 10 where the factor is a word of the prime. The double-length
product lies on the stack, in six parts of eight words.
"""

from collections.abc import Sequence
from itertools import repeat

from generators.curves import Curve
from generators.msp430.machine import (
    KEPT,
    MPY,
    OP2,
    RESHI,
    RESLO,
    Assembly,
    immediate,
    stream,
    words_at,
    words_of,
)
from generators.msp430.products import HIGH, OUT, Products, X, Y

PARTS, PART_WORDS = 3, 8
PART = 2 * PART_WORDS  # in bytes


class Thirds:
    def __init__(self, asm: Assembly, name: str, curve: Curve) -> None:
        assert curve.size == PARTS * PART
        assert 8 * curve.p < curve.radix
        self.asm, self.name, self.p = asm, name, curve.p
        self.products = Products(asm, name, PART_WORDS)
        self.window = self.products.window
        self.prime = [immediate(word) for word in words_of(curve.p, PARTS * PART_WORDS)]

    def _load(self) -> None:
        self.asm("mov", OUT, HIGH)
        self.asm.copy(stream(HIGH), self.window)

    def _store(self) -> None:
        self.asm.copy(self.window, words_at(OUT, PART_WORDS))

    def _add_part(self, carry: str, *, first: bool) -> None:
        """Adds the part at OUT to the window. Bit 0 of `carry` leads from one part to the next."""
        self.asm("mov", OUT, HIGH)
        if not first:
            self.asm("rra", carry)
        self.asm.ripple("add" if first else "addc", stream(HIGH), self.window)
        self.asm("mov", "sr", carry)

    def _add_carry(self, carry: str) -> None:
        self.asm("rra", carry)
        self.asm.ripple("addc", [], self.window)

    def _call(self, routine: str) -> None:
        self.asm("call", f"#{routine}")
        self.asm.advance(OUT, PART)

    def _multiply(self) -> None:
        asm, carry = self.asm, "0(sp)"
        asm.advance("sp", -2 * PARTS * PART - 2)
        asm.copy(repeat("#0"), self.window)
        for row in range(PARTS):
            asm.point(OUT, 2 + row * PART)
            if row:
                asm.advance(X, -PARTS * PART)
                asm.advance(Y, PART)
                self._load()
            for part in range(PARTS):
                if row and part:
                    self._add_part(carry, first=part == 1)
                self._call(self.products.block)
            if row:
                self._add_carry(carry)
            self._store()
        asm.advance("sp", 2)

    def _square(self) -> None:
        """The products of distinct words, in the order of their places. X and Y are noted by the
        parts that they point at."""
        asm, products, carry = self.asm, self.products, "0(sp)"
        asm.advance("sp", -2 * PARTS * PART - 2)
        asm.copy(repeat("#0"), self.window)
        asm("mov", X, Y)
        asm.point(OUT, 2)
        self._call(products.triangle)  # 0
        self._call(products.block)  # 1, 0
        asm.advance(X, -PART)
        self._call(products.triangle)  # 1
        self._store()
        asm.advance(OUT, -PART)
        self._load()
        self._call(products.block)  # 2, 0
        self._add_part(carry, first=True)
        asm.advance(X, -PART)
        asm.advance(Y, PART)
        self._call(products.block)  # 2, 1
        self._add_carry(carry)  # part 2 is short, so this fits
        asm.advance(X, -PART)
        self._call(products.triangle)  # 2
        self._store()
        asm.advance(X, -PARTS * PART)
        asm.advance("sp", 2)
        asm.point(OUT, 0)
        products.double_and_add_squares(PARTS)

    def _add_multiple(self, prime: Sequence[str], *, finds_quotient: bool) -> None:
        """A block with the quotient at X. The first finds it, and leaves it at OUT."""
        asm = self.asm
        asm("mov", f"#{RESHI[1:]}", HIGH)
        with asm.multiplier():
            for row, lowest in enumerate(self.window):
                if row == PART_WORDS // 2:
                    asm.admit_interrupts()
                if finds_quotient:
                    minus_inverse = immediate(pow(-self.p, -1, 2**16))
                    asm.copy([lowest, minus_inverse, RESLO, Y], [MPY, OP2, Y, MPY])
                else:
                    asm.move(f"@{X}+", MPY)
                self.products.add_row(row, prime, Y if finds_quotient else lowest)

    def _reduce(self) -> None:
        """Clears a part in each round. The stack also holds what the last round carried."""
        asm, carried, left = self.asm, "0(sp)", "2(sp)"
        asm.point(OUT, 0)
        asm.push(["#0", f"#{PARTS}"])
        asm.label("1")
        self._load()
        for part in range(PARTS):
            prime = self.prime[part * PART_WORDS :][:PART_WORDS]
            self._add_multiple(prime, finds_quotient=part == 0)
            asm("mov", OUT, X)
            asm.advance(X, -part * PART)
            asm.advance(OUT, PART)
            if part == PARTS - 1:
                asm.ripple("add", [carried], self.window)  # the prime's last part is short
            self._add_part(Y, first=part == 0)
        asm("and", "#1", Y)
        asm("mov", Y, carried)
        self._store()
        asm.advance(OUT, (1 - PARTS) * PART)
        asm("dec", left)
        asm("jz", "2f")
        asm("br", "#1b")
        asm.label("2")

        asm("mov", OUT, X)
        asm("mov", f"{4 + 2 * PARTS * PART}(sp)", OUT)
        for index, (word, target) in enumerate(
            zip(self.prime, words_at(OUT, len(self.prime)), strict=True)
        ):
            asm("mov", f"@{X}+", Y)
            asm("subc" if index else "sub", word, Y)
            asm("mov", Y, target)
        asm("subc", HIGH, HIGH)
        asm.advance("sp", 6 + 2 * PARTS * PART)

    def write(self, add_prime_if: str) -> None:
        asm, finish = self.asm, f"{self.name}_reduce"
        self.products.write_block()
        self.products.write_triangle()
        with asm.routine(finish, exported=False):
            self._reduce()
            asm.pop(KEPT)
            asm("br", f"#{add_prime_if}")
        for name, write in (("mul", self._multiply), ("square", self._square)):
            with asm.routine(f"{self.name}_{name}"):
                asm.push([OUT, *KEPT])
                write()
                asm("br", f"#{finish}")
