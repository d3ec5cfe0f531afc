"""The BPV generators of docs/formats/storage.md and Ateniese et al., on python-ecdsa."""

import hmac
import zlib
from hashlib import sha256
from itertools import count

from ecdsa.ellipticcurve import PointJacobi

from support.curves import ECDSA_CURVES

CURVE_CODES = {1: "p256", 0x81: "secp160r1", 0x82: "secp160k1", 0x83: "tws160"}
HEADER_SIZE = 56


def prf(key, letter, number, data=b""):
    return sha256(key + letter.encode() + number.to_bytes(4) + data).digest()


def number_at(data, offset, size):
    return int.from_bytes(data[offset : offset + size])


def draw_indices(session, counter, n, k, n_e, digest=b""):
    """The subset in the order drawn, and the walk's step if there is a walk."""
    blocks = (prf(session, "I", counter, block.to_bytes(2) + digest) for block in count())
    numbers = (number_at(block, at, 2) for block in blocks for at in range(0, 32, 2))

    def draw(limit, taken=()):
        masked = (number % (1 << (limit - 1).bit_length()) for number in numbers)
        return next(index for index in masked if index < limit and index not in taken)

    subset = []
    while len(subset) < k:
        subset.append(draw(n, subset))
    return subset, draw(n_e) if n_e else None


class Table:
    """Checks every tag. `rows` has each scalar with its point."""

    def __init__(self, image, seed):
        assert (image[:5], image[22:24]) == (b"MBPV\1", bytes(2))
        self.curve_name, self.sealed, self.k = CURVE_CODES[image[5]], image[6], image[7]
        self.n, self.n_e, self.cap, self.first, self.generation = (
            number_at(image, *field) for field in ((8, 2), (10, 2), (12, 4), (16, 4), (20, 2))
        )
        self.salt = image[24:40]
        self.key = hmac.digest(seed, image[:40], "sha256")
        assert image[40:HEADER_SIZE] == prf(self.key, "H", 0)[:16]

        self.curve = ECDSA_CURVES[self.curve_name]
        self.order = int(self.curve.order)
        self.scalar_size = -(-self.order.bit_length() // 32) * 4
        self.field_size = self.curve.verifying_key_length // 2
        size = self.scalar_size + 2 * self.field_size + (16 if self.sealed else 4)
        self.size = HEADER_SIZE + (self.n + self.n_e) * size
        assert len(image) >= self.size
        starts = range(HEADER_SIZE, self.size, size)
        self.rows = [self._read(i, image[at : at + size]) for i, at in enumerate(starts)]

    def _read(self, i, row):
        if self.sealed:
            assert row[-16:] == prf(self.key, "T", i, row[:-16])[:16]
            pad = b"".join(prf(self.key, "E", i, part) for part in (b"\0", b"\1", b"\2"))
            body = bytes(byte ^ pad[at] for at, byte in enumerate(row[:-16]))
        else:
            body = row[:-4]
            assert int.from_bytes(row[-4:]) == zlib.crc32(body) ^ number_at(self.salt, 0, 4) ^ i
        x = number_at(body, self.scalar_size, self.field_size)
        y = int.from_bytes(body[-self.field_size :])
        return number_at(body, 0, self.scalar_size), PointJacobi(self.curve.curve, x, y, 1)

    def is_sound(self):
        return all(self.curve.generator * scalar == point for scalar, point in self.rows)


class Generator:
    """One opening of a table. Simple without a walk; full and I-BPV differ only in n_e."""

    def __init__(self, table, session):
        self.table, self.session = table, session
        self.walk = 0
        if table.n_e:
            excess = 256 - table.order.bit_length()
            tries = (int.from_bytes(prf(session, "W", 0, bytes([a]))) >> excess for a in range(256))
            self.walk = next(start for start in tries if 0 < start < table.order)

    def nonce(self, counter, message=None):
        """A message chooses the indices too, but never where there is a walk."""
        table = self.table
        digest = b"" if message is None or table.n_e else sha256(message).digest()
        subset, step = draw_indices(
            self.session, counter % 2**32, table.n, table.k, table.n_e, digest
        )
        if table.n_e:
            self.walk += table.rows[table.n + step][0]
        return (self.walk + sum(table.rows[i][0] for i in subset)) % table.order

    def pair(self, counter):
        """By multiplication, where a node adds the table's points."""
        nonce = self.nonce(counter)
        return nonce, int((self.table.curve.generator * nonce).x())
