from fuzz.seeds import piece
from support import bundles

STAND_IN = 4  # for the sum of signatures


def seeds():
    for number, curve in enumerate(bundles.CODES):
        keys = [bundles.key_of(n, curve) for n in range(4)]
        reports = [bundles.report(n, key=keys[n]) for n in range(2)]
        reports += [
            bundles.sign(keys[2], b"compact", {}),
            bundles.sign(keys[3], b"x" * 300, {4: 5}),
        ]
        folded = [bundles.bundle(reports[:3], curve), bundles.bundle(reports[3:], curve)]
        for options in (number, number + STAND_IN):
            for start, messages in ((b"", reports), (folded[0], folded), (b"", folded[::-1])):
                yield bytes([options, 255]) + b"".join(map(piece, [start, *messages]))
    many = bundles.encode(1, 3, bytes(48), *(bytes([n]) for n in range(255)))
    more = bundles.encode(1, 3, bytes(48), b"")
    yield bytes([STAND_IN, 255]) + b"".join(map(piece, [many, more, bundles.report(1)]))
    close = bundles.encode(1, 3, bytes(48), b"a", b"b", [b"\xa0", b"b"], [b"\xa1", b"b"])
    yield bytes([STAND_IN, 255]) + piece(b"") + piece(close)
