"""The benchmark's gateway: a real uplink and spool, in a process of its own."""

import logging
import multiprocessing
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from moteseal.errors import InputError
from moteseal.gateway.spools import Spooling
from moteseal.gateway.uplink import Uplink
from moteseal.wire.receipts import MAX_MESSAGES, Status

_PATIENCE_SECONDS = 300

_outcomes = set[Status]()


@contextmanager
def gateway_process(cores: set[int]) -> Iterator[ProcessPoolExecutor]:
    """Give it `deliver` to run. It uses these cores, if there are any."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        if sys.platform == "linux" and cores:
            process.submit(os.sched_setaffinity, 0, cores).result()
        yield process


def deliver(station: str, spool: Path, messages: list[bytes]) -> set[Status]:
    """Spools them while it ships. Gives the statuses in all its receipts so far."""
    uplink = _uplink_to(station, spool)
    for at in range(0, len(messages), MAX_MESSAGES):
        uplink.send_all(messages[at : at + MAX_MESSAGES])
    if not uplink.flush(_PATIENCE_SECONDS):
        raise InputError(f"the benchmark's gateway cannot deliver: {uplink.obstacle}")
    return set(_outcomes)


@cache
def _uplink_to(station: str, spool: Path) -> Uplink:
    """It lasts as long as its process, which has nothing to say."""
    logging.disable()
    uplink = Uplink(station, spooling=Spooling(folder=spool))
    uplink.watch(lambda _, receipt: _outcomes.add(receipt.status))
    return uplink
