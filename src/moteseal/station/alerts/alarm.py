"""The watch and its couriers, each in a thread of its own, so that none waits for another."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from datetime import datetime

import sqlalchemy as sql

from moteseal.certificates.anchor import TrustAnchor
from moteseal.errors import InputError
from moteseal.mesh.site import Site
from moteseal.station.alerts.settings import Alerting
from moteseal.station.alerts.targets import Courier, Target
from moteseal.station.alerts.watch import Watch
from moteseal.station.store.leases import Lease
from moteseal.station.trust import Trust
from moteseal.support.trouble import Trouble

LOOK_SECONDS = 2.0

_LONGEST_PAUSE_SECONDS = 20  # within a lease
_QUICK_LOOK_SECONDS, _MOST_STRETCH = 0.02, 5


class Alarm:
    """It closes `targets`."""

    def __init__(
        self,
        engine: sql.Engine,
        site: Site,
        trust: Trust,
        alerting: Alerting,
        targets: Mapping[str, Target],
        clock: Callable[[], datetime],
    ) -> None:
        self._stopping = threading.Event()
        self._jobs: dict[threading.Thread, Trouble] = {}
        with ExitStack() as stack:
            for target in targets.values():
                stack.callback(target.close)
            anchor = TrustAnchor(trust.authority) if trust.authority else None
            directory = trust.open_directory()
            if directory:
                stack.enter_context(closing(directory))
            watch = Watch(engine, site, alerting, list(targets), clock, anchor, directory)
            self._resources = stack.pop_all()
        self._start("watching for alerts", watch.look, watch.lease)
        for name, target in targets.items():
            courier = Courier(engine, name, target)
            self._start(f"alerting the {name}", courier.deliver_next, courier.lease)

    @property
    def healthy(self) -> bool:
        return all(job.is_alive() and not trouble.cause for job, trouble in self._jobs.items())

    def close(self) -> None:
        self._stopping.set()
        for job in self._jobs:
            job.join()
        self._resources.close()

    def _start(self, name: str, step: Callable[[], bool | None], lease: Lease) -> None:
        trouble = Trouble(name)
        job = threading.Thread(
            target=self._run, args=(step, lease, trouble), name=name, daemon=True
        )
        self._jobs[job] = trouble
        job.start()

    def _run(self, step: Callable[[], bool | None], lease: Lease, trouble: Trouble) -> None:
        """`step` gives True if there may be more to do at once."""
        pause = 0.0
        while not self._stopping.wait(pause):
            began = time.thread_time()
            try:
                pause = 0 if step() else _pause_after(time.thread_time() - began)
            except Exception as error:  # /health shows it
                trouble.note(error)
                pause = min(pause + LOOK_SECONDS, _LONGEST_PAUSE_SECONDS)
            else:
                trouble.clear()
        with suppress(InputError):  # then it runs out by itself
            lease.release()


def _pause_after(cpu_seconds: float) -> float:
    """A look at a large site is costly, and must leave the processor to ingest."""
    return LOOK_SECONDS * min(max(cpu_seconds / _QUICK_LOOK_SECONDS, 1), _MOST_STRETCH)
