"""The target puts the right codes on these, and takes any tag, so only their shape matters."""

import struct
from datetime import timedelta

from fuzz.seeds import pair, piece
from moteseal.mesh import wire
from moteseal.mesh.membership import Membership
from moteseal.wire.identity import Identity
from support.mesh_runs import CHANNELS

FRAME, FRAGMENT, FROM_GATEWAY, WAIT = (bytes([kind]) for kind in range(4))
ADDRESS, ROUND = 1, 100


def _heard(message, place=0):
    return FRAGMENT + bytes([place]) + piece(message)


def _from_station(body):
    return _heard(wire.down(ADDRESS, (), body))


def _acknowledgement(stored):
    fields = struct.pack(">BIII", wire.ACKNOWLEDGEMENT, ROUND, 0, 1_800_000_000)
    return _from_station(fields + stored * 8 + bytes(8))


def _readings(address, round_=ROUND + 1):
    return _heard(struct.pack(">BBI8xHB14x", wire.READINGS, 9, round_, address, 11), 0x10)


def seeds():
    identity = Identity("a", bytes(range(1, 33)), bytes(range(32))).storage_image()
    membership = Membership(
        7, ADDRESS, bytes(16), timedelta(seconds=30), channels=CHANNELS, root_key=bytes(16)
    )
    soon, a_round = WAIT + pair(1000), WAIT + pair(30_000)
    answer = wire.answer(bytes(16), bytes(8), 1, wire.SCHEDULE.pack(1, 1, 0, 30_000), 999, 1)
    story = _heard(b"\x60" + bytes(5)) + soon * 3 + _from_station(answer) + _acknowledgement(b"\0")
    story += a_round + _readings(5) + _readings(6) + _readings(5) + _readings(7, 3) + a_round * 3
    story += _acknowledgement(b"\x05") + soon * 6 + _acknowledgement(b"\xff")
    story += _heard(b"\x69\x09" + bytes(30), 0x18) + _heard(bytes(5), 0x11) + _heard(b"\x61abcd")
    story += _heard(wire.down(9, (ADDRESS,), b"x")) + _from_station(wire.fetch(b"nonce"))
    story += (
        FROM_GATEWAY
        + b"\0"
        + piece(wire.down(9, (ADDRESS,), b"x"))
        + FRAME
        + b"\0"
        + piece(bytes(30))
    )
    story += a_round * 14 + _from_station(b"\x73" + bytes(8)) + soon
    name, grant = bytes(range(14)), b"\x75" + bytes(range(1, 29))
    others = b"\x6e\x09" + name + bytes(8) + b"\0\5\0\0"
    changes = _heard(b"\x60" + bytes(5)) + soon * 3 + _heard(name + b"\0\0\1") + _heard(others)
    changes += soon * 2 + _from_station(b"\x76" + name) + _heard(bytes(17)) + soon
    changes += _heard(b"\x6f\x09\0\5\0\6") + _heard(wire.down(9, (ADDRESS,), grant))
    changes += _from_station(grant) + soon * 3 + _heard(b"\x75\2" + bytes(27)) + soon
    for shape in 0, 1, 2, 3, 8, 9:  # the last two on UDP
        for steps in (story, changes):
            yield bytes([shape]) + identity + piece(membership.image()) + steps
    outcomes = FRAME + b"\0" + piece(b"\0\0\0\0\x7e\x7e\x7e\1\1\0" * 12)
    for shape in 4, 5:  # on the sleeping link
        exchanges = (_heard(b"\x61abcd") + outcomes) * 4
        yield bytes([shape]) + identity + piece(membership.image()) + exchanges + story
