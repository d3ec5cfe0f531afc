"""Keeps a station serving, and starts it afresh when its site file changes."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from moteseal.errors import InputError
from moteseal.mesh.site import Site
from moteseal.mesh.site_watch import SiteFile
from moteseal.station.pruning import MOST_KEPT_DAYS, Retention
from moteseal.station.schema import open_database
from moteseal.station.server import Doors, Server
from moteseal.station.trust import Trust
from moteseal.support.trouble import Trouble

WATCH_SECONDS = 0.5


class Service:
    """Serves until it is closed. Gateways send again what comes during a reload.

    With `keep_days`, it prunes what is older.
    """

    def __init__(
        self,
        site_path: Path,
        database: str,
        keys: str | None,
        doors: Doors,
        *,
        insecure: bool = False,
        keep_days: int | None = None,
    ) -> None:
        if keep_days is not None and not 1 <= keep_days <= MOST_KEPT_DAYS:
            raise InputError(f"readings are kept for 1 to {MOST_KEPT_DAYS:,} days, not {keep_days}")
        self._site_file, self._trouble = SiteFile(site_path), Trouble("loading the site")
        self._keys, self._doors, self._insecure = keys, doors, insecure
        Trust(self.site, keys).close()  # so that a wrong `keys` leaves no new database
        with ExitStack() as stack:
            self._engine = open_database(database)
            stack.callback(self._engine.dispose)
            self._serving = stack.enter_context(ExitStack())
            self._start()
            if keep_days is not None:
                stack.enter_context(closing(Retention(self._engine, timedelta(days=keep_days))))
            self.close = stack.pop_all().close

    @property
    def site(self) -> Site:
        return self._site_file.site

    def follow_site(self) -> None:
        """Call it every `WATCH_SECONDS`."""
        if self._site_file.reload() or self._trouble.cause:
            self._serving.close()
            try:
                self._start()
            except InputError as error:
                self._trouble.note(error)
            else:
                self._trouble.clear()

    def _start(self) -> None:
        with ExitStack() as stack:
            trust = stack.enter_context(Trust(self.site, self._keys, insecure=self._insecure))
            self.server = stack.enter_context(Server(self._engine, self.site, trust, self._doors))
            self._serving.push(stack.pop_all())
        ports = self.server.coap_port, self.server.http_port
        self._doors = replace(self._doors, coap_port=ports[0], http_port=ports[1])


def serve(
    site_path: Path,
    database: str,
    keys: str | None,
    doors: Doors,
    on_ready: Callable[[Server], None],
    *,
    insecure: bool = False,
    keep_days: int | None = None,
) -> None:
    """Ends only by an exception."""
    service = Service(site_path, database, keys, doors, insecure=insecure, keep_days=keep_days)
    with closing(service):
        on_ready(service.server)
        while True:
            time.sleep(WATCH_SECONDS)
            service.follow_site()
