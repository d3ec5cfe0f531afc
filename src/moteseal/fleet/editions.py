"""The editions of the keys that a site has. Each recovery begins one, and ends the one before.

An edition's number is a time, so that a fleet from an older backup repeats none.
"""

import time

from moteseal.aggregate.station_certificate import certify_station
from moteseal.certificates.revoked_serials import RevokedSerials
from moteseal.errors import InputError
from moteseal.fleet.authority import Authority
from moteseal.fleet.crls import sign_next_crl
from moteseal.fleet.master import Master
from moteseal.fleet.registry import Registry
from moteseal.fleet.store import Store
from moteseal.mesh.grants import EDITIONS
from moteseal.mesh.statements import WITNESS_SERIALS, Witness


def begin_next(store: Store, registry: Registry) -> None:
    ended = registry.edition()
    listed = (each.serial_number for each in registry.crl())
    forgotten = (WITNESS_SERIALS.index(serial) for serial in listed if serial in WITNESS_SERIALS)
    edition = max(max(ended, *forgotten, 0) + 1, int(time.time()))
    if edition not in EDITIONS:
        raise InputError("a recovery needs a date before 2106; check the clock")
    registry.raise_edition(edition)
    sign_next_crl(store.authority, registry, also=[WITNESS_SERIALS[ended]])


def replace_if_revoked(store: Store, registry: Registry) -> None:
    """After a restore. The CRL may tell of a recovery whose keys the fleet has forgotten."""
    if WITNESS_SERIALS[registry.edition()] in RevokedSerials.of(registry.crl()):
        begin_next(store, registry)


def witness_of(master: Master, authority: Authority) -> Witness:
    key, serial = master.witness_secret(), WITNESS_SERIALS[master.edition]
    public, issuer = key.public_key.cryptography, authority.key.cryptography
    return Witness(key, certify_station(public, authority.certificate, issuer, serial))
