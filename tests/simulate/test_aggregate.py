"""`moteseal simulate aggregate`, with its output checked against the text of its input."""

import csv
import json
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

import pytest

from moteseal.errors import InputError
from moteseal.simulate.aggregate import Scenario, output, simulate
from moteseal.simulate.aggregate.outcome import count_wrong
from moteseal.simulate.aggregate.rounds import into_rounds
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import MOTES
from moteseal.simulate.mesh import work
from moteseal.simulate.topology import Topology, grid, square_grid
from moteseal.tables.readings import Sample
from support.command import moteseal, refusal

pytestmark = pytest.mark.host_c

START = datetime(2024, 5, 1, tzinfo=UTC)
FREE = UnitCosts(dict.fromkeys(UnitCosts.measured(MOTES["micaz"]).seconds, 0.0))


def sample(node, second, **values):
    numbers = {name: Decimal(value) for name, value in values.items()}
    return Sample(str(node), START + timedelta(seconds=second), numbers)


def field(nodes=6, rows=40):
    """Uneven times, with zeros, negative values and empty cells."""
    chance, samples = Random(1), []
    for row in range(rows):
        for node in range(1, nodes + 1):
            values = {"heat": f"{chance.uniform(-40, 60):.2f}", "rain": chance.randrange(3)}
            if chance.random() < 0.2:
                del values["heat"]
            samples.append(sample(node, 30 * row + chance.randrange(29), **values))
    return samples


def cells(samples):
    return sorted((s.node, s.time, *item) for s in samples for item in s.values.items())


def run(samples, layout=None, costs=None, **options):
    layout = layout or square_grid(sorted({sample.node for sample in samples}))
    return simulate(Scenario(samples, layout, costs=costs, **options))


def line(*metres):
    names = [str(number + 1) for number in range(len(metres))]
    return Topology(names, [(x, 0, 0) for x in metres], 10, (0, 0, 0))


@pytest.mark.parametrize("always_on", [False, True])
def test_every_value_returns_over_many_hops_in_every_way(always_on):
    outcome = run(field(), grid(3, 2), always_on=always_on)
    assert cells(outcome.samples) == cells(field())
    assert sum(outcome.bytes_by_kind.values()) == outcome.aggregated.bytes_on_air
    assert min(outcome.bytes_by_kind[kind] for kind in ("packets", "aggregates", "statuses")) > 0
    assert outcome.clusters > 1
    assert (outcome.events["epochs"], outcome.events["refused_frames"]) == (6, 0)
    assert (outcome.wrong, outcome.unsampled, outcome.lost) == (0, 0, 0)
    ways = outcome.aggregated, outcome.singly, outcome.batched, outcome.signed
    assert {way.values for way in ways} == {outcome.recovered} == {outcome.values}
    assert outcome.aggregated.energy_j < 0.8 * outcome.singly.energy_j
    assert outcome.batched.energy_j < 0.2 * outcome.signed.energy_j
    assert 0.999 < outcome.duty_cycle <= 1 if always_on else 0.001 < outcome.duty_cycle < 0.005


def test_a_node_leaves_a_parent_whose_battery_runs_down():
    """Nodes 2 and 3 only relay, and either can serve node 4."""
    rows = [sample(4, 30 * n, a=n) for n in range(600)]
    full, low = (run(rows, grid(2, 2), battery_j=joules, always_on=True) for joules in (1e6, 0.4))
    assert low.events["head_changes"] > full.events["head_changes"]
    assert cells(low.samples) == cells(rows)


@pytest.mark.parametrize(
    ("faults", "kind"),
    [
        ({"loss": 0.2, "drift_ppm": 50}, "aggregates"),
        ({"outage_s": 1800}, "statuses"),
        ({"reorder": 0.5}, "statuses"),
        ({"duplicates": 1}, "aggregates"),
    ],
)
def test_these_faults_cost_bytes_and_lose_nothing(faults, kind):
    calm, troubled = (run(field(3), grid(3, 1), **options) for options in ({}, faults))
    assert cells(troubled.samples) == cells(field(3))
    assert troubled.bytes_by_kind[kind] > 1.2 * calm.bytes_by_kind[kind]


@pytest.mark.parametrize("seed", range(2))
def test_reboots_and_a_death_lose_values_in_gaps_but_never_change_or_double_one(seed):
    faults = {"loss": 0.2, "reboots": 30, "duplicates": 0.3, "reorder": 0.3, "dead_relays": 1}
    outcome = run(field(), grid(3, 2), seed=seed, **faults)
    got, sent = cells(outcome.samples), cells(field())
    assert len(sent) / 5 < len(got) == len(set(got)) == outcome.recovered < len(sent)
    assert set(got) <= set(sent)
    assert outcome.recovered + outcome.lost + outcome.unsampled == outcome.values
    assert min(outcome.lost, outcome.unsampled, outcome.events["absences"]) > 0
    assert (outcome.wrong, outcome.lost_unnoticed) == (0, 0)


def test_a_load_beyond_the_sleeping_link_gets_radios_that_listen():
    links = [run(field(4, 3), period_s=period_s).link for period_s in (2, 1)]
    assert links == ["sleeping", "always-on"]


def test_the_seed_decides_the_result():
    first, again, other = (run(field(4, 20), loss=0.2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_total_loss_ends_with_nothing():
    outcome = run(field(3, 5), loss=1)
    assert (outcome.samples, outcome.lost_unnoticed) == ([], outcome.values)


def test_a_node_without_a_path_is_counted():
    outcome = run([sample(1, 0, a=1), sample(2, 0, a=2)], line(0, 100))
    assert (outcome.nodes, outcome.reachable) == (2, 1)
    assert cells(outcome.samples) == cells([sample(1, 0, a=1)])


def test_bytes_and_energy_match_a_count_by_hand(monkeypatch):
    """Node 2 has samples of one byte, and node 1 relays. An idle network computes nothing here."""
    costs = FREE.replacing({"collect-pack": 0.5, "ecdsa-p256-sign": 2})
    priced = work.unit_seconds  # the first unit is a poll's bookkeeping
    monkeypatch.setattr(work, "unit_seconds", lambda *given: [0, *priced(*given)[1:]])
    rows = [sample(2, second, a=second) for second in range(3)]
    outcome = run(rows, line(10, 20), costs, always_on=True)
    frame, acknowledgement = 8 + 20 + 14 + 6 + 1, 11
    assert outcome.bytes_by_kind["packets"] == 2 * 3 * (frame + acknowledgement)
    ways = outcome.aggregated, outcome.singly, outcome.signed, outcome.batched
    assert [way.energy_by_state_j["active"] for way in ways] == pytest.approx(
        [3 * 8e-3 * seconds for seconds in (1.5, 1.5, 1.5 + 3 * 2, 1.5 + 2)]
    )
    rows_j = 3 * 26.4e-3 * 2 * 3 * (frame * 32e-6 + 192e-6)
    assert rows_j < outcome.aggregated.energy_by_state_j["transmit"] < 2 * rows_j


@pytest.mark.parametrize(("step_s", "period_s"), [(0.1, 30), (600, 600), (86_400, 3600)])
def test_rounds_have_the_files_pace_and_its_pauses_are_skipped(step_s, period_s):
    rows = [sample(1, n * step_s, a=n) for n in range(5)] + [sample(1, 1e9, a=5)]
    outcome = run(rows)
    assert (outcome.period_s, outcome.rounds) == (period_s, 6)
    assert cells(outcome.samples) == cells(rows)


@pytest.mark.parametrize("mote", MOTES)
def test_every_mote_outlasts_an_outage(mote):
    outcome = run(field(2), mote=MOTES[mote], outage_s=900)
    assert cells(outcome.samples) == cells(field(2))


def test_rows_close_together_each_get_a_round():
    rows = [sample(1, 0, a=1), sample(1, 0, a=1), sample(2, 0, a=3), sample(1, 0.001, a=2)]
    assert [list(each) for each in into_rounds(rows)] == [["1"], ["1", "2"], ["1"]]
    assert cells(run(rows).samples) == cells(rows)


def test_rows_of_one_value_each_share_a_round():
    assert into_rounds([sample(1, 0, a=1), sample(1, 0, b=2)]) == [{"1": sample(1, 0, a=1, b=2)}]


def test_a_resolution_rounds_to_its_nearest_step():
    rows = [sample(1, n, a=a, b=n) for n, a in enumerate(("-1.13", "0.1", "7.4"))]
    outcome = run(rows, resolution=Decimal("0.25"))
    assert [s.values["a"] for s in outcome.samples] == [-1.25, 0, 7.5]
    assert outcome.resolutions == {"a": 0.25, "b": 1}
    assert outcome.wrong == 0


def test_digits_that_do_not_fit_are_dropped_with_a_note():
    rows = [sample(1, n, **dict.fromkeys("abcdefgh", n / 3)) for n in (-7, 100)]
    outcome = run(rows)
    assert (outcome.recovered, outcome.wrong, len(outcome.notes)) == (16, 0, 8)
    assert max(outcome.resolutions.values()) == Decimal("0.001")


def test_wrong_values_would_be_counted():
    got, sent = sample(1, 0, a="1.5", b="1.6", c=0), sample(1, 0, a=1, b=1)
    assert count_wrong(got, sent, dict.fromkeys("abc", Decimal(1))) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": float("nan")}, "--loss"),
        ({"reorder": 1.5}, "--reorder"),
        ({"drift_ppm": -1}, "--drift"),
        ({"outage_s": float("inf")}, "--outage"),
        ({"period_s": 0}, "--period"),
        ({"dead_relays": 16}, "--dead-relays"),
        ({"battery_j": 0}, "--battery"),
        ({"reboots": -1}, "--reboots"),
        ({"resolution": Decimal(0)}, "--resolution"),
        ({"resolution": Decimal("NaN")}, "--resolution"),
        ({"samples": [sample("attic", 0, a=1)]}, "'attic' has readings but no position"),
        ({"samples": [sample(1, 0, **dict.fromkeys("abcdefghi", 1))]}, "--ignore"),
    ],
)
def test_unusable_scenarios(change, message):
    with pytest.raises(InputError, match=message):
        simulate(replace(Scenario([sample(1, 0, a=1)], grid(), costs=FREE), **change))


def test_only_its_own_untouched_output_is_replaced(tmp_path):
    path = tmp_path / "readings.csv"
    output.save(tmp_path, [sample(1, 0, a=1)])
    output.save(tmp_path, [sample(1, 0, a=2)])
    assert path.read_text() == "node,time,name,value\n1,2024-05-01T00:00:00Z,a,2\n"
    with pytest.raises(InputError, match="would be replaced"):
        output.check_folder(tmp_path, [path])
    with pytest.raises(InputError, match="not a folder"):
        output.save(path / "below", [])
    path.write_text("mine")
    with pytest.raises(InputError, match="not as a simulation left it"):
        output.save(tmp_path, [])
    assert path.read_text() == "mine"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "readings.csv"
    path.write_text(
        "mote,time,Wärme (°C),rain\n"
        "north wall,2024-05-01 10:00:00,-3.25,0\n"
        "shed,2024-05-01 10:00:07,,2\n"
        "shed,2024-05-01 10:00:30,1.50,1\n",
        encoding="utf-8",
    )
    return path


def test_command_writes_the_files_own_names(table, tmp_path):
    out = tmp_path / "out"
    text = moteseal("simulate", "aggregate", "--readings", table, "--out", out, "--limit", 2).stdout
    assert list(csv.reader((out / "readings.csv").read_text("utf-8").splitlines())) == [
        ["node", "time", "name", "value"],
        ["north wall", "2024-05-01T10:00:00Z", "Wärme (°C)", "-3.25"],
        ["north wall", "2024-05-01T10:00:00Z", "rain", "0"],
        ["shed", "2024-05-01T10:00:07Z", "rain", "2"],
    ]
    for words in ("Simulated", "generated grid", "3 of 3 values", "singly", "signed"):
        assert words in text


def test_command_takes_positions_and_gives_json(table, tmp_path):
    positions = tmp_path / "positions.csv"
    positions.write_text("node,x,y\nnorth wall,0,0\nshed,50,0\n")
    options = ("--positions", positions, "--range", 8, "--mote", "telosb", "--json")
    options += ("--drift", 50, "--outage", 60, "--period", 10, "--dead-relays", 0, "--always-on")
    done = moteseal("simulate", "aggregate", "--readings", table, "--out", tmp_path / "o", *options)
    figures = json.loads(done.stdout)
    assert (figures["values"], figures["recovered"], figures["reachable"]) == (5, 2, 1)
    assert figures["signed"]["energy_j"] > 0
    assert (figures["period_s"], round(figures["duty_cycle"])) == (10, 1)
    assert "1 of 2 nodes have no path" in done.stderr


@pytest.mark.toolchain
def test_tshark_finds_no_malformed_frame_and_no_bad_checksum(table, tmp_path):
    def complaints(path):
        unsound = "_ws.malformed || wpan.fcs_ok != 1 || _ws.expert.severity == error"
        return len(tshark(path, "-Y", unsound))

    def tshark(path, *options):
        done = subprocess.run(["tshark", "-r", path, *options], capture_output=True, check=True)
        return done.stdout.splitlines()

    pcap, options = tmp_path / "air.pcap", ("--out", tmp_path / "out", "--range", 10)
    moteseal("simulate", "aggregate", "--readings", table, *options, "--pcap", pcap)
    kinds = tshark(pcap, "-T", "fields", "-e", "wpan.frame_type", "-e", "wpan.fcs_ok")
    assert {int(line.split()[0], 16) for line in kinds} == {1, 2}  # data and acknowledgements
    assert {line.split()[1] for line in kinds} <= {b"1", b"True"}
    assert complaints(pcap) == 0
    pcap.write_bytes(pcap.read_bytes()[:-2] + b"no")
    assert complaints(pcap) == 1
    assert "exists" in refusal(
        "simulate", "aggregate", "--readings", table, *options, "--pcap", pcap
    )


def test_command_leaves_a_users_file_alone(table, tmp_path):
    before = table.read_bytes()
    assert "--out" in refusal("simulate", "aggregate", "--readings", table, "--out", tmp_path)
    assert table.read_bytes() == before
