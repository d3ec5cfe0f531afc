"""The frames of the command protocol, and a node's provisioning. See docs/formats/commands.md."""

import hashlib
import hmac
import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from moteseal.command import chunks, lists
from moteseal.command.chunks import PAYLOAD_MAX as PAYLOAD_MAX
from moteseal.command.keys import NETWORK_ID_SIZE as NETWORK_ID_SIZE
from moteseal.command.keys import CommandKey, limited_network
from moteseal.command.terms import EVERYONE as EVERYONE
from moteseal.command.terms import RIGHTS, UNLIMITED
from moteseal.command.terms import Limits as Limits
from moteseal.command.terms import Target as Target
from moteseal.errors import InputError, NotAuthenticError
from moteseal.keys import PublicKey, ibs

FRAME_MAX = 116
MESSAGE_MAX = FRAME_MAX + PAYLOAD_MAX
"""On the host, a long command or revocation is its frame and then its payload or list."""
LINK_KEY_SIZE = 16
NEIGHBOURS_MAX = 32
FLEET_SIGNER = 0
"""The fleet's own signer number. Its key expires NEVER, and only it signs revocations."""
NEVER = 0xFFFFFFFF
"""As an expiry. Others are seconds since 1970: the first at which the thing is refused."""

COMMAND, REVOCATION, BEACON, VOUCHER, REPORT, ENDORSEMENT = range(0x11, 0x17)
ADDRESSED, LONG_REVOCATION = 0x21, 0x22
SIGNED = (COMMAND, REVOCATION, ADDRESSED, LONG_REVOCATION)

HEADER = struct.Struct(">BHIII")
"""The kind, the signer, its key's expiry, the counter and the frame's expiry."""

_REPORT = struct.Struct(">BH6sHHH")
_TAG_SIZE = 8
_DIGEST_SIZE = 8
_TERMS = struct.Struct(">BHH")  # the flags, and the key's rights and scope
_VERB, _TO_CLUSTER, _CLUSTER_SCOPE, _LONG, _UNASSIGNED = 0x0F, 0x10, 0x20, 0x40, 0x80
_COARSE, _COARSE_SECONDS, _ENDLESS = 0x8000, 1024, 0xFFFF  # in a lifetime
_POINT_AND_SIGNATURE_SIZES = {"p256": (32, 48), "secp160r1": (20, 37)}


@dataclass(frozen=True)
class Command:
    signer: int
    key_expiry: int
    counter: int
    """The time of issue."""
    expiry: int
    payload: bytes
    """Empty for a long command's frame alone."""
    target: Target = EVERYONE
    verb: int = 0
    limits: Limits = UNLIMITED
    is_long: bool = False


class Outcome(IntEnum):
    """What a target did with an authentic command: moteseal_command_outcome."""

    ACTED = 0
    CUT = 1
    OUT_OF_SCOPE = 2
    NO_RIGHT = 3
    UNSUPPORTED = 4
    OCCUPIED = 5


@dataclass(frozen=True)
class Revocation:
    sequence: int
    horizon: int
    signers: tuple[int, ...]
    """Empty for a long revocation's frame alone."""


@dataclass(frozen=True)
class FailureReport:
    address: int
    counter: int
    """Never repeats. The station must refuse one that is not above the node's last."""
    failures: int
    disagreements: int
    suspect: int
    """With disagreements, a neighbour that lied. Else a link address, which anyone can claim."""


def _number(what: str, value: int, size: int, least: int = 0) -> bytes:
    if not least <= value < 256**size:
        raise InputError(f"{what} must be from {least} to {256**size - 1}, not {value}")
    return value.to_bytes(size)


def _sized(what: str, value: bytes, size: int) -> bytes:
    if len(value) != size:
        raise InputError(f"{what} has {size} bytes, not {len(value)}")
    return value


def network_id(master: PublicKey) -> bytes:
    return hashlib.sha256(b"moteseal network 1" + master.point).digest()[:NETWORK_ID_SIZE]


def identity(network_id: bytes, signer: int, key_expiry: int, limits: Limits = UNLIMITED) -> bytes:
    """What `ibs.issue` takes."""
    return (
        limited_network(_sized("a network ID", network_id, NETWORK_ID_SIZE), limits)
        + _number("a signer number", signer, 2)
        + _number("a key's expiry", key_expiry, 4)
    )


def payload_max(curve: str = "p256") -> int:
    """Of a plain command."""
    return FRAME_MAX - HEADER.size - sum(_POINT_AND_SIGNATURE_SIZES[curve])


def check_payload(payload: bytes) -> None:
    if len(payload) > PAYLOAD_MAX:
        raise InputError(f"a command holds at most {PAYLOAD_MAX:,} bytes, not {len(payload):,}")


def _sign(key: ibs.UserKey, kind: int, counter: bytes, time: bytes, payload: bytes) -> bytes:
    holder, point = key.signer[NETWORK_ID_SIZE : ibs.IDENTITY_SIZE], key.signer[ibs.IDENTITY_SIZE :]
    message = bytes([kind]) + holder + counter + time + point + payload
    return message + key.sign(message)


def _lifetime(counter: int, expiry: int) -> int:
    """Rounded down, so that a command never outlasts what was asked."""
    if expiry == NEVER:
        return _ENDLESS
    seconds = max(expiry - counter, 0)
    return seconds if seconds < _COARSE else min(_COARSE + seconds // _COARSE_SECONDS, _ENDLESS - 1)


def _expiry(counter: int, lifetime: int) -> int:
    if lifetime == _ENDLESS:
        return NEVER
    seconds = lifetime if lifetime < _COARSE else (lifetime - _COARSE) * _COARSE_SECONDS
    return (counter + seconds) % 2**32


def build_command(
    key: ibs.UserKey,
    counter: int,
    expiry: int,
    payload: bytes,
    *,
    target: Target = EVERYONE,
    verb: int = 0,
) -> bytes:
    """In the shortest form that suits. `counter` is a time at which the signer issued no other."""
    check_payload(payload)
    if verb not in RIGHTS:
        raise InputError(f"a verb is from 0 to {RIGHTS[-1]}, not {verb}")
    issued, end = _number("a counter", counter, 4, least=1), _number("an expiry", expiry, 4)
    limits, room = CommandKey.of(key).limits, payload_max(key.curve)
    if (target, verb, limits) == (EVERYONE, 0, UNLIMITED) and len(payload) <= room:
        return _sign(key, COMMAND, issued, end, payload)
    is_long = len(payload) > room - _TERMS.size
    flags = verb | _TO_CLUSTER * target.is_cluster | _CLUSTER_SCOPE * limits.scope.is_cluster
    terms = _TERMS.pack(flags | _LONG * is_long, limits.rights, limits.scope.number)
    address = _lifetime(counter, expiry).to_bytes(2) + target.number.to_bytes(2)
    if is_long:
        return _sign(key, ADDRESSED, issued, address, terms + chunks.first_hash(payload)) + payload
    return _sign(key, ADDRESSED, issued, address, terms + payload)


def build_revocation(
    fleet_key: ibs.UserKey, sequence: int, horizon: int, signers: Iterable[int]
) -> bytes:
    """The whole list, which replaces any with a lower `sequence`.

    Nodes, even without a clock, refuse for good every key that expires at or before `horizon`:
    pass the present time. `signers` must hold every revoked signer with a key that expires later.
    """
    if fleet_key.signer[: ibs.IDENTITY_SIZE] != identity(
        fleet_key.signer[:NETWORK_ID_SIZE], FLEET_SIGNER, NEVER
    ):
        raise InputError("only the fleet's own key signs revocations")
    if horizon == NEVER:
        raise InputError("that horizon would end the fleet's own key")
    revoked, room = set(signers), payload_max(fleet_key.curve)
    for signer in revoked:
        _number("a revoked signer's number", signer, 2, least=1)
    numbers = _number("a sequence number", sequence, 4, least=1), _number("a horizon", horizon, 4)
    if len(gaps := lists.encode_gaps(revoked)) <= room:
        return _sign(fleet_key, REVOCATION, *numbers, gaps.ljust(room, b"\0"))
    if not lists.fits(revoked):
        raise InputError(f"the revoked signers do not fit a list of {lists.LIST_SIZE} bytes")
    runs = lists.encode_runs(revoked).ljust(lists.LIST_SIZE, b"\0")
    return (
        _sign(fleet_key, LONG_REVOCATION, *numbers, chunks.first_hash(runs).ljust(room, b"\0"))
        + runs
    )


def _require_kind(frame: bytes, kinds: tuple[int, ...], sizes: range, what: str) -> None:
    if frame and frame[0] in range(0x30, 0x40):
        raise InputError(f"the frame has version {frame[0] >> 4}, which needs a newer moteseal")
    if len(frame) not in sizes or frame[0] not in kinds:
        raise InputError(f"the frame is not {what}")


def announced_hash(message: bytes, curve: str = "p256") -> bytes:
    """That of the first chunk. Empty unless the message is long."""
    at = HEADER.size + _POINT_AND_SIGNATURE_SIZES[curve][0]
    if message[:1] == bytes([ADDRESSED]) and len(message) > at and message[at] & _LONG:
        return message[at + _TERMS.size :][: chunks.HASH_SIZE]
    return message[at : at + chunks.HASH_SIZE] if message[:1] == bytes([LONG_REVOCATION]) else b""


def _long_command_size(curve: str) -> int:
    return FRAME_MAX - payload_max(curve) + _TERMS.size + chunks.HASH_SIZE


def head(message: bytes, curve: str = "p256") -> bytes:
    """The signed frame, without any long payload or list."""
    if not announced_hash(message, curve):
        return message
    return message[: _long_command_size(curve) if message[0] == ADDRESSED else FRAME_MAX]


def digest(message: bytes, curve: str = "p256") -> bytes:
    """By which an answer names the command."""
    return hashlib.sha256(head(message, curve)).digest()[:_DIGEST_SIZE]


def frames_of(message: bytes, curve: str = "p256") -> list[bytes]:
    """The signed frame, and then any chunks."""
    frame = head(message, curve)
    return [frame, *chunks.cut(message[len(frame) :])]


def parse(message: bytes, curve: str = "p256") -> Command | Revocation:
    """Reads a frame, and any long payload or list after it, without checking its signature."""
    point_size, signature_size = _POINT_AND_SIGNATURE_SIZES[curve]
    frame = head(message, curve)
    sizes = range(FRAME_MAX - payload_max(curve), FRAME_MAX + 1)
    _require_kind(frame, SIGNED, sizes, "a command or a revocation")
    kind, signer, key_expiry, counter, time = HEADER.unpack_from(frame)
    body, rest = frame[HEADER.size + point_size : -signature_size], message[len(frame) :]
    check_payload(rest)
    if rest and chunks.first_hash(rest) != announced_hash(frame, curve):
        raise InputError("what follows the frame is not what its signer hashed")
    if kind == COMMAND:
        return Command(signer, key_expiry, counter, time, body)
    if kind != ADDRESSED:
        if (signer, key_expiry, len(frame)) != (FLEET_SIGNER, NEVER, FRAME_MAX):
            raise InputError("the frame is not a revocation by the fleet")
        signers = lists.decode_gaps(body) if kind == REVOCATION else lists.decode_runs(rest)
        return Revocation(counter, time, signers)
    if len(body) < _TERMS.size or body[0] & _UNASSIGNED:
        raise InputError("the frame is not a command")
    flags, rights, scope = _TERMS.unpack_from(body)
    is_long = bool(flags & _LONG)
    if is_long and len(frame) != _long_command_size(curve):
        raise InputError("the frame is not a command")
    return Command(
        signer,
        key_expiry,
        counter,
        _expiry(counter, time >> 16),
        rest if is_long else body[_TERMS.size :],
        Target(time & 0xFFFF, bool(flags & _TO_CLUSTER)),
        flags & _VERB,
        Limits(rights, Target(scope, bool(flags & _CLUSTER_SCOPE))),
        is_long,
    )


def verify(message: bytes, master: PublicKey) -> Command | Revocation:
    """As `parse`, and checks the signature alone: not expiry, revocation, rights or replay."""
    parsed, frame = parse(message, master.curve), head(message, master.curve)
    point_size, signature_size = _POINT_AND_SIGNATURE_SIZES[master.curve]
    _, signer, key_expiry, _, _ = HEADER.unpack_from(frame)
    limits = parsed.limits if isinstance(parsed, Command) else UNLIMITED
    holder = identity(network_id(master), signer, key_expiry, limits)
    holder += frame[HEADER.size : HEADER.size + point_size]
    if not ibs.is_authentic(master, holder, frame[:-signature_size], frame[-signature_size:]):
        raise NotAuthenticError("the frame was not signed by a key of this fleet")
    return parsed


def report_address(frame: bytes) -> int:
    """The node that a failure report claims to be from, whose station key will check it."""
    size = _REPORT.size + _TAG_SIZE
    _require_kind(frame, (REPORT,), range(size, size + 1), "a failure report")
    return int.from_bytes(frame[1:3])


def open_report(frame: bytes, station_key: bytes) -> FailureReport:
    address = report_address(frame)
    body, tag = frame[:-_TAG_SIZE], frame[-_TAG_SIZE:]
    if not hmac.compare_digest(tag, hmac.digest(station_key, body, "sha256")[:_TAG_SIZE]):
        raise NotAuthenticError(f"the failure report is not from node {address}")
    _, _, counter, failures, disagreements, suspect = _REPORT.unpack(body)
    return FailureReport(address, int.from_bytes(counter), failures, disagreements, suspect)


@dataclass(frozen=True)
class Briefing:
    """What an export tells a node of earlier commands, since flashing may erase its ledger."""

    floor: int
    """The least counter that the node may obey."""
    revocation: bytes | None = None

    def image(self, network_id: bytes) -> bytes:
        version = 2 if self.long_list else 1
        body = _sized("a network ID", network_id, NETWORK_ID_SIZE) + version.to_bytes(2)
        body += _number("a floor", self.floor, 4)
        body += _sized("a revocation", head(self.revocation or bytes(FRAME_MAX)), FRAME_MAX)
        return body + zlib.crc32(body).to_bytes(4)

    @property
    def long_list(self) -> bytes:
        return (self.revocation or b"")[FRAME_MAX:]


@dataclass(frozen=True)
class Provisioning:
    """What one node needs for commands, besides the network's table. Keys have 16 bytes."""

    network_id: bytes
    address: int
    station_key: bytes = field(repr=False)
    neighbours: Mapping[int, bytes] = field(default_factory=dict, repr=False)
    """The key shared with each neighbour, by its address. Both ends hold the same key."""
    briefing: Briefing | None = None
    cluster: int | None = None

    def image(self) -> bytes:
        if len(self.neighbours) > NEIGHBOURS_MAX:
            raise InputError(f"a node lists at most {NEIGHBOURS_MAX} neighbours")
        if self.address in self.neighbours:
            raise InputError(f"node {self.address} cannot be its own neighbour")
        briefing = self.briefing or (None if self.cluster is None else Briefing(0))
        version = 3 if self.cluster is not None else 2 if briefing else 1
        body = bytes([version, len(self.neighbours)])
        body += _sized("a network ID", self.network_id, NETWORK_ID_SIZE)
        for address, key in [(self.address, self.station_key), *sorted(self.neighbours.items())]:
            body += _number("an address", address, 2) + _sized("a link key", key, LINK_KEY_SIZE)
        if self.cluster is not None:
            body += Target.cluster(self.cluster).number.to_bytes(2)
        body += zlib.crc32(body).to_bytes(4)
        return body + (briefing.image(self.network_id) + briefing.long_list if briefing else b"")

    @property
    def long_list(self) -> bytes:
        return self.briefing.long_list if self.briefing else b""

    def briefing_image(self) -> bytes:
        return self.briefing.image(self.network_id) if self.briefing else b""
