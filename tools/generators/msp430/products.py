"""Double-length products, built from products of halves that are summed in registers.

A row keeps its first operand in the multiplier, and adds the products at even places in one carry
chain and those at odd places in another. That takes 11 cycles a product and 11 a row. Product
scanning with MAC takes as many a product, but 14 a column, and there are twice as many columns.

A product is left at the top of the stack, in room that its caller has made, and r4 to r15 are
all overwritten.
"""

from collections.abc import Sequence
from itertools import repeat

from generators.msp430.machine import MPY, OP2, RESHI, RESLO, Assembly, stream, words_at

REGISTERS = [f"r{number}" for number in range(4, 12)]
MOST_WORDS = 2 * len(REGISTERS)
OUT, X, Y, HIGH = "r12", "r13", "r14", "r15"  # HIGH points at RESHI


class Products:
    """For numbers of 2 * `half` words. The subroutines add to the number in `window`, store the
    sum's low half at OUT, and leave its high half in `window`."""

    def __init__(self, asm: Assembly, name: str, half: int) -> None:
        assert half <= len(REGISTERS)
        self.asm, self.half, self.size = asm, half, 2 * half
        self.window, self.spare = REGISTERS[:half], REGISTERS[half:]
        self.block, self.triangle = f"{name}_add_block", f"{name}_add_triangle"

    def add_row(self, row: int, factors: Sequence[str], stored: str | None = None) -> None:
        """Adds the multiplier's operand times `factors`, so as to end at word `row + half`. That
        word takes over the register of word `row`, which is final and is stored, unless
        another register is to be."""
        asm, top = self.asm, self.window[row]
        places = [self.window[(row + i) % self.half] for i in range(-len(factors), 1)]
        for parity in (0, 1):
            for i in range(parity, len(factors), 2):
                asm("mov", factors[i], OP2)
                asm("add" if i == parity else "addc", RESLO, places[i])
                if i == 0:
                    asm("mov", stored or top, f"{2 * row}({OUT})")
                last = i + 1 == len(factors)
                asm("mov" if last and not parity else "addc", f"@{HIGH}", places[i + 1])
            if not parity and len(factors) % 2 == 0:
                asm("clr", top)
            if not parity or (len(factors) % 2 and len(factors) > 1):
                asm("adc", top)

    def write_block(self) -> None:
        """Adds the half at X times the half at Y, and advances X past its half."""
        asm = self.asm
        factors = [f"@{Y}", *words_at(Y, self.half)[1:]]
        with asm.routine(self.block, exported=False):
            asm("mov", f"#{RESHI[1:]}", HIGH)
            for index, register in enumerate(self.spare[: self.half - 1], 1):
                asm("mov", factors[index], register)
                factors[index] = register
            with asm.multiplier():
                for row in range(self.half):
                    if row == self.half // 2 and self.half > 6:
                        asm.admit_interrupts()
                    asm.move(f"@{X}+", MPY)
                    self.add_row(row, factors)
            asm("ret")

    def write_triangle(self) -> None:
        """Adds the products of distinct words of the half at X, and advances X past it."""
        asm, last = self.asm, self.half - 1
        with asm.routine(self.triangle, exported=False):
            asm("mov", f"#{RESHI[1:]}", HIGH)
            with asm.multiplier():
                for row in range(last):
                    asm.move(f"@{X}+", MPY)
                    self.add_row(row, [f"@{X}", *words_at(X, last - row)[1:]])
            asm("mov", self.window[last], f"{2 * last}({OUT})")
            asm("clr", self.window[last])
            asm.advance(X, 2)
            asm("ret")

    def _push_distance(self, pointer: str, negative: str) -> None:
        """Of a number's low half from its high half."""
        asm = self.asm
        asm.copy(stream(pointer), self.window)
        asm.ripple("sub", stream(pointer), self.window)
        asm("subc", negative, negative)
        asm.each("xor", repeat(negative), self.window)
        asm.ripple("sub", repeat(negative), self.window)
        asm.push(self.window)
        asm.advance(pointer, -2 * self.size)

    def multiply(self) -> None:
        """X times Y by subtractive Karatsuba, arranged as in Hutter and Schwabe, "Multiprecision
        multiplication on AVR revisited". With B the half radix, U = x0 y0 + B x1 y1 has the three
        halves u0, u1, u2, and the product is (1 + B) U - B (x0 - x1)(y0 - y1)."""
        asm, window, size = self.asm, self.window, self.size
        self._push_distance(X, OUT)
        self._push_distance(Y, HIGH)
        asm("xor", OUT, HIGH)
        asm("inv", HIGH)
        asm("push", HIGH)  # all ones if the distances' product is to be subtracted
        quarters = [4 + (2 + index) * size for index in range(4)]

        asm.comment("u0, u1 and u2, as quarters 0, 2 and 3")
        asm.copy(repeat("#0"), window)
        asm.point(OUT, quarters[0])
        asm("call", f"#{self.block}")
        asm.advance(Y, size)
        asm.advance(OUT, 2 * size)
        asm("call", f"#{self.block}")
        asm.copy(window, words_at(OUT, self.half, size))

        asm.comment("quarter 1 is u0 + u1 +- the distances' product; s - d is ~(~s + d)")
        asm.point(X, quarters[0])
        asm.copy(stream(X), window)
        asm.ripple("add", stream(OUT), window)
        asm("mov", "@sp", HIGH)
        asm("rlc", "0(sp)")  # bit 0 keeps the carry
        asm.each("xor", repeat(HIGH), window)
        asm("mov", X, OUT)
        asm.point(Y, 2)
        asm.point(X, 2 + size)
        asm("call", f"#{self.block}")
        asm("pop", Y)
        asm("mov", Y, HIGH)
        asm("rra", HIGH)
        asm.each("xor", repeat(HIGH), [*words_at(OUT, self.half), *window])

        asm.comment("quarter 2 is u1 + u2 +- the rest of it, and carries or borrows into quarter 3")
        asm.advance(OUT, size)
        asm("bit", "#1", HIGH)  # -d is ~d + 1
        asm.ripple("addc", stream(OUT), window)
        asm("adc", HIGH)
        asm("bit", "#1", Y)
        asm.ripple("addc", stream(OUT), window)
        asm("adc", HIGH)
        asm.copy(window, words_at(OUT, self.half, -2 * size))
        asm.extend_sign(HIGH, Y)
        asm.ripple("add", [HIGH, *[Y] * self.half], words_at(OUT, self.half, -size))
        asm.advance("sp", 2 * size)
        asm("ret")

    def square(self) -> None:
        """Of X: twice the products of distinct words, plus each word's square."""
        asm, size = self.asm, self.size
        asm.copy(repeat("#0"), self.window)
        asm("mov", X, Y)
        asm.point(OUT, 2)
        asm("call", f"#{self.triangle}")
        asm.advance(OUT, size)
        asm("call", f"#{self.block}")
        asm.advance(X, -size)
        asm.advance(OUT, size)
        asm("call", f"#{self.triangle}")
        asm.copy(self.window, words_at(OUT, self.half, size))
        asm.advance(X, -2 * size)
        asm.point(OUT, 2)
        self.double_and_add_squares(2)
        asm("ret")

    def double_and_add_squares(self, parts: int) -> None:
        """To the product at OUT, for a number at X of `parts` times `half` words."""
        asm, carries = self.asm, Y  # the doubling's in bit 0, and the addition's in bit 1
        chunk = REGISTERS[: 8 if self.half % 2 == 0 else 4]
        asm("mov", f"#{2 * parts * self.half // len(chunk)}", carries)
        asm("push", carries)  # the count; PUSH #4 and #8 are faulty on some chips
        asm("clr", carries)
        with asm.multiplier():
            asm.label("1")
            if parts > 2:
                asm.admit_interrupts()
            asm.copy(stream(OUT), chunk)
            asm("rrc", carries)
            asm.ripple("addc", chunk, chunk)
            asm("rrc", carries)
            for low, high in zip(chunk[::2], chunk[1::2], strict=True):
                asm.move(f"@{X}", MPY)
                asm.move(f"@{X}+", OP2)
                asm("addc", RESLO, low)
                asm("addc", f"@{HIGH}", high)
            asm("rlc", carries)
            asm("rlc", carries)
            asm.copy(chunk, words_at(OUT, len(chunk), -2 * len(chunk)))
            asm("dec", "2(sp)")
            asm("jnz", "1b")
        asm.advance("sp", 2)

    def multiply_in_a_loop(self) -> None:
        """X times Y, in the least code."""
        asm, words = self.asm, 2 * self.half
        row, x, y, left = REGISTERS[:4]
        asm.advance("sp", -2 * words)
        asm("mov", f"#{words}", left)
        asm.label("1")
        asm("push", "#0")
        asm("dec", left)
        asm("jnz", "1b")
        asm.copy(["sp", X, Y, f"#{words}"], [row, x, y, left])
        asm.label("2")
        asm.copy([row, x, f"@{y}+", f"#{words}"], ["r12", "r13", "r14", "r15"])
        asm("call", "#moteseal_limbs_add_product")
        asm("mov", "r12", f"{2 * words}({row})")
        asm.advance(row, 2)
        asm("dec", left)
        asm("jnz", "2b")
