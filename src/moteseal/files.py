"""Reading small files, and writing files so that none is ever seen half-written."""

import errno
import fcntl
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from moteseal.errors import InputError

SECRET_MODE = 0o600
PUBLIC_MODE = 0o666  # less the umask

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return content


def replace_file(path: Path, content: bytes) -> None:
    """Writes a public file. A reader sees the old content or the new."""
    with _draft(path, PUBLIC_MODE) as draft:
        draft.write_bytes(content)
        draft.replace(path)


def check_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise _exists(path)


def replace_secret_file(path: Path, content: bytes) -> None:
    """As `replace_file`, but only its owner can read it, and it survives a power cut."""
    with _draft(path, SECRET_MODE) as draft:
        draft.write_bytes(content)
        sync(draft)
        draft.replace(path)
    sync(path.parent)


@contextmanager
def new_files(modes: Mapping[Path, int]) -> Iterator[dict[Path, Path]]:
    """Gives an empty draft for each path, and moves all or none of them into place at the end.

    No existing file is overwritten, not even one that appears in the meantime.
    """
    for path in modes:
        check_absent(path)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(_draft(path, mode)) for path, mode in modes.items()}
        yield drafts
        for draft in drafts.values():
            sync(draft)
        with ExitStack() as undo:
            for path, draft in drafts.items():
                _place(draft, path)
                undo.callback(path.unlink)
            undo.pop_all()
    for directory in {path.parent for path in modes}:
        sync(directory)


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Waits for any other holder. The lock ends with the process, however that ends."""
    try:
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise InputError(f"{directory}: {error.strerror}") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Names `path` in the error of a full disk, which otherwise names no file."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and not error.filename:
            error.filename = str(path)
        raise


def _place(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)
    except OSError:  # It exists, or the file system lacks hard links.
        _create(path, SECRET_MODE)
        try:
            draft.replace(path)
        except OSError:
            path.unlink()
            raise


@contextmanager
def _draft(path: Path, mode: int) -> Iterator[Path]:
    draft = path.parent / f".{path.name}.{secrets.token_hex(6)}.draft"
    try:
        _create(draft, mode)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        with blaming(path):
            yield draft
    finally:
        draft.unlink(missing_ok=True)


def _create(path: Path, mode: int) -> None:
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
    except FileExistsError:
        raise _exists(path) from None


def _exists(path: Path) -> InputError:
    return InputError(f"{path} already exists, and is never overwritten")


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
