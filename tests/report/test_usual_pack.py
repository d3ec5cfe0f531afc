"""The quick reader of a node's pack must never differ from the strict one."""

from random import Random

import cbor2

from moteseal.report import cbor
from moteseal.report.senml import report_in
from moteseal.report.usual_pack import read_usual

NUMBERS = 0, 23, 24, 255, 256, 2**16, 2**28 - 1, 2**28, 2**32, 2**48 - 1, 2**48, 2**56 - 1, 2**63


def random_pack(chance):
    def text():
        return "".join(chance.choices("ab0Z._-", k=chance.choice([1, 2, 11, 22, 23, 24])))

    def reading():
        value = chance.choice([1, -1]) * chance.choice([*NUMBERS, *range(20, 30), 2150])
        fraction = cbor2.CBORTag(4, [chance.choice([-25, -24, -2, -1, 1]), value])
        unit = chance.choice([{}, {1: "Cel"}, {1: text()}])
        return {0: "t" + text()[1:], **unit, 2: chance.choice([value, fraction])}

    seconds = chance.choice([*NUMBERS, *[1_700_000_000] * 9])
    exact = cbor2.CBORTag(4, [-6, seconds * 10**6 + chance.choice([-1, 0, 1])])
    time = chance.choice([{}, {-3: seconds}, {-3: exact}])
    base = {-2: f"n{text()[1:]}:", **time, "bc": chance.choice(NUMBERS), "bf": 1}
    return cbor2.dumps([reading() | base, *(reading() for _ in range(chance.randrange(3)))])


def test_what_is_read_quickly_is_read_the_same_strictly():
    chance, read, altered = Random(1), 0, 0
    for _ in range(3000):
        pack = random_pack(chance)
        read += read_usual(pack) is not None
        for _ in range(20):
            at, byte = chance.randrange(len(pack) + 1), chance.randbytes(1)
            changed = (
                pack[:at] + chance.choice([byte, byte, b""]) + pack[at + chance.randrange(2) :]
            )
            if quick := read_usual(changed):
                altered += changed != pack
                assert repr(quick) == repr(report_in(cbor.decode(changed, "a pack")))
    assert read > 200
    assert altered > 200
