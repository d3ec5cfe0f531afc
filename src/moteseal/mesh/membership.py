"""What an export tells a node of its mesh, and where that lies in its storage."""

import hashlib
import json
import secrets
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Context, DivisionByZero, Inexact, InvalidOperation
from typing import NamedTuple

from moteseal.aggregate.channels import Channel, slot_size
from moteseal.command.wire import NETWORK_ID_SIZE
from moteseal.errors import InputError
from moteseal.mesh import wire
from moteseal.native import lib
from moteseal.report import check_name, check_unit

VERSION = 1
SIZE = 160
KEY_SIZE = 16
DIGEST_SIZE = 16
ADDRESSES = range(0xFFFE)  # 802.15.4 keeps the last two
SINK_ADDRESS = ADDRESSES[-1]  # for a sink that is no node of the fleet

_FIELDS = struct.Struct(">BBHHxBI16s16s16s64s10sHI16s")
_HEADER_SIZE = 128
_BANK_SIZES = (96, 512, 160)  # of the counter, the ledger and the vault
_KEY_INDEX = 1
_NO_CLUSTER = 0xFFFF
_EXACT = Context(prec=1000, traps=[DivisionByZero, Inexact, InvalidOperation])
_USUAL_PAGE_SIZES = (0, 512)  # the second stands for all from 288 bytes on

Channels = tuple[Channel, ...]


def check_channels(channels: Sequence[Channel]) -> None:
    most, widest = lib.MOTESEAL_CHANNELS_MAX, lib.MOTESEAL_SAMPLE_SIZE_MAX
    if len(channels) > most:
        raise InputError(f"a node has {len(channels)} channels, and can have {most}")
    if len({channel.name for channel in channels}) < len(channels):
        raise InputError("a node has two channels of one name")
    if slot_size(channels) > widest:
        raise InputError(
            f"the channels of a node need {slot_size(channels)} bytes, and a sample has at most"
            f" {widest}; use a coarser resolution or fewer channels"
        )


def describe_channels(channels: Sequence[Channel]) -> bytes:
    """All that gives packed samples their meaning, in the one form that is digested."""
    rows = [
        [c.name, c.unit, *c.resolution.as_integer_ratio(), c.lowest, c.highest] for c in channels
    ]
    return json.dumps(rows, separators=(",", ":")).encode()


def parse_channels(description: bytes) -> Channels:
    """The inverse of `describe_channels`. Raises InputError."""
    try:
        channels = tuple(_channel(*row) for row in json.loads(description))
    except (ArithmeticError, RecursionError, TypeError, ValueError):
        channels = ()
    if not channels or describe_channels(channels) != description:
        raise InputError("not a description of channels")
    check_channels(channels)
    return channels


def _channel(
    name: str, unit: str, numerator: int, denominator: int, lowest: int, highest: int
) -> Channel:
    step = _EXACT.divide(numerator, denominator)
    low, high = _EXACT.multiply(lowest, step), _EXACT.multiply(highest, step)
    return Channel(check_name(name), "" if unit == "" else check_unit(unit), low, high, step)


def digest_of(description: bytes) -> bytes:
    return hashlib.sha256(description).digest()[:DIGEST_SIZE]


def channels_digest(channels: Sequence[Channel]) -> bytes:
    return digest_of(describe_channels(channels))


def period_ms(period: timedelta) -> int:
    """Nodes count whole milliseconds, and each reply corrects what that leaves out."""
    milliseconds = round(period / timedelta(milliseconds=1))
    if milliseconds not in wire.PERIODS_MS:
        raise InputError(f"a mesh's round lasts from 0.016 seconds to 6 days, not {period}")
    return milliseconds


@dataclass(frozen=True, slots=True)
class Membership:
    """A sink needs no channels and no node key."""

    pan: int
    address: int
    network_key: bytes = field(repr=False)
    period: timedelta
    node_key: bytes = field(default=bytes(KEY_SIZE), repr=False)
    channels: Sequence[Channel] = ()
    network_id: bytes = bytes(NETWORK_ID_SIZE)  # of the fleet's commands
    cluster: int | None = None
    edition: int = 0  # of the network key and the node key
    root_key: bytes = field(default_factory=lambda: secrets.token_bytes(KEY_SIZE), repr=False)
    """It opens grants. By default nobody else has it, so the keys can never change."""

    def __post_init__(self) -> None:
        if self.pan not in ADDRESSES or self.address not in ADDRESSES:
            raise InputError(f"a PAN or an address is from 0 to {ADDRESSES[-1]}")
        if {len(self.network_key), len(self.node_key), len(self.root_key)} != {KEY_SIZE}:
            raise InputError(f"a mesh's keys have {KEY_SIZE} bytes")
        if self.cluster is not None and self.cluster not in range(_NO_CLUSTER):
            raise InputError(f"a mesh's clusters have numbers below {_NO_CLUSTER:,}")
        check_channels(self.channels)
        period_ms(self.period)

    def image(self) -> bytes:
        fields = _FIELDS.pack(
            VERSION,
            _KEY_INDEX,
            self.pan,
            self.address,
            len(self.channels),
            period_ms(self.period),
            self.network_key,
            self.node_key,
            channels_digest(self.channels),
            b"".join(struct.pack(">ii", c.lowest, c.highest) for c in self.channels),
            self.network_id,
            _NO_CLUSTER if self.cluster is None else self.cluster,
            self.edition,
            self.root_key,
        )
        return fields + zlib.crc32(fields).to_bytes(4)

    def added_to(self, storage: bytes, page_size: int | None = None) -> bytes:
        """An image for offset 0 of a board's storage, with this in it. EEPROM's page size is 0.

        Without a page size it suits EEPROM and all usual flash. The copy that a board does not
        read then lies in a bank that has no value yet, and is overwritten.
        """
        for at in map(offset, _USUAL_PAGE_SIZES if page_size is None else [page_size]):
            storage = storage[:at].ljust(at, b"\xff") + self.image() + storage[at + SIZE :]
        return storage


class Stored(NamedTuple):
    """What a membership says that its site may not."""

    node_key: bytes
    period: timedelta
    has_channels: bool
    digest: bytes
    edition: int
    root_key: bytes


def stored_membership(storage: bytes, page_size: int) -> Stored | None:
    """None unless the storage has an intact one."""
    image = storage[offset(page_size) :][:SIZE]
    if image[_FIELDS.size :] != zlib.crc32(image[: _FIELDS.size]).to_bytes(4):
        return None
    version, _, _, _, count, ms, _, node_key, digest, *_, edition, root = _FIELDS.unpack_from(image)
    if version != VERSION:
        raise InputError(f"the membership has version {version}, which needs a newer moteseal")
    return Stored(node_key, timedelta(milliseconds=ms), count > 0, digest, edition, root)


def offset(page_size: int) -> int:
    if page_size >= _HEADER_SIZE + SIZE:
        return _HEADER_SIZE
    page = page_size or 1
    return sum(-(-size // page) * page for size in (_HEADER_SIZE, *_BANK_SIZES, *_BANK_SIZES))
