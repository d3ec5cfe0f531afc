"""The five field kernels of node/src/field/prime_field.inc.

MOTESEAL_SPEED 1 multiplies in a loop, 2 by Karatsuba, and 3 and 4 add a dedicated squaring.
A prime too long for that has small code at speeds 1 and 2, and blocks of a third above.
"""

from generators.curves import Curve
from generators.msp430.columns import Columns
from generators.msp430.machine import (
    KEPT,
    KERNELS,
    Assembly,
    immediate,
    stream,
    words_at,
    words_of,
)
from generators.msp430.products import MOST_WORDS, Products
from generators.msp430.reduction import reduce
from generators.msp430.thirds import Thirds

OUT, X, Y, MASK, WORD = "r12", "r13", "r14", "r15", "r11"


class Field:
    def __init__(self, asm: Assembly, curve: Curve) -> None:
        self.asm, self.curve, self.name = asm, curve, f"moteseal_{curve.name}_fp"
        self.prime = words_of(curve.p, curve.size // 2)
        self.out = words_at(OUT, len(self.prime))
        self.add_prime_if = f"{self.name}_add_prime_if"

    def write_add_prime_if(self) -> None:
        """Adds p to OUT if MASK is all ones, and leaves the carry in the flag."""
        asm, masked = self.asm, {0: "#0", 0xFFFF: MASK}
        others = sorted(set(self.prime) - set(masked))
        with asm.routine(self.add_prime_if):
            if len(others) <= 3:
                for word, register in zip(others, (X, Y, WORD), strict=False):
                    asm("mov", immediate(word), register)
                    asm("and", MASK, register)
                    masked[word] = register
            else:
                asm("mov", MASK, X)
                asm("inv", X)
            for index, (word, target) in enumerate(zip(self.prime, self.out, strict=True)):
                if word not in masked:
                    asm("mov", immediate(word), WORD)
                    asm("bic", X, WORD)  # unlike AND, this keeps the carry
                asm("addc" if index else "add", masked.get(word, WORD), target)
            asm("ret")

    def _combine(self, mnemonic: str) -> None:
        for index, target in enumerate(self.out):
            self.asm("mov", f"@{X}+", WORD)
            self.asm(f"{mnemonic}c" if index else mnemonic, f"@{Y}+", WORD)
            self.asm("mov", WORD, target)

    def write_linear_kernels(self) -> None:
        asm = self.asm
        with asm.routine(f"{self.name}_add"):
            self._combine("add")
            asm("clr", MASK)
            asm("adc", MASK)
            asm.ripple("sub", map(immediate, self.prime), [*self.out, MASK])
            asm("br", f"#{self.add_prime_if}")
        with asm.routine(f"{self.name}_sub"):
            with asm.only_if("MOTESEAL_SPEED > 2"):
                asm.comment("most subtractions are in place, which is quicker")
                asm("cmp", OUT, X)
                asm("jne", "1f")
                asm.ripple("sub", stream(Y), self.out)
                asm("jmp", "2f")
                asm.label("1")
            self._combine("sub")
            asm.label("2")
            asm("subc", MASK, MASK)
            asm("br", f"#{self.add_prime_if}")
        with asm.routine(f"{self.name}_halve"):
            asm("mov", f"@{X}", MASK)
            asm("and", "#1", MASK)
            asm("dec", MASK)
            asm("inv", MASK)
            asm.copy(stream(X), self.out)
            asm("call", f"#{self.add_prime_if}")
            for word in reversed(self.out):
                asm("rrc", word)
            asm("ret")

    def write_products(self) -> None:
        asm, finish = self.asm, f"{self.name}_reduce"
        products = Products(asm, self.name, len(self.prime) // 2)
        with asm.routine(finish, exported=False):
            reduce(asm, self.curve)
            asm.pop(KEPT)
            asm("br", f"#{self.add_prime_if}")
        with asm.only_if("MOTESEAL_SPEED > 1"):
            products.write_block()
            with asm.routine(f"{self.name}_wide_product"):
                products.multiply()
        with asm.routine(f"{self.name}_mul"):
            asm.push([OUT, *KEPT])
            with asm.only_if("MOTESEAL_SPEED > 1"):
                asm.advance("sp", -2 * self.curve.size)
                asm("call", f"#{self.name}_wide_product")
                asm.line("#else")
                products.multiply_in_a_loop()
            asm("br", f"#{finish}")
        with asm.only_if("MOTESEAL_SPEED > 2"):
            products.write_triangle()
            with asm.routine(f"{self.name}_wide_square"):
                products.square()
        with asm.routine(f"{self.name}_square"), asm.only_if("MOTESEAL_SPEED > 2"):
            asm.push([OUT, *KEPT])
            asm.advance("sp", -2 * self.curve.size)
            asm("call", f"#{self.name}_wide_square")
            asm("br", f"#{finish}")
            asm.line("#else")
            asm("mov", X, Y)
            asm("br", f"#{self.name}_mul")


def source(curve: Curve) -> str:
    asm = Assembly()
    field = Field(asm, curve)
    field.write_add_prime_if()
    field.write_linear_kernels()
    if len(field.prime) <= MOST_WORDS:
        field.write_products()
    else:
        with asm.only_if("MOTESEAL_SPEED > 2"):
            Thirds(asm, field.name, curve).write(field.add_prime_if)
            asm.line("#else")
            Columns(asm, field.name, curve).write(field.add_prime_if)
    return asm.source(curve.condition(KERNELS))
