"""The parameters of each curve, and its group law in plain integers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from generators.comb import Shape

Point = tuple[int, int]


def radix(modulus: int) -> int:
    """The Montgomery radix R: the next whole number of 32-bit words."""
    return 1 << (modulus.bit_length() + 31) // 32 * 32


@dataclass(frozen=True)
class Curve:
    """y^2 = x^3 + ax + b modulo p, with a generator of prime order n."""

    name: str  # as C spells it
    p: int
    b: int
    n: int
    generator: Point
    combs: tuple[Shape, ...]  # for MOTESEAL_SPEED 1, 2, ...
    # By speed. Where every row is read, these replace the above with fewer rows.
    scanned_combs: Mapping[int, Shape] = field(default_factory=dict, compare=False)
    # By speed, for a 32-bit processor that reads only one row. Those have more flash.
    larger_combs: Mapping[int, Shape] = field(default_factory=dict, compare=False)
    agreement_combs: tuple[tuple[int, int], ...] = ()  # teeth and blocks
    signs_without_doubling: bool = False  # by comb_x.inc, with each comb that allows it
    insecure: bool = False
    a: int = -3  # the library has group laws for -3 and 0
    cofactor: int = 1
    montgomery: bool = True  # if not, p is just below a whole number of words, and products fold

    def condition(self, kernels: str) -> str:
        """When the preprocessor keeps this curve's kernels for one architecture."""
        return f"{kernels} && defined(MOTESEAL_INSECURE)" if self.insecure else kernels

    @property
    def size(self) -> int:
        """The bytes of a field element in memory."""
        return radix(self.p).bit_length() // 8

    @property
    def radix(self) -> int:
        """An element x is kept as x times this, modulo p."""
        return radix(self.p) if self.montgomery else 1

    def stored(self, element: int) -> int:
        """As the C keeps it."""
        return element * self.radix % self.p

    def add(self, left: Point, right: Point) -> Point:
        """Raises ValueError if the sum is the identity."""
        (x1, y1), (x2, y2) = left, right
        rise, run = (3 * x1 * x1 + self.a, 2 * y1) if left == right else (y2 - y1, x2 - x1)
        slope = rise * pow(run, -1, self.p)
        x = (slope * slope - x1 - x2) % self.p
        return x, (slope * (x1 - x) - y1) % self.p

    def multiply(self, point: Point, number: int) -> Point:
        """Raises ValueError if the identity turns up on the way."""
        total = point
        for bit in f"{number:b}"[1:]:
            total = self.add(total, total)
            if bit == "1":
                total = self.add(total, point)
        return total

    def negate(self, point: Point) -> Point:
        return point[0], -point[1] % self.p


P256 = Curve(
    name="p256",
    p=2**256 - 2**224 + 2**192 + 2**96 - 1,
    b=0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
    n=0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
    generator=(
        0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
        0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
    ),
    combs=(
        Shape(4, 1, 64),
        Shape(6, 1, 43),
        Shape(7, 3, 13, fewer=1, interleaved=True),
        Shape(8, 4, 8),
    ),
    agreement_combs=((4, 1), (6, 1), (7, 2)),
    scanned_combs={3: Shape(6, 5, 9, fewer=1), 4: Shape(6, 11, 4, fewer=2)},
    larger_combs={3: Shape(7, 4, 10, fewer=2)},
    signs_without_doubling=True,
)

SECP160R1 = Curve(
    name="secp160r1",
    p=2**160 - 2**31 - 1,
    b=0x1C97BEFC54BD7A8B65ACF89F81D4D4ADC565FA45,
    n=0x0100000000000000000001F4C8F927AED3CA752257,
    generator=(
        0x4A96B5688EF573284664698968C38BB913CBFC82,
        0x23A628553168947D59DCC912042351377AC5FB32,
    ),
    combs=(Shape(4, 1, 41), Shape(6, 1, 27), Shape(7, 3, 8), Shape(9, 2, 9)),
    agreement_combs=((4, 1), (6, 1), (7, 2)),
    scanned_combs={4: Shape(6, 9, 3)},
    insecure=True,
)

SECP160K1 = Curve(
    name="secp160k1",
    p=2**160 - 2**32 - 21389,
    a=0,
    b=7,
    n=0x0100000000000000000001B8FA16DFAB9ACA16B6B3,
    generator=(
        0x3B4C382CE37AA192A4019E763036F4F5DD4D7EBB,
        0x938CF935318FDCED6BC28286531733C3F03C4FEE,
    ),
    combs=(Shape(4, 1, 41), Shape(6, 1, 27), Shape(7, 3, 8), Shape(9, 2, 9)),
    scanned_combs={4: Shape(6, 9, 3)},
    montgomery=False,
    insecure=True,
)

# No generator was published. This one has the least x, and an even y.
TWS160 = Curve(
    name="tws160",
    p=2**160 - 2**112 + 2**64 + 1,
    b=157,
    n=0xFFFFFFFFFFFEFFFFFFFE593A36C9A36FC73935C3,
    generator=(0, 0x677AB424B1C5E518BB9F5077F8E7D25FE4D965C0),
    combs=(Shape(4, 2, 21), Shape(6, 2, 14), Shape(7, 3, 8), Shape(9, 2, 9)),
    scanned_combs={4: Shape(6, 9, 3)},
    insecure=True,
)

CURVES = (P256, SECP160R1, SECP160K1, TWS160)
