from functools import cache

from fuzz.seeds import pair, piece
from moteseal.command import paper, wire
from moteseal.keys import SecretKey, find_curve
from support.commands import LATER, NETWORK_ID, NEVER, Fleet, attestation, beacon, bitmap_runs, want

FRAME, REMARK, WAIT, REBOOT, STORED_LEDGER, SUMMARY, AWAITED = (bytes([n]) for n in range(7))
CURVES = ("p256", "secp160r1")
MODES = ("solo", "vouched", "plain", "basic", "enhanced", "ecdsa", "ecdsa_accelerated")
MASTER_SECRET = 0xC0FFEE
STAND_IN = len(CURVES) * len(MODES)
PAUSE = WAIT + pair(2000) + (1_900_000_000).to_bytes(4)


def _hear(frame, sender=2, kind=FRAME):
    return kind + bytes([sender]) + piece(frame)


def _taken_by_the_stand_in(frame, size):
    return frame[:-size] + b"\0" + frame[1 - size :]


@cache
def _ibs(curve):
    """Two users' commands, a revocation of the first, and the first's hint."""
    fleet = Fleet(curve, MASTER_SECRET)
    first = fleet.command()
    frames = first, fleet.command(2), fleet.command(signer=300), fleet.revocation(1, b"\1\0\x2c")
    return frames, fleet.hint(first), fleet.signature_size


@cache
def _ecdsa(curve):
    master, user = (SecretKey.from_number(curve, n) for n in (MASTER_SECRET, 77))
    certificate = paper.build_certificate(master, NETWORK_ID, 1, LATER, user.public_key)
    command = paper.build_ecdsa_command(user, wire.Command(1, LATER, 1, NEVER, b"open"))
    size, order = len(user.scalar), find_curve(curve).secret_limit
    r, s = int.from_bytes(command[-2 * size : -size]), int.from_bytes(command[-size:])
    hint = SecretKey.from_number(curve, 77 * r * pow(s, -1, order) % order).public_key.point
    return (command, certificate), paper.build_hint(command, hint), 2 * size


def _stories(curve, mode, real):
    frames, hint, size = (_ecdsa if mode.startswith("ecdsa") else _ibs)(curve)
    if not real:
        frames = [_taken_by_the_stand_in(frame, size) for frame in frames]
    first, *others = frames
    if mode.startswith("ecdsa"):
        remarks = _hear(others[0]) + _hear(hint, kind=REMARK)
    elif mode == "vouched":
        remarks = b"".join(_hear(attestation(n, [1], first, hint), n, REMARK) for n in (2, 3))
    else:
        remarks = _hear(paper.build_hint(first, hint), kind=REMARK)
    yield _hear(first) + remarks + PAUSE + REBOOT + _hear(first)
    if real:
        yield _hear(frames[-1]) + _hear(first) + PAUSE
        return
    yield b"".join(_hear(frame) + PAUSE for frame in frames) + _hear(first) + _hear(beacon(0, True))
    forgeries = [first[:-size] + bytes([odd]) + first[1 - size :] for odd in (1, 3, 5, 7)]
    endorsement = _hear(attestation(2, [1], first), kind=REMARK)
    yield b"".join(map(_hear, [*forgeries, first])) + endorsement + PAUSE
    entries = b"".join(pair(n) + LATER.to_bytes(4) + bytes(4) for n in range(2, 13))
    yield STORED_LEDGER + piece(bytes(14) + entries) + _hear(first) + PAUSE


def _addressed_stories():
    """For the stand-in, on P-256."""
    fleet = Fleet("p256", MASTER_SECRET)

    def heard(*frames):
        return b"".join(_hear(_taken_by_the_stand_in(frame, 48)) for frame in frames)

    terms = [{"to": 1}, {"to": 2}, {"scope": ("cluster", 1)}, {"rights": 2}, {"verb": 15}]
    yield (
        heard(*(fleet.addressed(n, **each) for n, each in enumerate(terms, 1)))
        + SUMMARY
        + bytes(10)
    )
    yield heard(*(fleet.command(n, signer=1 + n // 14) for n in range(1, 20)), fleet.command())
    frame, chunks = fleet.long_command(bytes(130), lifetime=0x8001)
    for kind in (FRAME, AWAITED):
        yield heard(frame) + b"".join(_hear(chunk, kind=kind) for chunk in chunks) + PAUSE
    for runs in (bitmap_runs([1, 9]), b"\x41\x02\x80\x01"):
        frame, parts = fleet.long_revocation(1, runs)
        users = heard(fleet.command(), fleet.command(signer=0x2000))
        yield heard(frame) + b"".join(map(_hear, [*parts, want(parts[0], True)])) + users + REBOOT


def seeds():
    for story in _addressed_stories():
        yield bytes([STAND_IN, 0b11_10_10_10, 0b1000_0011]) + story
    for number in range(2 * STAND_IN):
        curve, mode = CURVES[number // len(MODES) % 2], MODES[number % len(MODES)]
        for story in _stories(curve, mode, real=number < STAND_IN):
            yield bytes([number, 0b11_10_10_10, 0b1000_0011]) + story


def genuine():
    commands = [frame for curve in CURVES for frame in (*_ibs(curve)[0], _ecdsa(curve)[0][0])]
    return b"".join(map(piece, commands))
