"""The hash chain that carries a long payload, or a long list of revoked signers."""

import hashlib

CHUNK = 0x23
HASH_SIZE = 16
DATA_SIZE = 64
PAYLOAD_MAX = 65_536

_IS_LAST = 0x8000
_DATA_AT = 3


def hash_of(chunk: bytes) -> bytes:
    return hashlib.sha256(chunk).digest()[:HASH_SIZE]


def cut(payload: bytes) -> list[bytes]:
    """Each chunk but the last ends with the hash of the next."""
    chunks: list[bytes] = []
    for start in reversed(range(0, len(payload), DATA_SIZE)):
        index = start // DATA_SIZE | (0 if chunks else _IS_LAST)
        following = hash_of(chunks[-1]) if chunks else b""
        chunks.append(
            bytes([CHUNK]) + index.to_bytes(2) + payload[start : start + DATA_SIZE] + following
        )
    return chunks[::-1]


def first_hash(payload: bytes) -> bytes:
    return hash_of(cut(payload)[0])


def next_hash(chunk: bytes) -> bytes:
    """Empty for the last chunk."""
    return chunk[_DATA_AT + DATA_SIZE :]
