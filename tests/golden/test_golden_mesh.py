"""A mesh's frames and messages, a membership, a spill and a batch."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from moteseal.boards.catalog import BOARDS
from moteseal.boards.mote import Mote, Sink, build_mote, build_sink
from moteseal.keys import SecretKey
from moteseal.mesh import wire
from moteseal.mesh.gateway import Reassembly
from moteseal.mesh.membership import Membership, channels_digest
from moteseal.mesh.records import NodeRecord
from moteseal.mesh.schedule import Schedule
from moteseal.mesh.station import MeshStation
from moteseal.report import Batch
from moteseal.report.cose import Sign1
from support.cables import Cable
from support.goldens import golden_bytes
from support.members import DOOR, HEAT, station_secret

NOW = datetime(2026, 1, 1, 12, tzinfo=UTC)
PERIOD = timedelta(seconds=30)
CHANNELS = (HEAT, DOOR)
NODE_SECRET = SecretKey.from_number("p256", 0xD002)
MEMBERSHIP = Membership(
    0x5EA1,
    1,
    b"the network's 16",
    PERIOD,
    b"the door's own16",
    CHANNELS,
    root_key=b"the door's root!",
)
SAMPLE = {"heat": Decimal("21.5"), "door": 1}
NATIVE = BOARDS["native"]


def new_station():
    schedules = [Schedule(NOW - 1000 * PERIOD, PERIOD)]
    channels = {channels_digest(CHANNELS): CHANNELS}
    return MeshStation(station_secret(), {1: MEMBERSHIP.node_key}, channels, schedules, 0, bytes)


@pytest.fixture(scope="module")
def golden():
    return golden_bytes("mesh_1.json")


def test_the_station_answers_as_it_did_and_reads_both_kinds_of_sample(golden):
    station, records = new_station(), defaultdict(NodeRecord)
    for asked, reply in ("offer", "answer"), ("status", "acknowledgement"):
        assert station.receive(wire.parse(golden[asked]), records, NOW).replies == [golden[reply]]
    [sealed] = station.receive(wire.parse(golden["readings"]), records, NOW).readings
    reassembly = Reassembly()
    *_, report = (reassembly.add(wire.parse(golden[f"piece {index}"])) for index in (0, 1))
    signed = Sign1.parse(report)
    signed.verify(NODE_SECRET.public_key)
    [row] = station.take_batch(1, Batch.parse(signed.payload), records[1]).readings
    assert sealed.values == row.values == SAMPLE


def test_a_membership(golden):
    assert MEMBERSHIP.image() == golden["membership"]


@pytest.fixture
def sink(golden, tmp_path):
    (tmp_path / "sink").write_bytes(golden["sink's storage"])
    with Sink(build_sink(NATIVE), tmp_path / "sink") as booted:
        yield booted


def test_a_sink_takes_a_frame(golden, sink):
    with Cable(sink) as cable:
        assert sink.receive(golden["offer's frame"], 0)
        assert next(cable.uplinks(seconds=1)) == golden["offer"]


def test_a_mote_delivers_a_spill(golden, sink, tmp_path):
    (tmp_path / "mote").write_bytes(golden["mote's storage"])
    station, records, readings = new_station(), defaultdict(NodeRecord), []
    image = build_mote(NATIVE, station.secret.public_key, None)
    with Mote(image, tmp_path / "mote") as mote, Cable(sink, mote) as cable:
        for message in cable.uplinks(seconds=100):
            now = NOW + timedelta(hours=1, milliseconds=cable.now_ms)
            findings = station.receive(wire.parse(message), records, now)
            readings += findings.readings
            cable.reply(findings.replies)
        assert mote.held == 0
    assert [reading.values["heat"] for reading in readings] == [Decimal(n) / 4 for n in range(5)]
