"""Transactions on a fleet's folder. The authority's key is read only when one needs it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey

from moteseal.certificates import load_certificate, to_pem
from moteseal.errors import InputError
from moteseal.fleet.authority import Authority
from moteseal.fleet.folder import CERTIFICATE, CRL, KEY, REGISTRY, finish_new_fleet
from moteseal.fleet.lineage import Lineage
from moteseal.fleet.master import Master
from moteseal.fleet.registry import SCHEMA, Registry
from moteseal.keys import Passphrase, load_secret_key
from moteseal.support import files
from moteseal.support.database import Database


class Store:
    def __init__(self, directory: Path, passphrase: Passphrase) -> None:
        finish_new_fleet(directory)
        registry = directory / REGISTRY
        if not registry.is_file() or not registry.stat().st_size:
            raise InputError(f"{directory} holds no fleet; `moteseal fleet init` makes one")
        self.directory = directory
        self.passphrase = passphrase
        self._database = Database(registry, SCHEMA)
        self._own_changes = 0
        # A reader may not be allowed to write, and any other fault shows in what follows.
        with suppress(InputError, OSError):
            self._write_crl()

    def close(self) -> None:
        self._database.close()

    @cached_property
    def authority(self) -> Authority:
        key = load_secret_key(self.directory / KEY, passphrase=self.passphrase)
        return Authority(load_certificate(self.directory / CERTIFICATE), key)

    @contextmanager
    def reading(self) -> Iterator[Registry]:
        lineage = self._lineage()
        with self.reading_any_copy() as registry:
            lineage.check(_changes(registry))
            yield registry

    @contextmanager
    def reading_any_copy(self) -> Iterator[Registry]:
        with self._database.reading() as connection:
            yield Registry(connection)

    @contextmanager
    def writing(self) -> Iterator[Registry]:
        authority = self.authority  # any prompt comes before the lock is taken
        with self._database.writing() as connection:
            registry = Registry(connection)
            self.check_authority(registry, authority.certificate)
            lineage, changes = self._lineage(), _changes(registry)
            lineage.check(changes)
            yield registry
            lineage.mark()
            connection.exec_driver_sql(f"PRAGMA user_version = {changes + 1}")
        self._own_changes += 1
        lineage.witness(changes + 1)
        self._write_crl()

    def changes_by_others(self) -> int:
        with self.reading_any_copy() as registry:
            return _changes(registry) - self._own_changes

    def adopt(self) -> None:
        """Takes a copy for the fleet itself, unless this machine knows of later changes."""
        lineage = self._lineage()
        with self.reading_any_copy() as registry:
            lineage.check_not_behind(_changes(registry))
        lineage.mark()

    def check_authority(self, registry: Registry, certificate: x509.Certificate) -> None:
        key = certificate.public_key()
        if not (isinstance(key, EllipticCurvePublicKey) and registry.crl().is_signature_valid(key)):
            raise InputError(f"{self.directory}: the registry belongs to another authority")

    def master(self, registry: Registry) -> Master:
        public, sealed = registry.master()
        return Master(self.authority.unseal(sealed, public), registry.edition())

    def _lineage(self) -> Lineage:
        return Lineage.of(self.directory, self.directory / CERTIFICATE)

    def _write_crl(self) -> None:
        """Whoever checks against ca.pem looks for the CRL beside it."""
        path = self.directory / CRL
        with files.locked(self.directory), self.reading() as registry:
            current = to_pem(registry.crl())
            if not path.exists() or path.read_bytes() != current:
                files.replace_durably(path, current)


def _changes(registry: Registry) -> int:
    return int(registry.connection.exec_driver_sql("PRAGMA user_version").scalar_one())
