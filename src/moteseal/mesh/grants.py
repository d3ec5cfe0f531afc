"""New keys for a mesh, over the air. Each node's come sealed under its root key, which only it and
the fleet have (docs/formats/mesh.md)."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moteseal.mesh import wire

EDITIONS = range(1, 1 << 32)
GRANT_SIZE = 29

_TAG, _PAD, _NODE_KEY = range(6, 9)


@dataclass(frozen=True)
class Edition:
    """What a station needs to hand out the keys of a recovery."""

    number: int
    network_key: bytes = field(repr=False)
    grants: Mapping[int, bytes] = field(repr=False)  # by address


def node_key(root_key: bytes, edition: int) -> bytes:
    return wire.cmac(root_key, _NODE_KEY, edition.to_bytes(4))


def grant(root_key: bytes, edition: int, network_key: bytes) -> bytes:
    """The pad depends on the edition alone, so an edition must have only one network key."""
    number = edition.to_bytes(4)
    pad = wire.cmac(root_key, _PAD, number)
    body = number + bytes(a ^ b for a, b in zip(network_key, pad, strict=True))
    return bytes([wire.GRANT]) + body + wire.cmac(root_key, _TAG, body)[: wire.TAG_SIZE]


def grant_all(edition: int, network_key: bytes, root_keys: Mapping[int, bytes]) -> Edition:
    grants = {address: grant(root, edition, network_key) for address, root in root_keys.items()}
    return Edition(edition, network_key, grants)
