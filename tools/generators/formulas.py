"""The group law of node/src/curve/group.inc for a = -3, as steps that a processor's generator
turns into assembly. That spares each field operation the saving of registers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

TEMPORARIES = ("t", "u")


class Step(NamedTuple):
    out: str
    operation: str  # a kernel of prime_field.inc, or on the MSP430 "cross", for ab - cd
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Formula:
    name: str
    arguments: tuple[tuple[str, ...], ...]  # the elements that each pointer leads to
    text: str

    @property
    def steps(self) -> Sequence[Step]:
        lines = (line.split() for line in self.text.strip().splitlines())
        return [Step(out, operation, tuple(inputs)) for out, _, operation, *inputs in lines]

    def locate(self, element: str) -> tuple[int | None, int]:
        """The argument that points to it, or None for the stack, and its index there."""
        for number, elements in enumerate(self.arguments):
            if element in elements:
                return number, elements.index(element)
        return None, TEMPORARIES.index(element)


JACOBIAN, AFFINE = ("x", "y", "z"), ("run", "rise")

DIFFERENCE = Formula(
    "point_difference",
    (AFFINE, JACOBIAN),
    """
    t = square z
    run = mul t run
    run = sub run x
    t = mul t z
    rise = mul t rise
    rise = sub rise y
    """,
)

# Most steps use the result of the one before, which may then still be in registers.
FORMULAS = (
    Formula(
        "point_double",
        (JACOBIAN,),
        """
        t = square z
        u = add t x
        t = sub x t
        t = mul t u
        u = halve t
        t = add u t
        z = mul y z
        y = square y
        u = mul y x
        y = square y
        x = square t
        x = sub x u
        x = sub x u
        u = sub u x
        u = mul u t
        y = sub u y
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
        y = mul u y
        t = mul t x
        x = square rise
        x = sub x u
        x = sub x t
        x = sub x t
        t = sub t x
        t = mul t rise
        y = sub t y
        """,
    ),
)
