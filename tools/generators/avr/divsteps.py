"""The kernels of node/src/field/division_by_words.inc."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from generators.avr.blocks import ZERO
from generators.avr.machine import (
    CONDITION,
    SREG,
    carried,
    chain,
    load,
    preserving,
    registers,
    store,
)
from generators.avr.rows import WORD, add_products, add_row, each_byte
from generators.listing import Listing

STEPS = 31
ZERO_FLAG = 1  # its bit in the status register
FAST = "MOTESEAL_SPEED > 2"

F, G, XX, XY, YX, YY = (registers(first, WORD) for first in range(2, 26, WORD))
LEVEL, LEFT, ODD, SWAP = registers(26, 2), "r28", "r30", "r31"


def _add_through(
    asm: Listing, target: Sequence[str], source: Sequence[str], masks: dict[str, str], first: str
) -> None:
    """Adds `source` after each of `masks`, by mnemonic, has been applied to a copy of it."""
    for index, register in enumerate(target):
        if index % 2 == 0:
            asm("movw", "r0", source[index])
        for mnemonic, mask in masks.items():
            asm(mnemonic, f"r{index % 2}", mask)
        asm("adc" if index else first, register, f"r{index % 2}")


def _steps(asm: Listing, steps: int, number_bytes: int, matrix_bytes: int) -> None:
    """The steps of divsteps.c. Each column of the matrix is a pair (f's row, g's row)."""
    f, g = F[:number_bytes], G[:number_bytes]
    xx, xy, yx, yy = (entry[:matrix_bytes] for entry in (XX, XY, YX, YY))
    asm("ldi", LEFT, steps)
    asm.label("1")
    for mask, byte, shift in ((ODD, g[0], "lsr"), (SWAP, LEVEL[1], "lsl")):
        asm("mov", mask, byte)
        asm(shift, mask)
        asm("sbc", mask, mask)
    asm("and", SWAP, ODD)
    for upper, lower in ((f, g), (xx, yx), (xy, yy)):
        asm("cp", LEFT, SWAP)  # sets C if SWAP is all ones, and -v is (v xor -1) + 1
        _add_through(asm, lower, upper, {"and": ODD, "eor": SWAP}, "adc")
        _add_through(asm, upper, lower, {"and": SWAP}, "add")
    for register in LEVEL:
        asm("eor", register, SWAP)
    asm("sbiw", LEVEL[0], 1)
    for register in reversed(g):
        asm("ror", register)  # what comes in at the top is never reached
    chain(asm, "add", xx, xx)
    chain(asm, "add", xy, xy)
    asm("dec", LEFT)
    asm("breq", "2f")
    asm("rjmp", "1b")
    asm.label("2")


def _load_shifted(asm: Listing) -> None:
    """F and G, from the arguments."""
    tops = ("r0", "r1")
    for number, pointer, top in zip((F, G), ("r20", "r18"), tops, strict=True):
        asm("movw", "r30", pointer)
        load(asm, [*number, top], 0, "Z")
    asm("rjmp", "2f")
    asm.label("1")
    for number, top in zip((F, G), tops, strict=True):
        for register in (top, *reversed(number)):
            asm("ror", register)
    asm.label("2")
    asm("dec", "r16")
    asm("brpl", "1b")


def _divsteps(asm: Listing) -> None:
    """As the matrix grows by a byte, f and g have one byte fewer that matters."""
    matrix = (XX, XY, YX, YY)
    with preserving(asm, [*registers(2, 16), LEFT]):
        with preserving(asm, ("r24", "r25")):
            asm("movw", LEVEL[0], "r22")
            _load_shifted(asm)
            for value, entries in ((0xFF, (XX, YY)), (0, (XY, YX))):
                asm("ldi", ODD, value)
                asm("ldi", SWAP, value)
                for register in (register for entry in entries for register in entry[::2]):
                    asm("movw", register, ODD)
            with asm.only_if(FAST):
                for size in range(1, WORD + 1):
                    for entry in matrix if size > 1 else ():
                        asm("mov", "r0", entry[size - 2])
                        asm("lsl", "r0")
                        asm("sbc", entry[size - 1], entry[size - 1])
                    _steps(asm, 8 - (size == 1), WORD + 1 - size, size)
                asm.line("#else")
                _steps(asm, STEPS, WORD, WORD)
            asm("movw", F[0], YY[0])
            asm("movw", F[2], YY[2])
        asm("movw", "r30", "r24")
        store(asm, [*XX, *XY, *F, *YX], 0, "Z")
        asm("movw", "r24", LEVEL[0])
        asm("clr", "r1")
    asm("ret")


OWN, OTHER, MULTIPLE = (registers(first, WORD) for first in (2, 6, 10))
WINDOW, BYTE, PAIR = registers(14, WORD + 1), "r19", registers(20, 2)
MASKS, COUNT = ("r22", "r23"), "r24"


def _add_if(asm: Listing, mnemonic: str, factor: Sequence[str], mask: str) -> None:
    for index, register in enumerate(factor):
        asm("mov", "r0", register)
        asm("and", "r0", mask)
        asm(carried(mnemonic, index), WINDOW[index], "r0")


def _find_multiple(asm: Listing) -> None:
    """MULTIPLE comes as -1/m, and is multiplied by the row's lowest word."""
    low, left = WINDOW[:WORD], MASKS[0]
    asm("ldi", left, WORD)
    for pointer in ("r28", "r30"):
        asm("adiw", pointer, WORD)
    asm.label("1")
    for higher, lower in pairwise([*reversed(low), ZERO]):
        asm("mov", higher, lower)
    for factor, read in ((OWN, "-Y"), (OTHER, "-Z")):
        asm("ld", BYTE, read)
        add_row(asm, low, factor, BYTE, PAIR)
    asm("dec", left)
    asm("brne", "1b")
    asm.comment("from the top byte down, so that the product can take the factor's place")
    for index in reversed(range(WORD)):
        total = MULTIPLE[index:]
        asm("mov", BYTE, total[0])
        asm("mul", low[0], BYTE)
        asm("mov", total[0], "r0")
        chain(asm, "add", total[1:], ["r1", ZERO, ZERO][: len(total) - 1])
        for place in range(1, len(total)):
            asm("mul", low[place], BYTE)
            chain(asm, "add", total[place:], ["r0", "r1", ZERO][: len(total) - place])


def _start_row(asm: Listing) -> None:
    """A negative factor becomes its size, and its number is complemented as it is read. Since -x
    is ~x + 1, the window starts with that factor."""
    asm("movw", "r30", "r20")
    load(asm, [*OWN, *OTHER], 0, "Z")
    asm("movw", MULTIPLE[0], "r14")
    asm("movw", MULTIPLE[2], "r16")
    asm("movw", "r28", "r24")
    asm("movw", "r30", "r22")
    asm("mov", COUNT, "r18")
    asm("clr", ZERO)
    asm("adiw", "r26", 0)
    asm("brne", "3f")
    asm("rjmp", "2f")
    asm.label("3")
    _find_multiple(asm)
    asm.label("2")
    for register in WINDOW:
        asm("clr", register)
    for factor, mask in zip((OWN, OTHER), MASKS, strict=True):
        asm("mov", mask, factor[-1])
        asm("lsl", mask)
        asm("sbc", mask, mask)
        for register in factor:
            asm("eor", register, mask)
        chain(asm, "sub", factor, [mask] * WORD)
        _add_if(asm, "add", factor, mask)


def _row_byte(asm: Listing, window: Sequence[str], modular: bool | None) -> None:
    """Y trails a word behind the byte that is read. Only the multiple of m can carry out of the
    window, and only with its odd bytes. If `modular` is None, a set T flag means no m."""
    for factor, mask, read in zip(
        (OWN, OTHER), MASKS, (("ldd", f"Y+{WORD}"), ("ld", "Z+")), strict=True
    ):
        asm(read[0], BYTE, read[1])
        asm("eor", BYTE, mask)
        add_row(asm, window, factor, BYTE, PAIR)
    if modular is None:
        asm("brts", "3f")
    if modular is not False:
        asm("ld", BYTE, "X+")
        asm("cp", BYTE, ZERO)  # m is public, and often sparse
        asm("breq", "3f")
        add_products(asm, window, MULTIPLE[::2], BYTE, PAIR)
        add_products(asm, window[1:], MULTIPLE[1::2], BYTE, PAIR)
        asm.label("3")
    asm("st", "Y+", window[0])
    asm("clr", window[0])
    if modular is not False:
        asm("adc", window[0], ZERO)


def _row(asm: Listing) -> None:
    with preserving(asm, [*registers(2, 16), "r28", "r29"]):
        asm("movw", "r26", "r12")
        _start_row(asm)
        asm.comment("the sum's lowest word, which is zero, lands below the number")
        for _ in range(WORD):
            asm("ld", "r0", "-Y")
            asm("push", "r0")
        with preserving(asm, ("r28", "r29")):
            _sum_rows(asm)
        for _ in range(WORD):
            asm("pop", "r0")
            asm("st", "Y+", "r0")
        asm("clr", "r1")
    asm("ret")


def _sum_rows(asm: Listing) -> None:
    asm("adiw", "r26", 0)
    with asm.only_if(FAST):
        asm("brne", "4f")
        asm("rjmp", "5f")
        asm.label("4")
        each_byte(asm, WINDOW, COUNT, WORD, partial(_row_byte, asm, modular=True))
        asm("rjmp", "6f")
        asm.label("5")
        each_byte(asm, WINDOW, COUNT, WORD, partial(_row_byte, asm, modular=False))
        asm.label("6")
        asm.line("#else")
        asm("in", "r0", SREG)
        asm("bst", "r0", ZERO_FLAG)
        each_byte(asm, WINDOW, COUNT, 1, partial(_row_byte, asm, modular=None))
    asm.comment("a negative number was read as too large by a power of two")
    for factor, mask, read in zip(
        (OWN, OTHER), MASKS, (("ldd", f"Y+{WORD - 1}"), ("ld", "-Z")), strict=True
    ):
        asm(read[0], BYTE, read[1])
        asm("eor", BYTE, mask)
        asm("lsl", BYTE)
        asm("sbc", BYTE, BYTE)
        _add_if(asm, "sub", factor, BYTE)
    store(asm, WINDOW[:WORD], 0)


def _copy_words(asm: Listing) -> None:
    asm("movw", "r30", "r24")
    asm("movw", "r26", "r22")
    asm.label("1")
    for _ in range(WORD):
        asm("ld", "r0", "X+")
        asm("st", "Z+", "r0")
    asm("subi", "r20", WORD)
    asm("brne", "1b")
    asm("ret")


def source() -> str:
    asm = Listing()
    with asm.routine("moteseal_word_divsteps"):
        _divsteps(asm)
    with asm.routine("moteseal_copy_words"):
        _copy_words(asm)
    with asm.routine("moteseal_apply_row"):
        _row(asm)
    return asm.source(CONDITION)
