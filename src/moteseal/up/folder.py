"""The files of `moteseal up`: it makes those that are not there, and keeps the site current."""

import os
import sys
from contextlib import closing
from importlib.resources import files as packaged
from pathlib import Path

import sqlalchemy as sql

from moteseal.errors import InputError
from moteseal.fleet import Fleet
from moteseal.fleet.folder import REGISTRY, finish_new_fleet
from moteseal.station import schema
from moteseal.support import files
from moteseal.support.database import name_of, reading
from moteseal.support.trouble import Trouble, log
from moteseal.up.settings import Settings

SITE, SPOOL = "site.json", "spool"

_MOST_WAITS = 10


def write_first_settings(path: Path) -> None:
    """Secret, since a webhook's URL will be."""
    with files.new_files({path: files.SECRET_MODE}) as drafts:
        drafts[path].write_bytes(packaged(__package__).joinpath("moteseal.toml").read_bytes())


def systemd_unit() -> str:
    """It starts the very program that asks."""
    unit = packaged(__package__).joinpath("moteseal.service").read_text()
    program = str(Path(sys.argv[0]).absolute()).replace("%", "%%")
    return unit.replace("ExecStart=moteseal ", f'ExecStart="{program}" ')


def ensure_fleet(settings: Settings, site: Path, passphrase: bytes | None) -> None:
    """Makes one only for a new station. One that has lost its fleet must not start afresh."""
    folder = settings.fleet.folder
    finish_new_fleet(folder)
    if (folder / REGISTRY).exists():
        return
    if served := str(site) if os.path.lexists(site) else _served(settings.station.database):
        raise InputError(
            f"{folder} holds no fleet, but {served} belongs to one; correct folder in [fleet],"
            " or see `moteseal fleet restore --help`"
        )
    with closing(Fleet.create(folder, passphrase)):
        log.warning("made a fleet in %s; `moteseal fleet backup` keeps it safe", folder)


def _served(database: str) -> str | None:
    if "://" not in database:
        return database if os.path.lexists(database) else None
    engine = schema.open_database(database)
    try:
        with reading(engine) as connection:
            return name_of(engine) if connection.scalar(sql.select(schema.station.c.id)) else None
    finally:
        engine.dispose()


class SiteExport:
    """Exports the site at once, and again after each change to the fleet."""

    def __init__(self, fleet: Fleet, path: Path) -> None:
        self._aggregation, self._path = fleet.aggregation, path
        self._trouble = Trouble("exporting the site")
        self._exported = self._seen = self._aggregation.revision
        self._waits = 0
        self._aggregation.export_site(path)

    def follow_fleet(self) -> None:
        """Call it every second or so. It lets a command that makes many changes get on."""
        try:
            earlier, self._seen = self._seen, self._aggregation.revision
            self._waits = 0 if self._seen == self._exported else self._waits + 1
            if self._waits and (self._seen == earlier or self._waits > _MOST_WAITS):
                self._aggregation.export_site(self._path)
                self._exported, self._waits = self._seen, 0
        except (InputError, OSError) as error:
            self._trouble.note(error)
        else:
            self._trouble.clear()
