"""A suite is a signature scheme on one curve."""

from dataclasses import dataclass

from moteseal.errors import InputError
from moteseal.keys.curves import CURVES, find_curve
from moteseal.native import curve_symbol

SCHEMES = ("ecdsa", "schnorr", "bls", "zss")

OID_ARC = "1.2.840.113556.1.8000.2554.43095.5173.33787.17352.40487.16031817.15770244"
"""The UUID a8571435-83fb-43c8-9e27-f4a049f0a284, in pieces, under Microsoft's open arc for UUIDs.

As one number under 2.25, it would make Go's crypto/x509 refuse the whole certificate.
"""

_ES256 = -7
_LAST_PUBLIC_ALGORITHM = -65536  # COSE's identifiers below this are for private use


@dataclass(frozen=True)
class Suite:
    scheme: str
    curve: str
    code: int
    """The scheme byte of a node's identity."""
    signature_size: int

    def __str__(self) -> str:
        return f"{self.scheme} on {self.curve}"

    @property
    def name(self) -> str:
        return f"{self.scheme}-{self.curve}"

    @property
    def secret_size(self) -> int:
        return CURVES[self.curve].scalar_size

    @property
    def public_size(self) -> int:
        return CURVES[self.curve].public_size

    @property
    def safe(self) -> bool:
        return CURVES[self.curve].safe

    @property
    def uses_pairing(self) -> bool:
        """If so, only the host can verify."""
        return CURVES[self.curve].equation is None

    @property
    def cose_algorithm(self) -> int:
        return _ES256 if self == DEFAULT_SUITE else _LAST_PUBLIC_ALGORITHM - self.code

    @property
    def private_oid(self) -> str | None:
        """The algorithm of its keys, unless they are plain EC keys on a standard curve."""
        standard = self.scheme == "ecdsa" and CURVES[self.curve].oid
        return None if standard else f"{OID_ARC}.{self.code}"

    def permit(self, *, insecure: bool = False) -> None:
        CURVES[self.curve].permit(insecure=insecure)

    def symbol(self, verb: str) -> str:
        """What C calls one of its functions."""
        return curve_symbol(self.curve, f"{self.scheme}_{verb}")


# A default is the first that fits.
SUITES = (
    Suite("ecdsa", "p256", 1, 64),
    Suite("schnorr", "p256", 2, 48),
    Suite("bls", "bls12-381", 3, 48),
    Suite("zss", "bls12-381", 4, 48),
    Suite("ecdsa", "secp160r1", 0x81, 42),
    Suite("ecdsa", "secp160k1", 0x82, 42),
    Suite("ecdsa", "tws160", 0x83, 40),
    Suite("ecdsa", "sect163k1", 0x84, 42),
    Suite("schnorr", "secp160k1", 0x85, 31),
    Suite("schnorr", "sect163k1", 0x86, 31),
    Suite("bls", "bn158", 0x87, 20),
    Suite("zss", "bn158", 0x88, 20),
    Suite("bls", "ss353", 0x89, 45),
    Suite("zss", "ss353", 0x8A, 45),
)
DEFAULT_SUITE = SUITES[0]


def find_suite(
    scheme: str | None = None, curve: str | None = None, *, insecure: bool = False
) -> Suite:
    """A scheme alone has its safe curve, and a curve alone has ECDSA or else BLS."""
    if scheme is not None and scheme not in SCHEMES:
        raise InputError(f"unknown scheme {scheme!r}; the schemes are: {', '.join(SCHEMES)}")
    offered = [suite for suite in SUITES if scheme in (None, suite.scheme)]
    if curve is None:
        return offered[0]
    known = find_curve(curve)
    for suite in offered:
        if suite.curve == curve:
            known.permit(insecure=insecure)
            return suite
    curves = ", ".join(suite.curve for suite in offered)
    raise InputError(f"{scheme} does not work on {curve}; its curves are: {curves}")
