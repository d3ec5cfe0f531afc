"""`moteseal cluster`: motes on the rig, a sink, the real gateway and the real station."""

import re
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest
import sqlalchemy as sql

from moteseal.aggregate.channels import Channel
from moteseal.boards import deployment
from moteseal.boards.catalog import BOARDS
from moteseal.boards.deployment import Deployment, Setup
from moteseal.boards.radio import Radio
from moteseal.errors import InputError
from moteseal.fleet import Fleet
from moteseal.fleet.key_server import serve_keys
from moteseal.station import schema
from moteseal.station.server import Server
from moteseal.station.trust import Trust
from moteseal.support.database import reading
from support.command import moteseal, refusal, running
from support.nodes import PATIENCE

NAMES = ("door", "bench", "roof")
CHANNELS = (
    Channel("heat", "Cel", Decimal(-40), Decimal(85), Decimal("0.25")),
    Channel("count", "", Decimal(0), Decimal(1000), Decimal(1)),
)
LINE = {name: (10.0 * at, 0.0, 0.0) for at, name in enumerate(NAMES)}


class Rig:
    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.fleet = fleet = stack.enter_context(Fleet.create(folder / "fleet"))
        self.storages = [folder / f"{name}.eeprom" for name in NAMES]
        for name, storage in zip(NAMES, self.storages, strict=True):
            fleet.add(name)
            fleet.export_identity(name, storage)  # with no membership, as in release 0.1
        fleet.aggregation.set_channels(CHANNELS)
        fleet.aggregation.set_period(timedelta(days=5))  # so that no round ends in a test
        self.site = fleet.aggregation.export_site(folder / "site.json")
        self.keys = stack.enter_context(serve_keys(fleet))
        self.engine = schema.open_database(folder / "station.db")
        stack.callback(self.engine.dispose)
        (folder / "places.csv").write_text("node,x,y\ndoor,0,0\nbench,10,0\nroof,20,0\n")

    def serve(self, site=None, clock=lambda: datetime.now(UTC)):
        site = site or self.site
        trust = self._stack.enter_context(Trust(site, self.keys, clock=clock))
        return self._stack.enter_context(Server(self.engine, site, trust, clock=clock)).coap_url

    def command(self, station):
        options = "--site", self.folder / "site.json", "--station", station, "--board", "native"
        return "cluster", *self.storages, *options

    def stored(self):
        with reading(self.engine) as connection:
            rows = connection.execute(sql.select(schema.readings)).all()
        return sorted((row.node, row.name, row.flag or Decimal(row.value)) for row in rows)


@pytest.fixture
def rig(tmp_path):
    with ExitStack() as stack:
        yield Rig(tmp_path, stack)


def test_a_line_is_a_sample_and_only_the_first_of_a_round_counts(rig):
    command = rig.command(rig.serve())
    lines = [
        "\ufeffdoor heat=21.5:Cel count=3\r",
        "",
        "shed heat=1",
        "roof heat=70:F",
        "roof wind=1",
        "roof heat=1 heat=2",
        "roof heat",
        "roof heat=-3",
        "roof heat=4",
    ]
    first = moteseal(*command, input="\n".join(lines))
    assert re.findall(r"line (\d) is skipped", first.stderr) == list("345679")
    second = moteseal(*command, input="door heat=1\nbench heat=99 count=0\n")
    assert "line 1 is skipped: node door had its sample" in second.stderr
    assert rig.stored() == [
        ("bench", "count", 0),
        ("bench", "heat", "above_range"),
        ("door", "count", 3),
        ("door", "heat", Decimal("21.5")),
        ("roof", "count", "no_reading"),
        ("roof", "heat", -3),
    ]


def test_the_deepest_node_is_fetched_from_and_all_obey(rig, monkeypatch):
    monkeypatch.setenv("MOTESEAL_KEY_PASSPHRASE", "correct horse")
    folder, key = rig.folder, rig.folder / "alice.key"
    moteseal("user", "issue", "alice", "--out", key, "--fleet", folder / "fleet")
    options = "--positions", folder / "places.csv", "--range", 10, "--fleet", folder / "fleet"
    with running(*rig.command(rig.serve()), *options, "--signed") as cluster:
        url = cluster.stdout.readline().strip()
        print("roof heat=7.25", file=cluster.stdin, flush=True)
        while "line 1 is signed" not in (note := cluster.stderr.readline()):
            assert note
        fetch = "fetch", url, "--ca", rig.fleet.ca_path, "--keys", rig.keys, "--any-age"
        assert "heat 7.25" in moteseal(*fetch, "--node", "roof", "--nonce").stdout
        assert "--node" in refusal(*fetch)
        send = "command", "send", "open", "--key", key, "--to", url, "--timeout", PATIENCE
        assert moteseal(*send).stdout == "Acted: bench door roof\n"
        cluster.stdin.close()
        obeyed = {cluster.stderr.readline().removeprefix("moteseal: ") for _ in NAMES}
        assert obeyed == {f"{name} obeys 'open' from signer 1\n" for name in NAMES}
        assert cluster.wait(PATIENCE) == 0
    assert ("roof", "heat", Decimal("7.25")) in rig.stored()


def test_neither_loss_nor_a_slow_host_fails_a_run(rig, monkeypatch):
    radio, start, lag = Radio(10, loss=0.3), datetime.now(UTC), iter(range(0, 10**12, 61))
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + next(lag))
    monkeypatch.setattr(deployment, "time", clock)
    url = rig.serve(clock=lambda: start + timedelta(milliseconds=radio.now_ms))
    setup = Setup(BOARDS["native"], latency=timedelta(seconds=1), follows_host=True)
    with Deployment(rig.site, url, rig.storages, setup, radio, LINE) as mesh:
        mesh.await_joining()
        for count, name in enumerate(NAMES):
            mesh.sample(name, {"count": Decimal(count)})
        mesh.await_delivery()
        assert [mesh.hops(name) for name in NAMES] == [1, 1, 2]
    counts = {node: value for node, name, value in rig.stored() if name == "count"}
    assert counts == {"door": 0, "bench": 1, "roof": 2}


def test_a_station_that_lacks_a_node_ends_the_run_with_its_reason(rig):
    rig.fleet.revoke("roof")
    url, radio = rig.serve(rig.fleet.aggregation.site()), Radio(10)
    with (
        Deployment(rig.site, url, rig.storages, Setup(BOARDS["native"]), radio, LINE) as mesh,
        pytest.raises(InputError, match=r"waiting for 60 s: .*(node|revoked)"),
    ):
        mesh.await_joining()
    assert 60_000 < radio.now_ms < 90_000


def test_what_cannot_run_is_refused_before_anything_is_written(rig):
    command, places = rig.command("coap://127.0.0.1:9"), rig.folder / "places.csv"
    before = [storage.read_bytes() for storage in rig.storages]
    (blank := rig.folder / "blank").touch()
    (few := rig.folder / "few.csv").write_text("node,x,y\ndoor,0,0\n")
    Fleet.create(rig.folder / "other").close()
    for options, words in (
        ([blank], "not provisioned"),
        ([rig.storages[0]], "given twice"),
        (["--range", 8], "go together"),
        (["--positions", places, "--range", 8], "'bench' has no path to the sink"),
        (["--positions", places, "--range", "nan"], "range is above 0"),
        (["--positions", few, "--range", 8], "no node named bench"),
        (["--loss", 20], "from 0 to below 1"),
        (["--fleet", rig.folder / "other"], "not of the fleet"),
        (["--board", "atmega328p"], "4 KB of RAM"),
    ):
        assert words in refusal(*command, *options)
    assert [storage.read_bytes() for storage in rig.storages] == before
