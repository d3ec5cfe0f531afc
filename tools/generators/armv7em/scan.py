"""The table scan of node/src/curve/comb_rows.inc, which loads every word of every row."""

from generators.armv7em.machine import (
    CONDITION,
    REGISTERS,
    function,
    group,
    pieces,
    thumb_listing,
    unrolled,
)
from generators.curves import Curve
from generators.listing import Listing

ROWS_A_TURN = 8
BOTH_HALVES = "#0x00010001"
TABLE, AHEAD, BUFFER = "r1", "r2", ("r0", "r3", "r12", "lr")


def _consider_row(asm: Listing, chosen: tuple[str, ...], row_size: int) -> None:
    """Each half of AHEAD counts down to the wanted row. From the next on it is negative, which
    sets the GE flags, and SEL then keeps what it has."""
    asm("uadd16", BUFFER[0], AHEAD, AHEAD)
    asm("sub", AHEAD, BOTH_HALVES)
    for piece in pieces(chosen, len(BUFFER)):
        asm("ldm", f"{TABLE}!", group(*BUFFER[: len(piece)]))
        for word, candidate in zip(piece, BUFFER, strict=False):
            asm("sel", word, word, candidate)
    asm("adds", TABLE, f"#{row_size - 4 * len(chosen)}")


def source(curve: Curve) -> str:
    """The registers hold only part of a row, so there are several passes over the table."""
    shapes = filter(None, (*curve.combs, curve.scanned_comb))
    if any((1 << shape.teeth - 1) % ROWS_A_TURN for shape in shapes):
        raise ValueError(f"a comb of {curve.name} has too few rows")
    asm = thumb_listing()
    chosen = REGISTERS[4:12][: curve.size // 4]
    passes, rest = divmod(2 * curve.size, 4 * len(chosen))
    assert not rest
    name = f"{curve.name}_scan_part"
    out, _, _, end = arguments = REGISTERS[:4]
    with function(asm, name, out, end, exported=False):
        asm.label("1")
        with unrolled(asm, ROWS_A_TURN):
            _consider_row(asm, chosen, 2 * curve.size)
        asm("ldr", end, "[sp, #4]")
        asm("cmp", TABLE, end)
        asm("bne", "1b")
        asm("pop", group(out, end))
        asm("stm", out, group(*chosen))
    with asm.routine(f"moteseal_{curve.name}_scan_table"):
        asm("mov", "r12", f"#{2 * curve.size}")
        asm("mla", end, end, "r12", TABLE)  # from the number of rows
        asm("orr", AHEAD, AHEAD, AHEAD, "lsl #16")
        for _ in range(passes - 1):
            asm("push", group(*arguments, "r12", "lr"))
            asm("bl", name)
            asm("pop", group(*arguments, "r12", "lr"))
            for pointer in (out, TABLE, end):
                asm("adds", pointer, f"#{4 * len(chosen)}")
        asm("b", name)
    return asm.source(curve.condition(CONDITION))
