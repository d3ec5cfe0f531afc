"""A sweep gives the same results in one process, on every core and on a Dask cluster."""

import operator
import os
import socket
import sys

import pytest

from moteseal.errors import InputError
from moteseal.plan.planner import plan
from moteseal.plan.reading import read_scenario
from moteseal.simulate import sweep
from moteseal.simulate.sweep import Sweep

LOSSY_PAIR = """
seeds = 2
network.topology = "2x1"
node = {board = "micaz", battery = "500 mAh"}
radio = {range = "10 m", loss = "20 %", duty_cycle = "2 %"}
reports.every = "10 min"
commands.every = "1 h"
aggregates.every = "5 min"
candidates = {schemes = "schnorr", commands = "solo"}
"""


def local_cluster(workers):
    from distributed import LocalCluster  # or every worker of pytest would import it, to collect

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address


@pytest.mark.usefixtures("short_runs")
def test_a_plan_has_the_same_numbers_on_a_cluster(address, tmp_path):
    (tmp_path / "pair.toml").write_text(LOSSY_PAIR)
    scenario = read_scenario(tmp_path / "pair.toml")
    alone = plan(scenario, Sweep(jobs=1))
    assert len(alone.candidates) == 2
    assert plan(scenario, Sweep(dask=address)) == alone


def test_processes_keep_the_order_and_a_killed_one_is_reported():
    run = Sweep(jobs=2)
    assert run(abs, range(0, -30, -1)) == list(range(30))
    assert os.getpid() not in run(operator.call, [os.getpid] * 2)
    with pytest.raises(InputError, match="was killed"):
        run(os._exit, [1, 1])


def test_progress_comes_in_lines_when_it_is_piped(capsys, monkeypatch):
    Sweep(jobs=1, progress=True)(abs, [1, 2])
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sweep, "_QUIET_S", 0)
    Sweep(jobs=1, progress=True)(abs, [1, 2], "Counting")
    assert capsys.readouterr() == ("", "Counting: 1 of 2\nCounting: 2 of 2\n")


def test_no_tasks_give_no_results():
    assert Sweep()(abs, []) == []


def test_a_cluster_keeps_the_order_and_leaves_tasks_as_they_are(address):
    tasks = [(abs, -1), *range(20), [1, (2,)], 3, 3]
    assert Sweep(dask=address)(repr, tasks) == list(map(repr, tasks))


def test_a_refusal_on_a_worker_is_raised_here(address):
    with pytest.raises(InputError, match="--jobs must be 1 or more"):
        Sweep(dask=address)(Sweep, [1, 0])


def test_a_worker_with_another_release_is_refused(address, monkeypatch):
    here = sweep.version

    def release(name):
        from threading import current_thread, main_thread

        return here(name) if current_thread() is main_thread() else "0.0.1"

    monkeypatch.setattr(sweep, "version", release)
    with pytest.raises(InputError, match="needs moteseal"):
        Sweep(dask=address)(abs, [1])


def test_a_cluster_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(sweep, "_WORKER_WAIT_S", 0.2)
    with local_cluster(0) as cluster, pytest.raises(InputError, match="has no workers"):
        Sweep(dask=cluster.scheduler_address)(abs, [1])


def test_a_dead_address_is_refused(monkeypatch):
    monkeypatch.setattr(sweep, "_CONNECT_S", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            Sweep(dask=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")(abs, [1])


def test_an_empty_address_is_refused():
    with pytest.raises(InputError, match="needs an address"):
        Sweep(dask=" ")


def test_a_missing_extra_is_named(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="pip install"):
        Sweep(dask=address)(abs, [1])


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_goes_to_stderr_and_only_to_a_terminal(capsys, monkeypatch, terminal):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    Sweep(jobs=1, progress=True)(abs, [1, 2], "Flooding")
    out, err = capsys.readouterr()
    assert (out, "Flooding" in err) == ("", terminal)
