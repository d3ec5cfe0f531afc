"""Sees a week ahead that the authority, the CRL or a node's certificate will run out."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from cryptography import x509

from moteseal.errors import ClientError, moment
from moteseal.station.crl import CRL_REFRESH_SECONDS
from moteseal.station.signers import Signers

NOTICE = timedelta(days=7)

_LOOK_SECONDS = 3
_ASKED_AT_A_LOOK = 20


class Expiry:
    def __init__(
        self,
        authority: x509.Certificate,
        signers: Signers,
        clock: Callable[[], datetime],
        timer: Callable[[], float],
    ) -> None:
        self._authority, self._crl, self._signers = authority, signers.crl, signers
        self._clock, self._timer = clock, timer
        self._faults: dict[str, str] = {}
        self._looked_at = -math.inf
        self._asked_at: dict[str, float] = {}

    def faults(self) -> dict[str, str]:
        if self._timer() - self._looked_at >= _LOOK_SECONDS:
            now = self._clock()
            self._crl.refresh_after(_LOOK_SECONDS if self._of_crl(now) else CRL_REFRESH_SECONDS)
            self._faults = {
                "keys": self._crl.trouble and f"no new CRL: {self._crl.trouble}",
                "authority": self._of_authority(now),
                "crl": self._of_crl(now),
                "certificates": self._of_certificates(now),
            }
            self._looked_at = self._timer()
        return self._faults

    def _of_authority(self, now: datetime) -> str:
        start, end = self._authority.not_valid_before_utc, self._authority.not_valid_after_utc
        if now < start:
            return f"it starts at {moment(start)}; check this machine's clock"
        return f"it {ending(end, now)}, and cannot be renewed" if end - now < NOTICE else ""

    def _of_crl(self, now: datetime) -> str:
        crl = self._crl.revocations
        if crl is None:
            return "there is none"
        if is_near(crl.last_update, crl.next_update, now):
            return f"it {ending(crl.next_update, now)}; `moteseal fleet serve` renews it"
        return ""

    def _of_certificates(self, now: datetime) -> str:
        """Of the nodes that have been heard. One counts once the key source has no newer."""
        asked = self._asked_at
        ends = self._ending_certificates(now)
        for node in sorted(ends, key=lambda n: asked.get(n, -math.inf))[:_ASKED_AT_A_LOOK]:
            asked[node] = self._timer()
            with suppress(ClientError):
                self._signers.vouch(node, now, afresh=True)
        ends = self._ending_certificates(now) if ends else {}
        self._asked_at = {node: asked[node] for node in ends if node in asked}
        if not self._asked_at:
            return ""
        end, node = min((ends[node], node) for node in self._asked_at)
        return f"the first, of {node}, {ending(end, now)}; `moteseal fleet serve` renews them"

    def _ending_certificates(self, now: datetime) -> dict[str, datetime]:
        soon = now + NOTICE
        return {
            node: signer.valid_until
            for node, signer in self._signers.known()
            if signer.valid_until < soon
            and is_near(signer.valid_from, signer.valid_until, now)
            and not self._crl.lists(signer.serial)
        }


def is_near(start: datetime, end: datetime, now: datetime) -> bool:
    """What is made to last only days is renewed halfway, and is no fault before that."""
    return end - now < min(NOTICE, (end - start) / 3)


def ending(end: datetime, now: datetime) -> str:
    return f"{'ran' if end < now else 'runs'} out at {moment(end)}"
