"""What a gateway does about each outcome in a true receipt."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from moteseal.errors import InputError
from moteseal.gateway.parcels import Parcel, Parcels
from moteseal.gateway.spool import Entry, Spool
from moteseal.mesh import wire
from moteseal.support.trouble import Trouble, log, one_line
from moteseal.wire.receipts import Outcome, Receipt, Status, digest_of

_NOT_TAKEN = Status.REFUSED, Status.LATER


class Settler:
    """For one event loop. Each of `watchers` is given every message with its own receipt."""

    def __init__(self, parcels: Parcels, url: str, on_order: Callable[[bytes], object]) -> None:
        self._parcels, self._on_order = parcels, on_order
        self.watchers: list[Callable[[bytes, Receipt], object]] = []
        self.delays = Trouble(f"{url} puts messages off")
        self.done: list[Entry] = []
        """Those that the station has, and that stay in their spools until `finish`."""
        self._untold: list[tuple[bytes, Outcome]] = []
        self._held_for = ""

    def settle(self, judged: Iterable[tuple[Parcel, Outcome]], now: float) -> None:
        """Does only what decides the next shipment, and leaves the rest to `finish`."""
        spoiled = list[Parcel]()
        for parcel, outcome in judged:
            if parcel.is_folded and outcome.status in _NOT_TAKEN:
                # One bad report spoils a bundle, and only the station can tell which it is.
                log.warning("sending a bundle's reports singly: %s", one_line(outcome.reason))
                spoiled.append(parcel)
                continue
            self._log(parcel, outcome)
            self._untold += [(entry.message, outcome) for entry in parcel.entries]
            if outcome.status in (Status.LATER, Status.BUSY):
                self._parcels.put_off(parcel, now)
            else:
                self._parcels.settled(parcel)
                self.done += parcel.entries
        for parcel in reversed(spoiled):
            self._parcels.unfold(parcel)

    def finish(self) -> None:
        forgotten: dict[Spool, list[int]] = {}
        for entry in self.done:
            forgotten.setdefault(entry.spool, []).append(entry.number)
        told, self._untold, self.done = self._untold, [], []
        for spool, numbers in forgotten.items():
            with suppress(InputError):  # the spool has logged it
                spool.forget(numbers)
        for message, outcome in told:
            self._tell(message, outcome)

    def reply(self, request: bytes, outcome: Outcome) -> None:
        """For a message that was never spooled."""
        if outcome.status in _NOT_TAKEN and not outcome.orders:
            log.warning("the station gave a node no reply: %s", one_line(outcome.reason))
        for order in outcome.orders:
            if request[0] not in (wire.INQUIRY, wire.LOOKUP) or order[0] == wire.DOWN:
                _call_back(self._on_order, order)
        self._tell(request, outcome)

    def _log(self, parcel: Parcel, outcome: Outcome) -> None:
        if not outcome.reason:  # as when very many of a shipment have one
            return
        reason = one_line(outcome.reason)
        if outcome.status is Status.LATER and self._parcels.due is None and not parcel.is_repeat:
            self.delays.note(reason)
        elif outcome.status is Status.REFUSED:
            log.warning("the station refused a message: %s", reason)
        elif outcome.status is Status.HELD and reason != self._held_for:
            log.warning("the station holds a message that it cannot check yet: %s", reason)
            self._held_for = reason

    def _tell(self, message: bytes, outcome: Outcome) -> None:
        receipt = Receipt(digest_of(message), *outcome)
        for watcher in self.watchers:
            _call_back(watcher, message, receipt)


def _call_back(callback: Callable[..., object], *arguments: object) -> None:
    try:
        callback(*arguments)
    except Exception:
        log.exception("a callback failed, and the uplink goes on")
