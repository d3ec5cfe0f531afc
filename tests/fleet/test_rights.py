"""Keys with a scope and rights, from the command line to a node."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from moteseal.certificates import load_certificate, to_der
from moteseal.command import wire
from moteseal.command.key_file import load_user_key
from moteseal.command.signing import sign_command
from moteseal.command.terms import Limits, Target
from moteseal.errors import InputError, NotAuthenticError
from moteseal.native import ffi
from support.command import moteseal, refusal
from support.commands import Node


@pytest.fixture
def farm(fleet, monkeypatch):
    """Two clusters: mote and pump, and gate alone."""
    monkeypatch.setenv("MOTESEAL_KEY_PASSPHRASE", "test only")
    fleet.add("pump")
    fleet.add("gate")
    Path("places.csv").write_text("node,x,y\nmote,0,0\npump,1,0\ngate,99,0\n")
    moteseal("fleet", "clusters", "--positions", "places.csv", "--range", 5)
    return fleet


@pytest.mark.host_c
def test_nodes_enforce_what_the_command_line_issued(farm, tmp_path):
    cluster = farm.network.provisioning("pump").cluster
    assert moteseal("user", "rights", "3=valve").stdout.split()[2:] == [
        "general",
        "0",
        "valve",
        "3",
    ]
    options = "--cluster", cluster, "--right", "valve", "--right", "lamp", "--right", 1
    assert (
        "lamp is new; firmware knows it as verb 2"
        in moteseal("user", "issue", "bob", *options, "--out", "old").stderr
    )
    moteseal("user", "renew", "bob", "--out", "key")
    key = load_user_key(Path("key"), b"test only")
    assert key.limits == Limits(0b1110, Target.cluster(cluster))
    assert key.authority == to_der(load_certificate(farm.directory / "ca.pem"))
    (row,) = json.loads(moteseal("user", "list", "--json").stdout)
    assert (row["scope"], row["rights"]) == (f"cluster {cluster}", ["1", "lamp", "valve"])

    network = SimpleNamespace(
        curve="p256", table=ffi.from_buffer("uint8_t[]", farm.network.table(1))
    )
    nodes = [
        Node(network, image=farm.network.provisioning(name).image(), verbs=0xFFFF)
        for name in ("pump", "gate")
    ]
    frames = [
        sign_command(key, b"open", state=tmp_path / "state", right="valve"),
        wire.build_command(key, 5, wire.NEVER, b"", verb=0),
    ]
    verdicts = [node.hear(frame) for frame in frames for node in nodes]
    assert verdicts == ["ACCEPTED", "RELAYED", "NO_RIGHT", "OUT_OF_SCOPE"]
    assert nodes[0].verbs == [3]
    assert wire.verify(frames[0], farm.network.public_key).limits == key.limits
    with pytest.raises(NotAuthenticError):
        wire.verify(frames[0][:48] + b"\xff" + frames[0][49:], farm.network.public_key)
    for right, cause in (
        (None, "several rights"),
        ("door", "knows no right door"),
        (16, "no right"),
    ):
        with pytest.raises(InputError, match=cause):
            sign_command(key, b"", state=tmp_path / "state", right=right)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"node": "nobody"}, "no node named nobody"),
        ({"cluster": 9}, "no cluster 9"),
        ({"node": "mote", "cluster": 1}, "not both"),
        ({"rights": ["new", 16]}, "from 0 to 15, not 16"),
        ({"rights": ["General"]}, "right 0 is already named general"),
        ({"rights": ["a b"]}, "name"),
        ({"rights": [f"r{n}" for n in range(16)]}, "all 16 rights are in use"),
        ({"rights": ["new"], "node": "nobody"}, "no node named"),
    ],
)
def test_wrong_limits_change_nothing(fleet, options, cause):
    with pytest.raises(InputError, match=cause):
        fleet.users.issue("bob", **options)
    assert (fleet.users.all(), fleet.users.rights()) == ([], {"general": 0})


def test_a_name_keeps_its_number(fleet):
    fleet.users.name_rights([(3, "valve"), (3, "valve")])
    for pair, cause in [
        ((3, "lamp"), "already"),
        ((4, "valve"), "already"),
        ((0, "x"), "from 1"),
        ((4, "5"), "number"),
    ]:
        with pytest.raises(InputError, match=cause):
            fleet.users.name_rights([(9, "fan"), pair])
    assert "NUMBER=NAME" in refusal("user", "rights", "valve")
    assert fleet.users.rights() == {"general": 0, "valve": 3}
