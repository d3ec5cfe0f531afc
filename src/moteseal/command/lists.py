"""The two codes for a set of revoked signers: gaps in a frame, and runs in a long list."""

from collections.abc import Iterable
from itertools import groupby

LIST_SIZE = 256
SURE_TO_FIT = 2031
"""A long list holds any set of the signers up to this number."""

_LONGEST_GAP = 255
_LITERAL, _ALL_SET = 0x80, 0x40
_LONGEST_LITERAL, _LONGEST_RUN = 128, 64
_WORTH_A_RUN = 3


def encode_gaps(signers: Iterable[int]) -> bytes:
    gaps, previous = bytearray(), 0
    for signer in sorted(signers):
        skips, rest = divmod(signer - previous - 1, _LONGEST_GAP)
        gaps += bytes(skips) + bytes([rest + 1])
        previous = signer
    return bytes(gaps)


def decode_gaps(gaps: bytes) -> tuple[int, ...]:
    signers, number = [], 0
    for gap in gaps:
        number += gap or _LONGEST_GAP
        if gap:
            signers.append(number)
    return tuple(signers)


def encode_runs(signers: Iterable[int]) -> bytes:
    bits = sum(1 << signer for signer in set(signers))
    bitmap = bits.to_bytes(-(-bits.bit_length() // 8), "little")
    coded, pending = b"", b""
    for byte, same in groupby(bitmap):
        count = len(list(same))
        if byte in (0, 0xFF) and count >= _WORTH_A_RUN:
            lengths = (min(left, _LONGEST_RUN) for left in range(count, 0, -_LONGEST_RUN))
            coded += _literals(pending) + bytes(byte & _ALL_SET | n - 1 for n in lengths)
            pending = b""
        else:
            pending += bytes([byte]) * count
    return min(coded + _literals(pending), _literals(bitmap), key=len)


def fits(signers: Iterable[int]) -> bool:
    return len(encode_runs(signers)) <= LIST_SIZE


def _literals(bitmap: bytes) -> bytes:
    parts = (bitmap[at : at + _LONGEST_LITERAL] for at in range(0, len(bitmap), _LONGEST_LITERAL))
    return b"".join(bytes([_LITERAL | len(part) - 1]) + part for part in parts)


def decode_runs(runs: bytes) -> tuple[int, ...]:
    bitmap, at = b"", 0
    while at < len(runs):
        head, at = runs[at], at + 1
        if head & _LITERAL:
            length = head % _LONGEST_LITERAL + 1
            bitmap += runs[at : at + length].ljust(length, b"\xff")
            at += length
        else:
            bitmap += (b"\xff" if head & _ALL_SET else b"\0") * (head % _LONGEST_RUN + 1)
    return tuple(n for n in range(8 * len(bitmap)) if bitmap[n // 8] >> n % 8 & 1)
