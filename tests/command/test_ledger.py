"""The window and revocations outlive reboots, power cuts and upgrades."""

import itertools
import random
import struct
import zlib
from contextlib import suppress

import pytest

from support.commands import LATER, NETWORK_ID, NEVER, Fleet, Node, answer, beacon, provisioning
from support.motes import Mote, RefusedError, Storage, tears

pytestmark = pytest.mark.host_c

FLEET = Fleet()
CHIPS = {"eeprom": (1344, 0), "flash": (5 * 512, 512)}
every_chip = pytest.mark.parametrize("chip", CHIPS)


@every_chip
def test_a_replay_fails_after_a_reboot_and_after_65536_seconds(chip):
    node = Node(FLEET, storage=Storage(*CHIPS[chip]))
    node.now.clock = 65_537
    old, frame = FLEET.command(1), FLEET.command(65_537)
    assert [node.hear(old), node.hear(frame)] == ["ACCEPTED"] * 2
    node.run(65_536_000)
    node.now.clock += 65_536
    node.work.clear()
    assert [node.hear(frame), node.reboot().hear(frame), node.hear(old)] == ["REPLAYED"] * 3
    assert not node.work
    assert not node.storage.violations


@every_chip
@pytest.mark.parametrize("earlier", [0, 1, 2])
@pytest.mark.parametrize("kind", ["command", "revocation"])
def test_a_power_cut_at_any_write_loses_nothing_that_was_acted_on(chip, earlier, kind):
    before = Node(FLEET, storage=Storage(*CHIPS[chip]))
    olds = [FLEET.command(counter) for counter in range(1, earlier + 1)]
    for old in olds:
        before.hear(old)
    frame = FLEET.command(9) if kind == "command" else FLEET.revocation(1, b"\7")
    for steps, tear in zip(itertools.count(), itertools.cycle(tears(earlier))):
        node = Node(FLEET, storage=before.storage.copy())
        node.storage.cut_power(steps, tear)
        try:
            node.hear(frame)
            break
        except RefusedError:
            assert (node.delivered, node.sent, node.receive(frame)) == ([], [], "STOPPED")
        node.reboot()
        assert all(node.hear(old) == "REPLAYED" for old in olds)
        assert node.hear(frame) in ("ACCEPTED", "REPLAYED")
        assert node.hear(frame) == "REPLAYED"
        assert not node.storage.violations
    assert steps >= 128
    assert node.reboot().hear(frame) == "REPLAYED"


@every_chip
def test_a_power_cut_at_any_write_never_has_a_command_obeyed_twice_or_falsely_answered(chip):
    """The window is full, so each command also moves the floor."""
    before = Node(FLEET, storage=Storage(*CHIPS[chip]), answers=True)
    olds = [FLEET.addressed(n, signer=n, to=1) for n in range(1, 17)]
    for old in olds:
        before.hear(old)
    frame, outcomes = FLEET.addressed(20, to=1), set()
    for steps, tear in zip(itertools.count(), itertools.cycle(tears(3))):
        node = Node(FLEET, storage=before.storage.copy(), answers=True)
        node.result = 7
        node.storage.cut_power(steps, tear)
        with suppress(RefusedError):
            node.hear(frame)
            break
        assert node.answers == []
        last = node.reboot().last_answer()
        outcomes.add((last, len(node.delivered)))
        assert {node.receive(old) for old in olds} == {"REPLAYED"}
        assert node.receive(frame) == ("QUEUED" if last == answer(olds[-1]) else "REPLAYED")
        assert not node.storage.violations
    cut, acted = answer(frame, outcome=1), answer(frame, result=7)
    assert {(answer(olds[-1]), 0), (cut, 0), (cut, 1), (acted, 1)} == outcomes
    assert node.answers == [acted] == [node.reboot().last_answer()]


def test_any_number_of_users_is_obeyed_once_each():
    node = Node(FLEET)
    frames = [FLEET.command(signer, signer=signer) for signer in range(1, 41)]
    assert {node.hear(frame) for frame in frames} == {"ACCEPTED"}
    assert {node.reboot().hear(frame) for frame in frames} == {"REPLAYED"}
    assert node.hear(FLEET.command(24, signer=99)) == "REPLAYED"
    assert node.hear(FLEET.command(25, signer=99)) == "ACCEPTED"


def test_in_any_order_nothing_is_obeyed_twice_and_only_what_is_overtaken_is_lost():
    rng = random.Random(1)
    frames = {(at, n): FLEET.command(at, signer=n) for at in range(1, 31) for n in (1, 2, 258)}
    node, obeyed = Node(FLEET), []
    for step in range(400):
        at, signer = min(max(step // 10 + rng.randrange(-8, 4), 1), 30), rng.choice([1, 1, 2, 258])
        later = [other for time, other in obeyed if time >= at]
        if node.hear(frames[at, signer]) == "ACCEPTED":
            assert (at, signer) not in obeyed
            obeyed.append((at, signer))
        else:
            assert (at, signer) in obeyed or len(later) >= 12
        if rng.random() < 0.3:
            node.reboot()
    assert len(obeyed) > 60


def test_one_key_cannot_shut_the_others_out_with_times_to_come():
    node = Node(FLEET)
    frames = [FLEET.command(LATER - 40 + n) for n in range(40)]
    assert {node.hear(frame) for frame in frames} == {"ACCEPTED"}
    assert {node.hear(FLEET.command(n, signer=2)) for n in range(1, 21)} == {"ACCEPTED"}
    assert {node.reboot().hear(frame) for frame in frames} == {"REPLAYED"}
    assert node.hear(FLEET.command(LATER)) == "EXPIRED"


def test_a_node_with_a_clock_refuses_times_to_come():
    node = Node(FLEET)
    node.now.clock = 1000
    assert [node.hear(FLEET.command(at)) for at in (1301, 1300)] == ["EARLY", "ACCEPTED"]


def test_a_horizon_ends_keys_without_a_clock_and_never_goes_back():
    node = Node(FLEET)
    node.hear(FLEET.revocation(1, horizon=1000))
    node.hear(FLEET.revocation(2, horizon=0))
    assert node.reboot().hear(FLEET.command(key_expiry=1000)) == "EXPIRED"
    assert node.hear(FLEET.command(key_expiry=1001)) == "ACCEPTED"


@pytest.mark.parametrize("mode", ["solo", "vouched"])
def test_a_revoked_signer_fails_although_cached_or_queued(mode):
    node = Node(FLEET, mode)
    node.hear(FLEET.command(1))
    node.receive(FLEET.revocation(1, b"\1"))
    node.now.ms += 1
    assert node.receive(FLEET.command(2)) == "QUEUED"
    node.poll()
    assert node.verdicts == ["ACCEPTED", "ACCEPTED", "REVOKED"]
    assert not any(key.key[0] for key in node.config.cache[0:2])
    assert node.reboot().hear(FLEET.command(3, key_expiry=NEVER)) == "REVOKED"
    assert node.delivered == [b"open"]


def test_a_list_revokes_exactly_its_signers():
    node = Node(FLEET)
    node.hear(FLEET.revocation(1, bytes([2, 255, 0, 1] + [0] * 16 + [9])))
    frame = FLEET.command()
    revoked = [
        signer
        for signer in range(5000)
        if node.receive(frame[:1] + signer.to_bytes(2) + frame[3:]) == "REVOKED"
    ]
    assert revoked == [2, 257, 513, 513 + 16 * 255 + 9]


def test_only_the_fleet_revokes_and_an_old_list_does_not_return():
    node = Node(FLEET)
    assert node.hear(FLEET.revocation(1, b"\2", signer=1)) == "MALFORMED"
    assert node.hear(FLEET.revocation(1, b"\2", key_expiry=LATER)) == "MALFORMED"
    assert node.hear(Fleet(master_secret=5).revocation(9, b"\2")) == "FORGED"
    command = FLEET.command(payload=bytes(21), signer=0, key_expiry=NEVER)
    assert node.hear(b"\x12" + command[1:]) == "FORGED"
    assert node.hear(FLEET.revocation(2, b"\1")) == "ACCEPTED"
    assert node.reboot().hear(FLEET.revocation(1)) == "REPLAYED"


@pytest.mark.parametrize("cue", ["its beacon", "the other's beacon", "relaying a revoked signer"])
def test_a_node_that_missed_revocations_catches_up(cue):
    ahead, behind = Node(FLEET), Node(FLEET, address=2)
    ahead.hear(FLEET.revocation(7, b"\1"))
    ahead.take_sent()
    if cue == "relaying a revoked signer":
        behind.hear(FLEET.command())
    else:
        (behind if cue == "its beacon" else ahead).config.beacon_ms = 300_000
    ahead.reboot().poll()
    for speaker, listener in [(ahead, behind), (behind, ahead), (ahead, behind)]:
        speaker.poll()
        for frame in speaker.take_sent():
            listener.hear(frame, speaker.address)
    assert behind.reboot().hear(FLEET.command(2)) == "REVOKED"


def test_forged_beacons_lock_nobody_out_and_get_few_answers():
    node = Node(FLEET)
    node.hear(FLEET.revocation(1, b"\2"))
    node.run(60_000)
    node.take_sent()
    for _ in range(800):
        node.hear(beacon(0))
        node.hear(beacon(NEVER))
        node.run(100)
    assert len(node.sent) == 2 * 11
    assert node.hear(FLEET.command()) == "ACCEPTED"


def inverted(value):
    return bytes(byte ^ 0xFF for byte in value)


def stored_ledger(version=1, head=bytes(10), users=((1, LATER, 5),)):
    table = b"".join(struct.pack(">HII", *user) for user in users).ljust(110, b"\0")
    value = NETWORK_ID[:8] + struct.pack(">I", 77) + head + table
    body = bytes([version, 0, 0, 1]) + inverted(value + FLEET.revocation(3, b"\2", 77))
    return body + zlib.crc32(body).to_bytes(4)


@pytest.mark.parametrize(("chip", "start"), [("eeprom", 320), ("flash", 1536)])
def test_storage_holds_what_the_manual_says(chip, start):
    mote = Mote(Storage(*CHIPS[chip]))
    assert mote.start().take() == 0
    node = Node(FLEET, storage=mote.storage)
    node.hear(FLEET.revocation(3, b"\2", 77))
    first = stored_ledger()[:16] + inverted(b"\3" + bytes(119)) + stored_ledger()[136:-4]
    for bank in (start, start + 512):
        assert node.storage.cells[bank : bank + 252] == first
    assert node.storage.cells[116:120] == bytes(4)
    assert mote.start().take() == 256


def node_with(slot, **settings):
    storage = Storage(*CHIPS["flash"])
    storage.cells[116:120] = bytes(4)
    storage.cells[1536:1792] = storage.cells[2048:2304] = slot
    return Node(FLEET, storage=storage, **settings)


@pytest.mark.parametrize("count", [1, 11])
def test_a_table_of_counters_goes_on_refusing_all_that_it_did(count):
    """Signer 3's clock was years ahead, and each signer has had a key that expires earlier."""
    users = [(n, LATER, LATER - 9 if n == 3 else 100 * n) for n in range(3, 3 + count)]
    node = node_with(stored_ledger(head=struct.pack(">HII", 0x200, 0, 50), users=users))
    refused = [FLEET.command(50, signer=0, key_expiry=NEVER)]
    for signer, expiry, counter in users:
        refused += [FLEET.command(at, signer=signer) for at in (1, counter)]
        refused.append(FLEET.command(counter + 1, signer=signer, key_expiry=expiry - 1))
    for at in range(2000, 2020):
        assert {node.receive(frame) for frame in refused} == {"REPLAYED"}
        assert node.hear(FLEET.command(at, signer=4 + at % 3)) == "ACCEPTED"
        node.reboot()


def test_stored_ledgers_are_read_and_newer_or_lost_ones_refused():
    frames = [FLEET.command(5), FLEET.command(signer=2), FLEET.command(signer=3, key_expiry=77)]
    node = node_with(stored_ledger())
    assert [node.receive(frame) for frame in frames] == ["REPLAYED", "REVOKED", "EXPIRED"]
    moved = node_with(stored_ledger(), image=provisioning(1, [], b"other-site"))
    assert {moved.receive(frame) for frame in frames} == {"QUEUED"}
    with pytest.raises(RefusedError, match="UNKNOWN_VERSION"):
        node_with(stored_ledger(version=2))
    with pytest.raises(RefusedError, match="UNKNOWN_VERSION"):
        node_with(stored_ledger(head=b"\4" + bytes(9)))
    commanded = node_with(stored_ledger(head=struct.pack(">HII", 0, NEVER, 8)))
    own = [FLEET.command(counter, signer=0, key_expiry=NEVER) for counter in (8, 9)]
    assert [commanded.receive(frame) for frame in own] == ["REPLAYED", "QUEUED"]
    with pytest.raises(RefusedError, match="STORAGE_FAILED"):
        node_with(b"\xff" * 256)
