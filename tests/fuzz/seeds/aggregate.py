"""The target puts the right tags on these, so they need only the right shape."""

import struct

from fuzz.seeds import piece

FRAME, TAGGED_FRAME, SEAL, COMBINE = (bytes([kind]) for kind in range(4))
ADDRESS, CLUSTER, ROUND = 7, 3, 100


def _order(kind, serial, body=b""):
    return TAGGED_FRAME + piece(struct.pack(">BHI", kind, ADDRESS, serial) + body + bytes(8))


def _assignment(serial, slots, slot_size, channels):
    place = struct.pack(">HHBBII16x", ADDRESS, CLUSTER, 0, 1, 1, 1000)
    ranges = b"".join(struct.pack(">ii", *channel) for channel in channels)
    return _order(0x58, serial, place + bytes([slots, slot_size, len(channels)]) + ranges)


def _packet(slot, slot_size, round_=ROUND, fill=b"\0"):
    head = struct.pack(">BHIBB", 0x54, CLUSTER, round_, slot, 1)
    return TAGGED_FRAME + piece(head + fill * (slot_size + 12))


def seeds():
    now = ROUND.to_bytes(4)
    shapes = ((10, 3, [(-400, 1250), (0, 1000)]), (32, 2, [(0, 9)]), (5, 16, [(0, 60000)] * 8))
    for slots, slot_size, channels in shapes:
        story = _assignment(1, slots, slot_size, channels)
        story += SEAL + now + bytes([len(channels)]) + bytes(4 * len(channels))
        story += _packet(slots - 1, slot_size) + _packet(1, slot_size, ROUND - 1)
        story += b"".join(_packet(1, slot_size, fill=fill) for fill in (b"a", b"a", b"b", b"c"))
        story += COMBINE + now + _order(0x5B, 2, now) + _order(0x59, 3, b"\0\x09")
        story += _assignment(4, *shapes[0]) + COMBINE + now + _order(0x5A, 5)
        yield from (bytes([capacity]) + story for capacity in (0, 3, 11))
    yield b"\3" + b"".join(FRAME + piece(bytes([kind]) + bytes(20)) for kind in b"\x50\x58\x60")
