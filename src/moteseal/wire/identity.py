"""What a node is provisioned with, and its image in storage (docs/formats/storage.md)."""

import struct
import zlib
from dataclasses import dataclass, field

from moteseal.command.wire import Provisioning
from moteseal.errors import InputError
from moteseal.keys import DEFAULT_SUITE, SecretKey, Suite
from moteseal.mesh.membership import Membership
from moteseal.report import Layout, check_name

SECRET_SIZE = 32
SEED_SIZE = 32
MAX_GENERATION = 0xFFFF
STORAGE_MAGIC = b"moteseal"
STORAGE_VERSION = 1
BLANK = b"\xff"

_FIELDS = struct.Struct(">8sBBH32s32s32s")
_BRIEFING_AT = 320
_LIST_AT = 1344  # on a mote's EEPROM. With flash, it asks its neighbours for the list


@dataclass(frozen=True, slots=True)
class Identity:
    """A node's name, its secret (big-endian, of the suite's size) and the seed of its random bytes.

    The node counts from `generation * 2**32`, and stops before the next generation's values.
    Flashing may erase its counter, so each export of one key needs a greater generation than
    the last, recorded before the export is handed out.
    """

    name: str
    secret: bytes = field(repr=False)
    seed: bytes = field(repr=False)
    generation: int = 0
    provisioning: Provisioning | None = field(default=None, repr=False)
    """For commands. Nodes keep it in program memory, so storage gets only its briefing."""
    suite: Suite = field(default=DEFAULT_SUITE, repr=False)
    layout: Layout | None = field(default=None, repr=False)
    """For compact reports. Firmware is compiled with it, so the storage image leaves it out."""
    membership: Membership | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        check_name(self.name)
        _check_secret(self.secret, self.suite)
        _check_seed(self.seed)
        if not 0 <= self.generation <= MAX_GENERATION:
            raise InputError(f"a generation is from 0 to {MAX_GENERATION}; use a new key")

    def storage_image(self, page_size: int | None = None) -> bytes:
        """For offset 0 of a board's storage: the identity, and any briefing and membership."""
        briefing = self.provisioning.briefing_image() if self.provisioning else b""
        image = self.image().ljust(_BRIEFING_AT if briefing else 0, BLANK) + briefing
        if self.membership is None:
            return image
        if self.provisioning and not page_size and (revoked := self.provisioning.long_list):
            image = image.ljust(_LIST_AT, BLANK) + revoked
        return self.membership.added_to(image, page_size)

    def image(self) -> bytes:
        """The identity alone, as firmware can compile it in."""
        fields = _FIELDS.pack(
            STORAGE_MAGIC,
            STORAGE_VERSION,
            self.suite.code,
            self.generation,
            self.name.encode(),
            self.secret,  # a shorter one is followed by zeros
            self.seed,
        )
        return fields + zlib.crc32(fields).to_bytes(4)


def name_in(storage: bytes) -> str:
    name: bytes = _FIELDS.unpack_from(storage.ljust(_FIELDS.size, BLANK))[4]
    return name.rstrip(b"\0").decode(errors="replace")


def _check_secret(secret: bytes, suite: Suite) -> None:
    if len(secret) != suite.secret_size:
        raise InputError(f"a {suite.curve} secret has {suite.secret_size} bytes, not {len(secret)}")
    SecretKey.from_number(suite.curve, int.from_bytes(secret), suite.scheme)


def _check_seed(seed: bytes) -> None:
    if len(seed) != SEED_SIZE:
        raise InputError(f"a seed has {SEED_SIZE} bytes, not {len(seed)}")
    if any(seed[period:] == seed[:-period] for period in range(1, SEED_SIZE // 2 + 1)):
        raise InputError("the seed is one repeated pattern, so its source is not random")
