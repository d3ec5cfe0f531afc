"""What gateways hand to the station, and what they get back."""

from dataclasses import dataclass
from functools import lru_cache

from moteseal.wire.receipts import Route, Status

BATCH_SIZE = 256
"""A busy server commits once it has this many messages."""


@dataclass(frozen=True, slots=True)
class Message:
    route: Route
    payload: bytes
    received: float | None = None
    """When the gateway says that it received it, in seconds since 1970. It may be any number."""
    gateway: str = ""
    """The name that its gateway gives itself, if any."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """What ingest made of a message. The desk tells the gateway a part of it."""

    status: Status
    reason: str = ""
    """Why it was not stored: one of a few words, such as `malformed`, fit to label a metric."""
    detail: str = ""
    """The same, as a line for people."""
    orders: tuple[bytes, ...] = ()
    """Messages that answer it. Each goes to the first node of its route, which is a sink."""
    readings: int = 0
    """How many it added."""
    node: str = ""
    """Whose status it acknowledges."""


@lru_cache
def stored_receipt(readings: int) -> Receipt:
    return Receipt(Status.STORED, readings=readings)


@dataclass(frozen=True, slots=True)
class Outgoing:
    """One node's verified readings of one moment, to republish."""

    id: int
    node: str
    payload: bytes
    """A JSON object."""
