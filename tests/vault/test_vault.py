"""The vault as a queue, its format, and what damage and tampering do to it."""

import contextlib
import hashlib
import hmac
import random
import zlib
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf import concatkdf, kbkdf

from moteseal.boards.flash_chips import AT45DB
from moteseal.native import ffi
from support.motes import IDENTITY, SECRET, SEED, Mote, RefusedError, Storage, tears
from support.vaults import Chip, Vault

pytestmark = pytest.mark.host_c

LEASE = 64
BANKS = (1344, 1504)
GOLDEN_RECORD = "010000020127724e7372bae9000000404300b7d8"
GOLDEN_SLOT = (
    "344db5064e98cd3ad693f7c1338739a8"
    "bd95226d71c0fbcec34d7be07d346e36213b16195d81f1141d2a465084cfaf163f58b7679559a79f"
    "a056be3cb623194f9fe547ad61fe37f7b2a93cfb41b1b29ac4186a6c3e94d266cd07388307a548e7"
    "75dd0967566fe9b69ad62eb867125b7fed8027c9"
)


def secret(number, size=100):
    return hashlib.shake_128(number.to_bytes(4)).digest(size)


def secrets(*bounds):
    return [secret(number) for number in range(*bounds)]


def stocked(chip, count, **options):
    vault = Vault(chip, **options).open()
    for number in range(count):
        vault.put(secret(number, vault.secret_size))
    return vault


def drain(vault):
    taken = []
    while vault.count:
        with contextlib.suppress(RefusedError):
            taken.append(vault.take())
    return taken


def small(chip):
    return 2 * 65536 if chip.figures.unit_size > 256 else 100 * 256


def sealed(name, generation, index, plain):
    """The format as docs/formats/storage.md gives it, by another library."""
    keys = kbkdf.KBKDFHMAC(
        SHA256(),
        kbkdf.Mode.CounterMode,
        length=64,
        rlen=4,
        llen=4,
        location=kbkdf.CounterLocation.BeforeFixed,
        label=b"moteseal vault",
        context=name + bytes([len(plain), IDENTITY.suite.code]) + generation.to_bytes(2),
        fixed=None,
    ).derive(SECRET + SEED)
    tag = hmac.digest(keys[:32], index.to_bytes(4) + plain, "sha256")[:16]
    stream = concatkdf.ConcatKDFHash(SHA256(), len(plain), tag).derive(keys[32:])
    return tag + bytes(a ^ b for a, b in zip(plain, stream, strict=True))


def rewrite_record(storage, value):
    slot = bytes.fromhex("01000009") + value
    for bank in BANKS:
        storage.cells[bank : bank + 20] = slot + zlib.crc32(slot).to_bytes(4)


def name_of(vault):
    return bytes(vault.mote.storage.cells[BANKS[0] + 4 : BANKS[0] + 12])


@pytest.mark.parametrize("size", [1, 32, 51, 52, 100, 128])
def test_slots_match_an_independent_model(chip, size):
    mote = Mote(Storage(4096, image=replace(IDENTITY, generation=258).storage_image()), b"n")
    vault = stocked(chip, 5, mote=mote, secret_size=size, start=65536)
    for index in range(5):
        expected = sealed(name_of(vault), 258, index, secret(index, size))
        assert chip.cells[vault.slot(index)] == expected
    assert drain(vault.open()) == [secret(index, size) for index in range(5)]


def test_golden(chip):
    vault = stocked(chip, 2)
    vault.take()
    for bank in BANKS:
        assert vault.mote.storage.cells[bank + 20 : bank + 40].hex() == GOLDEN_RECORD
    assert vault.mote.storage.cells[120:124] == bytes(4)
    assert chip.cells[vault.slot(1)].hex() == GOLDEN_SLOT


def test_a_newer_version_is_refused(chip):
    vault = stocked(chip, 1)
    rewrite_record(vault.mote.storage, b"\x02" + bytes(11))
    with pytest.raises(RefusedError, match="UNKNOWN_VERSION"):
        vault.open()


def test_it_is_a_queue_over_laps_and_a_restart_loses_only_its_lease(chip):
    rng = random.Random(2)
    vault = Vault(chip, start=65536, size=small(chip)).open()
    capacity = vault.room
    queue, head, lease_end, made = [], 0, 0, 0
    while head < 3 * capacity:
        for _ in range(min(vault.room, rng.randrange(capacity // 2))):
            queue.append(secret(made := made + 1))
            vault.put(queue[-1])
        for _ in range(min(len(queue), rng.randrange(capacity // 2))):
            assert vault.take() == queue.pop(0)
            lease_end = head + LEASE if head == lease_end else lease_end
            head += 1
        if rng.random() < 0.5:
            queue, head = queue[lease_end - head :], lease_end
            vault.open()
        assert vault.count == len(queue)
    assert drain(vault) == queue
    outside = chip.cells[: chip.cell_at(65536)] + chip.cells[chip.cell_at(65536 + vault.size) :]
    assert set(outside) == {0xFF}


def test_a_full_chip_opens_with_few_reads_and_no_write(chip):
    capacity = chip.figures.capacity(100)
    vault = stocked(chip, capacity)
    with pytest.raises(RefusedError, match="NO_ROOM"):
        vault.put(secret(0))
    bus_bytes, steps = chip.model.bus_bytes, (chip.power.steps, vault.mote.storage.steps)
    assert (vault.open().count, vault.room) == (capacity, 0)
    assert chip.model.bus_bytes - bus_bytes < 2000
    assert (chip.power.steps, vault.mote.storage.steps) == steps


def test_an_empty_vault_gives_nothing(chip):
    with pytest.raises(RefusedError, match="NOT_AUTHENTIC"):
        Vault(chip).open().take()


@pytest.mark.parametrize("restart", [False, True])
def test_an_old_copy_of_the_chip_brings_nothing_back(chip, restart):
    vault = Vault(chip, size=small(chip)).open()
    capacity = vault.room
    vault = stocked(chip, capacity, size=small(chip))
    copy = chip.cells[:]
    assert drain(vault) == secrets(capacity)
    for number in range(capacity, capacity + 150):
        vault.put(secret(number))
    chip.cells[:] = copy
    assert drain(vault.open() if restart else vault) == []


def test_an_index_that_is_written_twice_gets_another_key_stream(chip):
    vault = Vault(chip).open()
    blank, streams = chip.cells[:], set()
    for plain in (bytes(100), bytes(99) + b"\x01"):
        chip.cells[:] = blank
        vault.open().put(plain)
        streams.add(chip.cells[vault.slot(0)][16:48])
    assert len(streams) == 2


def test_every_changed_byte_and_a_swap_lose_only_those_slots(chip):
    vault = stocked(chip, 120)
    for index in range(116):
        at = vault.slot(index).start + index
        chip.cells[at] = bytes([chip.cells[at][0] ^ 1 << index % 8])
    first, second = vault.slot(117), vault.slot(118)
    chip.cells[first], chip.cells[second] = chip.cells[second], chip.cells[first]
    with pytest.raises(RefusedError, match="NOT_AUTHENTIC"):
        vault.take()
    assert vault.count == 112
    assert drain(vault) == [secret(116), secret(119)]


def test_one_damaged_slot_does_not_hide_later_ones(chip):
    vault = stocked(chip, 10)
    for index in range(8):
        sound = chip.cells[vault.slot(index)]
        chip.cells[vault.slot(index)] = bytes(116)
        assert vault.open().count == 10
        chip.cells[vault.slot(index)] = sound


def test_a_chip_full_of_other_data_is_taken_over(chip):
    chip.cells[:] = random.Random(3).randbytes(len(chip.cells))
    assert drain(stocked(chip, 5).open()) == secrets(5)


def test_a_slot_that_is_not_blank_is_passed_over(chip):
    vault = stocked(chip, 1)
    chip.cells[vault.slot(1).start] = b"\x7f"
    vault.put(secret(1))
    assert drain(vault) == secrets(2)


def test_a_write_that_does_not_read_back_fails_and_the_next_succeeds(chip):
    vault = stocked(chip, 1)
    chip.power.cut_at, chip.power.tear = chip.power.steps, chip.calls.NOT_BEGUN
    with pytest.raises(RefusedError, match="STORAGE_FAILED"):
        vault.put(secret(9))
    vault.put(secret(1))
    assert drain(vault) == secrets(2)


def test_a_failed_read_loses_nothing(chip):
    vault = stocked(chip, 2)
    read, failing = chip.flash.read, ffi.callback(ffi.typeof(chip.flash.read), lambda *_: False)
    chip.flash.read = failing
    for call in (vault.take, vault.open):
        with pytest.raises(RefusedError, match="STORAGE_FAILED"):
            call()
    chip.flash.read = read
    assert drain(vault.open()) == secrets(2)


def test_a_new_export_opens_nothing_even_with_the_same_name(chip):
    vault = stocked(chip, 3)
    vault.mote.storage.cells[:112] = replace(IDENTITY, generation=1).storage_image()
    assert vault.open().count == 0


def test_erased_storage_opens_nothing_even_without_entropy(chip):
    assert len(drain(stocked(chip, 3))) == 3
    assert Vault(chip).open().count == 0


def test_a_lost_mark_keeps_the_vault_shut(chip):
    vault = stocked(chip, 3)
    vault.take()
    vault.mote.storage.cells[1344:1664] = b"\xff" * 320
    with pytest.raises(RefusedError, match="STORAGE_FAILED"):
        vault.open()
    assert (vault.count, vault.room) == (0, 0)
    with pytest.raises(RefusedError, match="NO_ROOM"):
        vault.put(secret(0))


@pytest.mark.parametrize("tear", tears(4), ids=lambda tear: tear.__name__)
def test_a_failed_save_gives_no_secret_and_closes_the_vault(tear):
    for step in range(10):
        vault = stocked(Chip(AT45DB).open(), 3)
        vault.mote.storage.cut_power(step, tear)
        with pytest.raises(RefusedError, match="STORAGE_FAILED"):
            vault.take()
        assert (vault.count, vault.room) == (0, 0)
        assert drain(vault.open()) in ([], secrets(3))


def test_a_vault_that_is_opened_twice_gives_each_secret_once(chip):
    first = stocked(chip, 3)
    second = Vault(chip, first.mote).open()
    assert first.take() == secret(0)
    with pytest.raises(RefusedError, match="STORAGE_FAILED"):
        second.take()


def test_indices_end_before_they_overflow(chip):
    vault = Vault(chip).open()
    rewrite_record(vault.mote.storage, name_of(vault) + (0xE0000000 - 1).to_bytes(4))
    vault.open().put(secret(0))
    assert vault.room == 0
    assert drain(vault.open()) == secrets(1)
    assert (vault.open().count, vault.room) == (0, 0)


@pytest.mark.parametrize(("size", "page_size"), [(1664, 0), (3584, 512)])
def test_the_mark_needs_room_in_internal_storage(chip, size, page_size):
    with pytest.raises(RefusedError, match="NO_ROOM"):
        Vault(chip, Mote(Storage(size - (page_size or 4), page_size))).open()
    vault = stocked(chip, 1, mote=Mote(Storage(size, page_size)))
    assert drain(vault) == secrets(1)
    assert vault.mote.storage.violations == []


def test_unsuitable_arguments_are_refused(chip):
    size, unit = chip.figures.size, chip.figures.unit_size
    for options in (
        {"secret_size": 0},
        {"secret_size": 129},
        {"size": unit},
        {"size": 2 * unit + 1},
        {"start": 1, "size": 2 * unit},
        {"start": unit, "size": size},
        {"start": 2**32 - unit, "size": 2 * unit},
    ):
        with pytest.raises(RefusedError, match="BAD_INPUT"):
            Vault(chip, **options).open()


def test_a_put_wipes_its_secret_after_a_refused_opening(chip):
    vault = Vault(chip, start=1)
    with pytest.raises(RefusedError, match="BAD_INPUT"):
        vault.open()
    with pytest.raises(RefusedError, match="NO_ROOM"):
        vault.put(secret(0))  # which asserts that it was wiped
