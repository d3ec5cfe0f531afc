"""What is checked of each message before any lock is taken. What fails gets its receipt."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from moteseal.aggregate.channels import slot_size
from moteseal.errors import ClientError, InputError, MotesealError, Reason, RefusedError
from moteseal.mesh import wire
from moteseal.mesh.findings import Refusal
from moteseal.mesh.station import ForStation
from moteseal.report import Batch
from moteseal.report.bundle import is_bundle
from moteseal.station import commanding, waits
from moteseal.station.intake import Intake
from moteseal.station.messages import Receipt
from moteseal.station.store.batch import Roster
from moteseal.station.trust import SignedFailure, SignedReport, Trust, TryLaterError
from moteseal.wire.receipts import Route, Status

_FRAMES_OF_CLUSTERS = range(0x50, 0x60)


class Checked(NamedTuple):
    """Each by its message's place."""

    reports: dict[int, tuple[bytes, list[SignedReport]]]
    batches: dict[int, tuple[int, Batch]]  # those of the reports that are, with their addresses
    failures: dict[int, tuple[bytes, SignedFailure]]
    frames: dict[int, ForStation]
    of_commands: dict[int, commanding.Matter]


class Checker:
    def __init__(self, roster: Roster, trust: Trust) -> None:
        self._roster, self._trust = roster, trust

    def check(self, intake: Intake) -> Checked:
        passed = Checked({}, {}, {}, {}, {})
        lone = {
            at: bytes(message.payload)
            for at, message in enumerate(intake.messages)
            if message.route is Route.REPORTS and not is_bundle(message.payload)
        }
        verdicts = dict(zip(lone, self._trust.check_reports(list(lone.values())), strict=True))
        checks: dict[Route, Callable[[int, bytes, Intake, Checked], None]] = {
            Route.REPORTS: partial(self._check_report, verdicts),
            Route.FAILURES: self._check_failure,
            Route.FRAMES: self._check_frame,
        }
        for at, message in enumerate(intake.messages):
            checks[message.route](at, bytes(message.payload), intake, passed)
        return passed

    def _check_report(
        self,
        verdicts: Mapping[int, SignedReport | MotesealError],
        at: int,
        message: bytes,
        intake: Intake,
        passed: Checked,
    ) -> None:
        try:
            if at not in verdicts:
                passed.reports[at] = message, self._trust.check_bundle(message)
                return
            if isinstance(signed := verdicts[at], MotesealError):
                raise signed
            if signed.batch is None:
                passed.reports[at] = message, [signed]
            elif (address := self._sender_of(signed.batch)) is not None:
                passed.reports[at], passed.batches[at] = (
                    (message, [signed]),
                    (address, signed.batch),
                )
            else:
                detail = f"{signed.batch.node} was exported after the site; export the site again"
                receipt = Receipt(Status.HELD, Refusal.UNKNOWN_CHANNELS.replace("_", "-"), detail)
                intake.note(at, receipt, waits.wait_of_batch(signed.digest))
                intake.site_is_behind = True
        except ClientError as error:
            intake.note_report(at, error)
        except InputError as error:  # such as a certificate with a key of an unknown kind
            intake.note_report(at, TryLaterError(Reason.UNAVAILABLE, str(error)))

    def _sender_of(self, batch: Batch) -> int | None:
        """None if the site cannot read the batch. Raises RefusedError if no site could."""
        channels = self._roster.site.channels_by_digest.get(batch.digest)
        if channels is None:
            return None
        try:
            batch.samples(slot_size(channels))
        except InputError as error:
            raise RefusedError(Reason.MALFORMED, str(error)) from None
        return self._roster.address_of.get(batch.node)

    def _check_failure(self, at: int, frame: bytes, intake: Intake, passed: Checked) -> None:
        try:
            passed.failures[at] = frame, self._trust.check_failure(frame)
        except RefusedError as error:
            intake.note_failure(at, error)

    def _check_frame(self, at: int, frame: bytes, intake: Intake, passed: Checked) -> None:
        try:
            if commanding.is_of_commands(frame):
                passed.of_commands[at] = commanding.check(self._roster.site, frame)
                return
            if frame and frame[0] in _FRAMES_OF_CLUSTERS:
                raise InputError("the frame is of release 0.1's clusters; flash its node again")
            message = wire.parse(frame)
            if isinstance(message, wire.Piece):
                raise InputError("a gateway must join the pieces of a report")
        except RefusedError as error:
            intake.receipts[at] = Receipt(Status.REFUSED, error.reason.value, error.detail)
            return
        except InputError as error:
            if wire.is_too_new(frame):
                receipt = Receipt(Status.HELD, "too-new", str(error))
                intake.note(at, receipt, waits.for_site(refused=False))
            else:
                intake.receipts[at] = Receipt(Status.REFUSED, Reason.MALFORMED.value, str(error))
            return
        if isinstance(message, wire.Notice):
            self._check_failure(at, message.frame, intake, passed)
        elif not isinstance(message, wire.Outcomes):
            passed.frames[at] = message
