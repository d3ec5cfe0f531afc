"""Flash that programs 8 to 256 bytes at once, with the power cut at every write and erase."""

import random
import zlib
from contextlib import suppress

import pytest
from cffi import FFI

from moteseal import native
from moteseal.native import ffi, lib
from support.block_flash import TEARS, BlockFlash, as_chip
from support.motes import Mote, RefusedError, check

pytestmark = pytest.mark.host_c

# The sizes of a block and of a page.
CHIPS = [(8, 128), (16, 256), (32, 512), (64, 256), (128, 1024), (256, 256), (256, 4096)]
every_chip = pytest.mark.parametrize(("block", "page"), CHIPS)
SIZE = 36 * 1024

records = FFI()
records.cdef("""
    typedef struct { size_t start, bank_size, value_size, mark; void *checksum; } record;
    int moteseal_map_ledger(uintptr_t board, record *);
    int moteseal_record_load(uintptr_t board, record *, uint8_t *value);
    int moteseal_record_save(uintptr_t board, record *, const uint8_t *value);
""")


def victims(flash, act):
    """For each step of `act(flash)` and each tear, a copy that was cut there. Then it acts."""
    before, steps = flash.copy(), flash.steps
    act(flash)
    for step in range(flash.steps - steps):
        for tear in TEARS:
            victim = before.copy()
            act(victim, lambda victim=victim, cut=(step, tear): victim.cut_power(*cut))
            assert not victim.powered
            victim.restore_power()
            yield victim
            assert not victim.violations
    assert not flash.violations


def take_count(flash, arm=lambda: None):
    mote = Mote(flash).start()
    arm()
    with suppress(RefusedError):
        return mote.take()
    assert not flash.powered
    return None


@every_chip
def test_the_counter_never_repeats_and_the_node_always_starts(block, page):
    flash, faults = BlockFlash(block, page, SIZE), 0
    for saves in range(18):
        for victim in victims(flash, take_count):
            faults += bool(victim.faulty)
            assert take_count(victim) in (256 * saves, 256 * (saves + 1))
    assert faults >= 36
    assert take_count(flash) == 256 * 18


@every_chip
def test_cut_after_cut(block, page):
    rng, flash, taken = random.Random(block), BlockFlash(block, page, SIZE), []
    for _ in range(200):
        taken.append(
            take_count(flash, lambda: flash.cut_power(rng.randrange(24), rng.choice(TEARS)))
        )
    taken = [count for count in taken if count is not None]
    assert taken == sorted(set(taken))
    assert len(taken) > 20
    assert not flash.violations


class Ledger:
    """The longest record, which spans blocks of every size but the largest."""

    def __init__(self, flash):
        self.calls = records.dlopen(str(native.DIRECTORY / "libmoteseal.so"))
        self.mote, self.record = Mote(flash), records.new("record *")
        self.board = int(ffi.cast("uintptr_t", self.mote.board))
        check(self.calls.moteseal_map_ledger(self.board, self.record))

    def value(self, number):
        """Mostly blank, as a block that must not be written again."""
        return bytes([number]).rjust(self.record.value_size, b"\xff")

    def save(self, number):
        return self.calls.moteseal_record_save(self.board, self.record, self.value(number))

    def load(self):
        value = records.new("uint8_t[]", list(self.value(0)))
        check(self.calls.moteseal_record_load(self.board, self.record, value))
        assert bytes(value) == self.value(bytes(value)[-1])
        return bytes(value)[-1]


@pytest.mark.parametrize(("block", "page"), [(16, 256), (64, 256), (256, 256)])
def test_a_long_record_is_the_old_value_or_the_new(block, page):
    flash, found = BlockFlash(block, page, SIZE), set()
    for number in range(1, 5):

        def save(flash, arm=lambda: None, number=number):
            arm()
            assert (Ledger(flash).save(number) == lib.MOTESEAL_OK) == flash.powered

        for victim in victims(flash, save):
            ledger = Ledger(victim)
            found.add(number - ledger.load())
            check(ledger.save(99))
            assert ledger.load() == 99
    assert found == {0, 1}


class Vault:
    SECRET_SIZE = 100

    def __init__(self, chip, storage):
        self.mote, self.vault = Mote(storage), ffi.new("moteseal_vault *")
        self.flash, self._hooks = as_chip(chip)
        region = self.flash, 0, self.flash.size, self.SECRET_SIZE
        check(lib.moteseal_vault_open(self.vault, self.mote.start().node, *region))

    def put(self, number):
        return lib.moteseal_vault_put(self.vault, ffi.new("uint8_t[]", [number] * self.SECRET_SIZE))

    def drain(self):
        secret, numbers = ffi.new("uint8_t[]", self.SECRET_SIZE), []
        while lib.moteseal_vault_count(self.vault):
            if lib.moteseal_vault_take(self.vault, secret) == lib.MOTESEAL_OK:
                (number,) = set(secret)
                numbers.append(number)
        return numbers


@pytest.mark.parametrize(("block", "page"), [(16, 512), (64, 512), (256, 512), (256, 256)])
def test_a_torn_secret_is_passed_over_and_no_other_is_lost(block, page):
    storage, chip = BlockFlash(block, page, SIZE), BlockFlash(block, page, 16 * page, b"")
    Vault(chip, storage)
    for number in range(6):

        def put(chip, arm=lambda: None, number=number):
            vault = Vault(chip, storage)
            arm()
            assert (vault.put(number) == lib.MOTESEAL_OK) == chip.powered

        for victim in victims(chip, put):
            vault = Vault(victim, storage.copy())
            check(vault.put(99))
            assert vault.drain() in ([*range(number), 99], [*range(number + 1), 99])


def test_a_vault_whose_first_slot_faults_gets_a_new_name_when_storage_is_erased():
    chip = BlockFlash(16, 512, 4096, b"")
    old = Vault(chip, BlockFlash(16, 512, SIZE))
    for number in range(6):
        check(old.put(number))
    chip.faulty.add(0)
    assert Vault(chip, BlockFlash(16, 512, SIZE)).drain() == []


def test_golden_layout():
    flash = BlockFlash(32, 1024, 5 * 1024)
    take_count(flash), take_count(flash)
    slots = [bytes.fromhex(body) for body in ("01000001 00000100", "01000002 00000200")]
    bank = b"".join((body + zlib.crc32(body).to_bytes(4)).ljust(32, b"\xff") for body in slots)
    assert flash.cells[2048:] == bytes(4).ljust(1024, b"\xff") + bank.ljust(1024, b"\xff") * 2


@pytest.mark.parametrize("torn", [(3072 + 32, 4096 + 32), (2048, 3072, 3104, 4096, 4128)])
def test_faults_in_both_banks_are_never_taken_for_an_older_count(torn):
    flash = BlockFlash(32, 1024, 5 * 1024)
    take_count(flash), take_count(flash)
    flash.faulty.update(torn)
    with pytest.raises(RefusedError, match="STORAGE_FAILED"):
        Mote(flash).start()


@pytest.mark.parametrize(("block", "page"), [(4, 512), (24, 480), (512, 512), (64, 96), (8, 0)])
def test_a_block_that_does_not_suit_is_refused(block, page):
    with pytest.raises(RefusedError, match="BAD_INPUT"):
        Mote(BlockFlash(block, page, SIZE)).start()
