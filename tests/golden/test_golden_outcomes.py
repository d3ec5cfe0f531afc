"""What motes said of two commands, and what their station then stated."""

from moteseal.certificates import parse_certificate, public_key_of
from moteseal.mesh import outcomes, wire
from moteseal.mesh.statements import open_statement
from moteseal.report import Sign1
from support.goldens import golden_bytes

GOLDEN = golden_bytes("outcomes_1.json")
KEYS = {address: GOLDEN[f"key {address}"] for address in (1, 2, 3)}


def test_the_only_target_signs():
    message = wire.parse(GOLDEN["signed"])
    assert outcomes.is_authentic(message, KEYS)
    report = Sign1.parse(message.report)
    report.verify(public_key_of(parse_certificate(GOLDEN["n2's certificate"])))
    name = outcomes.name_of(GOLDEN["command"])
    assert outcomes.SignedOutcome.parse(report.payload) == ("n2", name, 0, 0)


def test_a_group_is_merged_and_stated():
    message, name = wire.parse(GOLDEN["merged"]), outcomes.name_of(GOLDEN["group's command"])
    assert outcomes.is_authentic(message, KEYS)
    assert (message.command, len(message.entries) > 1) == (name, True)
    assert outcomes.Inquiry(name).encode() == GOLDEN["inquiry"]
    assert outcomes.Lookup("n2").encode() == GOLDEN["lookup"]
    told = open_statement(GOLDEN["statement"], GOLDEN["inquiry"], parse_certificate(GOLDEN["ca"]))
    nodes = [[f"n{node}", 0, 0] for node in range(4)]
    assert told.facts == {"nodes": nodes, "more": False, "report": None}
