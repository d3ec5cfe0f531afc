"""What a sender learns of a command, from simulated motes through a real station."""

import hashlib
import json
import struct
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest import mock

import cbor2
import pytest
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC

from moteseal.cli.shared import dispatch
from moteseal.client import outcomes as inquiring
from moteseal.client.outcomes import Certificates, Inquirer, Outcomes
from moteseal.command import signing
from moteseal.command.key_file import encrypt_key
from moteseal.command.wire import EVERYONE, NEVER, Target, build_command, head
from moteseal.errors import MotesealError, NotAuthenticError
from moteseal.fleet import Fleet
from moteseal.fleet.key_server import serve_keys
from moteseal.mesh import wire
from moteseal.mesh.outcomes import Inquiry, name_of
from moteseal.mesh.statements import Witness
from moteseal.native import ffi, lib
from moteseal.report import Sign1
from moteseal.simulate.topology import grid, read_topology
from moteseal.station import commanding
from moteseal.station.commands import list_commands, list_outcomes
from moteseal.station.messages import Message
from moteseal.station.selection import Selection
from moteseal.station.store.members import editions_of
from moteseal.support.transport.exchange import unavailable
from moteseal.wire.receipts import Route
from moteseal.wire.verdicts import Verdict
from support.command import moteseal, refusal
from support.fleet_mesh import FleetMesh
from support.mesh_runs import line, message_in, record_frames, with_message
from support.postgres import database_url, postgres_url  # noqa: F401
from support.public_data import public_file

pytestmark = pytest.mark.host_c

NO_RIGHT = "the key lacks that right"


class Commanded(FleetMesh):
    def __init__(self, folder, topology, **settings):
        super().__init__(folder, topology, command_mode="solo", answers=True, **settings)
        self.wait_until(lambda: len(editions_of(self.engine)) == len(self.names), 600)
        self.wait(10)
        self.alice = self.fleet.users.issue("alice")
        clock = SimpleNamespace(
            time=lambda: self.now().timestamp(), sleep=lambda s: self.wait(max(s, 1))
        )
        clock.monotonic = clock.time
        for module in (signing, inquiring):
            self.enter_context(mock.patch.object(module, "time", clock))

    def ask(self, question):
        return self.hand_in(question)[0].orders[0]

    def inquirer(self, ask=None):
        certificates = self.enter_context(closing(Certificates(self.fleet.directory, self.ca)))
        return Inquirer(ask or self.ask, self.ca, certificates)

    def flood(self, frame):
        self.give(head(frame))
        self.carry(head(frame))
        self.wait(1)
        return frame

    def send(self, key=None, payload=b"go", target=EVERYONE, verb=0):
        now = int(self.now().timestamp())
        frame = build_command(key or self.alice, now, now + 900, payload, target=target, verb=verb)
        return self.flood(frame)

    def outcomes(self, frame, most_s=120):
        return self.inquirer().await_outcomes(frame, most_s, None, lambda: self.flood(frame))

    def messages(self):
        return [wire.parse(each) for each in self.uplinks if each[0] == wire.OUTCOME]


def test_one_target_signs_its_outcome_as_the_format_says(tmp_path):
    with Commanded(tmp_path, line(3)) as mesh:
        mesh.network.on_obeyed = lambda obeyed: lib.moteseal_mote_set_result(
            ffi.addressof(mesh.network.nodes[obeyed.node].mote), 7 * (obeyed.payload == b"jam")
        )
        found = mesh.outcomes(frame := mesh.send(target=Target.node(3)))
        assert replace(found, report=None) == Outcomes(acted=["n2"])
        [message] = [each for each in mesh.uplinks if each[0] == wire.OUTCOME]
        name = frame[1:3] + frame[7:11] + hashlib.sha256(frame).digest()[:8]
        entry = struct.pack(">HBB", 3, 0x80, 0)
        mac = CMAC(AES(mesh.site.node_keys[3]))
        mac.update(b"\x6e" + name + entry + found.report)
        assert message[2:] == name + mac.finalize()[:8] + entry + found.report
        first, node, rows = cbor2.loads(cbor2.loads(found.report).value[2])
        assert (first[0], first[7:], node, rows) == (3, name + b"\0\0", "n2", b"")
        jammed = mesh.outcomes(mesh.send(payload=b"jam", target=Target.node(3)))
        assert jammed.refused == {"n2": "its application gave the result 7"}


def test_a_group_answers_in_merged_messages_and_the_log_has_it_all(tmp_path, monkeypatch):
    def form(fleet):
        fleet.aggregation.form_clusters({"n0": (0, 0), "n1": (1, 0), "n2": (50, 0)}, 5)

    monkeypatch.setattr(commanding, "PAGE_SIZE", 4)
    with Commanded(tmp_path, grid(3, 3), prepare=form) as mesh:
        everyone = [f"n{node}" for node in mesh.motes]
        assert mesh.outcomes(mesh.send()) == Outcomes(acted=everyone)
        assert sum(len(each.entries) for each in mesh.messages()) == 9 > len(mesh.messages())
        near = Target.cluster(mesh.site.cluster_of[1])
        assert mesh.outcomes(mesh.send(payload=b"\xff", target=near)).acted == ["n0", "n1"]
        bob = mesh.fleet.users.issue("bob", node="n4")
        scoped = mesh.outcomes(mesh.send(bob))
        assert scoped.acted == ["n4"]
        assert set(scoped.refused.values()) == {"it is outside the key's scope"}
        mesh.network.switch_off(8)
        found = mesh.outcomes(mesh.send(mesh.fleet.users.issue("eve", rights=["valves"])), 30)
        assert found == Outcomes(refused=dict.fromkeys(everyone[:8], NO_RIGHT), silent=["n8"])

        def log():
            return [row[2:] for row in list_commands(mesh.engine, Selection()).rows]

        assert [row[0] for row in log()] == [None] * 4  # they are newer than the site
        mesh.fleet.aggregation.export_site(mesh.site_path)
        mesh.load_site()
        assert log() == [
            ("eve", 3, "all", 0, "go", 0, 8, 1),
            ("bob", 2, "all", 0, "go", 1, 8, 0),
            ("alice", 1, f"cluster {near.number}", 0, "hex:ff", 2, 0, 0),
            ("alice", 1, "all", 0, "go", 9, 0, 0),
        ]
        of_n8 = list_outcomes(mesh.engine, Selection(nodes=("n8",))).rows
        assert [row[:3] for row in of_n8] == [
            (4, "n8", "silent"),
            (3, "n8", "refused"),
            (1, "n8", "acted"),
        ]


def test_a_lost_outcome_is_recalled_for_its_sender_or_with_the_next_status(tmp_path, database_url):  # noqa: F811
    with Commanded(tmp_path, line(2), database=database_url) as mesh:
        mesh.passes = lambda message: message[0] != wire.OUTCOME
        frames = []
        for target in (Target.node(2), EVERYONE, EVERYONE):
            frames.append(mesh.send(target=target))
            mesh.wait(20)
        assert mesh.inquirer().outcomes(frames[0]).silent == ["n1"]
        mesh.passes = lambda message: True
        assert mesh.outcomes(frames[0], 20).acted == ["n1"]
        assert mesh.inquirer().outcomes(frames[1]).silent == ["n0", "n1"]
        mesh.wait(70 * 30)  # in which nobody asks
        assert [mesh.inquirer().outcomes(each).acted for each in frames[1:]] == [["n0", "n1"]] * 2


@pytest.mark.parametrize("sender_waits", [True, False])
def test_a_target_that_the_flood_missed_gets_the_command_by_its_route(tmp_path, sender_waits):
    with Commanded(tmp_path, line(2)) as mesh:
        mesh.network.tap(0, lambda _, frame: None if message_in(frame)[0] == 0x11 else frame)
        now = int(mesh.now().timestamp())
        frame = mesh.flood(build_command(mesh.alice, now, now + 3600, b"go"))
        mesh.wait(30)
        assert [each.node for each in mesh.network.obeyed] == [0]
        if not sender_waits:
            mesh.wait(70 * 30)
        assert mesh.outcomes(frame, 60 * sender_waits).acted == ["n0", "n1"]


def copies_for(mesh, frame):
    """The first bytes of what the station would route to the node now, beside recalls."""
    _, *orders = mesh.ingest.take(
        [Message(Route.FRAMES, Inquiry(name_of(frame), "", True).encode())]
    )[0].orders
    return [kind for order in orders if (kind := order[2 + 2 * order[1]]) != wire.RECALL]


@pytest.mark.parametrize("told_by", ["site", "gateway"])
def test_a_node_that_missed_both_gets_the_revocation_and_not_the_revoked_command(
    tmp_path,
    told_by,
    database_url,  # noqa: F811
):
    with Commanded(tmp_path, line(1), database=database_url) as mesh:
        now, bob = int(mesh.now().timestamp()), mesh.fleet.users.issue("bob")
        stolen, sound = (build_command(key, now, NEVER, b"go") for key in (mesh.alice, bob))
        mesh.hand_in(stolen, sound)  # whose floods the node misses
        assert copies_for(mesh, stolen) == [0x11]
        revocation = mesh.fleet.users.revoke("alice")
        if told_by == "gateway":
            mesh.hand_in(revocation)
        else:
            mesh.fleet.aggregation.export_site(mesh.site_path)
            mesh.load_site()
        assert (copies_for(mesh, stolen), copies_for(mesh, sound)) == ([], [0x12, 0x11])
        mesh.wait(5 * 70 * 30)  # for five statuses
        assert [obeyed.signer for obeyed in mesh.network.obeyed] == [2]
        assert mesh.outcomes(mesh.send(), 30).silent == ["n0"]  # so the node has the revocation
        assert mesh.outcomes(mesh.send(bob)).acted == ["n0"]


def test_a_long_list_reaches_a_node_whose_only_neighbour_is_the_sink(tmp_path):
    with Commanded(tmp_path, line(1)) as mesh:
        others = [f"user{number}" for number in range(25)]
        bob, *_ = (mesh.fleet.users.issue(name) for name in ("bob", *others))
        revocation = mesh.fleet.users.revoke("alice", *others)
        now = int(mesh.now().timestamp())
        mesh.hand_in(head(revocation), sound := build_command(bob, now, now + 60, b"go"))
        assert copies_for(mesh, sound) == []  # since the station lacks the list
        mesh.fleet.aggregation.export_site(mesh.site_path)
        mesh.load_site()
        assert copies_for(mesh, sound) == [0x22, 0x11]
        mesh.wait(70 * 30)
        assert mesh.outcomes(mesh.send(), 30).silent == ["n0"]
        assert mesh.outcomes(mesh.send(bob)).acted == ["n0"]


def test_an_endless_command_is_pressed_neither_for_ever_nor_beyond_its_key(tmp_path):
    with Commanded(tmp_path, line(1), period_s=600) as mesh:
        now, brief = int(mesh.now().timestamp()), mesh.fleet.users.issue("bob", days=1)
        mesh.network.switch_off(0)
        mesh.hand_in(early := build_command(mesh.alice, now, NEVER, b"go"))
        mesh.wait(80_000)
        mesh.hand_in(late := build_command(brief, now, NEVER, b"go"))
        assert copies_for(mesh, early) == copies_for(mesh, late) == [0x11]
        mesh.wait(10_000)
        assert copies_for(mesh, early) == copies_for(mesh, late) == []
        mesh.wait(60_000)
        frames = record_frames(mesh, [mesh.sink])
        mesh.network.switch_on(0)
        mesh.wait(100)
        kinds = {message_in(frame)[4] for _, frame in frames if message_in(frame)[0] == wire.DOWN}
        assert kinds == {wire.ANSWER, wire.ACKNOWLEDGEMENT}


def test_after_a_power_cut_at_any_write_the_outcome_is_true(tmp_path):
    with Commanded(tmp_path, line(1)) as mesh:
        node, seen = mesh.network.nodes[0], set()
        mesh.outcomes(mesh.send())
        before = node.writes
        mesh.outcomes(mesh.send())
        for write in range(1, node.writes - before + 1, 23):
            node.writes_to_cut = write
            found = mesh.outcomes(mesh.send(payload=b"%d" % write), 40)
            times = sum(each.payload == b"%d" % write for each in mesh.network.obeyed)
            assert times == 1 if found.acted else times <= 1
            seen.add(tuple(found.refused.values()) or bool(found.acted))
        assert seen >= {True, ("it took the command, but lost power before it could finish",)}


def test_a_relay_can_spoil_a_merged_outcome_but_not_change_one(tmp_path):
    with Commanded(tmp_path, line(3)) as mesh:
        eve, chance = mesh.fleet.users.issue("eve", rights=["valves"]), Random(1)

        def claim_acts(_, frame):
            message = bytearray(message_in(frame))
            if message[0] == wire.OUTCOME and not message[26] & 0x80:
                message[26::4] = bytes(len(message[26::4]))
            return with_message(mesh.site.network_key, frame, bytes(message))

        mesh.network.tap(0, claim_acts)
        frame = mesh.send(eve)
        assert mesh.outcomes(frame) == Outcomes(refused=dict.fromkeys(["n0", "n1", "n2"], NO_RIGHT))
        assert mesh.receipts["not-authentic"] > 0
        acted = mesh.outcomes(mesh.send())
        assert acted.all_acted
        true, name = [each for each in mesh.uplinks if each[0] == wire.OUTCOME], name_of(frame)
        forged = [each[:2] + name + each[16:] for each in true]  # acts, of another command
        forged.append(b"\x6e\0" + name + bytes(8) + b"\0\1\0\0" * 2)  # whose tags would cancel
        for _ in range(500):
            message = bytearray(chance.choice(true))
            at = chance.randrange(2, len(message))
            message[at : at + chance.choice((0, 1, 4))] = chance.randbytes(chance.choice((0, 1, 4)))
            forged.append(bytes(message))
        assert {each.status for each in mesh.hand_in(*forged)} == {"refused", "duplicate"}
        assert not mesh.inquirer().outcomes(frame).acted


def test_no_statement_passes_but_the_stations_own_for_that_question(tmp_path):
    with Commanded(tmp_path, line(2)) as mesh:
        obeyed, lone = mesh.send(), mesh.send(target=Target.node(1))
        other_report = mesh.outcomes(lone).report
        mesh.network.switch_off(1)
        group, single = mesh.send(), mesh.send(target=Target.node(2))
        of_obeyed = mesh.ask(Inquiry(name_of(obeyed)).encode())
        facts = {"nodes": [["n1", 0, 0]], "more": False, "report": None}
        site, old_witness = mesh.site, mesh.site.witness

        def fails(frame, ask, cause, node=None):
            with pytest.raises(NotAuthenticError, match=cause):
                mesh.inquirer(ask).outcomes(frame, node)

        fails(group, lambda _: of_obeyed, "did not sign")
        with Fleet.create(tmp_path / "other") as other:
            stranger = other.aggregation.site().witness
        fails(group, lambda question: stranger.sign(question, facts), "not from this authority")
        receipts = Witness(old_witness.key, site.certificate)
        fails(group, lambda question: receipts.sign(question, facts), "not for statements")

        # Even the site cannot answer for the only target.
        fails(single, lambda question: old_witness.sign(question, facts), "has not signed")
        borrowed = facts | {"report": other_report.hex()}
        fails(single, lambda question: old_witness.sign(question, borrowed), "another node or")
        renamed = borrowed | {"nodes": [["n0", 0, 0]]}
        fails(single, lambda question: old_witness.sign(question, renamed), "another node", "n1")
        payload = Sign1.parse(other_report).payload
        altered = payload.replace(name_of(lone), name_of(single)).replace(b"\x62n0", b"\x62n1")
        resigned = facts | {"report": other_report.replace(payload, altered).hex()}
        fails(single, lambda question: old_witness.sign(question, resigned), "signature")

        inquirer, chance = mesh.inquirer(lambda _: bytes(damaged)), Random(2)
        for _ in range(300):
            damaged = bytearray(of_obeyed)
            damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
            with pytest.raises(MotesealError):
                inquirer.outcomes(obeyed)

        assert mesh.inquirer(lambda q: old_witness.sign(q, facts)).outcomes(group).all_acted
        mesh.recover()
        fails(group, lambda question: old_witness.sign(question, facts), "station is revoked")
        assert mesh.inquirer().outcomes(group).silent


@pytest.mark.public_data
def test_all_of_the_intel_lab_answers(tmp_path):
    topology = read_topology(public_file("data/intel-positions.txt"), 8)[0]
    with Commanded(tmp_path, topology, loss=0.2) as mesh:
        began = mesh.network.now_s
        assert len(mesh.outcomes(mesh.send()).acted) == 54
        print(f"{mesh.network.now_s - began:.0f} s, in {len(mesh.messages())} messages")


@pytest.fixture
def sender(tmp_path, monkeypatch):
    """`command send`, with the simulator in place of a gateway and of the clock."""
    monkeypatch.chdir(tmp_path)
    for variable in ("MOTESEAL_CA", "MOTESEAL_KEYS"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("MOTESEAL_KEY_PASSPHRASE", "words")
    monkeypatch.setenv("MOTESEAL_COMMAND_STATE", "state")
    with Commanded(tmp_path, line(2)) as mesh:
        Path("key").write_bytes(encrypt_key(mesh.alice, b"words", cost=14))
        Path("old").write_bytes(
            encrypt_key(
                replace(mesh.alice, authority=None, nodes={}, has_mesh=False), b"words", cost=14
            )
        )
        mesh.verdict = Verdict.FLOODED
        monkeypatch.setattr(dispatch, "ThroughGateway", lambda *_: nullcontext(mesh.ask))
        monkeypatch.setattr(
            dispatch, "send_frame", lambda _, f, **__: mesh.flood(f) and mesh.verdict
        )
        yield mesh


SEND = "command", "send", "--to", "coap://127.0.0.1:1", "--key"


def test_the_command_lists_the_targets_and_succeeds_only_if_all_acted(sender):
    assert moteseal(*SEND, "key", "go", "--keys", "fleet").stdout == "Acted: n0 n1\n"
    Path("payload").write_bytes(b"\0\1")
    moteseal(*SEND, "old", "--file", "payload", "--node", "n1", "--ca", "fleet/ca.pem")
    assert (sender.network.obeyed[-1].node, sender.network.obeyed[-1].payload) == (1, b"\0\1")
    assert "no node named n7" in refusal(*SEND, "key", "go", "--node", "n7")
    assert "--ca" in refusal(*SEND, "old", "go", "--node", "n1")
    assert "no node that it targets" in refusal(*SEND, "key", "go", "--cluster", 9, status=1)
    assert "not both" in refusal(*SEND, "key", "go", "--cluster", 1, "--node", "n1")
    assert "either" in refusal(*SEND, "key", "go", "--file", "payload")
    sender.network.switch_off(1)
    told = moteseal(*SEND, "key", "go", "--json", "--timeout", 15, "--out", "saved", status=1)
    assert json.loads(told.stdout) == {"acted": ["n0"], "refused": [], "silent": ["n1"]}
    assert "1 of 2 targets" in told.stderr
    forward = "command", "forward", "saved", "--to", SEND[3], "--ca", "fleet/ca.pem"
    assert moteseal(*forward, "--timeout", 1, status=1).stdout == "Acted: n0\nSilent: n1\n"
    assert "handed over" in moteseal(*SEND, "old", "go").stdout


def test_a_gateway_cannot_fake_success_by_having_no_proof(sender, monkeypatch):
    def has_no_station(_):
        raise unavailable("gateway", "it has no station", not_found=True)

    sender.ask = has_no_station
    sender.fleet.export_certificates(Path("public"))
    with serve_keys(sender.fleet) as server:
        for verdict in (Verdict.FLOODED, Verdict.ACTED):
            sender.verdict = verdict
            monkeypatch.delenv("MOTESEAL_KEYS", raising=False)
            assert "nothing proves" in refusal(*SEND, "key", "go", status=1)
            assert "not authenticated" in moteseal(*SEND, "old", "go").stdout
            for keys in ("fleet", "public", server):
                monkeypatch.setenv("MOTESEAL_KEYS", keys)
                assert "nothing proves" in refusal(*SEND, "old", "go", status=1)
    assert "cannot tell" in moteseal(*SEND, "old", "go", status=1).stderr
    monkeypatch.setenv("MOTESEAL_KEYS", "public")
    assert "not authenticated" in moteseal(*SEND, "key", "go", "--sensor-node").stdout
    told = moteseal(*SEND, "key", "go", "--node", "n0", "--json", status=1).stdout
    assert json.loads(told) == {"acted": [], "refused": [], "silent": ["n0"]}

    with Fleet.create(Path("lone")) as lone, serve_keys(lone) as server:  # of sensor nodes alone
        Path("key").write_bytes(encrypt_key(lone.users.issue("bob"), b"words", cost=14))
        for keys in ("lone", server):
            monkeypatch.setenv("MOTESEAL_KEYS", keys)
            assert "not authenticated" in moteseal(*SEND, "key", "go").stdout
        assert "nothing proves" in refusal(*SEND, "key", "go", "--keys", "lone", status=1)
