"""The C member against the model: epochs, orders and sealed rounds."""

import random
import struct
from functools import partial
from itertools import product

import pytest

from moteseal.boards.catalog import BOARDS
from moteseal.boards.monitor import Word, open_monitor
from moteseal.native import ffi, lib
from support.aggregate_model import NO_READING, Member, kdf
from support.aggregate_nodes import Node, station_table
from support.motes import Mote, RefusedError, Storage, tears

pytestmark = pytest.mark.host_c

MODEL = Member()
TOP = 2**31 - 1


def refused(status):
    return pytest.raises(RefusedError, match=status)


def plaintext(packet):
    pad = kdf(MODEL.key, "round", packet[3:7], 32)[: MODEL.slot_size]
    return (int.from_bytes(packet[9:-12]) - int.from_bytes(pad)) % 256**MODEL.slot_size


def test_golden_frames():
    node = Node()
    assert node.offer(MODEL).hex() == (
        "50010201020304050629d2f19b92cdd6c4565735778242812bc77cde73215fc30f22cb6124b68e03"
        "25e7f545b396be4167"
    )
    assignment = (
        "580102000000010a0b0c0d00070000000100020000cba85355f6c8a340c723f232bbefbee90a0302"
        "fffffe70000004e20000000000000064706a057549a7fb0c"
    )
    assert node.receive(bytes.fromhex(assignment)) == "ASSIGNED"
    assert node.seal(5, [-12, 40]).hex() == "540c0d00000005000761ead4e7f3fe224306e7ae8b54d0ce"
    assert node.status(5, 0xBEEF).hex() == "530c0d0000000500070a0bbeef66d9d8a3acd23d81"


def test_random_layouts_give_the_models_bytes():
    rng = random.Random(1)
    for _ in range(40):
        channels, room = [], 128
        for _ in range(rng.randint(1, 8)):
            if room >= 3:
                bits = rng.randint(3, min(32, room))
                span = rng.choice([2**bits - 4, 2 ** (bits - 1) - 3])
                lowest = rng.randint(-TOP, TOP - span)
                channels.append((lowest, lowest + span))
                room -= bits
        size = rng.randint(16 - room // 8, 16)
        model = MODEL.but(
            secret=rng.getrandbits(255), channels=channels, slot_size=size, slots=5, slot=4
        )
        node = Node().join(model)
        for round_ in range(0xFFFC, 0x10004):
            values = [
                rng.choice([NO_READING, -TOP, a - 1, a, rng.randint(a, b), b, min(b + 1, TOP), TOP])
                for a, b in channels
            ]
            assert node.seal(round_, values) == model.packet(round_, values)


@pytest.mark.parametrize(
    ("value", "code"),
    [(NO_READING, 0), (-401, 1), (-TOP, 1), (1251, 2), (1 << 11, 2), (-400, 3), (0, 403)],
)
def test_codes_are_distinct_and_never_spill(value, code):
    assert plaintext(Node().join(MODEL).seal(1, [value, 0])) == 3 << 11 | code


def test_one_byte_of_readings_takes_one_byte_beside_the_tag():
    model = MODEL.but(channels=[(0, 252)], slot_size=1, slots=32)
    assert len(Node().join(model).seal(1, [9])[9:-4]) == 1 + 8


def test_no_round_is_sealed_twice_even_after_another_assignment():
    node = Node().join(MODEL)
    node.seal(9, [1, 2])
    assert node.receive(MODEL.assignment()) == "REPLAYED"
    moved = MODEL.but(slot=3, cluster=4, ticket=8)
    assert node.receive(moved.assignment(2)) == "ASSIGNED"
    for round_ in (9, 8, 0):
        with refused("BAD_INPUT"):
            node.seal(round_, [1, 2])
    assert node.seal(10, [1, 2]) == moved.packet(10, [1, 2])


def test_only_the_assigned_rounds_and_channels_are_sealed():
    node = Node()
    node.offer(MODEL)
    with refused("NOT_PROVISIONED"):
        node.seal(5, [1, 2])
    with refused("NOT_PROVISIONED"):
        node.head_address()
    node.join(MODEL.but(first=5, last=6))
    for round_, values in ((4, [1, 2]), (5, [1]), (5, [1, 2, 3])):
        with refused("BAD_INPUT"):
            node.seal(round_, values)
    with refused("COUNTER_EXHAUSTED"):
        node.seal(7, [1, 2])
    assert [node.seal(r, [1, 2]) for r in (5, 6)] == [MODEL.packet(r, [1, 2]) for r in (5, 6)]


def test_a_status_names_the_current_head_needs_an_assigned_round_and_spends_none():
    node = Node()
    node.offer(MODEL)
    with refused("NOT_PROVISIONED"):
        node.status(5, 1)
    node.join(MODEL.but(first=5, last=0x10006))
    for round_, status in ((4, "BAD_INPUT"), (0x10007, "COUNTER_EXHAUSTED")):
        with refused(status):
            node.status(round_, 1)
    node.receive(MODEL.order(0x59, 2, b"\1\3"))
    for round_, energy in ((0x10006, 0), (5, 0xFFFF)):
        assert node.status(round_, energy) == MODEL.but(head=0x103).status(round_, energy)
    assert node.seal(5, [1, 2]) == MODEL.packet(5, [1, 2])


def test_a_bad_secret_leaves_no_epoch():
    node = Node().join(MODEL)
    with refused("BAD_KEY"):
        node.offer(MODEL.but(secret=2**256 - 1))
    assert not any(node.memory)


def test_the_head_changes_within_an_epoch_and_does_not_change_back():
    node = Node().join(MODEL)
    first, second = (MODEL.order(0x59, serial, bytes([1, serial])) for serial in (2, 3))
    assert node.head_address() == MODEL.head
    assert [node.receive(order) for order in (first, second, first)] == [
        *("ASSIGNED", "ASSIGNED", "REPLAYED")
    ]
    assert node.head_address() == 0x103
    assert node.seal(1, [1, 2]) == MODEL.packet(1, [1, 2])


def test_an_order_that_overtakes_the_assignment_does_not_shut_it_out():
    node = Node()
    node.offer(MODEL)
    assert node.receive(MODEL.order(0x59, 2, b"\0\1")) == "IGNORED"
    assert node.receive(MODEL.order(0x5B, 3, bytes(4))) == "IGNORED"
    assert node.receive(MODEL.assignment()) == "ASSIGNED"


def test_a_renewal_wipes_the_key_and_no_order_outlives_its_epoch():
    node = Node().join(MODEL)
    renewal = MODEL.order(0x5A, 2)
    assert node.receive(renewal) == "RENEW"
    assert not any(node.memory)
    assert node.receive(renewal) == "IGNORED"
    node.offer(MODEL.but(epoch=MODEL.epoch + 1))
    assert node.receive(renewal) == node.receive(MODEL.assignment()) == "FORGED"


def test_every_bit_of_an_order_is_checked():
    node = Node().join(MODEL)
    before, order = node.memory, MODEL.but(slot=1).assignment(2)
    for bit in range(8 * len(order)):
        altered = (int.from_bytes(order) ^ 1 << bit).to_bytes(len(order))
        assert node.receive(altered) not in ("ASSIGNED", "RENEW", "ASKED")
    assert node.memory == before


@pytest.mark.parametrize(
    "fault",
    [
        {"slot": 10},
        {"slots": 25},
        {"slots": 33, "slot_size": 1, "channels": [(0, 1)]},
        {"slot_size": 2},
        {"slot_size": 0},
        {"slot_size": 17, "slots": 1},
        {"channels": []},
        {"channels": [(1, 0)]},
        {"channels": [(0, 253)], "slot_size": 1},
        {"channels": [(-TOP, TOP)], "slot_size": 8},
        {"channels": [(0, 0)] * 9},
    ],
    ids=str,
)
def test_an_assignment_that_does_not_fit_is_refused(fault):
    node = Node().join(MODEL)
    assert node.receive(MODEL.but(**fault).assignment(2)) == "MALFORMED"
    assert node.seal(1, [1, 2]) == MODEL.packet(1, [1, 2])


def boot_and_offer(mote):
    """The epoch, the state and the key, or None if the power was cut."""
    frame, member = ffi.new("uint8_t[49]"), Node().member
    assert lib.moteseal_node_start(mote.node, mote.board) == lib.MOTESEAL_OK
    table = station_table("p256")
    if lib.moteseal_p256_aggregate_offer(member, frame, MODEL.credentials, table, mote.node):
        assert not mote.storage.powered
        assert not any(ffi.buffer(member)[:])
        mote.storage.restore_power()
        return None
    offer = bytes(frame)
    assert offer[-8:] == kdf(MODEL.station_key, "offer", offer[:-8], 8)
    return int.from_bytes(offer[3:9]), offer[9:41], ffi.buffer(member)[:64]


@pytest.mark.parametrize("page_size", [0, 64])
def test_no_key_repeats_after_a_power_cut_at_any_write_with_stuck_entropy(page_size):
    boots = 12  # enough to fill a bank and go round
    uncut = Mote(Storage(1024, page_size), noise=b"\0")
    assert all(boot_and_offer(uncut) for _ in range(boots))
    for step in range(uncut.storage.steps):
        for tear in tears(step):
            mote = Mote(Storage(1024, page_size), noise=b"\0")
            mote.storage.cut_power(step, tear)
            offers = [*iter(partial(boot_and_offer, mote), None)]
            offers += [boot_and_offer(mote), boot_and_offer(mote)]
            epochs, states, keys = zip(*offers, strict=True)
            assert list(epochs) == sorted(set(epochs))
            assert len(set(states)) == len(set(keys)) == len(offers)


def last_trace(monitor):
    run = monitor.measurement
    return run.cost, run.path, run.accesses, monitor.read(run.stack_base - run.stack, run.stack)


@pytest.mark.parametrize("board", ["atmega128", "msp430"])
@pytest.mark.emulated
def test_sealing_takes_one_path_and_leaves_no_secret_on_the_stack(board):
    traces = set()
    values = ([NO_READING, 0], [-401, 101], [TOP, 55], [1250, -1])
    with open_monitor(BOARDS[board], ["moteseal_aggregate_seal"]) as monitor:
        for secret, row in product((1, MODEL.secret), values):
            model = MODEL.but(secret=secret, link_key=secret.to_bytes(16))
            node = Node().join(model)
            member, packet = bytearray(ffi.buffer(node.member)), bytearray(24)
            arguments = member, packet, bytearray(1), Word(0x10002), struct.pack("<2i", *row), 2
            assert monitor.call("moteseal_aggregate_seal", *arguments) & 0xFF == lib.MOTESEAL_OK
            assert packet == model.packet(0x10002, row)
            traces.add(last_trace(monitor))
    assert len(traces) == 1


@pytest.mark.parametrize("board", ["atmega128", "msp430"])
def test_a_status_takes_one_path_and_leaves_no_secret_on_the_stack(board):
    traces, function = set(), "moteseal_aggregate_tell_energy"
    with open_monitor(BOARDS[board], [function]) as monitor:
        for model in (MODEL, MODEL.but(secret=1)):
            member, frame = ffi.buffer(Node().join(model).member)[:], bytearray(21)
            status = monitor.call(function, member, frame, Word(0x10002), 0xBEEF)
            assert (status & 0xFF, frame) == (lib.MOTESEAL_OK, model.status(0x10002, 0xBEEF))
            traces.add(last_trace(monitor))
    assert len(traces) == 1
