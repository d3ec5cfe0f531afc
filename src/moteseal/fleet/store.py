"""Transactions on a fleet's folder. The authority's key is read only when one needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey

from moteseal.certificates import load_certificate
from moteseal.database import Database
from moteseal.errors import InputError
from moteseal.fleet.authority import Authority
from moteseal.fleet.folder import CERTIFICATE, KEY, REGISTRY, finish_new_fleet
from moteseal.fleet.master import Master
from moteseal.fleet.registry import SCHEMA, Registry
from moteseal.keys import Passphrase, load_secret_key


class Store:
    def __init__(self, directory: Path, passphrase: Passphrase) -> None:
        finish_new_fleet(directory)
        registry = directory / REGISTRY
        if not registry.is_file() or not registry.stat().st_size:
            raise InputError(f"{directory} holds no fleet; `moteseal fleet init` makes one")
        self.directory = directory
        self._passphrase = passphrase
        self._database = Database(registry, SCHEMA)

    def close(self) -> None:
        self._database.close()

    @cached_property
    def authority(self) -> Authority:
        key = load_secret_key(self.directory / KEY, passphrase=self._passphrase)
        return Authority(load_certificate(self.directory / CERTIFICATE), key)

    @contextmanager
    def reading(self) -> Iterator[Registry]:
        with self._database.reading() as connection:
            yield Registry(connection)

    @contextmanager
    def writing(self) -> Iterator[Registry]:
        authority = self.authority  # any prompt comes before the lock is taken
        with self._database.writing() as connection:
            registry = Registry(connection)
            self.check_authority(registry, authority.certificate)
            yield registry

    def check_authority(self, registry: Registry, certificate: x509.Certificate) -> None:
        key = certificate.public_key()
        if not (isinstance(key, EllipticCurvePublicKey) and registry.crl().is_signature_valid(key)):
            raise InputError(f"{self.directory}: the registry belongs to another authority")

    def master(self, registry: Registry) -> Master:
        public, sealed = registry.master()
        return Master(self.authority.unseal(sealed, public))
