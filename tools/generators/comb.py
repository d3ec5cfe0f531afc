"""Shapes of signed combs, and the proof that a shape needs no complete addition formula.

node/src/curve/comb_rows.inc describes the comb itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

MOST_SPARE_DIGITS = 16  # each doubles the work of the proof


@dataclass(frozen=True)
class Shape:
    teeth: int
    blocks: int
    spacing: int
    fewer: int = 0  # the last block lacks this many teeth
    interleaved: bool = False  # blocks take teeth in turn, which some shapes need for the proof

    @property
    def bits(self) -> int:
        return (self.teeth * self.blocks - self.fewer) * self.spacing

    @property
    def block_step(self) -> int:
        return self.spacing * (1 if self.interleaved else self.teeth)

    @property
    def tooth_step(self) -> int:
        return self.spacing * (self.blocks if self.interleaved else 1)

    def teeth_of(self, block: int) -> int:
        return self.teeth - (self.fewer if block == self.blocks - 1 else 0)

    def positions(self, block: int, round_: int) -> list[int]:
        first = block * self.block_step + round_
        return [first + tooth * self.tooth_step for tooth in range(self.teeth_of(block))]

    def steps(self, first_block: int) -> Iterator[tuple[int, list[int]]]:
        """Each table entry's round and digit positions, in the order of their addition."""
        for round_, turn in product(reversed(range(self.spacing)), range(self.blocks)):
            yield round_, self.positions((turn + first_block) % self.blocks, round_)


def _can_be_scalar(shape: Shape, n: int, known: int, plus: int) -> bool:
    """Whether the digits outside `known` can be chosen so that the total is between -n and n.

    `plus` marks the known digits that are +1. The total grows with the unknown digits read as a
    binary number, so take the largest total below n, greedily.
    """
    everything = (1 << shape.bits) - 1
    if 2 * plus - everything >= n:
        return False
    for position in reversed(range(shape.bits)):
        trial = plus | 1 << position
        if not known >> position & 1 and 2 * trial - everything < n:
            plus = trial
    return 2 * plus - everything > -n


def has_exception(shape: Shape, first_block: int, n: int) -> bool:
    """Whether some scalar from 1 to n - 1 adds an entry to itself or to its negative.

    That needs the digits added so far, plus or minus the entry's, to sum to a multiple of n. Each
    multiple allows at most one choice of digits, and few multiples are in reach: try them all.
    """
    known = 0
    for step, (round_, positions) in enumerate(shape.steps(first_block)):
        entry = sum(1 << position for position in positions)
        known |= entry
        unit = n << round_
        for multiple in range(-(known // unit), known // unit + 1) if step else ():
            plus, odd = divmod(multiple * unit + known, 2)
            if odd or plus & ~known:
                continue
            if any(_can_be_scalar(shape, n, known, signs) for signs in (plus, plus ^ entry)):
                return True
    return False


def meets_half_its_sum(shape: Shape, first_block: int, n: int) -> bool:
    """Whether some scalar makes a round's first entry equal, but for its sign, to the sum before
    that is doubled. node/src/curve/comb_x.inc adds those two."""
    known = 0
    for step, (round_, positions) in enumerate(shape.steps(first_block)):
        entry = sum(1 << position for position in positions)
        if step and step % shape.blocks == 0:
            unit = n << round_ + 1
            reach = (known + 2 * entry) // unit
            choices = map(sum, product(*((0, 1 << position) for position in positions)))
            for chosen, multiple in product(choices, range(-reach, reach + 1)):
                plus, odd = divmod(multiple * unit + 2 * (2 * chosen - entry) + known, 2)
                if odd or plus & ~known:
                    continue
                signs = (plus | chosen, plus | chosen ^ entry)
                if any(_can_be_scalar(shape, n, known | entry, each) for each in signs):
                    return True
        known |= entry
    return False


def first_block_without_doubling(shape: Shape, n: int) -> int | None:
    """As safe_first_block, for comb_x.inc, if there is such a block."""
    for first in range(shape.blocks):
        if not has_exception(shape, first, n) and not meets_half_its_sum(shape, first, n):
            return first
    return None


def safe_first_block(shape: Shape, n: int) -> int:
    """A block with which each round can start, such that no addition is exceptional."""
    if shape.bits < n.bit_length():
        raise ValueError(f"{shape} has too few digits")
    if shape.bits > n.bit_length() + MOST_SPARE_DIGITS:
        raise ValueError(f"{shape} has too many digits to prove")
    for first_block in range(shape.blocks):
        if not has_exception(shape, first_block, n):
            return first_block
    raise ValueError(f"{shape} has exceptional scalars; choose another")
