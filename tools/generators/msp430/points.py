"""The point operations of node/src/curve/group.inc on P-256, for public points alone, and the
negation of a secret one.

The operations save registers once, reduce ab - cd once, and add or subtract p only when a result
needs it.
"""

from itertools import repeat

from generators.curves import Curve
from generators.formulas import AFFINE, DIFFERENCE, JACOBIAN, TEMPORARIES, Formula, Step
from generators.msp430.machine import (
    KEPT,
    KERNELS,
    Assembly,
    immediate,
    stream,
    words_at,
    words_of,
)
from generators.msp430.products import OUT, X, Y
from generators.msp430.reduction import CARRY, reduce_by_words

WORDS, SIZE = 16, 32

# The frame holds a product, the temporaries, and then the arguments.
PRODUCT_SIZE = 2 * SIZE
ARGUMENTS = PRODUCT_SIZE + SIZE * len(TEMPORARIES)

FORMULAS = (
    Formula(
        "point_double",
        (JACOBIAN,),
        """
        t = square z
        u = add x t
        t = sub x t
        t = mul t u
        u = halve t
        t = add t u
        z = mul y z
        y = square y
        u = mul x y
        x = square t
        x = sub x u
        x = sub x u
        u = sub u x
        y = cross t u y y
        """,
    ),
    DIFFERENCE,
    Formula(
        "point_add_difference",
        (JACOBIAN, AFFINE),
        """
        z = mul z run
        t = square run
        u = mul t run
        t = mul t x
        x = square rise
        x = sub x u
        x = sub x t
        x = sub x t
        t = sub t x
        y = cross t rise u y
        """,
    ),
)


class _Points:
    def __init__(self, asm: Assembly, curve: Curve) -> None:
        self.asm, self.curve = asm, curve
        self.field, self.name = f"moteseal_{curve.name}_fp", f"moteseal_{curve.name}_point"
        self.out = words_at(OUT, WORDS)

    def write_routines(self) -> None:
        asm, name = self.asm, self.name
        add_prime_if = f"#{self.field}_add_prime_if"
        with asm.routine(f"{name}_reduce", exported=False):
            reduce_by_words(asm, self.curve.p, WORDS, offset=2, subtracts_prime=False)
            asm.comment("OUT, with CARRY above it, is below 2p")
            asm.label(f"{name}_settle")
            asm("tst", CARRY)
            asm("jnz", "1f")
            asm("cmp", "#-1", self.out[-1])
            asm("jne", "2f")
            asm.label("1")
            asm.ripple("sub", map(immediate, words_of(self.curve.p, WORDS)), [*self.out, CARRY])
            asm("jz", "2f")
            asm("br", add_prime_if)
            asm.label("2")
            asm("ret")
        with asm.routine(f"{name}_add_to", exported=False):
            asm.ripple("add", stream(X), self.out)
            asm("clr", CARRY)
            asm("adc", CARRY)
            asm("br", f"#{name}_settle")
        with asm.routine(f"{name}_sub_from", exported=False):
            asm("setc")
            asm.label(f"{name}_borrow_from")
            asm.ripple("subc", stream(X), self.out)
            asm("subc", CARRY, CARRY)
            asm("jnz", "1f")
            asm("ret")
            asm.label("1")
            asm("br", add_prime_if)
        asm.comment("the same for products, with p added to the upper half")
        with asm.routine(f"{name}_sub_product", exported=False):
            asm.point(X, 2)
            asm.point(OUT, 2 + PRODUCT_SIZE)
            asm.ripple("sub", stream(X), self.out)
            asm("mov", "sr", CARRY)
            asm.advance(OUT, SIZE)
            asm("rra", CARRY)
            asm("br", f"#{name}_borrow_from")

    def write_negate_if(self) -> None:
        """y is not zero, so its negative is p - y: the complement of y, plus p + 1."""
        asm, mask, prime = self.asm, CARRY, words_of(self.curve.p, WORDS)
        masked = {0: "#0", 1: X, 0xFFFF: mask}
        with asm.routine(f"{self.name}_negate_if"):
            asm("clr", mask)
            asm("sub", X, mask)
            y = words_at(OUT, WORDS, SIZE)
            asm.each("xor", repeat(mask), y)
            asm("bit", "#1", X)  # sets the carry if the bit is 1
            asm.ripple("addc", [masked[word] for word in prime], y)
            asm("ret")

    def _point(self, formula: Formula, pointer: str, element: str, pushed: int = 0) -> None:
        argument, index = formula.locate(element)
        if argument is None:
            self.asm.point(pointer, pushed + PRODUCT_SIZE + SIZE * index)
        else:
            self.asm("mov", f"{pushed + ARGUMENTS + 2 * argument}(sp)", pointer)
            self.asm.advance(pointer, SIZE * index)

    def _multiply(self, formula: Formula, left: str, right: str, pushed: int = 0) -> None:
        self._point(formula, X, left, pushed)
        if left != right:
            self._point(formula, Y, right, pushed)
        self.asm("call", f"#{self.field}_wide_{'square' if left == right else 'product'}")

    def _step(self, formula: Formula, step: Step) -> None:
        asm, (out, operation, inputs) = self.asm, step
        asm.comment(" ".join([out, "=", operation, *inputs]))
        if operation in ("mul", "square", "cross"):
            self._multiply(formula, inputs[0], inputs[operation != "square"])
            if operation == "cross":
                asm.advance("sp", -PRODUCT_SIZE)
                self._multiply(formula, inputs[2], inputs[3], PRODUCT_SIZE)
                asm("call", f"#{self.name}_sub_product")
                asm.advance("sp", PRODUCT_SIZE)
            routine, inputs = f"{self.name}_reduce", ()
        elif out == inputs[0]:
            routine = f"{self.name}_{'add_to' if operation == 'add' else 'sub_from'}"
            inputs = inputs[1:]
        else:
            routine = f"{self.field}_{operation}"
        for pointer, element in zip((OUT, X, Y), (out, *inputs), strict=False):
            self._point(formula, pointer, element)
        asm("call", f"#{routine}")

    def write(self, formula: Formula) -> None:
        asm, arguments = self.asm, [OUT, X][: len(formula.arguments)]
        with asm.routine(f"moteseal_{self.curve.name}_{formula.name}_public"):
            asm.push([*arguments, *KEPT])
            asm.advance("sp", -ARGUMENTS)
            for step in formula.steps:
                self._step(formula, step)
            asm.advance("sp", ARGUMENTS + 2 * len(arguments))
            asm.pop(KEPT)
            asm("ret")


def source(curve: Curve) -> str:
    assert curve.size == SIZE
    asm = Assembly()
    points = _Points(asm, curve)
    points.write_routines()
    points.write_negate_if()
    for formula in FORMULAS:
        points.write(formula)
    return asm.source(curve.condition(f"{KERNELS} && MOTESEAL_SPEED > 2"))
