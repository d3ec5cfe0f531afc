from fuzz.seeds import pair, piece

KINDS = ("reboot", "count", "save", "put", "take", "flip", "damage", "identity", "slot", "chip")
KINDS += ("copy", "roll_back")
EEPROM, FLASH, BPV_TABLE = b"\0", b"\1", b"\2"


def _step(kind, amount=0):
    return bytes([KINDS.index(kind) + amount * len(KINDS)])


def _slots(record, content):
    return b"".join(_step("slot") + bytes([record, place]) + piece(content) for place in (2, 3))


def seeds():
    use = _step("count", 7) + _step("save", 1) + _step("put", 9) + _step("take", 2)
    mishaps = (
        _step("flip") + pair(140) + b"\1",
        _step("damage") + pair(128) + piece(b"\xff" * 24),
        _step("identity") + pair(9) + piece(b"\x80\0\1"),
        _slots(0, b"\1\0\0\x09\xff\xff\xfd\xff"),
        _slots(1, b"\2\0\0\x09"),
        _slots(2, b"\1\0\0\x09\1name..." + b"\xdf\xff\xff\xfa"),
        _step("chip") + pair(430) + piece(b"\1" * 70),
        _step("copy") + _step("take", 2) + _step("roll_back"),
    )
    for storage in (EEPROM, FLASH):
        for mishap in mishaps:
            yield storage + use + mishap + _step("reboot") + use
        yield storage + _step("count", 20) + _step("put", 20) + _step("take", 20) + use
    for options in range(4):
        start = BPV_TABLE + bytes([options])
        yield start + pair(0) + piece(b"") + bytes(range(256)) * 2
        yield start + pair(11) + piece(b"\3")  # no walk
        yield start + pair(100) + piece(b"\1")
