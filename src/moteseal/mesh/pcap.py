"""Captures of IEEE 802.15.4 frames, in the pcap format that Wireshark reads."""

import binascii
import struct
from pathlib import Path
from typing import Self

_MAGIC, _VERSION, _LONGEST = 0xA1B2C3D4, (2, 4), 127
_IEEE_802_15_4_WITH_CHECKSUM = 195
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def checksum(frame: bytes) -> bytes:
    """The ITU-T's CRC of 16 bits, over each byte from its lowest bit."""
    return binascii.crc_hqx(frame.translate(_MIRRORED), 0).to_bytes(2).translate(_MIRRORED)


class Capture:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")
        header = _MAGIC, *_VERSION, 0, 0, _LONGEST, _IEEE_802_15_4_WITH_CHECKSUM
        self._file.write(struct.pack("<IHHiIII", *header))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, time_s: float, frame: bytes) -> None:
        """The frame lacks its checksum."""
        whole = frame + checksum(frame)
        time = divmod(round(1e6 * time_s), 1_000_000)
        self._file.write(struct.pack("<IIII", *time, len(whole), len(whole)) + whole)
