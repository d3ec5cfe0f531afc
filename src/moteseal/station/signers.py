"""A station's resolver. Anyone can send it reports, so it paces what they make it ask for."""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from datetime import datetime

from cryptography import x509

from moteseal.certificates.anchor import TrustAnchor
from moteseal.certificates.resolver import SIGNERS_KEPT, Resolver, Signer
from moteseal.errors import ClientError, Reason, RefusedError, UncheckedError
from moteseal.report import Sign1
from moteseal.station.crl import PolledCrl
from moteseal.station.directory import RECHECK_SECONDS, Directory, TryLaterError
from moteseal.station.layouts import LayoutOwners


class Signers(Resolver):
    """A check raises RefusedError, or TryLaterError. `names` are those of the site's nodes."""

    def __init__(
        self,
        directory: Directory,
        anchor: TrustAnchor,
        crl: PolledCrl,
        names: Iterable[str],
        *,
        insecure: bool,
        timer: Callable[[], float],
    ) -> None:
        super().__init__(anchor, crl, insecure=insecure)
        self.crl = crl
        self._directory, self._names, self._timer = directory, frozenset(names), timer
        self._owners = LayoutOwners(directory, anchor, self._names, timer)
        self._signers: OrderedDict[str, Signer] = OrderedDict()
        self._refused: OrderedDict[str, float] = OrderedDict()

    def known(self) -> Iterable[tuple[str, Signer]]:
        return self._signers.items()

    def owner_of(self, layout: int) -> str:
        return self._owners.find(layout)

    def authenticate(
        self, envelope: Sign1, node: str, now: datetime, screened: Signer | None = None
    ) -> Signer:
        self.crl.refresh_after()
        try:
            return super().authenticate(envelope, node, now, screened)
        except (RefusedError, UncheckedError) as error:
            self._pause(node)
            raise _for_station(error) from None

    def vouch(self, node: str, now: datetime, *, afresh: bool) -> x509.Certificate:
        self.crl.refresh_after()
        try:
            certificate = super().vouch(node, now, afresh=afresh)
        except RefusedError as error:
            if afresh or node not in self._signers:
                self._pause(node)
            raise _for_station(error) from None
        if afresh:
            self._pause(node)
        return certificate

    def _known(self, node: str) -> Signer | None:
        return self._signers.get(node)

    def _download(self, node: str) -> Signer:
        """Keeps even one that will not pass, or each further report would ask for it again."""
        if self._is_paused(node):
            raise RefusedError(Reason.UNKNOWN_NODE, f"there is no certificate for {node}")
        is_stranger = node not in self._signers and node not in self._names
        try:
            with self._directory.for_stranger() if is_stranger else nullcontext():
                signer = self._issued(self._directory.certificate(node), node)
        except RefusedError as error:
            if error.reason == Reason.UNKNOWN_NODE and node not in self._names:
                raise
            # The directory is wrong or out of date, which is not the report's fault.
            raise TryLaterError(error.reason, error.detail) from None
        self._signers[node] = signer
        _trim(self._signers)
        return signer

    def _keep(self, node: str, signer: Signer) -> None:
        self._signers.move_to_end(node)

    def _is_paused(self, node: str) -> bool:
        return self._timer() - self._refused.get(node, -math.inf) < RECHECK_SECONDS

    def _pause(self, node: str) -> None:
        if not self._is_paused(node):
            self._refused[node] = self._timer()
            _trim(self._refused)


def _for_station(error: ClientError) -> ClientError:
    """Time may cure these two, while a weak curve stays weak."""
    curable = error.reason in (Reason.CRL_STALE, Reason.NOT_YET_VALID)
    return (TryLaterError if curable else RefusedError)(error.reason, error.detail)


def _trim(cache: OrderedDict[str, Signer] | OrderedDict[str, float]) -> None:
    if len(cache) > SIGNERS_KEPT:
        cache.popitem(last=False)
