"""For each kind of public key: its COSE algorithms, and how to check a raw signature."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519
from cryptography.hazmat.primitives.asymmetric.types import PublicKeyTypes

from moteseal.errors import InputError
from moteseal.keys import DEFAULT_SUITE, PublicKey, raw_to_der

VerifyingKey = PublicKey | PublicKeyTypes
Check = Callable[[], None]
"""Of one signature, with nothing left to do but the arithmetic. It raises InvalidSignature."""

# Of two algorithms, the first is from RFC 9053, and the second also names the curve (RFC 9864).
_ECDSA: dict[str, tuple[str, tuple[int, ...], ec.ECDSA]] = {
    "secp256r1": ("P-256", (-7, -9), ec.ECDSA(hashes.SHA256())),
    "secp384r1": ("P-384", (-35, -51), ec.ECDSA(hashes.SHA384())),
    "secp521r1": ("P-521", (-36, -52), ec.ECDSA(hashes.SHA512())),
}


class Scheme(NamedTuple):
    """A signature scheme, bound to one public key."""

    name: str
    algorithms: tuple[int, ...]
    prepare: Callable[[bytes, bytes], Check]  # of a signature and a message

    def accepts(self, signature: bytes, message: bytes) -> bool:
        return passes(self.prepare(signature, message))


def passes(check: Check) -> bool:
    try:
        check()
    except InvalidSignature:
        return False
    return True


def scheme_of(key: VerifyingKey, *, insecure: bool = False) -> Scheme:
    if isinstance(key, PublicKey):
        key.suite.permit(insecure=insecure)
        if key.suite != DEFAULT_SUITE:
            return Scheme(
                key.suite.name, (key.suite.cose_algorithm,), partial(partial, _check_own, key)
            )
        key = key.cryptography
    if isinstance(key, ec.EllipticCurvePublicKey) and (curve := key.curve).name in _ECDSA:
        name, algorithms, ecdsa = _ECDSA[curve.name]
        return Scheme(
            name, algorithms, partial(_ecdsa_check, key, ecdsa, (curve.key_size + 7) // 8)
        )
    if isinstance(key, ed25519.Ed25519PublicKey):
        return Scheme("Ed25519", (-8, -19), partial(partial, key.verify))
    if isinstance(key, ed448.Ed448PublicKey):
        return Scheme("Ed448", (-8, -53), partial(partial, key.verify))
    raise InputError("a COSE_Sign1 needs a P-256, P-384, P-521, Ed25519, Ed448 or node's key")


def _check_own(key: PublicKey, signature: bytes, message: bytes) -> None:
    if not key.verify(message, signature):
        raise InvalidSignature


def _ecdsa_check(
    key: ec.EllipticCurvePublicKey, ecdsa: ec.ECDSA, size: int, signature: bytes, message: bytes
) -> Check:
    der = raw_to_der(signature) if len(signature) == 2 * size else b""  # which never passes
    return partial(key.verify, der, message, ecdsa)
