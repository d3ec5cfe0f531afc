"""vBNN-IBS on the host, through the library's constant-time code (docs/formats/signatures.md)."""

from dataclasses import dataclass, field
from typing import Any

from moteseal.errors import InputError
from moteseal.keys import PublicKey, SecretKey
from moteseal.keys.combs import make_comb
from moteseal.native import curve_function, curve_size, ffi, lib

IDENTITY_SIZE: int = lib.MOTESEAL_IBS_IDENTITY_SIZE

# Teeth and blocks of the network's table, for MOTESEAL_SPEED 1 to 4.
_TABLE_SHAPES = {
    "p256": ((4, 1), (5, 1), (6, 2), (8, 2)),
    "secp160r1": ((4, 1), (5, 1), (6, 2), (7, 2)),
}


def _call(curve: str, function: str, *arguments: Any) -> int:
    return int(curve_function(curve, f"ibs_{function}")(*arguments))


def _require_size(curve: str, kind: str, value: bytes) -> None:
    """The library takes bare pointers, and would read past a short value."""
    if len(value) != curve_size(curve, kind):
        what = kind.removeprefix("IBS_").lower()
        raise InputError(f"a {curve} {what} has {curve_size(curve, kind)} bytes, not {len(value)}")


def _require_valid(curve: str, status: int) -> None:
    if status != lib.MOTESEAL_OK:
        raise InputError(f"the key is not a valid {curve} key")


@dataclass(frozen=True)
class UserKey:
    curve: str
    signer: bytes
    """The identity, then the x of R. It is public, and travels with each signature."""
    secret: bytes = field(repr=False)

    def __post_init__(self) -> None:
        _require_size(self.curve, "IBS_SIGNER", self.signer)
        _require_size(self.curve, "SECRET", self.secret)

    def sign(self, message: bytes) -> bytes:
        signature = ffi.new("uint8_t[]", curve_size(self.curve, "IBS_SIGNATURE"))
        arguments = (self.signer, self.secret, message, len(message), ffi.NULL)
        _require_valid(self.curve, _call(self.curve, "sign", signature, *arguments))
        return bytes(signature)


def issue(master: SecretKey, identity: bytes) -> UserKey:
    """One identity always gets the same key."""
    curve = master.curve
    if len(identity) != IDENTITY_SIZE:
        raise InputError(f"an identity has {IDENTITY_SIZE} bytes, not {len(identity)}")
    _require_size(curve, "SECRET", master.scalar)
    signer = bytearray(identity.ljust(curve_size(curve, "IBS_SIGNER"), b"\0"))
    secret = ffi.new("uint8_t[]", curve_size(curve, "SECRET"))
    status = _call(curve, "issue", ffi.from_buffer(signer), secret, master.scalar, ffi.NULL)
    _require_valid(curve, status)
    key = UserKey(curve, bytes(signer), bytes(secret))
    lib.moteseal_wipe(secret, ffi.sizeof(secret))
    return key


def make_table(master: PublicKey, speed: int) -> bytes:
    """All that a verifier needs of a network, sized for firmware of this MOTESEAL_SPEED."""
    return make_comb(master, *_TABLE_SHAPES[master.curve][speed - 1])


def is_authentic(master: PublicKey, signer: bytes, message: bytes, signature: bytes) -> bool:
    curve = master.curve
    _require_size(curve, "IBS_SIGNER", signer)
    _require_size(curve, "IBS_SIGNATURE", signature)
    key, table = ffi.new("uint8_t[]", curve_size(curve, "PUBLIC")), make_table(master, 1)
    arguments = (signature, signer, key, message, len(message), table, ffi.NULL)
    return _call(curve, "verify_first", *arguments) == int(lib.MOTESEAL_OK)
