"""Verifies what gateways send, and stores it. See docs/operating/station.md."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import sqlalchemy as sql

from moteseal.aggregate import Outcome, Refusal, Station, cluster_of, wire
from moteseal.aggregate.site import Site
from moteseal.certificates import to_der
from moteseal.client.refusals import Reason, RefusedError
from moteseal.database import reading, writing
from moteseal.errors import InputError
from moteseal.gateway.receipts import Route, Status
from moteseal.report import to_microseconds
from moteseal.report.bundle import is_bundle
from moteseal.station.messages import Message, Order, Outgoing, Receipt
from moteseal.station.store import queues
from moteseal.station.store.batch import Batch, Roster
from moteseal.station.store.ledgers import DamagedLedgerError, Held, Ledgers, SiteChangedError
from moteseal.station.store.reports import store_failures, store_reports
from moteseal.station.trust import SignedReport, Trust, TryLaterError

__all__ = ["DamagedLedgerError", "Ingest", "SiteChangedError"]

_Checked = TypeVar("_Checked")


class Ingest:
    """One worker's way into the database, for one thread.

    When the database fails, a method raises InputError and may be called again. The commit may
    even so have happened, and then the messages of that batch come back as duplicates.
    With `outbox`, every new reading also waits for `claim` and `done`.
    """

    def __init__(
        self,
        engine: sql.Engine,
        site: Site,
        trust: Trust,
        *,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        outbox: bool = False,
    ) -> None:
        self._engine, self._site, self._trust = engine, site, trust
        self._clock, self._outbox = clock, outbox
        self._authority = to_der(trust.authority) if trust.authority else None
        self._roster = Roster(site)
        self._numbers = {cluster.number for cluster in site.clusters}
        self._ledgers = Ledgers(site)
        self._nowhere = Station(site.secret, [], {})  # says what is wrong with a stray frame
        self._ticked = 0
        now = clock()
        with writing(engine) as connection:
            self._ledgers.adopt_site(connection, to_microseconds(now), site.round_at(now))

    @property
    def has_damage(self) -> bool:
        """Whether some cluster's ledger did not open when last needed. For any thread."""
        return bool(self._ledgers.damaged)

    def take(self, messages: Sequence[Message]) -> list[Receipt]:
        """One transaction. When it returns, all that it calls stored or duplicate is on disk."""
        payloads: dict[Route, dict[int, bytes]] = {route: {} for route in Route}
        for at, message in enumerate(messages):
            payloads[message.route][at] = bytes(message.payload)
        # Signatures are slow and may need the key server, so no lock is held for them.
        receipts: dict[int, Receipt] = {}
        reports = _check(self._check_reports, payloads[Route.REPORTS], receipts)
        failures = _check(self._trust.check_failure, payloads[Route.FAILURES], receipts)
        revoked = self._trust.revoked()
        routes = self._route(payloads[Route.FRAMES], revoked, receipts)
        if reports or failures or routes:
            with writing(self._engine) as connection:
                held = self._ledgers.hold(connection, sorted(set(routes.values())))
                now = self._clock()  # after the wait for locks
                batch = Batch(self._roster, now, outbox=self._outbox)
                round_ = self._site.round_at(now)
                for at, cluster in routes.items():
                    frame = payloads[Route.FRAMES][at]
                    receipts[at] = (
                        _receive(held[cluster], frame, round_, revoked, batch)
                        if cluster in held
                        else _without_ledger(cluster)
                    )
                receipts |= store_reports(connection, batch, reports, self._authority)
                receipts |= store_failures(connection, batch.now, failures)
                self._ledgers.save(connection, held.values())
                batch.write(connection)
            self._ledgers.keep(held)
        return [receipts[at] for at in range(len(messages))]

    def tick(self) -> list[bytes]:
        """Call it every second or so. The first worker to do so in a round gets its orders."""
        now = self._clock()
        round_ = self._site.round_at(now)
        if round_ == self._ticked:
            return []
        with writing(self._engine) as connection:
            queues.prune(connection, self._oldest_order())
        batch = Batch(self._roster, now, outbox=self._outbox)
        with writing(self._engine) as connection:
            held = self._ledgers.hold_due(connection, round_)
            for one in held.values():
                batch.add_outcome(one, one.station.advance(round_), round_)
            self._ledgers.save(connection, held.values())
            batch.write(connection)
        self._ledgers.keep(held)
        self._ticked = round_
        return batch.orders

    def orders_since(self, cursor: int = 0) -> list[Order]:
        """The next recent orders of all workers. The last one's ID is the next cursor."""
        with reading(self._engine) as connection:
            return queues.orders_since(connection, cursor, self._oldest_order())

    def claim(self, limit: int) -> list[Outgoing]:
        """The oldest of the outbox. Any that is not `done` within a minute is given out again."""
        with writing(self._engine) as connection:
            return queues.claim(connection, limit, to_microseconds(self._clock()))

    def done(self, ids: Collection[int]) -> None:
        with writing(self._engine) as connection:
            queues.forget(connection, ids)

    def _check_reports(self, message: bytes) -> list[SignedReport]:
        if is_bundle(message):
            return self._trust.check_bundle(message)
        return [self._trust.check_report(message)]

    def _oldest_order(self) -> int:
        """The protocol repeats an order that still matters."""
        return to_microseconds(self._clock() - max(2 * self._site.period, timedelta(minutes=1)))

    def _route(
        self, frames: Mapping[int, bytes], revoked: Collection[int], receipts: dict[int, Receipt]
    ) -> dict[int, int]:
        """The cluster of each frame. One that has none gets its receipt."""
        routes = {}
        for at, frame in frames.items():
            cluster = cluster_of(frame, self._roster.cluster_at)
            if (offer := wire.parse_offer(frame)) and offer.address in revoked:
                detail = f"the key of {self._site.names[offer.address]} is revoked"
                receipts[at] = Receipt(Status.REFUSED, Reason.REVOKED.value, detail)
            elif cluster is not None and cluster in self._numbers:
                routes[at] = cluster
            else:
                receipts[at] = _receipt(self._nowhere.receive(frame, 1), 0)
        return routes


def _check(
    check: Callable[[bytes], _Checked], payloads: Mapping[int, bytes], receipts: dict[int, Receipt]
) -> dict[int, tuple[bytes, _Checked]]:
    """Those that pass. The others get their receipts."""
    passed = {}
    for at, payload in payloads.items():
        try:
            passed[at] = payload, check(payload)
        except RefusedError as error:
            receipts[at] = Receipt(Status.REFUSED, error.reason.value, error.detail)
        except TryLaterError as error:
            receipts[at] = Receipt(Status.LATER, error.reason.value, error.detail)
        except InputError as error:  # such as a certificate with a key of an unknown kind
            receipts[at] = Receipt(Status.LATER, Reason.UNAVAILABLE.value, str(error))
    return passed


def _receive(
    held: Held, frame: bytes, round_: int, revoked: Collection[int], batch: Batch
) -> Receipt:
    outcome = held.station.receive(frame, round_)
    authentic = outcome.readings
    outcome.readings = [each for each in authentic if each.address not in revoked]
    readings = batch.add_outcome(held, outcome, round_)
    if authentic and not readings:
        detail = "the frame has new readings only of revoked nodes"
        return Receipt(Status.REFUSED, Reason.REVOKED.value, detail, tuple(outcome.orders))
    return _receipt(outcome, readings)


def _without_ledger(cluster: int) -> Receipt:
    detail = f"the station cannot read its ledger of cluster {cluster}"
    return Receipt(Status.LATER, Reason.UNAVAILABLE.value, detail)


def _receipt(outcome: Outcome, readings: int) -> Receipt:
    refusal, orders = outcome.refusal, tuple(outcome.orders)
    if refusal is None or refusal is Refusal.REPLAYED:
        status = Status.STORED if refusal is None and outcome.changed.nodes else Status.DUPLICATE
        return Receipt(status, orders=orders, readings=readings)
    reason = refusal.name.lower().replace("_", "-")
    return Receipt(Status.REFUSED, reason, refusal.value, orders, readings)
