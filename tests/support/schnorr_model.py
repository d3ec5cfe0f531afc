"""docs/formats/signatures.md, step by step, over another implementation's points."""

from hashlib import sha256

from support.curves import ECDSA_CURVES

D = b"moteseal-schnorr"


class Schnorr:
    def __init__(self, n, x_of_multiple, coordinate_size, challenge_size):
        self.n, self.x_of_multiple = n, x_of_multiple
        self.coordinate_size, self.challenge_size = coordinate_size, challenge_size
        self.scalar_size = (n.bit_length() + 7) // 8
        self.size = challenge_size + self.scalar_size

    @classmethod
    def on(cls, curve, challenge_size):
        """For one of python-ecdsa's curves."""
        coordinate_size = curve.verifying_key_length // 2
        return cls(
            int(curve.order),
            lambda k: int((curve.generator * k).x()),
            coordinate_size,
            challenge_size,
        )

    def scalar(self, number):
        return number.to_bytes(self.scalar_size)

    def candidate(self, d, m, attempt):
        hashed = sha256(D + b"\1" + self.scalar(self.n) + self.scalar(d) + m + bytes([attempt]))
        return int.from_bytes(hashed.digest()) >> 256 - self.n.bit_length()

    def challenge(self, x, m):
        hashed = sha256(D + b"\2" + x.to_bytes(self.coordinate_size) + m)
        return hashed.digest()[: self.challenge_size]

    def sign_with(self, k, d, m):
        e = self.challenge(self.x_of_multiple(k), m)
        return e + self.scalar((k - int.from_bytes(e) * d) % self.n)

    def sign(self, d, m):
        nonces = (self.candidate(d, m, attempt) for attempt in range(256))
        signatures = (self.sign_with(k, d, m) for k in nonces if 0 < k < self.n)
        return next(found for found in signatures if any(found[self.challenge_size :]))


MODELS = {
    "p256": Schnorr.on(ECDSA_CURVES["p256"], 16),
    "secp160k1": Schnorr.on(ECDSA_CURVES["secp160k1"], 10),
}
