"""What a node is provisioned with, and the two forms that carry it (docs/formats/storage.md)."""

import re
import struct
import textwrap
import zlib
from dataclasses import dataclass, field

from moteseal.command.wire import Provisioning
from moteseal.errors import InputError
from moteseal.keys import DEFAULT_SUITE, SecretKey, Suite
from moteseal.report import Layout, check_name

SECRET_SIZE = 32
SEED_SIZE = 32
MAX_GENERATION = 0xFFFF
STORAGE_MAGIC = b"moteseal"
STORAGE_VERSION = 1

_FIELDS = struct.Struct(">8sBBH32s32s32s")

_HEADER = """\
/* SECRET: the identity of the moteseal node {name}, generation {generation}.
 * Keep it out of version control. Flash it to one device, and export it anew whenever that
 * device's storage is erased: otherwise its counters repeat, clients refuse its reports, and
 * firmware that uses coupons or BPV can give away its key.
 *
 *     moteseal_node_start_compiled(&node, &board, moteseal_identity)
 */
#ifndef MOTESEAL_EXPORTED_IDENTITY_H
#define MOTESEAL_EXPORTED_IDENTITY_H

#include "moteseal/node.h"

#if MOTESEAL_SCHEME != {macro} && MOTESEAL_SCHEME != MOTESEAL_ANY_SCHEME
#error "this identity needs -DMOTESEAL_SCHEME={macro}, for the library too"
#endif

{array}
#endif
"""

_PROVISIONING_HEADER = """\
/* SECRET: the address and link keys with which the moteseal node {name} takes commands.
 *
 *     config.provisioning = moteseal_provisioning;
 */
#ifndef MOTESEAL_EXPORTED_PROVISIONING_H
#define MOTESEAL_EXPORTED_PROVISIONING_H

#include "moteseal/node.h"

{array}
/* Its address and station key, for an offer. On AVR, copy them from flash to RAM first. */
#define moteseal_aggregate_credentials (moteseal_provisioning + 12)

#endif
"""

_LAYOUT_HEADER = """\
/* The layout of the compact reports of the moteseal node {name}. It holds for one key.
 *
 *     int32_t values[MOTESEAL_CHANNELS];
 *     moteseal_compact_sign(&node, MOTESEAL_LAYOUT, values, MOTESEAL_CHANNELS, ...)
 */
#ifndef MOTESEAL_EXPORTED_LAYOUT_H
#define MOTESEAL_EXPORTED_LAYOUT_H

#define MOTESEAL_LAYOUT {number}UL
#define MOTESEAL_CHANNELS {count}

/* Each channel's place among the values. */
{places}
#endif
"""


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
    """For commands. Nodes keep it in program memory, so the storage image leaves it out."""
    suite: Suite = field(default=DEFAULT_SUITE, repr=False)
    layout: Layout | None = field(default=None, repr=False)
    """For compact reports. Firmware is compiled with it, so the storage image leaves it out."""

    def __post_init__(self) -> None:
        check_name(self.name)
        _check_secret(self.secret, self.suite)
        _check_seed(self.seed)
        if not 0 <= self.generation <= MAX_GENERATION:
            raise InputError(f"a generation is from 0 to {MAX_GENERATION}; use a new key")

    def storage_image(self) -> bytes:
        """The bytes for offset 0 of any board's storage."""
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

    def c_header(self) -> str:
        """Defines `moteseal_identity`, and `moteseal_provisioning` if there is one."""
        array = c_array("moteseal_identity[MOTESEAL_IDENTITY_SIZE]", self.storage_image())
        header = _HEADER.format(
            name=self.name, generation=self.generation, macro=_macro(self.suite), array=array
        )
        if self.provisioning:
            header += "\n" + provisioning_header(self.name, self.provisioning)
        if self.layout:
            header += "\n" + layout_header(self.name, self.layout)
        return header


def build_settings(suite: Suite) -> list[str]:
    """What firmware must be compiled with, to start with an identity of this suite."""
    if suite == DEFAULT_SUITE:
        return []
    return [f"-DMOTESEAL_SCHEME={_macro(suite)}", *([] if suite.safe else ["-DMOTESEAL_INSECURE"])]


def _macro(suite: Suite) -> str:
    """Its name in moteseal/scheme.h."""
    return f"MOTESEAL_{suite.scheme}_{suite.curve}".upper().replace("-", "_")


def provisioning_header(name: str, provisioning: Provisioning) -> str:
    array = c_array("moteseal_provisioning[]", provisioning.image())
    return _PROVISIONING_HEADER.format(name=name, array=array)


def layout_header(name: str, layout: Layout) -> str:
    places: dict[str, str] = {}
    for place, channel in enumerate(layout.channels):
        macro = "MOTESEAL_CHANNEL_" + re.sub("[.-]", "_", channel.name).upper()
        while macro in places:
            macro += "_"
        # The unit is left out, since it could end the comment.
        places[macro] = f"#define {macro} {place} /* in steps of 1e{channel.exponent} */\n"
    return _LAYOUT_HEADER.format(
        name=name, number=layout.number, count=len(places), places="".join(places.values())
    )


def c_array(declarator: str, content: bytes) -> str:
    """A definition that stays in flash."""
    numbers = " ".join(f"0x{byte:02x}," for byte in content)
    rows = textwrap.indent(textwrap.fill(numbers, width=96), "    ")
    return f"static const uint8_t {declarator} MOTESEAL_IDENTITY_PLACEMENT = {{\n{rows}\n}};\n"


def _check_secret(secret: bytes, suite: Suite) -> None:
    if len(secret) != suite.secret_size:
        raise InputError(f"a {suite.curve} secret has {suite.secret_size} bytes, not {len(secret)}")
    SecretKey.from_number(suite.curve, int.from_bytes(secret), suite.scheme)


def _check_seed(seed: bytes) -> None:
    if len(seed) != SEED_SIZE:
        raise InputError(f"a seed has {SEED_SIZE} bytes, not {len(seed)}")
    if any(seed[period:] == seed[:-period] for period in range(1, SEED_SIZE // 2 + 1)):
        raise InputError("the seed is one repeated pattern, so its source is not random")
