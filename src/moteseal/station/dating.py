"""At what time readings count: their node's, or else that of their receipt.

Every time here is in microseconds since 1970.
"""

from datetime import UTC, datetime
from typing import NamedTuple

from moteseal.report import to_microseconds

EARLIEST = to_microseconds(datetime(2001, 1, 1, tzinfo=UTC))
"""A clock that was never set counts from 1970, 1980 or 2000."""
SKEW = 300_000_000


class Dating(NamedTuple):
    time: int
    source: str | None = None
    """Whose time of receipt it is: `gateway` or `station`. None for the node's own time."""
    flag: str | None = None
    """`impossible`, if the node gave a time that cannot be true."""


class Arrival(NamedTuple):
    """When a message first came to the station, and what its gateway says."""

    at_station: int
    at_gateway: int | None
    gateway: str = ""

    def date(self, claimed: int | None, now: int, lead: int = 0) -> Dating:
        """`claimed` is the node's time, which may be `lead` ahead of the truth.

        Nothing vouches for a gateway, so its word never makes a node's time impossible.
        """
        gateway = self.at_gateway
        if gateway is not None and gateway > now + SKEW:
            gateway = None
        # The station's clock may have been set right while the message was held.
        latest = max(self.at_station, min(gateway or 0, now))
        if claimed is not None and EARLIEST <= claimed <= latest + lead + SKEW:
            return Dating(claimed)
        flag = None if claimed is None else "impossible"
        if gateway is None:
            return Dating(self.at_station, "station", flag)
        return Dating(min(gateway, now), "gateway", flag)


def arrival_of(received: float | None, now: int, gateway: str = "") -> Arrival:
    """`received` is the gateway's, in seconds. It may be any number."""
    if received is not None and EARLIEST <= received * 10**6 < 2**62:
        return Arrival(now, round(received * 10**6), gateway)
    return Arrival(now, None, gateway)
