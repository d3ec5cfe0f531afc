"""The point operations of node/src/curve/group.inc and comb_x.inc on P-256.

They save registers once, subtract from a product before it is reduced, and reduce ab - cd once.
A product in a temporary may be loose: below p + 0.6 * 2^224 rather than below p, which spares the
last pass of its reduction. The second operand of `sub` is never loose, and nor is a result of
group.inc. What `add` gives is only below 2^256, so it goes straight into a product.

Those of group.inc have a second entry for public points. There every reduction is loose, and only a
result whose top byte is all ones gets a second look.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from generators.avr.blocks import ZERO
from generators.avr.field import wide_name
from generators.avr.machine import (
    CONDITION,
    LOW_REGISTER,
    Pointer,
    advance,
    carried,
    frame,
    load,
    masked_bytes,
    preserving,
    registers,
    repeat,
    store,
)
from generators.avr.reduction import BORROW, MASK, OVERFLOW, reduce_loosely
from generators.curves import Curve
from generators.listing import Listing

SIZE = 32
JACOBIAN, XYZZ, AFFINE = ("x", "y", "z"), ("x", "y", "zz", "zzz"), ("run", "rise")

# The frame holds two pointers, the flags, a product with the space that making it takes, and two
# temporaries. A second product follows the first, and overwrites t, and u once it has read it.
FLAGS, PRODUCT, WORKSPACE = 4, 5, 136
IS_SECRET, GIVES_POINT, GIVES_WAY_BACK, GIVES_FIRST_SUM = range(
    4
)  # all but the first are of a third argument
SECOND_PRODUCT = PRODUCT + 2 * SIZE
TEMPORARIES = {"t": PRODUCT + WORKSPACE, "u": PRODUCT + WORKSPACE + SIZE}
FRAME_SIZE = TEMPORARIES["u"] + SIZE


def _linear(asm: Listing, curve: Curve, mnemonic: str) -> None:
    """Y = X +- Z, with p taken off again if that carries, or added if it borrows."""
    held = registers(2, 21)
    spilled, scratch = SIZE - len(held), "r23"
    places = [*[scratch] * spilled, *held]
    for index, register in enumerate(places):
        asm("ld", register, "X+")
        asm("ld", "r0", "Z+")
        asm(carried(mnemonic, index), register, "r0")
        if index < spilled:
            store(asm, [register], index)
    asm("sbc", MASK, MASK)
    places[:spilled] = ["r0"] * spilled
    prime = masked_bytes(asm, curve.p.to_bytes(SIZE, "little"), MASK, scratch, ZERO)
    for index, (register, term) in enumerate(zip(places, prime, strict=True)):
        if index < spilled:
            load(asm, [register], index)
        asm(carried("sub" if mnemonic == "add" else "add", index), register, term)
        store(asm, [register], index)
    asm("ret")


def _lower(asm: Listing) -> None:
    """Z -= X, leaving the borrow in C. Advances X."""
    for index in range(SIZE):
        load(asm, ["r2"], index, "Z")
        asm("ld", "r0", "X+")
        asm(carried("sub", index), "r2", "r0")
        store(asm, ["r2"], index, "Z")
    asm("ret")


def _negate_if(asm: Listing, curve: Curve) -> None:
    """y is not zero, so its negative is p - y: the complement of y, plus p + 1."""
    asm("movw", "r30", "r24")
    asm("mov", MASK, "r22")
    asm("neg", MASK)  # which sets the carry if the bit is 1
    prime = masked_bytes(asm, curve.p.to_bytes(SIZE, "little"), MASK, "r18", "r1")
    for offset, term in enumerate(prime, SIZE):
        load(asm, ["r0"], offset, "Z")
        asm("eor", "r0", MASK)
        asm("adc", "r0", term)
        store(asm, ["r0"], offset, "Z")
    asm("ret")


def _tighten(asm: Listing, curve: Curve) -> None:
    """Follows a reduction to Z, whose T flag is still there. It overwrites the product at Y."""
    asm("movw", "r26", "r30")
    asm("clr", "r1")
    asm("brtc", "1f")
    asm("jmp", f"moteseal_{curve.name}_add_prime")
    asm.label("1")
    load(asm, ["r0"], SIZE - 1, "Z")
    asm("inc", "r0")
    asm("breq", "2f")
    asm("ret")
    asm.label("2")
    asm.comment("adding zero takes p away if it can")
    asm("movw", "r22", "r26")
    asm("movw", "r24", "r26")
    asm("movw", "r20", "r28")
    asm("movw", "r26", "r28")
    repeat(asm, SIZE, "r18", lambda: asm("st", "X+", "r1"))
    asm("call", f"moteseal_{curve.name}_fp_add")
    asm("clr", ZERO)
    asm("ret")


class _Formula:
    def __init__(
        self, asm: Listing, curve: Curve, y: Pointer, arguments: Sequence[Sequence[str]]
    ) -> None:
        self.asm, self.curve, self.y, self.arguments = asm, curve, y, arguments
        self.branches = 0

    def _call(self, routine: str) -> None:
        self.asm("call", f"moteseal_{self.curve.name}_point_{routine}")

    def _point(self, pointer: str, place: str | int) -> None:
        """At an element, or at an offset in the frame."""
        low = LOW_REGISTER[pointer]
        for number, elements in enumerate(self.arguments):
            if place in elements:
                self.y.move_to(0)
                load(self.asm, registers(low, 2), 2 * number)
                advance(self.asm, pointer, SIZE * elements.index(place))
                return
        offset = place if isinstance(place, int) else TEMPORARIES[place]
        self.asm("movw", f"r{low}", "r28")
        advance(self.asm, pointer, offset - self.y.offset)

    def linear(self, out: str, mnemonic: str, left: str, right: str) -> None:
        self.asm.comment(f"{out} = {mnemonic} {left} {right}")
        self._point("X", left)
        self._point("Z", right)
        if out in TEMPORARIES:
            self.y.move_to(TEMPORARIES[out])
            self._call(mnemonic)
            return
        self.y.move_to(0)
        with preserving(self.asm, ("r28", "r29")):
            self.asm("movw", "r2", "r30")
            self._point("Z", out)
            self.asm("movw", "r28", "r30")
            self.asm("movw", "r30", "r2")
            self._call(mnemonic)

    @contextmanager
    def only_if(self, flag: int, *, is_set: bool = True) -> Iterator[None]:
        end = f".Lskip_{flag}_{self.branches}"
        self.branches += 1
        self.y.move_to(0)
        load(self.asm, ["r0"], FLAGS)
        self.asm("sbrs" if is_set else "sbrc", "r0", flag)
        self.asm("rjmp", end)
        yield
        self.y.move_to(0)
        self.asm.label(end)

    def copy_temporaries(self, out: str) -> None:
        """To that element and the next."""
        self._point("X", "t")
        self._point("Z", out)
        self.asm("movw", "r22", "r26")
        self.asm("movw", "r24", "r30")
        self.asm("ldi", "r20", len(TEMPORARIES) * SIZE)
        self.asm("call", "moteseal_copy_words")
        self.asm("clr", ZERO)

    def halve(self, out: str, element: str) -> None:
        self.asm.comment(f"{out} = {element} / 2")
        self._point("X", element)
        self._point("Z", out)
        self.asm("movw", "r22", "r26")
        self.asm("movw", "r24", "r30")
        self.asm("clr", "r1")
        self.asm("call", f"moteseal_{self.curve.name}_fp_halve")
        self.asm("clr", ZERO)

    def _multiply(self, factors: str, offset: int) -> None:
        left, right = factors.split()
        self._point("X", left)
        if left != right:
            self._point("Z", right)
        self.y.move_to(offset)
        self.asm("call", wide_name(self.curve, square=left == right))

    def _reduce(self, out: str, routine: str, loose: bool) -> None:
        self._point("Z", out)
        if loose:
            self.asm("clt")
        else:
            self.y.move_to(0)
            load(self.asm, ["r0"], FLAGS)
            self.asm("bst", "r0", IS_SECRET)
        self.y.move_to(PRODUCT)
        self._call(routine)
        if not loose:
            self._call("tighten")

    def product(self, out: str, factors: str, minus: str = "", *, loose: bool = False) -> None:
        """out = the product of two elements, less some others."""
        asm = self.asm
        asm.comment(" - ".join([f"{out} = {factors}", *minus.split()]))
        self._multiply(factors, PRODUCT)
        asm("clr", OVERFLOW)
        if not minus:
            self._reduce(out, "reduce", loose)
            return
        *others, last = minus.split()
        for element in others:
            self._point("X", element)
            self._point("Z", PRODUCT + SIZE)
            self._call("lower")
            asm("sbc", OVERFLOW, ZERO)
        asm("clr", BORROW)
        self._point("X", last)
        self._reduce(out, "reduce_less", loose)

    def difference_of_products(
        self, out: str, factors: str, minus: str, *, loose: bool = False
    ) -> None:
        assert not {"t", "u"} & set(minus.removeprefix("u").split())
        asm = self.asm
        asm.comment(f"{out} = {factors} - {minus}")
        self._multiply(factors, PRODUCT)
        self._multiply(minus, SECOND_PRODUCT)
        self._point("X", SECOND_PRODUCT)
        self._point("Z", PRODUCT)
        self._call("lower")
        asm("sbc", BORROW, BORROW)
        asm("clr", OVERFLOW)
        self._reduce(out, "reduce_less", loose)


def _double(f: _Formula) -> None:
    """3M + 5S: y z comes from a square, which is quicker even with its additions."""
    f.product("t", "z z")
    f.linear("u", "add", "y", "z")
    f.product("y", "y y", loose=True)
    f.product("z", "u u", "y t")
    f.halve("z", "z")
    f.linear("u", "add", "x", "t")
    f.linear("t", "sub", "x", "t")
    f.product("t", "t u", loose=True)
    f.halve("u", "t")
    f.linear("t", "add", "t", "u")
    f.product("u", "x y", loose=True)
    f.product("x", "t t", "u u")
    f.linear("u", "sub", "u", "x")
    f.difference_of_products("y", "t u", "y y")


def _difference(f: _Formula) -> None:
    f.product("t", "z z", loose=True)
    f.product("run", "t run", "x")
    f.product("t", "t z", loose=True)
    f.product("rise", "t rise", "y")


def _add_difference(f: _Formula) -> None:
    f.product("z", "z run")
    f.product("t", "run run", loose=True)
    f.product("u", "t run", loose=True)
    f.product("t", "t x", loose=True)
    f.product("x", "rise rise", "u t t")
    f.linear("t", "sub", "t", "x")
    f.difference_of_products("y", "t rise", "u y")


def _xyzz_difference(f: _Formula) -> None:
    f.product("run", "run zz", "x", loose=True)
    f.product("rise", "rise zzz", "y", loose=True)


def _xyzz_add(f: _Formula) -> None:
    f.product("t", "run run", loose=True)
    f.product("u", "t run", loose=True)
    with f.only_if(GIVES_POINT, is_set=False):
        f.product("zz", "zz t")
    with f.only_if(GIVES_POINT), f.only_if(GIVES_FIRST_SUM, is_set=False):
        f.product("zz", "zz t", loose=True)
        f.product("zzz", "zzz u", loose=True)
    with f.only_if(GIVES_FIRST_SUM):
        f.copy_temporaries("zz")
    f.product("t", "t x", loose=True)
    f.product("x", "rise rise", "u t t")
    with f.only_if(GIVES_POINT):
        f.linear("run", "sub", "t", "x")
        with f.only_if(GIVES_WAY_BACK, is_set=False):
            f.difference_of_products("y", "run rise", "u y", loose=True)
        with f.only_if(GIVES_WAY_BACK):
            f.product("u", "u y", loose=True)
            f.product("y", "run rise", "u")
            f.linear("rise", "sub", "u", "y")


def _function(
    asm: Listing, curve: Curve, write: Callable[[_Formula], None], *arguments: Sequence[str]
) -> None:
    name = f"moteseal_{curve.name}_point{write.__name__}"
    if JACOBIAN in arguments:
        with asm.routine(f"{name}_public"):
            asm("clt")
            asm("jmp", f".L{name}")
    with asm.routine(name):
        asm("set")
        asm.label(f".L{name}")
        with preserving(asm, [*registers(2, 16), "r28", "r29"]), frame(asm, FRAME_SIZE) as y:
            y.move_to(0)
            store(asm, ["r24", "r25", "r22", "r23"][: 2 * len(arguments)], 0)
            asm("bld", "r20", IS_SECRET)
            store(asm, ["r20"], FLAGS)
            asm("clr", ZERO)
            write(_Formula(asm, curve, y, arguments))
            asm("clr", "r1")
        asm("ret")


def source(curve: Curve) -> str:
    assert curve.size == SIZE
    asm, prefix = Listing(), f"moteseal_{curve.name}_point"
    for mnemonic in ("add", "sub"):
        with asm.routine(f"{prefix}_{mnemonic}", exported=False):
            _linear(asm, curve, mnemonic)
    with asm.routine(f"{prefix}_lower", exported=False):
        _lower(asm)
    for name, less in (("reduce", False), ("reduce_less", True)):
        with asm.routine(f"{prefix}_{name}", exported=not less):
            reduce_loosely(asm, curve, less)
            asm("ret")
    with asm.routine(f"{prefix}_tighten", exported=False):
        _tighten(asm, curve)
    with asm.routine(f"{prefix}_negate_if"):
        _negate_if(asm, curve)
    _function(asm, curve, _double, JACOBIAN)
    _function(asm, curve, _difference, AFFINE, JACOBIAN)
    _function(asm, curve, _add_difference, JACOBIAN, AFFINE)
    _function(asm, curve, _xyzz_difference, AFFINE, XYZZ)
    _function(asm, curve, _xyzz_add, XYZZ, AFFINE)
    return asm.source(curve.condition(f"{CONDITION} && MOTESEAL_SPEED > 2"))
