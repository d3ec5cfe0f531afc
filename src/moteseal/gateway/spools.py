"""Where spools are kept, and which of them a gateway takes.

    FOLDER/identity
    FOLDER/STATION/station.pem
    FOLDER/STATION/SOURCE.TIME/spool.sqlite

A gateway locks a spool's folder for as long as it has the spool. It locks FOLDER to take or remove
one. A stray is a spool that nobody has, as when a mote's port or the station's URL has changed.
"""

import fcntl
import hashlib
import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from cryptography.hazmat.primitives.asymmetric import ec

from moteseal.errors import InputError
from moteseal.gateway.spool import OVERHEAD, Spool
from moteseal.gateway.station_key import PIN_NAME, read_pin
from moteseal.support import defaults, files
from moteseal.support.trouble import log
from moteseal.wire.receipts import MAX_MESSAGE_SIZE

_FILE_NAME = "spool.sqlite"


@dataclass(frozen=True)
class Spooling:
    source: str = ""
    """Where the messages come from, such as a serial port. A gateway knows its spool by it."""
    folder: Path | None = None
    size: int = defaults.SPOOL_MEBIBYTES << 20

    def __post_init__(self) -> None:
        if self.size < MAX_MESSAGE_SIZE + OVERHEAD:
            raise InputError("a spool must have room for the largest message")


class Spools:
    """A gateway's own spool, and the strays that it has adopted. For one thread."""

    def __init__(self, spooling: Spooling, station: str) -> None:
        self._spooling, self._source = spooling, _name_for(spooling.source)
        state = platformdirs.user_state_path("moteseal", appauthor=False)
        self._root = spooling.folder or state / "gateway"
        self.folder = self._root / _name_for(station)
        self._locks: dict[Spool, int] = {}
        self._passed_over: set[Path] = set()
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with files.locked(self._root):
                self.suffix = _suffix_of(self._root)
                """Tells this folder's gateways from others that have the same usual name."""
                self.own = self._take_own()
        except OSError as error:
            raise InputError(f"cannot keep a spool in {self._root}: {error.strerror}") from None

    @property
    def held(self) -> list[Spool]:
        return list(self._locks)

    def close(self) -> None:
        for spool in self.held:
            self.release(spool)

    def release(self, spool: Spool) -> None:
        """An empty spool is removed."""
        if spool.dropped:
            log.error("%s: messages lost when it was full: %d", spool.path, spool.dropped)
        if spool.count:
            log.warning("%s: messages kept for the station: %d", spool.path, spool.count)
        spool.close()
        try:
            with suppress(InputError, OSError), files.locked(self._root):
                if not spool.count:
                    shutil.rmtree(spool.path.parent)
        finally:
            os.close(self._locks.pop(spool))

    def others_have_strays(self) -> bool:
        """Whether one waits for a station at another URL, which may be ours under its old one."""
        with files.locked(self._root):
            return any(
                place.parent != self.folder and (place.parent / PIN_NAME).exists()
                for place in self._strays()
            )

    def adopt(self, key: ec.EllipticCurvePublicKey | None) -> list[Spool]:
        """Takes the strays that are meant for our station, whose key this is. Oldest first."""
        adopted = []
        with files.locked(self._root):
            for place in self._strays():
                try:
                    if self._is_for_our_station(place, key) and (spool := self._take(place)):
                        adopted.append(spool)
                except InputError as error:
                    self._pass_over(place, str(error))
        return adopted

    def _is_for_our_station(self, place: Path, key: ec.EllipticCurvePublicKey | None) -> bool:
        if place.parent == self.folder:
            return True
        same_source = bool(self._spooling.source) and place.stem == self._source
        if (pinned := read_pin(place.parent)) is None:  # as when the URL was mistyped
            return same_source
        if key is not None and pinned != key and same_source:
            self._pass_over(place, f"{place} is for a station with another key")
        return key is not None and pinned == key

    def _pass_over(self, place: Path, cause: str) -> None:
        log.warning("%s; that spool is left as it is", cause)
        self._passed_over.add(place)

    def _strays(self) -> list[Path]:
        places = {path.parent for path in self._root.glob(f"*/*/{_FILE_NAME}")} - self._passed_over
        strays = []
        for place in sorted(places, key=lambda place: place.suffix):
            if (lock := _lock(place)) is not None:
                os.close(lock)
                strays.append(place)
        return strays

    def _take_own(self) -> Spool:
        for path in sorted(self.folder.glob(f"{self._source}.*/{_FILE_NAME}")):
            try:
                if spool := self._take(path.parent):
                    return spool
            except InputError as error:  # new readings must not wait for someone to mend it
                self._pass_over(path.parent, str(error))
        place = self.folder / f"{self._source}.{time.time_ns():020}"
        place.mkdir()
        (place / _FILE_NAME).touch()
        for folder in (place, self.folder, self._root, self._root.parent):
            files.sync(folder)
        if spool := self._take(place):
            return spool
        raise InputError(f"{place}: cannot lock the spool")

    def _take(self, place: Path) -> Spool | None:
        if (lock := _lock(place)) is None:
            return None
        try:
            spool = Spool(place / _FILE_NAME, self._spooling.size)
        except BaseException:
            os.close(lock)
            raise
        self._locks[spool] = lock
        if spool.count:
            log.warning("%s: messages found for the station: %d", spool.path, spool.count)
        return spool


def _suffix_of(root: Path) -> str:
    """The file has no format: whatever it holds gives a suffix."""
    path = root / "identity"
    if not path.exists():
        files.replace_durably(path, secrets.token_hex(16).encode())
    return hashlib.sha256(path.read_bytes()).hexdigest()[:6]


def _lock(place: Path) -> int | None:
    """The descriptor that holds the lock, which ends with the process, however that ends."""
    with suppress(OSError):
        descriptor = os.open(place, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor
    return None


def _name_for(text: str) -> str:
    words = re.findall("[A-Za-z0-9]+", text[-48:])
    return "-".join([*words, hashlib.sha256(os.fsencode(text)).hexdigest()[:16]])
