"""What one worker counts for Prometheus. No label takes its value from a message."""

from collections.abc import Mapping
from typing import Literal

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from moteseal.wire.receipts import Route, Status

Door = Literal["coap", "mqtt", "hold"]

_COMMIT_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._messages = self._counter("messages", "Messages answered.", "door", "route", "status")
        self.unstored = self._counter("unstored", "Messages not stored.", "status", "reason")
        self.expired = self._counter("held_expired", "Doubtful messages dropped from the hold.")
        self.held_bytes = Gauge("moteseal_held_bytes", "The hold's size.", registry=self.registry)
        self._held = Gauge(
            "moteseal_held", "Messages in the hold.", ["room", "reason"], registry=self.registry
        )
        self._held_kinds: set[tuple[str, str]] = set()
        self.orders = self._counter("orders", "Replies to nodes, handed to gateways.")
        self.republished = self._counter("republished", "Publications that the broker accepted.")
        self.failed_commits = self._counter("failed_commits", "Batches that were not stored.")
        self.commit_seconds = Histogram(
            "moteseal_commit_seconds",
            "Time to check and store a batch.",
            buckets=_COMMIT_SECONDS,
            registry=self.registry,
        )

    def count_message(self, door: Door, route: Route, status: Status, count: int = 1) -> None:
        """Enumerations keep the number of series fixed, whatever arrives."""
        self._messages.labels(door, route.value, status.value).inc(count)

    def show_held(self, counts: Mapping[tuple[str, str], int], size: int) -> None:
        self.held_bytes.set(size)
        self._held_kinds.update(counts)
        for kind in self._held_kinds:
            self._held.labels(*kind).set(counts.get(kind, 0))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"moteseal_{name}", meaning, labels, registry=self.registry)
