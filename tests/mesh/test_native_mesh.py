"""Native nodes form a mesh on loopback, behind the real gateway and the real station."""

import json
import signal
from contextlib import ExitStack
from datetime import timedelta
from decimal import Decimal
from functools import partial

import pytest
import sqlalchemy as sql

from moteseal.aggregate.channels import Channel
from moteseal.boards.udp_node import Command, MoteSetup, UdpLink, UdpNode
from moteseal.fleet import Fleet
from moteseal.fleet.key_server import serve_keys
from moteseal.gateway import Addresses, Gateway
from moteseal.gateway.spools import Spooling
from moteseal.gateway.uplink import Uplink
from moteseal.report import Reading
from moteseal.station import schema
from moteseal.station.server import Server
from moteseal.station.trust import Trust
from moteseal.support.database import reading
from support.command import moteseal, refusal, running
from support.nodes import PATIENCE
from support.stations import wait_until

NAMES = ("sink", "hall", "stairs", "attic", "roof")
HEAT = Channel("heat", "Cel", Decimal(-40), Decimal(85), Decimal("0.25"))
ANY_PORT = "[::1]:0"


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def fleet(tmp_path, stack):
    fleet = stack.enter_context(Fleet.create(tmp_path / "fleet"))
    fleet.aggregation.set_channels([HEAT])
    fleet.aggregation.set_period(timedelta(seconds=1))
    for name in NAMES:
        fleet.add(name)
        fleet.export_identity(name, tmp_path / f"{name}.bin")
    return fleet


def await_event(node, wanted):
    """It tells its place twice a minute, and at each change."""
    return next(event for _ in range(40) if wanted(event := node.next_event()))


def await_note(process, text):
    while text not in (note := process.stderr.readline()):
        assert note


def test_reports_readings_and_commands_cross_three_hops(fleet, tmp_path, stack, monkeypatch):
    site = fleet.aggregation.export_site(tmp_path / "site.json")
    keys = stack.enter_context(serve_keys(fleet))
    engine = schema.open_database(tmp_path / "station.db")
    stack.callback(engine.dispose)
    station = stack.enter_context(Server(engine, site, stack.enter_context(Trust(site, keys))))
    sink = stack.enter_context(running("node", tmp_path / "sink.bin", "--sink", "--udp", ANY_PORT))
    address, serial_path = (sink.stdout.readline().strip() for _ in range(2))
    uplink = partial(
        Uplink,
        station.coap_url,
        spooling=Spooling("test", tmp_path / "spool"),
        trusted=site.receipt_key().public_key(),
    )
    gateway = stack.enter_context(Gateway(serial_path, Addresses(), uplink=uplink))

    motes = {}
    for name in ("hall", "stairs", "attic"):
        storage, link = tmp_path / f"{name}.bin", UdpLink(ANY_PORT, parent=address)
        motes[name] = stack.enter_context(UdpNode(storage, link, MoteSetup.of(fleet, storage)))
        address = motes[name].address
    options = "--udp", ANY_PORT, "--parent", motes["stairs"].address, "--fleet", fleet.directory
    options += "--signed", "--coap-port", 0, "--http-port", 0
    roof = stack.enter_context(running("node", tmp_path / "roof.bin", *options))
    _, *own_urls = (roof.stdout.readline().strip() for _ in range(3))

    def stored():
        with reading(engine) as connection:
            rows = connection.execute(sql.select(schema.readings).order_by("node", "time")).all()
        return [(row.node, Decimal(row.value), row.source) for row in rows]

    for parent, (name, mote) in zip(NAMES, motes.items(), strict=False):
        await_event(mote, lambda _, mote=mote: mote.place.has_time)
        assert mote.place.parent == fleet.find(parent).address, name
    await_note(roof, "it has joined the mesh")
    for number, heat in enumerate(("20.25", "-3", "21")):
        motes["attic"].give(number, [Reading("heat", Decimal(heat))])
    print("heat=1:F\nwind=2\nheat\nheat=7.25:Cel", file=roof.stdin, flush=True)
    notes = [roof.stderr.readline() for _ in range(4)]
    assert [note.split()[4].rstrip(":") for note in notes] == [*["skipped"] * 3, "signed"]
    expected = [("attic", Decimal(heat), "aggregate") for heat in ("20.25", "-3", "21")]
    wait_until(lambda: len(stored()) == 4)
    assert stored() == [*expected, ("roof", Decimal("7.25"), "report")]

    trust = "--ca", fleet.ca_path, "--keys", keys, "--any-age"
    through_mesh = moteseal("fetch", gateway.coap_url, *trust, "--node", "roof", "--nonce")
    assert "heat 7.25" in through_mesh.stdout
    assert "heat 7.25" in moteseal("fetch", own_urls[0], *trust, "--nonce").stdout
    assert (
        "heat 7.25" in moteseal("fetch", own_urls[1], *trust, "--state", tmp_path / "state").stdout
    )

    monkeypatch.setenv("MOTESEAL_KEY_PASSPHRASE", "correct horse")
    key = tmp_path / "alice.key"
    moteseal("user", "issue", "alice", "--out", key, "--fleet", fleet.directory)
    send = "command", "send", "--key", key, "--to", gateway.coap_url, *trust[:4], "--json"
    assert sorted(json.loads(moteseal(*send, "open").stdout)["acted"]) == sorted(NAMES[1:])
    for mote in motes.values():
        assert await_event(mote, lambda event: isinstance(event, Command)).payload == b"open"
    assert roof.stdout.readline().endswith("from signer 1 is verified: 'open'\n")
    (tmp_path / "long").write_bytes(bytes(range(256)))
    sent = moteseal(*send, "--file", tmp_path / "long", "--node", "attic", "--right", 3)
    assert json.loads(sent.stdout)["acted"] == ["attic"]
    obeyed = await_event(motes["attic"], lambda event: isinstance(event, Command))
    assert (obeyed.verb, obeyed.payload) == (3, bytes(range(256)))

    if (attic := motes["attic"]).place.held:
        await_event(attic, lambda _: attic.place.held == 0)
    for process in (roof, sink):
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0


def test_rows_wait_for_their_rounds_and_live_lines_never_queue(fleet, tmp_path, stack):
    sink = stack.enter_context(UdpNode(tmp_path / "sink.bin", UdpLink(ANY_PORT), None))
    options = "--udp", ANY_PORT, "--parent", sink.address, "--fleet", fleet.directory
    (tmp_path / "rows.csv").write_text("node,heat\nhall,1\nhall,2\n")
    rows = "--readings", tmp_path / "rows.csv"
    replaying = stack.enter_context(running("node", tmp_path / "hall.bin", *options, *rows))
    fleet.aggregation.set_period(timedelta(days=1))
    fleet.export_identity("roof", tmp_path / "slow.bin")
    live = stack.enter_context(running("node", tmp_path / "slow.bin", *options))
    print("heat=1\nheat=2", file=live.stdin, flush=True)
    await_note(live, "line 2 is skipped: an earlier one still waits")
    await_note(replaying, "line 2 is sealed")
    await_note(replaying, "line 3 is sealed")
    replaying.send_signal(signal.SIGTERM)
    await_note(replaying, "samples that the station has not acknowledged")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sink", "need --udp"),
        ("--udp ::1", "--parent or --interface"),
        ("--udp ::1 --parent [::1]:9", "needs --fleet"),
        ("--udp [::1]:0 --sink --signed", "a sink takes none"),
        ("--udp [::1]:0 --sink --board msp430", "--udp goes with none"),
        ("--udp [::1]:0 --sink --http-port 1", "serves none"),
        ("--udp [::1]:70000 --sink", "at most 65535"),
        ("--udp [::1 --sink", "is no address"),
        ("--udp [::1]:0 --sink --interface nowhere0", "no interface named"),
        ("--udp [::1]:0 --sink --interface lo", "would hear no multicast"),
        ("--udp [::1]:0 --fleet fleet --parent [::1]:0", "of one node"),
        ("--udp [::1]:0 --fleet fleet --parent fe80::1", "give --interface"),
    ],
)
def test_options_that_cannot_work_are_refused(fleet, tmp_path, options, cause):
    assert cause in refusal("node", "hall.bin", *options.split(), cwd=tmp_path)


def test_storage_or_a_port_that_cannot_be_used_is_named(fleet, tmp_path, stack):
    fleet.export_identity("roof", tmp_path / "alone.bin", mesh=False)
    sink = stack.enter_context(UdpNode(tmp_path / "sink.bin", UdpLink(ANY_PORT), None))
    for storage, address, cause in [
        ("alone.bin", ANY_PORT, "not provisioned for a mesh"),
        ("sink.bin", ANY_PORT, "another node is running on it"),
        ("hall.bin", sink.address, "cannot listen on"),
    ]:
        assert cause in refusal("node", storage, "--sink", "--udp", address, cwd=tmp_path)
