"""A fleet as one ZIP file. docs/formats/keys.md gives the format."""

import io
import json
import time
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from moteseal import files
from moteseal.errors import InputError, naming
from moteseal.fleet.folder import CERTIFICATE, KEY, REGISTRY

MAX_SIZE = 1 << 28
"""Of the file, and of each member."""

_FORMAT, _VERSION = "moteseal backup", 1
_MANIFEST = "backup.json"
_MAX_MANIFEST_SIZE = 4096
_UNUSABLE = "the backup is damaged, or is not from `moteseal fleet backup`"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class Backup:
    created: int
    """In seconds since 1970."""
    contents: dict[str, bytes] = field(repr=False)
    """The fleet's files, by name."""


def encode_backup(backup: Backup) -> bytes:
    manifest = {"format": _FORMAT, "version": _VERSION, "created": backup.created}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {_MANIFEST: json.dumps(manifest).encode(), **backup.contents}.items():
            if len(content) > MAX_SIZE:
                raise InputError(f"{name} is over the {MAX_SIZE:,} bytes that a backup holds")
            member = zipfile.ZipInfo(name, time.gmtime(backup.created)[:6])
            member.external_attr = files.SECRET_MODE << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_backup(path: Path) -> Backup:
    encoded = files.read_file(path, MAX_SIZE)
    with naming(path):
        try:
            with zipfile.ZipFile(io.BytesIO(encoded)) as archive:
                created = _read_manifest(archive)
                names = CERTIFICATE, KEY, REGISTRY
                return Backup(created, {name: _read(archive, name, MAX_SIZE) for name in names})
        except _DAMAGE:
            raise InputError(_UNUSABLE) from None


def _read_manifest(archive: zipfile.ZipFile) -> int:
    manifest = json.loads(_read(archive, _MANIFEST, _MAX_MANIFEST_SIZE))
    if manifest["format"] != _FORMAT:
        raise InputError(_UNUSABLE)
    if (version := manifest["version"]) > _VERSION:
        raise InputError(
            f"this backup has version {version}, but this moteseal reads up to {_VERSION};"
            " upgrade moteseal"
        )
    return int(manifest["created"])


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    member = archive.getinfo(name)
    known = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not known or member.file_size > limit:
        raise InputError(_UNUSABLE)
    with archive.open(member) as file:
        return file.read(member.file_size)  # a bare read() would inflate more than was declared
