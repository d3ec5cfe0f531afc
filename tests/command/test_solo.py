"""A node obeys a true command once, and nothing else."""

import random

import pytest

from moteseal.native import ffi
from support.commands import LATER, NEVER, Fleet, Node, beacon, provisioning
from support.motes import RefusedError, Storage

pytestmark = pytest.mark.host_c

FLEET = Fleet()
every_mode = pytest.mark.parametrize("mode", ["solo", "vouched"])


@every_mode
@pytest.mark.parametrize(("curve", "most"), [("p256", 21), ("secp160r1", 44)])
def test_delivers_once_and_relays(curve, most, mode):
    fleet = Fleet(curve)
    node = Node(fleet, mode)
    payloads = [b"", b"x" * most]
    for counter, payload in enumerate(payloads, 1):
        frame = fleet.command(counter, payload)
        assert [node.hear(frame), node.hear(frame)] == ["ACCEPTED", "REPLAYED"]
        node.run(60_000)
        assert node.take_sent() == [frame] * 3
    assert node.delivered == payloads
    assert node.poll() == NEVER
    assert node.hear(fleet.command(3, b"x" * (most + 1))) == "MALFORMED"


@every_mode
@pytest.mark.parametrize("cached", [False, True])
def test_no_flipped_bit_is_accepted(mode, cached):
    node = Node(FLEET, mode, refill_ms=1)
    if cached:
        node.hear(FLEET.command(1, b"first"))
    frame = FLEET.command(2)
    for bit in range(8 * len(frame)):
        node.run(1)
        assert node.hear((int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame))) not in (
            "ACCEPTED",
            "QUEUED",
        )
    assert node.hear(frame) == "ACCEPTED"
    assert node.delivered == [b"first"] * cached + [b"open"]


def test_another_network_is_refused():
    assert Node(FLEET).hear(Fleet(master_secret=5).command()) == "FORGED"
    assert Node(FLEET, image=provisioning(1, [], b"other-site")).hear(FLEET.command()) == "FORGED"


def test_a_key_is_cached_only_after_success_and_for_the_whole_signer():
    node = Node(FLEET)
    node.hear(FLEET.forgery()[0])
    node.hear(FLEET.command(1))
    assert node.multiplications() == {"IBS_VERIFY_FIRST": 2}
    node.hear(FLEET.command(2))
    assert node.work["IBS_VERIFY_CACHED"] == 1
    user, head = FLEET.unsigned(0x11, 1, LATER, 3, NEVER)
    extended = head[:3] + (LATER + 1).to_bytes(4) + head[7:]
    assert node.hear(extended + FLEET.network.sign(user, extended)) == "FORGED"
    assert node.hear(Fleet(master_secret=5).command(3)) == "FORGED"
    assert node.multiplications() == {"IBS_VERIFY_FIRST": 4, "IBS_VERIFY_CACHED": 1}


@pytest.mark.parametrize(("size", "hits"), [(0, 0), (1, 0), (2, 2), (3, 3)])
def test_the_cache_drops_the_least_recently_used(size, hits):
    node = Node(FLEET, cache_size=size)
    for counter, signer in enumerate([1, 2, 1, 3, 1, 2], 1):
        assert node.hear(FLEET.command(counter, signer=signer)) == "ACCEPTED"
    assert node.work["IBS_VERIFY_CACHED"] == hits


@pytest.mark.parametrize("field", ["expiry", "key_expiry"])
@pytest.mark.parametrize(
    ("clock", "verdict"), [(0, "ACCEPTED"), (999, "ACCEPTED"), (1000, "EXPIRED")]
)
def test_expiry_holds_where_there_is_a_clock(field, clock, verdict):
    node = Node(FLEET)
    node.now.clock = clock
    assert node.hear(FLEET.command(**{field: 1000})) == verdict
    assert bool(node.work) == (verdict == "ACCEPTED")


def test_a_command_that_expires_in_the_queue_is_dropped():
    node = Node(FLEET)
    assert node.receive(FLEET.command(expiry=1000)) == "QUEUED"
    node.now.clock = 1000
    node.poll()
    assert (node.verdicts, node.multiplications()) == (["EXPIRED"], {})


def test_a_renewed_key_is_the_same_signer():
    node = Node(FLEET)
    assert node.hear(FLEET.command(5)) == "ACCEPTED"
    assert node.hear(FLEET.command(1, key_expiry=LATER + 1)) == "ACCEPTED"
    assert node.reboot().hear(FLEET.command(5, key_expiry=LATER + 1)) == "REPLAYED"


def test_queued_commands_of_one_signer_are_obeyed_in_order():
    node = Node(FLEET)
    for counter in (3, 1, 2):
        node.receive(FLEET.command(counter, bytes([counter])))
    node.poll()
    assert node.delivered == [b"\1", b"\2", b"\3"]


def test_repeats_and_beacons_go_on_when_the_time_wraps():
    node = Node(FLEET, beacon_ms=5000)
    node.now.ms = 2**32 - 1000
    frame = FLEET.command()
    node.reboot().hear(frame)
    node.run(9000)
    assert node.sent == [beacon(0), frame, frame, beacon(0, trail=[frame]), frame]


def test_another_protocols_frame_is_not_a_later_version():
    node = Node(FLEET)
    verdicts = [node.receive(bytes([first]) + bytes(30)) for first in (0x30, 0x3F, 0x40, 0x51)]
    assert verdicts == ["TOO_NEW", "TOO_NEW", "MALFORMED", "MALFORMED"]


@every_mode
def test_seeded_junk_is_never_obeyed_or_relayed(mode):
    rng = random.Random(4)
    node = Node(FLEET, mode, neighbours=[2, 3], refill_ms=500)
    verdicts = set()
    for _ in range(4000):
        frame = bytes(
            [rng.choice([*range(0x10, 0x18), 0x11, *range(0x21, 0x25), 0x31])]
        ) + rng.randbytes(127)
        verdicts.add(node.receive(frame[: rng.randrange(128)], rng.randrange(8)))
        node.run(rng.randrange(100))
    assert verdicts - {"BUSY"} == {"MALFORMED", "TOO_NEW", "NOTED", "QUEUED", "EXPIRED"}
    assert set(node.verdicts) == {"FORGED"}
    assert {frame[0] for frame in node.sent} == {0x13}
    assert not node.delivered


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"queue_size": 0}, "BAD_INPUT"),
        ({"burst": 0}, "BAD_INPUT"),
        ({"refill_ms": 0}, "BAD_INPUT"),
        ({"want_ms": 0}, "BAD_INPUT"),
        ({"repeats": 9}, "BAD_INPUT"),
        ({"alpha_ms": 2**30}, "BAD_INPUT"),
        ({"repeat_ms": 2**22}, "BAD_INPUT"),
        ({"image": b"\xff" * 34}, "NOT_PROVISIONED"),
        ({"image": b"\4" + provisioning(1, [])[1:]}, "UNKNOWN_VERSION"),
        ({"image": provisioning(1, [])[:-5] + bytes(5)}, "STORAGE_FAILED"),
        ({"storage": Storage(1343)}, "NO_ROOM"),
        ({"storage": Storage(4 * 512, 512)}, "NO_ROOM"),
    ],
)
def test_a_start_is_refused(settings, status):
    with pytest.raises(RefusedError, match=status):
        Node(FLEET, **settings)


def test_vouched_needs_room_for_hints():
    node = Node(FLEET, "vouched")
    node.config.hints = ffi.NULL
    with pytest.raises(RefusedError, match="BAD_INPUT"):
        node.reboot()
    assert node.receive(FLEET.command()) == "STOPPED"
