"""vBNN-IBS from docs/formats/signatures.md, on python-ecdsa. It shares no code with the C."""

import hashlib
from dataclasses import dataclass

from ecdsa.ellipticcurve import INFINITY, PointJacobi
from ecdsa.errors import MalformedPointError
from ecdsa.rfc6979 import generate_k

from support.curves import CURVES

KEY_NONCE, KEY_CHALLENGE, NONCE, CHALLENGE = (b"moteseal-ibs" + bytes([n]) for n in range(1, 5))


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def encode(point):
    return point.to_bytes("uncompressed")


@dataclass(frozen=True)
class User:
    signer: bytes
    secret: int


class Network:
    def __init__(self, curve, master_secret):
        self.curve = CURVES[curve]
        self.n, self.generator = int(self.curve.order), self.curve.generator
        self.master_secret = master_secret
        self.master_public = self.generator * master_secret

    def scalar(self, number):
        return int(number).to_bytes(self.curve.baselen)

    def x_of(self, point):
        return int(point.x()).to_bytes(self.curve.verifying_key_length // 2)

    def nonce(self, tag, secret, *parts):
        return generate_k(self.n, secret, hashlib.sha256, sha256(tag, self.scalar(secret), *parts))

    def key_challenge(self, signer):
        excess = 256 - self.n.bit_length()
        return (int.from_bytes(sha256(KEY_CHALLENGE, signer)) >> excess) % self.n

    def challenge(self, commitment, signer, message):
        return sha256(CHALLENGE, self.x_of(commitment), signer, message)[:16]

    def issue(self, identity):
        r = self.nonce(KEY_NONCE, self.master_secret, identity)
        point = self.generator * r
        r = self.n - r if point.y() % 2 else r
        signer = identity + self.x_of(point)
        return User(signer, (r + self.key_challenge(signer) * self.master_secret) % self.n)

    def sign(self, user, message):
        y = self.nonce(NONCE, user.secret, user.signer, message)
        h = self.challenge(self.generator * y, user.signer, message)
        return h + self.scalar((y + int.from_bytes(h) * user.secret) % self.n)

    def key(self, signer):
        point = PointJacobi.from_bytes(self.curve.curve, b"\2" + signer[16:])
        return point + self.master_public * self.key_challenge(signer)

    def hint(self, signature, signer):
        return self.key(signer) * int.from_bytes(signature[:16])

    def verify(self, signature, signer, message):
        z = int.from_bytes(signature[16:])
        try:
            commitment = self.generator * z + -self.hint(signature, signer)
        except MalformedPointError:
            return False
        valid = 0 < z < self.n and commitment != INFINITY
        return valid and self.challenge(commitment, signer, message) == signature[:16]

    def forge_with_hint(self, signer, message):
        """A signature and a hint that fit each other, made without any secret."""
        h = self.challenge(self.generator * 777, signer, message)
        return h + self.scalar(12345), encode(self.generator * (12345 - 777))
