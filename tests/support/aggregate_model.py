"""docs/formats/aggregation.md written out again, with nothing from the library."""

import hashlib
import hmac
import math
import struct
from dataclasses import dataclass, replace
from functools import reduce
from operator import xor

from support.curves import CURVES

STATION_SECRET = 0x57A7 << 130
NO_READING = -(2**31)


def kdf(key, label, context, size):
    fixed = label.encode() + b"\0" + context + struct.pack(">I", 8 * size)
    return b"".join(hmac.digest(key, struct.pack(">I", i) + fixed, "sha256") for i in (1, 2))[:size]


def xored(*strings):
    return bytes(reduce(xor, column) for column in zip(*strings, strict=True))


def enciphered(plaintext, pad):
    return ((plaintext + int.from_bytes(pad)) % 256 ** len(pad)).to_bytes(len(pad))


def code(value, lowest, highest):
    if value == NO_READING:
        return 0
    return 1 if value < lowest else 2 if value > highest else 3 + value - lowest


@dataclass(frozen=True)
class Member:
    address: int = 0x0102
    station_key: bytes = b"a key of sixteen"
    curve: str = "p256"
    secret: int = 0xFACADE << 99
    epoch: int = 0x010203040506
    head: int = 0x0A0B
    cluster: int = 0x0C0D
    slot: int = 0
    ticket: int = 7
    first: int = 1
    last: int = 0x20000
    link_key: bytes = b"the cluster's 16"
    slots: int = 10
    slot_size: int = 3
    channels: tuple = ((-400, 1250), (0, 100))

    def but(self, **changes):
        return replace(self, **changes)

    def _x(self, scalar):
        curve = CURVES[self.curve]
        return int((curve.generator * scalar).x()).to_bytes(curve.verifying_key_length // 2)

    @property
    def credentials(self):
        return self.address.to_bytes(2) + self.station_key

    @property
    def inputs(self):
        secret = self.secret.to_bytes(CURVES[self.curve].baselen)
        return self.credentials, self.epoch.to_bytes(6), secret

    @property
    def offer(self):
        body = b"\x50" + self.address.to_bytes(2) + self.epoch.to_bytes(6) + self._x(self.secret)
        return body + kdf(self.station_key, "offer", body, 8)

    @property
    def key(self):
        shared = self._x(self.secret * STATION_SECRET)
        return kdf(self.station_key, "epoch", self.offer[1:-8] + shared, 32)

    @property
    def layout(self):
        ranges = b"".join(struct.pack(">ii", *channel) for channel in self.channels)
        return bytes([self.slots, self.slot_size, len(self.channels)]) + ranges

    def order(self, kind, serial, body=b""):
        frame = struct.pack(">BHI", kind, self.address, serial) + body
        return frame + kdf(self.key, "order", frame, 8)

    def assignment(self, serial=1):
        place = (self.head, self.cluster, self.slot, self.ticket, self.first, self.last)
        link_key = xored(self.link_key, kdf(self.key, "link", serial.to_bytes(4), 16))
        return self.order(0x58, serial, struct.pack(">HHBBII", *place) + link_key + self.layout)

    def linked(self, body):
        return body + hashlib.sha256(self.link_key + body).digest()[:4]

    def packet(self, round_, values):
        plaintext = 0
        for value, (lowest, highest) in reversed([*zip(values, self.channels, strict=True)]):
            plaintext <<= (highest - lowest + 3).bit_length()
            plaintext += code(value, lowest, highest)
        keys = kdf(self.key, "round", round_.to_bytes(4), 32)
        body = struct.pack(">BHIBB", 0x54, self.cluster, round_, self.slot, self.ticket)
        body += enciphered(plaintext, keys[: self.slot_size])
        bound = self.epoch.to_bytes(6) + hashlib.sha256(self.layout).digest()[:8]
        return self.linked(body + hmac.digest(keys[16:], body + bound, "sha256")[:8])

    def aggregate(self, round_, packets):
        entries = {packet[7]: packet[8:-12] for packet in packets}
        bitmap = sum(1 << slot for slot in entries)
        frame = struct.pack(">BHI", 0x51, self.cluster, round_)
        frame += xored(*(packet[-12:-4] for packet in packets))
        frame += bitmap.to_bytes(math.ceil(self.slots / 8))
        return frame + b"".join(entries[slot] for slot in sorted(entries))

    def status(self, round_, energy):
        place = (self.cluster, round_, self.slot, self.ticket)
        body = struct.pack(">BHIBBHH", 0x53, *place, self.head, energy)
        return body + kdf(self.key, "status", body, 8)

    def paper_keys(self, round_, width):
        keys = kdf(self.key, "paper", round_.to_bytes(4), 40)
        return keys[:width], keys[20:]

    def paper_packet(self, round_, width, bits, slot, value):
        pad, tag_key = self.paper_keys(round_, width)
        ciphertext = enciphered(value << bits * slot, pad)
        bound = struct.pack(">H6sIBB", self.cluster, self.epoch.to_bytes(6), round_, bits, slot)
        return ciphertext + hmac.digest(tag_key, bound + ciphertext, "sha1")
