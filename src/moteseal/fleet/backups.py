"""Backs a fleet up, and restores it so that nothing it has forgotten is reused or revived.

A backup has no node's secret, so no generation can be exported twice. A restore revokes every
certificate and ends every user's key that may have been issued since.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from moteseal.certificates import (
    MAX_CERTIFICATE_SIZE,
    crl_number,
    load_certificate,
    load_crl,
    load_folder,
)
from moteseal.certificates.revoked_serials import RevokedSerials
from moteseal.errors import InputError, naming
from moteseal.fleet import editions, rounds
from moteseal.fleet.backup_file import Backup, encode_backup, load_backup
from moteseal.fleet.certifying import serials_since
from moteseal.fleet.clustering import Clustering
from moteseal.fleet.crls import Crl, sign_next_crl
from moteseal.fleet.folder import CERTIFICATE, KEY, REGISTRY, new_fleet
from moteseal.fleet.meanings import Meanings
from moteseal.fleet.registry import Registry
from moteseal.fleet.soundness import check_sound, is_sound
from moteseal.fleet.store import Store
from moteseal.fleet.users import end_every_key
from moteseal.keys import Passphrase, load_public_key
from moteseal.keys.loading import needs_passphrase, parse_secret_key
from moteseal.mesh.site import Site, load_site
from moteseal.support import files


def back_up(store: Store, path: Path) -> None:
    with files.new_files({path: files.SECRET_MODE}) as drafts:
        backup = _snapshot(store)
        authority = load_public_key(store.directory / CERTIFICATE)
        drafts[path].write_bytes(encode_backup(backup, authority, _locked(store, backup)))


def restore(
    path: Path, directory: Path, passphrase: Passphrase, crl: Path | None, site: Path | None
) -> None:
    """`path` is a backup, or the folder of a plain copy."""
    if path.is_dir():
        with closing(Store(path, passphrase)) as copy:
            backup = _snapshot(copy)
    else:
        backup = load_backup(path, partial(parse_secret_key, passphrase=passphrase))
    if time.time() < backup.created:
        raise InputError(f"{path} was made later than it is now; set this machine's clock")
    with new_fleet(directory) as draft, _naming_members(draft, path):
        for name, content in backup.contents.items():
            (draft / name).write_bytes(content)
        with closing(Store(draft, passphrase)) as store, store.writing() as registry:
            if not is_sound(registry):
                raise InputError(f"{path}: the registry in this backup is damaged")
            later = [_later_crl(store, registry, crl)] if crl else []
            seen = [each.serial_number for each in load_folder(crl.parent / "certs")] if crl else []
            if site:
                exported = _own_site(store, registry, site)
                registry.raise_edition(exported.edition_number)
                rounds.catch_up(registry, exported.schedules)
                Meanings(registry).remember(exported.channels_by_digest.values())
                later += [] if exported.crl is None else [exported.crl]
                seen += exported.serials.values()
            _revoke_again(store, registry, later, seen)
            editions.replace_if_revoked(store, registry)
            end_every_key(store, registry)


def _snapshot(store: Store) -> Backup:
    authority = load_certificate(store.directory / CERTIFICATE)
    with store.reading_any_copy() as registry:
        store.check_authority(registry, authority)
        check_sound(store, registry)
        image = registry.image()
    contents = {
        CERTIFICATE: files.read_file(store.directory / CERTIFICATE, MAX_CERTIFICATE_SIZE),
        KEY: files.read_file(store.directory / KEY, MAX_CERTIFICATE_SIZE),
        REGISTRY: _without_node_secrets(image, store.directory / REGISTRY),
    }
    return Backup(int(time.time()), contents)


def _locked(store: Store, backup: Backup) -> bytes:
    """The authority's key under its own passphrase, or else under the one that was given."""
    with naming(store.directory / KEY):
        if needs_passphrase(backup.contents[KEY]):
            return backup.contents[KEY]
    passphrase = store.passphrase() if callable(store.passphrase) else store.passphrase
    if not passphrase:
        raise InputError("a backup needs a passphrase that is not empty")
    return store.authority.key.pem(passphrase)


@contextmanager
def _naming_members(draft: Path, backup: Path) -> Iterator[None]:
    """The draft is gone by the time that an error is shown."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace(str(draft), str(backup))) from None


def _without_node_secrets(image: bytes, source: Path) -> bytes:
    try:
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            copy.deserialize(image)
            # VACUUM leaves no trace of them in free space.
            copy.executescript(
                "PRAGMA temp_store = MEMORY; UPDATE keys SET sealed_secret = NULL; VACUUM"
            )
            return copy.serialize()
    except sqlite3.Error as error:
        raise InputError(f"{source}: {error}") from None


def _later_crl(store: Store, registry: Registry, path: Path) -> Crl:
    crl = load_crl(path)
    if not crl.is_signature_valid(store.authority.key.public_key.cryptography):
        raise InputError(f"{path} is not signed by the authority in the backup")
    if crl_number(crl) < crl_number(registry.crl()):
        raise InputError(f"{path} is older than the backup; give the latest CRL")
    return crl


def _own_site(store: Store, registry: Registry, path: Path) -> Site:
    site = load_site(path)
    if site.secret != store.master(registry).station_secret():
        raise InputError(f"{path} is the site of another fleet")
    return site


def _revoke_again(
    store: Store, registry: Registry, later: Sequence[Crl], seen: Sequence[int]
) -> None:
    keys = registry.keys_by_serial()
    for revoked in map(RevokedSerials.of, later):
        for serial, key in keys.items():
            if serial in revoked:
                registry.revoke(key)
    sign_next_crl(
        store.authority, registry, later=later, forgotten=[serials_since(keys)], seen=seen
    )
    Clustering(registry).settle()
