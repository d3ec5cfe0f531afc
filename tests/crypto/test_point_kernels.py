"""The point operations in assembly, against the textbook's formulas in Python's integers."""

from functools import partial
from itertools import product
from random import Random

import pytest

from support.builds import EMULATED, build_fixture
from support.fields import FIELDS
from support.observer import Observer

build = build_fixture(
    [build for build in EMULATED if build.name.startswith(("cortex", "atmega128"))]
)


def doubled(p, x, y, z):
    """The usual Jacobian doubling, scaled by a half."""
    half, slope, s = pow(2, -1, p), 3 * (x * x - z**4), 4 * x * y * y
    x3 = slope * slope - 2 * s
    return x3 * half**2, (slope * (s - x3) - 8 * y**4) * half**3, y * z


def difference(_, u, v, x, y, z):
    return u * z**2 - x, v * z**3 - y


def added(_, x, y, z, run, rise):
    x3 = rise**2 - run**3 - 2 * x * run**2
    return x3, rise * (x * run**2 - x3) - y * run**3, z * run


MODELS = {
    "double": (doubled, 3, 0),
    "difference": (difference, 2, 3),
    "add_difference": (added, 3, 2),
}
GIVES_X, GIVES_POINT, GIVES_WAY_BACK, GIVES_FIRST_SUM = 0, 2, 6, 10


def _stored(field, numbers):
    return bytearray().join(field.limbs(number * field.radix % field.p) for number in numbers)


@pytest.mark.parametrize("curve", ["p256", "secp160r1"])
def test_results_and_traces(build, curve):
    if build.name == "atmega128" and curve != "p256":
        pytest.skip("the AVR has them for P-256 alone")
    field, random = FIELDS[curve], Random(curve)
    functions = {f"moteseal_{curve}_point_{name}": model for name, model in MODELS.items()}

    stored = partial(_stored, field)
    edges = _edges(field)
    public = [f"{function}_public" for function in functions if build.name == "atmega128"]
    with build.open(*functions, *public) as monitor:
        for function, (model, written, read) in functions.items():
            observer = Observer(monitor)
            for _ in range(100):
                numbers = random.choices([*edges, random.randrange(field.p)], k=written + read)
                first, second = stored(numbers[:written]), stored(numbers[written:])
                observer.call(function, first, second)
                assert first == stored(model(field.p, *numbers))
                assert second == stored(numbers[written:])
                if public:
                    again = stored(numbers[:written])
                    monitor.call(f"{function}_public", again, second)
                    assert again == first
            observer.check_traces()


@pytest.mark.parametrize("build", [b for b in EMULATED if b.name == "atmega128"], ids=["atmega128"])
@pytest.mark.parametrize("form", ["", "_public"])
def test_results_near_each_multiple_of_the_prime(build, form):
    """The AVR estimates how often p goes into a result from the top bytes alone."""
    function = f"moteseal_p256_point_add_difference{form}"
    field, random = FIELDS["p256"], Random(1)
    p, to_plain = field.p, pow(field.radix, -1, field.p)
    near = [sign * (units << 216) % p for sign in (1, -1) for units in (0, 1, 3, 127, 129, 256)]
    with build.open(function) as monitor:
        for stored_x, _ in product(near, range(12)):
            wanted = (stored_x + random.randrange(-2, 3)) * to_plain
            y, run, rise = (random.randrange(1, p) for _ in range(3))
            x = (rise**2 - run**3 - wanted) * pow(2 * run**2, -1, p)
            z = wanted * pow(run, -1, p)
            first, second = _stored(field, (x, y, z)), _stored(field, (run, rise))
            monitor.call(function, first, second)
            assert first == _stored(field, added(p, x, y, z, run, rise))


def _edges(field):
    return [sample * pow(field.radix, -1, field.p) for sample in field.samples()]


@pytest.mark.parametrize("build", [b for b in EMULATED if b.name == "msp430"], ids=["msp430"])
def test_the_msp430s_operations_on_public_points(build):
    field, random = FIELDS["p256"], Random(2)
    functions = {f"moteseal_p256_point_{name}_public": model for name, model in MODELS.items()}
    with build.open(*functions) as monitor:
        for (function, (model, written, read)), _ in product(functions.items(), range(150)):
            numbers = random.choices([*_edges(field), random.randrange(field.p)], k=written + read)
            first, second = _stored(field, numbers[:written]), _stored(field, numbers[written:])
            monitor.call(function, first, second)
            assert first == _stored(field, model(field.p, *numbers))


@pytest.mark.parametrize("build", [b for b in EMULATED if b.name == "atmega128"], ids=["atmega128"])
@pytest.mark.parametrize("gives", [GIVES_X, GIVES_POINT, GIVES_WAY_BACK, GIVES_FIRST_SUM])
def test_the_avrs_addition_without_z(build, gives):
    """Its operands and results may exceed p, but for x."""
    subtract, add = "moteseal_p256_point_xyzz_difference", "moteseal_p256_point_xyzz_add"
    field, random = FIELDS["p256"], Random(gives)
    p, to_plain = field.p, pow(field.radix, -1, field.p)
    loose_limit = p + 2**224 * 6 // 10

    def loosely(numbers):
        stored = (number * field.radix % p for number in numbers)
        return bytearray().join(field.limbs(n + p * (n + p < loose_limit)) for n in stored)

    def plain(stored):
        numbers = [
            int.from_bytes(stored[at : at + 32], "little") for at in range(0, len(stored), 32)
        ]
        assert max(numbers) < loose_limit
        return [number * to_plain % p for number in numbers]

    with build.open(subtract, add) as monitor:
        observers = {function: Observer(monitor) for function in (subtract, add)}
        for _ in range(40):
            u, v, x, y, zz, zzz = random.choices([*_edges(field), random.randrange(p)], k=6)
            if gives == GIVES_FIRST_SUM:
                zz = zzz = 1
            addend, total = loosely([u, v]), _stored(field, [x]) + loosely([y, zz, zzz])
            observers[subtract].call(subtract, addend, total)
            run, rise = (u * zz - x) % p, (v * zzz - y) % p
            assert plain(addend) == [run, rise]

            observers[add].call(add, total, addend, gives)
            x3, y3, _ = added(p, x, y, 1, run, rise)
            assert total[:32] == _stored(field, [x3])
            if gives == GIVES_X:
                assert total[64:96] == _stored(field, [zz * run**2])
            else:
                assert plain(total) == [n % p for n in (x3, y3, zz * run**2, zzz * run**3)]
            if gives == GIVES_WAY_BACK:
                assert plain(addend) == [(x * run**2 - x3) % p, (y * run**3 - y3) % p]
        for observer in observers.values():
            observer.check_traces()
