"""The messages of one transaction, and what has become of each so far."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from moteseal.errors import ClientError, Reason
from moteseal.report.bundle import is_bundle
from moteseal.station import waits
from moteseal.station.dating import Arrival
from moteseal.station.directory import TryLaterError
from moteseal.station.messages import Message, Receipt, stored_receipt
from moteseal.station.store.hold import Entry
from moteseal.station.waits import Wait
from moteseal.wire.receipts import Status

_CURABLE = (Reason.UNKNOWN_NODE, Reason.EXPIRED)


class Intake:
    """A message goes by its place in `messages`."""

    def __init__(
        self, messages: Sequence[Message], arrivals: Sequence[Arrival], *, is_retry: bool = False
    ) -> None:
        self.messages, self.arrivals, self.is_retry = messages, arrivals, is_retry
        self.receipts: dict[int, Receipt] = {}
        self.site_is_behind = False
        self._waits: dict[int, Wait] = {}

    def entries(self) -> dict[int, Entry]:
        """Those that belong in the hold."""
        return {
            at: Entry(self.messages[at], self.arrivals[at], wait, self.receipts[at].reason)
            for at, wait in sorted(self._waits.items())
        }

    def stored_by_gateway(self) -> Counter[str]:
        stored = (at for at, receipt in self.receipts.items() if receipt.status is Status.STORED)
        return Counter(self.messages[at].gateway for at in stored)

    def note(self, at: int, receipt: Receipt, wait: Wait | None) -> None:
        if wait:
            self._waits[at] = wait
            receipt = receipt if wait.refused else replace(receipt, status=Status.HELD)
        self.receipts[at] = receipt

    def put_off(self, at: int) -> None:
        """The hold has no space for it, so its sender must not forget it."""
        receipt = self.receipts[at]
        detail = f"the station's hold is full, and {receipt.detail}"
        self.receipts[at] = replace(receipt, status=Status.LATER, detail=detail)

    def note_report(self, at: int, error: ClientError) -> None:
        """A bundle is never held. One false report would spoil it, and only its sender can still
        part the others."""
        message, receipt = bytes(self.messages[at].payload), _refusal(error)
        if not is_bundle(message):
            self.note(at, receipt, waits.wait_of_report(message, error))
        elif isinstance(error, TryLaterError) or error.reason in _CURABLE:
            self.receipts[at] = replace(receipt, status=Status.LATER)
        else:
            self.receipts[at] = receipt

    def note_failure(self, at: int, error: ClientError) -> None:
        self.note(at, _refusal(error), waits.wait_of_failure(error))

    def add_readings(self, at: int, count: int) -> None:
        """A message with something new counts as stored, unless the rest of it has to wait."""
        if count:
            receipt = self.receipts[at]
            total = receipt.readings + count
            stored = stored_receipt(total)
            self.receipts[at] = replace(receipt, readings=total) if at in self._waits else stored


def _refusal(error: ClientError) -> Receipt:
    return Receipt(Status.REFUSED, error.reason.value, error.detail)
