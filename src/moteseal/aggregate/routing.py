"""Where a radio frame goes (docs/formats/README.md). It takes any bytes, and checks no tag."""

from collections.abc import Mapping

from moteseal.aggregate import wire

_FIRST_BYTES = range(wire.OFFER, wire.LATER_VERSIONS.stop)
_KINDS_FOR_STATION, _KINDS_OF_ORDERS = range(4), range(8, 16)


def _has_kind(frame: bytes, kinds: range) -> bool:
    return 3 <= len(frame) <= wire.FRAME_MAX and frame[0] in _FIRST_BYTES and frame[0] % 16 in kinds


def is_for_station(frame: bytes) -> bool:
    """Whether it is an offer, an aggregate, a single or a status, in any version."""
    return _has_kind(frame, _KINDS_FOR_STATION)


def order_address(frame: bytes) -> int | None:
    """The node that an order of any version is for. None for another frame."""
    return int.from_bytes(frame[1:3]) if _has_kind(frame, _KINDS_OF_ORDERS) else None


def cluster_of(frame: bytes, cluster_by_address: Mapping[int, int]) -> int | None:
    """The only cluster whose records `Station.receive` can need, which may not exist.

    None if any station refuses the frame unread, or it is the offer of an unknown node.
    """
    if not is_for_station(frame) or frame[0] not in range(wire.OFFER, wire.STATUS + 1):
        return None
    number = int.from_bytes(frame[1:3])
    return cluster_by_address.get(number) if frame[0] == wire.OFFER else number
