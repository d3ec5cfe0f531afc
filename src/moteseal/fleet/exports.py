"""The forms in which a node's identity and the public tables are written."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from moteseal.command.wire import Provisioning
from moteseal.errors import InputError
from moteseal.mesh.membership import Membership
from moteseal.wire.c_headers import c_array, identity_header, membership_header, provisioning_header
from moteseal.wire.identity import BLANK, Identity

_RECORD_SIZE = 16
_PAGE_SIZES = range(0, 1 << 32, 4)
_ADDRESSES = range(0, 0xFFFF0000, _RECORD_SIZE)
_DATA, _END_OF_FILE, _UPPER_ADDRESS = 0, 1, 4

_TABLE_HEADER = """\
/* The table of the moteseal network {network}, sized for MOTESEAL_SPEED {speed}. It is public.
 *
 *     config.table = moteseal_network_table;
 */
#ifndef MOTESEAL_EXPORTED_TABLE_H
#define MOTESEAL_EXPORTED_TABLE_H

#include "moteseal/node.h"

{array}
#endif
"""

_STATION_HEADER = """\
/* The station of the moteseal network {network}. This is public,
 * and sized for MOTESEAL_SPEED {speed}.
 *
 *     config.station_table = moteseal_station_table;
 */
#ifndef MOTESEAL_EXPORTED_STATION_H
#define MOTESEAL_EXPORTED_STATION_H

#include "moteseal/node.h"

{array}
#endif
"""


def station_header(table: bytes, network_id: bytes, speed: int) -> str:
    array = c_array("moteseal_station_table[]", table)
    return _STATION_HEADER.format(network=network_id.hex(), speed=speed, array=array)


def table_header(table: bytes, network_id: bytes, speed: int) -> str:
    array = c_array("moteseal_network_table[]", table)
    return _TABLE_HEADER.format(network=network_id.hex(), speed=speed, array=array)


def intel_hex(image: bytes, start: int = 0) -> str:
    """An image at an address, which is 0 for avrdude's EEPROM.

    Blank rows are left out, since flash that was programmed with them is no longer unwritten.
    """
    records, segment = [], 0
    for at in range(0, len(image), _RECORD_SIZE):
        if (row := image[at : at + _RECORD_SIZE]) == BLANK * _RECORD_SIZE:
            continue
        upper, lower = divmod(start + at, 1 << 16)
        if upper != segment:
            records.append(_record(_UPPER_ADDRESS, 0, (segment := upper).to_bytes(2)))
        records.append(_record(_DATA, lower, row))
    return "".join([*records, _record(_END_OF_FILE, 0, b"")])


def _record(kind: int, address: int, data: bytes) -> str:
    fields = bytes([len(data), *address.to_bytes(2), kind, *data])
    return f":{fields.hex().upper()}{-sum(fields) % 256:02X}\n"


@dataclass(frozen=True)
class Placement:
    """What an image may need to know of a board's storage."""

    page_size: int | None = None
    """None suits EEPROM, and flash with pages of 288 bytes or more."""
    address: int = 0
    """For Intel HEX."""

    def __post_init__(self) -> None:
        if self.page_size is not None and self.page_size not in _PAGE_SIZES:
            raise InputError(f"a page size is 0 or a multiple of 4, not {self.page_size}")
        if self.address not in _ADDRESSES:
            raise InputError(
                f"an address has 32 bits and is a multiple of 16, not {self.address:#x}"
            )


ANY_BOARD = Placement()

_FORMATS: dict[str, Callable[[Identity, Placement], bytes]] = {
    "header": lambda identity, _: identity_header(identity).encode(),
    "eeprom": lambda identity, place: identity.storage_image(place.page_size),
    "hex": lambda identity, place: intel_hex(
        identity.storage_image(place.page_size), place.address
    ).encode(),
}
_KNOWN = f"the formats are: {', '.join(_FORMATS)}"
_SUFFIXES = {".h": "header", ".bin": "eeprom", ".eeprom": "eeprom", ".hex": "hex", ".eep": "hex"}


def _implied_form(path: Path) -> str:
    return _SUFFIXES.get(path.suffix.lower(), "header")


def require_header(path: Path) -> None:
    if _implied_form(path) != "header":
        raise InputError(f"this is written as a C header, so end its name in .h, not {path.suffix}")


def encode_provisioning(
    path: Path, name: str, provisioning: Provisioning, membership: Callable[[], Membership | None]
) -> bytes:
    """As the file's suffix implies, and otherwise as a header, which has any membership too."""
    if _implied_form(path) == "hex":
        raise InputError(
            "a provisioning is linked into the program, and has no address for Intel HEX;"
            " end its name in .h or .bin"
        )
    if _implied_form(path) == "eeprom":
        return provisioning.image()
    return (
        provisioning_header(name, provisioning) + membership_header(name, membership())
    ).encode()


def suffix_of(form: str) -> str:
    for suffix, implied in _SUFFIXES.items():
        if implied == form:
            return suffix
    raise InputError(f"unknown format {form!r}; {_KNOWN}")


def find_encoder(
    path: Path, form: str | None, placement: Placement = ANY_BOARD
) -> Callable[[Identity], bytes]:
    """For the format that is named, or else the one that the file's suffix implies."""
    form = form or _SUFFIXES.get(path.suffix.lower())
    if form is None:
        raise InputError(f"the suffix of {path} implies no format, so give --format; {_KNOWN}")
    if placement.address and form != "hex":
        raise InputError("only Intel HEX has an address")
    encode = _FORMATS[_SUFFIXES[suffix_of(form)]]
    return lambda identity: encode(identity, placement)
