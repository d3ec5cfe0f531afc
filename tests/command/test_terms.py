"""Only a target obeys, and only within the rights and the scope that the key was issued with."""

import pytest

from support.commands import ALL, Fleet, Node, answer

pytestmark = pytest.mark.host_c

FLEET = Fleet()
OURS, OTHERS = ("cluster", 7), ("cluster", 1)
OUTCOMES = {"ACCEPTED": 0, "OUT_OF_SCOPE": 2, "NO_RIGHT": 3, "UNSUPPORTED": 4}
every_mode = pytest.mark.parametrize("mode", ["solo", "vouched"])


@every_mode
@pytest.mark.parametrize(
    ("terms", "verdict"),
    [
        ({"to": 1}, "ACCEPTED"),
        ({"to": OURS, "verb": 15}, "ACCEPTED"),
        ({"to": ALL, "scope": 1}, "ACCEPTED"),
        ({"to": 1, "scope": OURS, "rights": 4, "verb": 2}, "ACCEPTED"),
        ({"to": 7}, "RELAYED"),
        ({"to": OTHERS}, "RELAYED"),
        ({"to": 2, "scope": 3, "rights": 0}, "RELAYED"),
        ({"to": 1, "scope": 7}, "OUT_OF_SCOPE"),
        ({"to": ALL, "scope": OTHERS}, "OUT_OF_SCOPE"),
        ({"to": 1, "rights": 0xFFFB, "verb": 2}, "NO_RIGHT"),
        ({"to": OURS, "rights": 2}, "NO_RIGHT"),
        ({"to": 1, "verb": 3}, "UNSUPPORTED"),
        ({"to": 1, "long": True, "payload": bytes(16)}, "UNSUPPORTED"),
    ],
)
def test_every_node_verifies_and_relays_and_a_target_answers(mode, terms, verdict):
    node = Node(FLEET, mode, cluster=7, answers=True, verbs=0x8005)
    frame, obeys = FLEET.addressed(**terms), verdict == "ACCEPTED"
    assert [node.hear(frame), node.hear(frame)] == [verdict, "REPLAYED"]
    assert node.sent == [frame]
    assert (node.delivered, node.verbs) == ([b"open"] * obeys, [terms.get("verb", 0)] * obeys)
    assert bool(node.storage.steps) == obeys
    group = terms["to"] != 1
    assert node.answers == (
        [] if verdict == "RELAYED" else [answer(frame, OUTCOMES[verdict], 0, group)]
    )


def test_an_application_that_knows_no_verbs_gets_only_verb_0():
    node = Node(FLEET)
    assert [node.hear(FLEET.addressed(1 + verb, verb=verb)) for verb in (1, 0)] == [
        "UNSUPPORTED",
        "ACCEPTED",
    ]
    assert node.answers == []


def test_a_node_without_a_cluster_is_in_none():
    assert Node(FLEET).hear(FLEET.addressed(to=("cluster", 0))) == "RELAYED"


@every_mode
@pytest.mark.parametrize("claims", [{"rights": 3}, {"scope": ALL}, {"scope": ("cluster", 1)}])
def test_a_key_cannot_claim_other_limits_even_once_it_is_cached(mode, claims):
    node, limits = Node(FLEET, mode, cluster=1), {"rights": 1, "scope": 1}
    assert node.hear(FLEET.addressed(1, **limits)) == "ACCEPTED"
    assert node.hear(FLEET.addressed(2, **limits, claims=claims)) == "FORGED"


def test_a_key_without_limits_is_one_key_in_both_forms():
    node = Node(FLEET)
    assert [node.hear(FLEET.command(1)), node.hear(FLEET.addressed(2, to=1))] == ["ACCEPTED"] * 2
    assert node.multiplications() == {"IBS_VERIFY_FIRST": 1, "IBS_VERIFY_CACHED": 1}


def test_no_flipped_bit_is_taken_for_authentic():
    node, frame = Node(FLEET, refill_ms=1), FLEET.addressed(2, to=1, scope=1, rights=1)
    assert node.hear(FLEET.addressed(1, to=1, scope=1, rights=1)) == "ACCEPTED"
    for at in [*range(16), *range(46, 57)]:
        for bit in range(8):
            node.run(1)
            changed = frame[:at] + bytes([frame[at] ^ 1 << bit]) + frame[at + 1 :]
            assert node.hear(changed) in (
                "FORGED",
                "MALFORMED",
                "EXPIRED",
                "NOTED",
                "TOO_NEW",
                "REPLAYED",
            )
    assert node.hear(frame) == "ACCEPTED"


@pytest.mark.parametrize(("lifetime", "seconds"), [(1, 1), (0x7FFF, 32_767), (0x8021, 33 * 1024)])
def test_a_lifetime_counts_from_the_time_of_issue(lifetime, seconds):
    node, frame = Node(FLEET), FLEET.addressed(1000, lifetime=lifetime)
    node.now.clock = 1000 + seconds
    assert node.hear(frame) == "EXPIRED"
    node.now.clock -= 1
    assert node.hear(frame) == "ACCEPTED"


def test_a_node_that_only_relays_answers_that_it_takes_no_command():
    node, frame = Node(FLEET, verbs=0, answers=True), FLEET.command()
    assert node.hear(frame) == "UNSUPPORTED"
    assert (node.answers, node.sent) == ([answer(frame, 4, to_group=True)], [frame])
    assert (node.delivered, node.storage.steps) == ([], 0)
