"""What the desk does between batches: it reviews the hold, sums readings, and keeps watch."""

import math
import time
from collections import Counter

from moteseal.station.ingest import Ingest
from moteseal.station.messages import Receipt
from moteseal.station.metrics import Metrics
from moteseal.station.notices import Notices
from moteseal.station.review import Review
from moteseal.support.trouble import Trouble, log
from moteseal.wire.receipts import Status

_COUNT_SECONDS = 10
_EXPIRE_SECONDS = 3600


class Upkeep:
    """For the thread that uses `ingest`, but for `health` and `held`. Nothing here raises."""

    def __init__(self, ingest: Ingest, review: Review, metrics: Metrics) -> None:
        self._ingest, self._review, self._metrics = ingest, review, metrics
        self._notices, self._trouble = Notices(), Trouble("reviewing the hold")
        self._faults = ingest.faults()  # so that /health is right from its first answer
        self._counted_at, self._expired_at = time.monotonic(), -math.inf
        self._released, self._step_failed = 0, False
        self._summing, self._may_sum = Trouble("summing readings"), False

    @property
    def has_work(self) -> bool:
        return self._review.has_work or self._may_sum

    def health(self) -> dict[str, bool]:
        parts = {part: not fault for part, fault in self._faults.items()}
        return parts | {"hold": parts.get("hold", True) and not self._trouble.cause}

    def held(self) -> dict[str, int]:
        """How many messages, by reason."""
        reasons = Counter[str]()
        for (_, reason), count in self._ingest.census.counts.items():
            reasons[reason] += count
        return reasons

    def note(self, receipt: Receipt) -> None:
        if receipt.reason:
            self._metrics.unstored.labels(receipt.status.value, receipt.reason).inc()
            self._notices.note(receipt)

    def tick(self) -> None:
        """Call it every second or so."""
        try:
            self._tidy()
            self._review.begin_turn()
            self._faults = self._ingest.faults()
        except Exception as error:  # ingest goes on, and /health shows it
            self._trouble.note(error)
        else:
            if not self._step_failed:
                self._trouble.clear()
        self._step_failed, self._may_sum = False, True
        self._metrics.show_held(*self._ingest.census)
        self._notices.follow(self._faults)
        self._notices.flush()
        if self._released:
            log.warning("stored %s of the held messages", f"{self._released:,}")
            self._released = 0

    def step(self) -> None:
        if self._review.has_work:
            self._try_held()
        if self._may_sum:
            self._sum_up()

    def _sum_up(self) -> None:
        try:
            self._may_sum = self._ingest.sum_up()
        except Exception as error:
            self._may_sum = False
            self._summing.note(error)
        else:
            self._summing.clear()

    def _try_held(self) -> None:
        try:
            tried = self._review.step()
        except Exception as error:
            self._trouble.note(error)
            self._step_failed = True
            return
        for message, receipt in tried:
            self._metrics.count_message("hold", message.route, receipt.status)
            self._released += receipt.status is Status.STORED

    def _tidy(self) -> None:
        if time.monotonic() - self._expired_at >= _EXPIRE_SECONDS:
            self._metrics.expired.inc(self._ingest.expire_held())
            self._expired_at = time.monotonic()
        if time.monotonic() - self._counted_at >= _COUNT_SECONDS:
            self._ingest.count_held()
            self._counted_at = time.monotonic()
