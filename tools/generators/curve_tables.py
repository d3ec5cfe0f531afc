"""The constants and combs of one curve, as a C header."""

import re
from collections.abc import Collection, Iterator

from generators.binary_curves import BinaryCurve
from generators.comb import Shape, first_block_without_doubling, safe_first_block
from generators.curves import Curve, Point, radix

AnyCurve = Curve | BinaryCurve

_SCANS = " && defined(MOTESEAL_SCAN_TABLES)"
_HAS_ROOM = " && !defined(MOTESEAL_SCAN_TABLES) && MOTESEAL_LIMB_BITS == 32"


def words(value: int, modulus: int) -> str:
    shifts = range(0, radix(modulus).bit_length() - 1, 32)
    return " ".join(f"W(0x{value >> shift & 0xFFFFFFFF:08x})," for shift in shifts)


def constant(name: str, value: int, modulus: int) -> str:
    return (
        f"static const moteseal_limb {name}[] MOTESEAL_ROM = {{\n    {words(value, modulus)}\n}};"
    )


def _modulus(prefix: str, modulus: int) -> Iterator[str]:
    yield f"#define {prefix}_BITS {modulus.bit_length()}"
    yield f"#define {prefix}_MINUS_INVERSE 0x{pow(-modulus, -1, 1 << 32):08x}U"


def comb_rows(curve: AnyCurve, shape: Shape, block: int) -> list[Point]:
    """Row r has +1 on the last tooth and on each tooth whose bit is set in r, and -1 elsewhere."""
    powers = [curve.generator]
    while len(powers) < shape.bits:
        powers.append(curve.add(powers[-1], powers[-1]))
    *teeth, last = (powers[position] for position in shape.positions(block, 0))
    rows = [last]
    for tooth in teeth:
        rows = [curve.add(row, signed) for signed in (curve.negate(tooth), tooth) for row in rows]
    return rows


def _comb(curve: AnyCurve, shape: Shape) -> Iterator[str]:
    yield f"#define COMB_TEETH {shape.teeth}"
    yield f"#define COMB_LAST_TEETH {shape.teeth - shape.fewer}"
    yield f"#define COMB_BLOCKS {shape.blocks}"
    yield f"#define COMB_SPACING {shape.spacing}"
    yield f"#define COMB_BLOCK_STEP {shape.block_step}"
    yield f"#define COMB_TOOTH_STEP {shape.tooth_step}"
    yield f"#define COMB_FIRST_BLOCK {safe_first_block(shape, curve.n)}"
    if isinstance(curve, Curve) and curve.signs_without_doubling:
        first = first_block_without_doubling(shape, curve.n)
        if first is not None:
            yield f"#define COMB_X_FIRST_BLOCK {first}"
    # One array a block, since AVR allows no object of 32 KB.
    for block in range(shape.blocks):
        yield f"static const moteseal_limb comb_block_{block}[] MOTESEAL_ROM = {{"
        for row in comb_rows(curve, shape, block):
            yield from (f"    {words(curve.stored(c), curve.p)}" for c in row)
        yield "};"
    blocks = ", ".join(f"comb_block_{block}" for block in range(shape.blocks))
    yield f"static const moteseal_limb *const generator_comb[] = {{{blocks}}};"


def combs(curve: AnyCurve) -> Iterator[str]:
    """What node/src/curve/comb.inc needs, for each speed."""
    tables = [("", dict(enumerate(curve.combs, 1)))]
    if isinstance(curve, Curve):
        tables[:0] = [(_SCANS, dict(curve.scanned_combs)), (_HAS_ROOM, dict(curve.larger_combs))]
    choices = (
        (f"MOTESEAL_SPEED == {speed}{condition}", shape)
        for condition, shapes in tables
        for speed, shape in shapes.items()
    )
    for index, (condition, shape) in enumerate(choices):
        yield f"#{'elif' if index else 'if'} {condition}"
        yield from _comb(curve, shape)
    yield "#endif"


def _agreement_combs(curve: Curve) -> Iterator[str]:
    """Teeth, blocks and first block of the shapes that may multiply another point by a secret."""
    shapes = (
        Shape(teeth, blocks, -(-curve.n.bit_length() // (teeth * blocks)))
        for teeth, blocks in curve.agreement_combs
    )
    rows = (f"{{{s.teeth}, {s.blocks}, {safe_first_block(s, curve.n)}}}" for s in shapes)
    yield f"#define AGREEMENT_COMBS {', '.join(rows)}"


def _kernels(curve: Curve, assembly: Collection[str]) -> Iterator[str]:
    """Tells the C which of its routines give way to assembly, and on which architectures."""
    jobs = {
        "FIELD_KERNELS": "",
        "SCAN_KERNEL": "_scan",
        "POINT_KERNELS": "_points",
        "PUBLIC_POINT_KERNELS": "_public",
    }
    for macro, job in jobs.items():
        found = (re.search(rf"/{curve.name}{job}_([^_]+)\.S$", name) for name in assembly)
        conditions = [f"defined(MOTESEAL_KERNELS_{match[1].upper()})" for match in found if match]
        if conditions:
            yield from (f"#if {' || '.join(conditions)}", f"#define {macro}", "#endif")


def _field(curve: Curve) -> Iterator[str]:
    p = curve.p
    yield from _modulus("FIELD", p)
    yield constant("field_prime", p, p)
    yield constant("field_one", curve.radix % p, p)
    yield constant("field_r_squared", curve.radix**2 % p, p)
    if not curve.montgomery:
        fold = radix(p) - p
        yield f"#define FIELD_FOLD_BITS {fold.bit_length()}"
        yield constant("field_fold", fold, fold)


def order(n: int) -> Iterator[str]:
    """What node/src/curve/scalar.inc needs."""
    yield from _modulus("ORDER", n)
    yield constant("group_order", n, n)
    yield constant("order_r", radix(n) % n, n)
    yield constant("order_r_squared", radix(n) ** 2 % n, n)


def _lines(curve: Curve, assembly: Collection[str]) -> Iterator[str]:
    yield '#include "../../base/rom.h"'
    yield '#include "../../field/limbs.h"'
    yield "#define W MOTESEAL_WORD"
    yield from _kernels(curve, assembly)
    yield from _field(curve)
    yield f"#define CURVE_A ({curve.a})"
    yield constant("curve_b", curve.stored(curve.b), curve.p)
    yield from order(curve.n)
    if curve.agreement_combs:
        yield from _agreement_combs(curve)
    yield from combs(curve)
    yield "#undef W"


def header(curve: Curve, assembly: Collection[str] = ()) -> str:
    """`assembly` names the generated kernel files, of any curve."""
    return "".join(f"{line}\n" for line in _lines(curve, assembly))
