"""Learns what a command's targets did, from the station and through a gateway that may lie."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeGuard
from urllib.parse import urlsplit

from cryptography import x509

from moteseal.certificates import parse_crl
from moteseal.certificates.anchor import TrustAnchor
from moteseal.certificates.signatures import check_signature
from moteseal.certificates.source import KeySource, locate_keys
from moteseal.command import wire
from moteseal.errors import InputError, NotAuthenticError, Reason, RefusedError, UncheckedError
from moteseal.fleet import Fleet
from moteseal.fleet.folder import REGISTRY
from moteseal.mesh import statements
from moteseal.mesh.membership import ADDRESSES
from moteseal.mesh.outcomes import Inquiry, Lookup, SignedOutcome, name_of, objection
from moteseal.report import Sign1, check_name
from moteseal.support.defaults import TIMEOUT_SECONDS
from moteseal.support.transport import Transport
from moteseal.support.transport.exchange import NotFoundError

_POLL_SECONDS = 0.5
_RECALL_SECONDS = 10.0
_EXCHANGE_SECONDS = 10.0
_MALFORMED = "the station's statement is malformed"


class UnknownCommandError(NotAuthenticError):
    """The station states that it has not logged the command."""


@dataclass(frozen=True)
class Outcomes:
    """The targets of one command, by name. A silent one may have acted, or may yet."""

    acted: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """With the reason."""
    silent: list[str] = field(default_factory=list)
    report: bytes | None = None
    """The COSE_Sign1 of the only target, if it was checked against that node's certificate."""

    @property
    def all_acted(self) -> bool:
        return bool(self.acted) and not self.refused and not self.silent


def _is_fleet(location: str | Path) -> TypeGuard[Path]:
    return isinstance(location, Path) and (location / REGISTRY).exists()


def has_mesh(keys: str | Path) -> bool:
    """Whether that source of certificates says so of its fleet. Raises InputError."""
    if _is_fleet(location := locate_keys(keys)):
        with Fleet(location) as fleet:
            return fleet.aggregation.has_mesh
    with closing(Transport(_EXCHANGE_SECONDS)) as transport:
        return KeySource(location, transport).has_mesh()


class Certificates:
    """The fleet's certificates and CRL, from a key server, exported certificates or its folder."""

    def __init__(self, keys: str | Path, ca: x509.Certificate, *, insecure: bool = False) -> None:
        location, self._anchor, self._insecure = locate_keys(keys), TrustAnchor(ca), insecure
        with ExitStack() as stack:
            transport = stack.enter_context(closing(Transport(TIMEOUT_SECONDS)))
            self._source = KeySource(location, transport)
            self._crl = self._anchor.open_crl(parse_crl(self._source.get_crl()))
            self._fleet = stack.enter_context(Fleet(location)) if _is_fleet(location) else None
            self.close = stack.pop_all().close

    def check_station(self, serial: int) -> None:
        self._crl.check(serial, "the station", datetime.now(UTC))

    def check_report(self, report: Sign1, node: str) -> None:
        found = self._fleet.find(node) if self._fleet else None
        certificate = found.certificate if found else self._source.certificate(node)
        self._anchor.check_issued(certificate, node)
        check_signature(report, certificate, insecure=self._insecure)
        self._crl.check(certificate.serial_number, node, now := datetime.now(UTC))
        self._anchor.check_validity(certificate, node, now)


class Inquirer:
    """`ask` carries a question to the station. It raises NotFoundError where there is none to ask.

    Without `certificates` it takes the station's word for everything, and knows of no revocation.
    """

    def __init__(
        self,
        ask: Callable[[bytes], bytes],
        ca: x509.Certificate,
        certificates: Certificates | None = None,
    ) -> None:
        self._ask, self._ca, self._certificates = ask, ca, certificates

    def address_of(self, node: str) -> int:
        match self._facts(Lookup(check_name(node)).encode()):
            case {"address": int(address)} if address in ADDRESSES:
                return address
        raise InputError(f"the station has no node named {node}, or it is revoked")

    def outcomes(self, frame: bytes, node: str | None = None, *, recall: bool = False) -> Outcomes:
        """As they stand now. `node` is the name of the only target, if the sender knows it."""
        parsed, command = wire.parse(frame), name_of(frame)
        assert isinstance(parsed, wire.Command)
        pages = list(self._pages(command, recall=recall))
        try:
            rows = {check_name(name): told for page in pages for name, *told in page["nodes"]}
            report = bytes.fromhex(pages[0]["report"] or "")
            if parsed.target == wire.EVERYONE or parsed.target.is_cluster:
                return _sorted_out(rows)
        except (InputError, LookupError, TypeError, ValueError):
            raise NotAuthenticError(_MALFORMED) from None
        if len(rows) > 1 or (node and rows.keys() - {node}):
            raise RefusedError(Reason.WRONG_NODE, "the station answers for another node")
        if not rows:
            return Outcomes(silent=[node] if node else [])
        [(node, (outcome, _))] = rows.items()
        if outcome is None or self._certificates is None:
            return _sorted_out(rows)
        try:
            signed = SignedOutcome.parse((envelope := Sign1.parse(report)).payload)
        except InputError:
            raise RefusedError(Reason.MALFORMED, f"{node} has not signed its answer") from None
        if (signed.node, signed.command) != (node, command):
            raise RefusedError(Reason.WRONG_NODE, "the answer is of another node or command")
        self._certificates.check_report(envelope, node)
        return _sorted_out({node: [signed.outcome, signed.result]}, report)

    def await_outcomes(
        self,
        frame: bytes,
        seconds: float,
        node: str | None = None,
        send_again: Callable[[], object] = lambda: None,
    ) -> Outcomes:
        """Until every target has answered, or the time is up.

        When answers stop coming it has the silent nodes asked again. If none has come, it also
        calls `send_again`. Raises UncheckedError if the station was never heard.
        """
        stirred = began = time.monotonic()
        known: Outcomes | None = None
        while True:
            is_last, before = time.monotonic() - began >= seconds, known
            has_stalled = time.monotonic() - stirred >= _RECALL_SECONDS
            try:
                known = self.outcomes(frame, node, recall=has_stalled)
                if has_stalled and not (known.acted or known.refused or is_last):
                    send_again()
            except UnknownCommandError:  # it may still be in the gateway's spool
                if is_last:
                    raise
            except UncheckedError as error:
                is_final = isinstance(error, NotFoundError) or error.reason != Reason.UNAVAILABLE
                if is_final or (is_last and known is None):
                    raise
            if known and (is_last or not known.silent):
                return known
            if has_stalled or known != before:
                stirred = time.monotonic()
            time.sleep(_POLL_SECONDS)

    def _pages(self, command: bytes, *, recall: bool) -> Iterator[Any]:
        after = ""
        for _ in ADDRESSES:
            match page := self._facts(Inquiry(command, after, recall and not after).encode()):
                case None:
                    detail = "the station has no such command; is the key of this fleet?"
                    raise UnknownCommandError(detail)
                case {"more": False}:
                    yield page
                    return
                case {"nodes": [*_, [str(after), _, _]]} if after.isascii():
                    yield page
                case _:
                    break
        raise NotAuthenticError(_MALFORMED)

    def _facts(self, question: bytes) -> Any:
        facts, serial = statements.open_statement(self._ask(question), question, self._ca)
        if self._certificates:
            self._certificates.check_station(serial)
        return facts


class ThroughGateway:
    """Carries questions, for an Inquirer. Only the host and port of the coap:// `url` count."""

    def __init__(self, url: str, timeout: float = TIMEOUT_SECONDS) -> None:
        self._url = f"coap://{urlsplit(url).netloc}/station"
        self._transport = Transport(min(timeout, _EXCHANGE_SECONDS))

    def __call__(self, question: bytes) -> bytes:
        try:
            return self._transport.get(f"{self._url}?{question.hex()}", statements.MAX_SIZE)
        except UncheckedError as error:
            detail = error.detail.replace(f"?{question.hex()}", "")
            raise type(error)(error.reason, detail) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()


def _sorted_out(rows: dict[str, list[Any]], report: bytes | None = None) -> Outcomes:
    outcomes = Outcomes(report=report)
    for node, (outcome, result) in sorted(rows.items()):
        if outcome is None:
            outcomes.silent.append(node)
        elif reason := objection(int(outcome), int(result)):
            outcomes.refused[node] = reason
        else:
            outcomes.acted.append(node)
    return outcomes
