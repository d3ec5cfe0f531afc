"""Signs a fleet's CRLs. Each revokes all that the one before it did."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from cryptography import x509

from moteseal.certificates import crl_number
from moteseal.certificates.revoked_serials import RevokedSerials, ranges_of
from moteseal.errors import InputError
from moteseal.fleet.authority import Authority
from moteseal.fleet.registry import Registry
from moteseal.support.defaults import CRL_DAYS

Crl = x509.CertificateRevocationList


def sign_next_crl(
    authority: Authority,
    registry: Registry,
    days: int | None = None,
    *,
    later: Sequence[Crl] = (),
    forgotten: Iterable[range] = (),
    seen: Iterable[int] = (),
    also: Iterable[int] = (),
) -> Crl:
    """After a restore, it also follows the `later` CRLs, and revokes the `forgotten` serials.

    Other software ignores ranges, so the `seen` serials that lie in one are also listed. Those in
    `also` are no node's, and are listed from now on.
    """
    old = registry.crl()
    if days is None:
        end = old.next_update_utc
        days = (end - old.last_update_utc).days if end else CRL_DAYS
    earlier = (old, *later)
    ranges, now = (*ranges_of(old), *forgotten), datetime.now(UTC)
    times = {serial: now for serial in seen if any(serial in each for each in ranges)}
    times |= dict.fromkeys(also, now)
    times |= registry.revocations()
    times |= {entry.serial_number: entry.revocation_date_utc for crl in earlier for entry in crl}
    number = max(map(crl_number, earlier))
    new = authority.sign_crl(times.items(), number, days, ranges)
    registry.set_crl(new)
    return new


def was_restored(registry: Registry) -> bool:
    return bool(ranges_of(registry.crl()))


def check_follows(ours: Crl, published: Crl) -> None:
    """Refuses to take a revocation back, as a fleet that comes from an older copy would."""
    revoked = RevokedSerials.of(ours)
    if any(entry.serial_number not in revoked for entry in published):
        raise InputError("it has revocations that this fleet lacks; see `fleet restore --help`")
