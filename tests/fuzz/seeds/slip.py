from fuzz.seeds import piece

NOISE, FRAME, LONG_RUN = b"\0", b"\1", b"\2"


def _frame(payload, spoilt=0, damage=0):
    return FRAME + bytes([1, 2, 7, 0xC0, 0xDB, spoilt, damage]) + piece(payload)


def seeds():
    for capacity in (b"\0", b"\4", b"\x80"):
        yield capacity + _frame(b"a\xc0b\xdb\xdc") + NOISE + piece(b"\xdb") + _frame(b"")
        yield capacity + _frame(b"damaged", 9, 1) + _frame(b"whole")
    yield b"\x10" + LONG_RUN + b"\xff\xff\0" + NOISE + piece(b"more") + _frame(b"after")
