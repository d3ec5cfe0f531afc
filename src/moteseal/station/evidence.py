"""Writes signed reports to a folder, for anyone to check with `verify` or `bundle verify`."""

import hashlib
import os
import shutil
import ssl
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sql

from moteseal.certificates import parse_certificate, to_pem
from moteseal.certificates.layouts import owner_of
from moteseal.errors import InputError
from moteseal.report import Batch, Sign1, check_name
from moteseal.report.bundle import is_bundle
from moteseal.station.listing import Listing, Row
from moteseal.station.queries import DATING, dating_of, read_channels, read_reports, read_signers
from moteseal.station.selection import Selection
from moteseal.station.snapshots import to_time
from moteseal.station.store.crls import load_crl
from moteseal.support.database import reading

MOST_ZIPPED = 2000

_INDEX_COLUMNS = ("node", "counter", "time", "received", "report", "certificate", "ca", *DATING)


def write_reports(engine: sql.Engine, selection: Selection, folder: Path) -> None:
    """The folder appears whole or not at all."""
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is never overwritten")
    target = folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".draft", f".{target.name}.", target.parent) as scratch:
        draft = Path(scratch, "folder")
        draft.mkdir()
        index = Listing(_INDEX_COLUMNS, _write_each(engine, selection, draft))
        with (draft / "index.csv").open("w", encoding="utf-8", newline="") as file:
            file.writelines(index.as_csv())
        draft.replace(target)


def zipped(engine: sql.Engine, selection: Selection) -> bytes:
    """The same folder, named `evidence`, as a ZIP file."""
    with TemporaryDirectory() as scratch:
        write_reports(engine, selection, folder := Path(scratch, "evidence"))
        return Path(shutil.make_archive(str(folder), "zip", scratch, folder.name)).read_bytes()


def _write_each(engine: sql.Engine, selection: Selection, folder: Path) -> Iterator[Row]:
    """Newest first, so that the plain names go to a node's present key and certificate."""
    authorities: dict[bytes, str] = {}
    for row in read_reports(engine, selection, newest_first=True):
        node = check_name(row.node)
        if is_bundle(row.message):
            home = Path("bundles", hashlib.sha256(row.message).hexdigest()[:32])
            if not (folder / home).exists():
                for der in read_signers(engine, row.message):
                    _place(
                        folder,
                        home / "certs" / f"{owner_of(parse_certificate(der))}.pem",
                        _pem(der),
                    )
                _place_crl(engine, folder, home, row.ca)
            name = home / "reports.bundle"
        else:
            home, name = Path(), Path("reports", node, f"{row.counter}.cose")
            _place_channels(engine, folder, row.message)
        report = _place(folder, name, row.message)
        certificate = _place(folder, home / "certs" / f"{node}.pem", _pem(row.certificate))
        if row.ca and row.ca not in authorities:
            authorities[row.ca] = _place_authority(engine, folder, row.ca, first=not authorities)
        times, ca = (to_time(row.time), to_time(row.received)), authorities.get(row.ca)
        yield node, row.counter, *times, report, certificate, ca, *dating_of(row)


def _place_authority(engine: sql.Engine, folder: Path, ca: bytes, *, first: bool) -> str:
    """`verify` looks for crl.pem beside ca.pem, so any further authority gets its own folder."""
    home = Path() if first else Path("authorities", hashlib.sha256(ca).hexdigest()[:16])
    _place_crl(engine, folder, home, ca)
    return _place(folder, home / "ca.pem", _pem(ca))


def _place_channels(engine: sql.Engine, folder: Path, message: bytes) -> None:
    """Without them, a batch's rows have no meaning. Other reports need none."""
    try:
        digest = Batch.parse(Sign1.parse(message).payload).digest
    except InputError:
        return
    name = Path("channels", f"{digest.hex()}.json")
    if not (folder / name).exists() and (description := read_channels(engine, digest)):
        _place(folder, name, description)


def _place_crl(engine: sql.Engine, folder: Path, home: Path, ca: bytes | None) -> None:
    with reading(engine) as connection:
        crl = load_crl(connection, ca) if ca else None
    if crl is not None:
        _place(folder, home / "crl.pem", to_pem(crl))


def _pem(der: bytes) -> bytes:
    return ssl.DER_cert_to_PEM_cert(der).encode()


def _place(folder: Path, name: Path, content: bytes) -> str:
    """Returns the name, with a digest added if other content had taken it."""
    if (folder / name).exists() and (folder / name).read_bytes() != content:
        name = name.with_stem(f"{name.stem}-{hashlib.sha256(content).hexdigest()[:16]}")
    if not (path := folder / name).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return name.as_posix()
