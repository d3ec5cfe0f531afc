"""Runs independent simulations on every core, or on a Dask cluster."""

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from time import monotonic
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from moteseal.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_S = 5.0
_WORKER_WAIT_S = 30.0
_QUIET_S = 5.0  # the least time between lines of progress


@dataclass(frozen=True)
class Sweep:
    """An ordered map, whose results do not depend on where it runs.

    The work, its tasks and its results must pickle, and each task must carry its own seed.
    """

    jobs: int | None = None  # processes; by default, one for each core
    dask: str | None = None  # the address of a scheduler
    progress: bool = False  # on stderr: a bar on a terminal, and otherwise a line now and then

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs must be 1 or more, not {self.jobs}")
        if self.dask is not None and not self.dask.strip():
            raise InputError("--dask needs an address, such as tcp://127.0.0.1:8786")
        if self.jobs is not None and self.dask is not None:
            raise InputError("give --jobs or --dask, not both")

    def __call__(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], label: str = "Simulating"
    ) -> list[Result]:
        listed = list(tasks)
        if not listed:
            return []
        if self.dask is None:
            return self._gather(_on_cores(work, listed, self.jobs), len(listed), label)
        with _connect(self.dask) as client:
            return self._gather(_on_cluster(client, work, listed), len(listed), label)

    def _gather(self, results: Iterator[Result], total: int, label: str) -> list[Result]:
        console = Console(stderr=True)
        if self.progress and not console.is_terminal:
            results = _in_lines(results, total, label)
        with Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=console,
            transient=True,
            disable=not (self.progress and console.is_terminal),
        ) as bar:
            return list(bar.track(results, total, description=label))


def _in_lines(results: Iterator[Result], total: int, label: str) -> Iterator[Result]:
    said_s = monotonic()
    for done, result in enumerate(results, 1):
        if monotonic() - said_s >= _QUIET_S:
            print(f"{label}: {done} of {total}", file=sys.stderr, flush=True)
            said_s = monotonic()
        yield result


def _on_cores(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None
) -> Iterator[Result]:
    processes = min(jobs or cpu_count(), len(tasks))
    try:
        yield from Parallel(processes, return_as="generator")(map(delayed(work), tasks))
    except BrokenExecutor:
        raise InputError("a simulating process was killed; try fewer --jobs") from None


def _on_cluster(
    client: Any, work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    from distributed import KilledWorker

    # Dask takes apart the tuples and dataclasses among its arguments, but not a partial.
    calls = [partial(work, task) for task in tasks]
    try:
        for future in client.map(operator.call, calls, pure=False):
            yield future.result()
    except (KilledWorker, CancelledError):
        raise InputError("the Dask cluster stopped before the runs were done") from None


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError("--dask needs Dask: pip install distributed") from None
    dask: Any = distributed  # which has few annotations
    try:
        client = dask.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address!r}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_S)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address!r} has no workers") from None
        _check_release(client)
        yield client


def _check_release(client: Any) -> None:
    """Another release has other costs, and would give other numbers without a word."""
    ours = version("moteseal")
    for worker, theirs in client.run(version, "moteseal", on_error="return").items():
        if theirs != ours:
            raise InputError(f"the Dask worker at {worker} needs moteseal {ours} installed")
