"""What one node says to the station, with no radio, clock or backlog behind it."""

import struct
from collections.abc import Sequence
from functools import reduce
from operator import xor

from moteseal.aggregate.agreement import shared_secret
from moteseal.aggregate.channels import Channel, slot_size
from moteseal.keys import SecretKey
from moteseal.mesh import wire
from moteseal.mesh.membership import channels_digest
from moteseal.native import ffi, lib

SINK = 0xFFFD

_HEADER_SIZE = lib.MOTESEAL_READINGS_HEADER_SIZE
_TAG = slice(_HEADER_SIZE - wire.TAG_SIZE, _HEADER_SIZE)
_NO_TICKET = 0xFF


class Sensor:
    """The C library packs and seals. The handshake follows docs/formats/mesh.md."""

    def __init__(
        self, address: int, key: bytes, channels: Sequence[Channel], station: SecretKey
    ) -> None:
        self.address, self.key, self.channels, self._station = address, key, channels, station
        self.counter = 0
        self.path: wire.Path = (SINK,)

    def offer(self) -> bytes:
        """As after a start. Any point will do for the state, given the station's secret."""
        self.counter += 1
        state = SecretKey.generate().public_key.cryptography.public_numbers().x.to_bytes(32)
        head = struct.pack(">HB6s", self.address, _NO_TICKET, self.counter.to_bytes(6))
        frame = self._request(wire.OFFER, self.key, head + channels_digest(self.channels) + state)
        self._offer, self._shared = wire.parse(frame), shared_secret(self._station, state)
        return frame

    def take_answer(self, reply: bytes) -> None:
        assert isinstance(self._offer, wire.Offer)
        body = body_of(reply)
        nonce, ticket = body[1 : 1 + wire.NONCE_SIZE], body[1 + wire.NONCE_SIZE]
        self._key = wire.epoch_key(self._offer, self.key, self._shared or b"", nonce)
        if body[-wire.TAG_SIZE :] != _tag(self._key, wire.ANSWER, body[1 : -wire.TAG_SIZE]):
            raise RuntimeError("the reply does not answer the node's offer")
        self._name, self._serial = nonce[: wire.EPOCH_NAME_SIZE], 0
        self._epoch = ffi.new("moteseal_epoch *", (self._key, self.address, ticket))

    def status(self, oldest_round: int, dropped: range = range(0)) -> bytes:
        self._serial += 1
        lost = len(dropped), dropped.start, max(dropped.stop - 1, 0)
        fields = self.address, self._name, self._serial, 0, 255, 0, 2 * oldest_round, *lost
        return self._request(wire.STATUS, self._key, struct.pack(">H4sIHBBIHII", *fields))

    def pack(self, steps: Sequence[int]) -> bytes:
        size, ranges = slot_size(self.channels), [(c.lowest, c.highest) for c in self.channels]
        sample = ffi.new("uint8_t[]", size)
        lib.moteseal_collect_pack(sample, size, ranges, steps, len(steps))
        return bytes(ffi.buffer(sample))

    def seal(self, round_: int, sample: bytes) -> bytes:
        message = ffi.new("uint8_t[]", _HEADER_SIZE + lib.MOTESEAL_ENTRY_OVERHEAD + len(sample))
        lib.moteseal_collect_seal(message, self._epoch, round_, sample, len(sample))
        return bytes(ffi.buffer(message))

    def _request(self, kind: int, key: bytes, body: bytes) -> bytes:
        path = b"".join(address.to_bytes(2) for address in self.path)
        return bytes([kind, 0]) + body + _tag(key, kind, body) + path


def body_of(reply: bytes) -> bytes:
    return reply[2 + 2 * len(wire.route_of(reply)) :]


def merge(messages: Sequence[bytes]) -> bytes:
    """As relays do with the readings of one round."""
    tag = reduce(xor, (int.from_bytes(each[_TAG]) for each in messages))
    entries = b"".join(each[_HEADER_SIZE:] for each in messages)
    return messages[0][: _TAG.start] + tag.to_bytes(wire.TAG_SIZE) + entries


def _tag(key: bytes, label: int, data: bytes) -> bytes:
    return wire.cmac(key, label, data)[: wire.TAG_SIZE]
