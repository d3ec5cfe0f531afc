import json
import os

import pytest
from typer.testing import CliRunner

from moteseal.bench.station.measure import measure
from moteseal.cli.main import app
from moteseal.errors import InputError
from moteseal.station.store import batch


def bench(*arguments):
    result = CliRunner().invoke(app, ["station", "bench", *map(str, arguments)])
    assert result.exit_code == 0, result.exception
    return result.stdout


@pytest.mark.host_c
@pytest.mark.broker
def test_it_counts_what_it_stored_and_leaves_nothing_behind(tmp_path):
    cores = os.sched_getaffinity(0)
    result = json.loads(bench("--nodes", 21, "--readings", 60, "--folder", tmp_path, "--json"))
    counts = [phase["stored"]["count"] for phase in result["phases"].values()]
    assert counts == [21] * 8 + [63, 21] * 2
    assert result["readings"] == 14 * 21
    doors = [name for name in result["phases"] if " over " in name]
    assert doors == [f"{k}, over {d}" for d in ("CoAP", "MQTT") for k in ("aggregates", "reports")]
    assert (list(tmp_path.iterdir()), os.sched_getaffinity(0)) == ([], cores)


def test_it_fills_a_new_database_and_refuses_one_in_use(database_url, tmp_path):
    options = "--nodes", 2, "--readings", 4, "--folder", tmp_path, "--database", database_url
    assert bench(*options, "--no-mqtt").startswith("2 nodes, 16 readings, one core\n")
    with pytest.raises(InputError, match="belongs to another site"):
        measure(2, 4, tmp_path, database_url)


def test_it_notices_a_wrong_value(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_value_columns", lambda value: ("1", 1.0, None))
    with pytest.raises(RuntimeError, match="does not hold the readings"):
        measure(2, 4, tmp_path)


@pytest.mark.parametrize(("nodes", "readings"), [(0, 9), (70_000, 10**6), (9, 9), (1, 10**6)])
def test_impossible_sizes_are_refused(nodes, readings, tmp_path):
    with pytest.raises(InputError):
        measure(nodes, readings, tmp_path)
