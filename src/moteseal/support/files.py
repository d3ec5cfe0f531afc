"""Reading small files, and writing files so that none is ever seen half-written."""

import errno
import fcntl
import glob
import io
import os
import secrets
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from moteseal.errors import InputError

SECRET_MODE = 0o600
PUBLIC_MODE = 0o666  # less the umask

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OPEN_FILES = Path("/proc/self/fd")
_PIECE_SIZE = 1 << 16
_TOKEN_SIZE = 6

_holdings: set[tuple[int, int, int]] = set()  # of `locked`: the thread, the device and the inode


def read_file(path: Path, limit: int) -> bytes:
    content = io.BytesIO()
    try:
        with path.open("rb") as file:
            # One read of `limit` bytes would reserve them all, however small the file.
            while piece := file.read(min(_PIECE_SIZE, limit + 1 - content.tell())):
                content.write(piece)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if content.tell() > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return content.getvalue()


def replace_file(path: Path, content: bytes) -> None:
    """Writes a public file. A reader sees the old content or the new."""
    with _named_draft(path, PUBLIC_MODE) as draft:
        draft.write_bytes(content)
        draft.replace(path)


def ensure_secret_file(path: Path) -> None:
    """Makes an empty one, and its folders, unless it is there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(SECRET_MODE)


def check_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise _exists(path)


def replace_secret_file(path: Path, content: bytes) -> None:
    replace_durably(path, content, SECRET_MODE)


def replace_durably(
    path: Path, content: bytes, mode: int = PUBLIC_MODE, *, modified: int | None = None
) -> None:
    """As `replace_file`, but it survives a power cut."""
    with _named_draft(path, mode) as draft:  # a file without a name cannot replace one
        draft.write_bytes(content)
        if modified is not None:
            os.utime(draft, (modified, modified))
        sync(draft)
        draft.replace(path)
    sync(path.parent)


@contextmanager
def new_files(modes: Mapping[Path, int]) -> Iterator[dict[Path, Path]]:
    """Gives an empty draft for each path, and moves all or none of them into place at the end.

    No existing file is overwritten, not even one that appears in the meantime. Where the
    system allows, the drafts have no names, so that a kill leaves nothing behind.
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
    """Waits for any other thread that holds it. It ends with the process, however that ends."""
    try:
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise InputError(f"{directory}: {error.strerror}") from None
    with ExitStack() as stack:
        stack.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        if (holding := (threading.get_ident(), status.st_dev, status.st_ino)) not in _holdings:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            _holdings.add(holding)
            stack.callback(_holdings.remove, holding)
        yield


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
    if draft.parent == _OPEN_FILES:
        _give_name(draft, path)
        return
    try:
        path.hardlink_to(draft)
    except OSError:  # It exists, or the file system lacks hard links.
        _create(path, SECRET_MODE)
        try:
            draft.replace(path)
        except OSError:
            path.unlink()
            raise


def _give_name(draft: Path, path: Path) -> None:
    try:
        # Only when given a descriptor does Python use linkat, which follows the link in /proc.
        os.link(draft, path, src_dir_fd=int(draft.name))
    except FileExistsError:
        raise _exists(path) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def _draft(path: Path, mode: int) -> Iterator[Path]:
    descriptor = _open_unnamed(path.parent, mode)
    if descriptor is None:
        with _named_draft(path, mode) as draft:
            yield draft
        return
    try:
        with blaming(path):
            yield _OPEN_FILES / str(descriptor)
    finally:
        os.close(descriptor)


def _open_unnamed(directory: Path, mode: int) -> int | None:
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):  # as on FAT and NFS
            return os.open(directory, os.O_WRONLY | os.O_TMPFILE, mode)
    return None


@contextmanager
def _named_draft(path: Path, mode: int) -> Iterator[Path]:
    """For a secret, it first clears away the drafts of this path that killed commands have left.

    A draft has a folder to itself. So a live command whose draft is cleared away fails, where it
    would otherwise make the file again with the wrong mode.
    """
    if mode == SECRET_MODE:
        pattern = f".{glob.escape(path.name)}.{'[0-9a-f]' * 2 * _TOKEN_SIZE}.draft"
        for stale in path.parent.glob(pattern):
            shutil.rmtree(stale, ignore_errors=True)
    folder = path.parent / f".{path.name}.{secrets.token_hex(_TOKEN_SIZE)}.draft"
    try:
        folder.mkdir(0o700)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        with blaming(path):
            _create(folder / "draft", mode)
            yield folder / "draft"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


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
