"""Frames and parameters for the modes of Benzaid et al. See docs/formats/commands.md."""

import hashlib
import math
import struct
from fractions import Fraction
from random import Random

from moteseal.command import wire
from moteseal.errors import InputError
from moteseal.keys import PublicKey, SecretKey, find_curve
from moteseal.native import lib

ECDSA_COMMAND, CERTIFICATE, HINT = range(0x18, 0x1B)

_NAME_SIZE = 8
_CHALLENGE_DOMAIN = b"moteseal-ibs\x04"
_BETA_MAX = 255
_ALPHA_MAX_MS = 2**30 - 1


def choose_beta(neighbours: int, captured: int, packets_each: int = 1) -> int:
    """The least beta of equation 5: neighbours / 2 >= beta >= captured * packets_each + 1."""
    if captured < 0 or packets_each < 1:
        raise InputError("equation 5 needs 0 or more captured nodes, with 1 or more packets each")
    beta = captured * packets_each + 1
    if 2 * beta > neighbours:
        raise InputError(
            f"equation 5 has no solution: a beta of {beta} needs {2 * beta} neighbours,"
            f" not {neighbours}"
        )
    if beta > _BETA_MAX:
        raise InputError(f"beta is at most {_BETA_MAX}, not {beta}")
    return beta


def choose_alpha_ms(
    beta: int,
    packet_bytes: int = 128,
    bits_per_second: int = 250_000,
    initial_backoff_us: int = 2_240,
    congestion_backoff_us: int = 9_920,
) -> int:
    """The least alpha of equation 6. The back-offs are 802.15.4's: 7 and 31 periods of 320 us."""
    if min(beta, packet_bytes, bits_per_second) < 1:
        raise InputError("equation 6 needs a beta, a packet size and a data rate above 0")
    if min(initial_backoff_us, congestion_backoff_us) < 0:
        raise InputError("a back-off cannot be negative")
    backoff_ms = Fraction(initial_backoff_us + congestion_backoff_us, 1000)
    alpha = math.ceil((Fraction(8000 * packet_bytes, bits_per_second) + backoff_ms) * beta)
    if alpha > _ALPHA_MAX_MS:
        raise InputError(f"a node cannot wait {alpha} ms")
    return alpha


def build_hint(command: bytes, point: bytes) -> bytes:
    """The frame that offers an uncompressed `point` for the frame `command`."""
    return bytes([HINT]) + hashlib.sha256(command).digest()[:_NAME_SIZE] + point


def build_certificate(
    authority: SecretKey, network_id: bytes, signer: int, key_expiry: int, user: PublicKey
) -> bytes:
    """Nodes hold the authority's public key in place of the network's table."""
    if user.curve != authority.curve:
        raise InputError(f"the user's key is on {user.curve}, the authority's on {authority.curve}")
    compressed = bytes([2 + user.point[-1] % 2]) + _x_of(user.point)
    holder = wire.identity(network_id, signer, key_expiry)[wire.NETWORK_ID_SIZE :]
    body = bytes([CERTIFICATE]) + holder + compressed
    return body + authority.sign(network_id + body)


def _message(kind: int, command: wire.Command, point: bytes, signature_size: int) -> bytes:
    most = wire.FRAME_MAX - wire.HEADER.size - len(point) - signature_size
    if len(command.payload) > most:
        raise InputError(f"a command holds at most {most} bytes, not {len(command.payload)}")
    numbers = command.signer, command.key_expiry, command.counter, command.expiry
    try:
        return wire.HEADER.pack(kind, *numbers) + point + command.payload
    except struct.error:
        raise InputError("a signer number has 16 bits; a counter and an expiry have 32") from None


def build_ecdsa_command(user: SecretKey, command: wire.Command) -> bytes:
    """The signer number and the key's expiry must be those of the user's certificate."""
    message = _message(ECDSA_COMMAND, command, b"", 2 * find_curve(user.curve).scalar_size)
    return message + user.sign(message)


def _x_of(point: bytes) -> bytes:
    return point[1 : 1 + len(point) // 2]


def _times_generator(curve: str, number: int) -> bytes:
    return SecretKey.from_number(curve, number).public_key.point


def _small_scalar(curve: str, chance: Random) -> int:
    """Two of these add up to less than the curve's order."""
    return 1 + chance.getrandbits(8 * find_curve(curve).scalar_size - 10)


def forge_ibs(curve: str, signer: bytes, message: bytes, chance: Random) -> tuple[bytes, bytes]:
    """A signature, and a point that makes it pass: choose Y and z, and the point is zP - Y."""
    y, rest = _small_scalar(curve, chance), _small_scalar(curve, chance)
    hashed = _CHALLENGE_DOMAIN + _x_of(_times_generator(curve, y)) + signer + message
    challenge = hashlib.sha256(hashed).digest()[: lib.MOTESEAL_IBS_CHALLENGE_SIZE]
    z = (y + rest).to_bytes(find_curve(curve).scalar_size)
    return challenge + z, _times_generator(curve, rest)


def forge_ibs_command(
    curve: str, network_id: bytes, command: wire.Command, chance: Random
) -> tuple[bytes, bytes]:
    """The frames of a command and of its hint, made without any key."""
    point = _x_of(_times_generator(curve, _small_scalar(curve, chance)))
    signer = wire.identity(network_id, command.signer, command.key_expiry) + point
    size = lib.MOTESEAL_IBS_CHALLENGE_SIZE + find_curve(curve).scalar_size
    message = _message(wire.COMMAND, command, point, size)
    signature, hint = forge_ibs(curve, signer, message, chance)
    return message + signature, build_hint(message + signature, hint)


def forge_ecdsa_command(curve: str, command: wire.Command, chance: Random) -> tuple[bytes, bytes]:
    """Likewise, to be sent with the victim's own certificate, which anyone can overhear."""
    size, order = find_curve(curve).scalar_size, find_curve(curve).secret_limit
    message = _message(ECDSA_COMMAND, command, b"", 2 * size)
    digest = int.from_bytes(hashlib.sha256(message).digest()) >> 256 - order.bit_length()
    k, s = _small_scalar(curve, chance), _small_scalar(curve, chance)
    r = int.from_bytes(_x_of(_times_generator(curve, k))) % order
    frame = message + r.to_bytes(size) + s.to_bytes(size)
    hint = _times_generator(curve, (k - digest * pow(s, -1, order)) % order)
    return frame, build_hint(frame, hint)
