"""A sample has an owner until the station has it."""

import copy
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from moteseal.aggregate.channels import Flag
from moteseal.mesh import wire
from moteseal.mesh.findings import Cause
from moteseal.mesh.records import NodeRecord
from moteseal.mesh.schedule import Schedule
from moteseal.native import ffi, lib
from moteseal.simulate.mesh.fleet import START
from moteseal.simulate.mesh.network import Row
from moteseal.simulate.topology import grid
from support.mesh_runs import (
    CHANNELS,
    PERIOD,
    SEALED,
    SIGNED,
    Run,
    assert_gaps_show,
    line,
    message_in,
    record_frames,
)

pytestmark = pytest.mark.host_c

FLASH = {"page_size": 512, "storage_size": 15 * 512}


def test_zero_no_reading_and_out_of_range_stay_distinct():
    run = Run(line(1))
    run.give(0, [Row(40, [0, -(2**31), -1, 16_000_001])])
    run.until(100)
    [reading] = run.base.readings
    assert [*reading.values.values()] == [0, Flag.NO_READING, Flag.BELOW_RANGE, Flag.ABOVE_RANGE]
    assert reading.time == START + timedelta(seconds=60)


def test_a_round_takes_one_sample_of_each_carriage():
    run = Run(line(1))
    mote, values = ffi.addressof(run.network.nodes[0].mote), [1, 2, 3, 4]
    run.until(2)
    assert lib.moteseal_mote_sample(mote, values, 4, SEALED) == lib.MOTESEAL_NO_ROOM
    run.until(61)
    assert lib.moteseal_mote_sample(mote, values, 3, SEALED) == lib.MOTESEAL_BAD_INPUT
    for carriage in SEALED, SIGNED:
        assert lib.moteseal_mote_sample(mote, values, 4, carriage) == lib.MOTESEAL_OK
        assert lib.moteseal_mote_sample(mote, values, 4, carriage) == lib.MOTESEAL_NO_ROOM


@pytest.mark.parametrize("storage", [{}, FLASH], ids=["eeprom", "flash"])
def test_a_hundred_samples_outlive_an_outage_and_a_power_cut(storage):
    run = Run(line(2), spool=False, loss=0.1, **storage).feed(100)
    run.at(45, run.base.stop)
    run.until(102 * PERIOD)
    assert run.held(1) == run.network.nodes[1].mote.backlog.spilled == 100
    run.network.switch_on(1)
    run.base.start()
    run.until(4000)
    run.assert_all_stored()
    run.network.switch_on(1)
    assert run.held(1) == 0


def test_samples_from_before_there_was_a_time_get_their_dates():
    run = Run(line(2), drift_ppm=50).feed(60)
    run.base.stop()
    run.at(1500, run.base.start)
    run.until(2600)
    run.assert_all_stored()


def test_samples_of_a_start_that_never_had_a_time_arrive_undated():
    run = Run(line(1)).feed(40)
    run.base.stop()
    run.at(400, run.network.switch_on, 0)
    run.at(800, run.network.switch_on, 0)
    run.at(1000, run.base.start)
    run.until(2500)
    run.assert_all_stored(dated=False)
    early = sum(at_s < 800 for at_s in run.network.taken_at_s(0))
    assert sum(reading.time is None for reading in run.base.readings) == early > 20


@pytest.mark.parametrize(
    "storage", [{}, FLASH, {"storage_size": 1824}], ids=["eeprom", "flash", "none"]
)
def test_a_full_backlog_drops_its_oldest_and_says_which(storage):
    run = Run(line(1), spool=False, **storage).feed(200)
    run.at(45, run.base.stop)
    run.at(203 * PERIOD, run.base.start)
    run.until(8000)
    missing = [at_s for _, at_s in run.missing()]
    assert missing == run.network.taken_at_s(0)[: len(missing)]
    [gap] = run.base.gaps.values()
    assert gap.dropped == len(missing) == gap.last_round - gap.first_round + 1
    assert_gaps_show(run, run.missing())


def test_a_restart_loses_only_what_was_in_ram_and_shows_as_a_gap():
    run = Run(line(2)).feed(30)
    run.at(200, run.network.switch_off, 0)
    run.at(290, run.network.switch_on, 1)
    run.at(290, run.network.switch_on, 0)
    run.until(2000)
    missing = run.missing()
    assert missing
    assert all(node == 1 and 180 < at_s < 290 for node, at_s in missing)
    assert_gaps_show(run, missing)


@pytest.mark.parametrize("rounds", [-1, 3, 120, -120])
@pytest.mark.parametrize("lasts_s", [PERIOD, 10_000])
def test_a_node_whose_ticks_jump_loses_nothing(rounds, lasts_s):
    run = Run(line(3)).feed(150, (SEALED, SIGNED))

    def jump(by):
        node = run.network.nodes[2]
        node.first_tick = (node.first_tick + by * PERIOD * 1000) % 2**32

    run.at(305, jump, rounds)
    run.at(305 + lasts_s, jump, -rounds)
    run.until(9000)
    run.assert_all_stored(dated=False)


def test_a_node_joins_while_the_gateway_holds_a_backlog():
    run = Run(line(3)).feed(12)
    run.at(2, run.network.switch_off, 2)
    run.at(100, run.base.stop)
    run.at(150, run.network.switch_on, 2)
    run.at(500, run.base.start)
    run.until(1500)
    run.assert_all_stored()


@pytest.mark.parametrize("is_blank", [False, True])
def test_a_restored_station_asks_for_a_new_epoch_and_blames_nobody(is_blank):
    run = Run(line(3)).feed(50)
    run.until(200)
    backup = {} if is_blank else copy.deepcopy(run.base.records)
    run.network.switch_on(1)
    run.until(400)
    run.base.records.clear()
    run.base.records.update(backup)
    run.until(2500)
    run.assert_all_stored()
    assert run.base.refusals["unknown_epoch"] > 0
    assert run.base.faults == []


def test_a_backlog_that_comes_after_readings_4200_rounds_newer_is_stored():
    run, held = Run(line(1), period_s=2, storage_size=128 * 1024).feed(4300, first=10), []
    carry = run.network.on_uplink

    def hold_back_the_first_rounds(sink, message):
        parsed = wire.parse(message)
        is_early = isinstance(parsed, wire.Readings) and parsed.round < run.round_at(200)
        held.append(message) if is_early else carry(sink, message)

    run.network.on_uplink = hold_back_the_first_rounds
    run.until(8700)
    run.network.switch_off(0)
    assert len(run.missing()) == 90
    for message in held:
        run.base.receive(message)
    run.assert_all_stored()


@pytest.mark.parametrize("restarts", [0, 1])
def test_an_export_that_is_flashed_twice_is_stored_with_a_fault_and_repeats_no_pad(restarts):
    run = Run(line(1), batch_rows=1).feed(30, (SEALED, SIGNED))
    image = run.fleet.export(0)
    run.network.flash(0, image)
    for _ in range(restarts):
        run.at(100, run.network.switch_on, 0)
    run.until(320)
    assert run.base.faults == []
    run.network.flash(0, image)
    run.network.switch_on(0)
    run.until(2000)
    run.assert_all_stored()
    assert [fault.cause for fault in run.base.faults] == [Cause.COUNTER_REUSED]
    keys = [epoch.key for epoch in run.base.records[1].epochs]
    assert len(set(keys)) == len(keys) == 2 + restarts
    counters = [batch.counter for batch in run.base.batches]
    assert counters == sorted(set(counters))


def test_one_key_and_round_give_different_samples_different_pads():
    epoch, pads = ffi.new("moteseal_epoch *", {"key": bytes(range(16))}), set()
    for value in range(200):
        message = ffi.new("uint8_t[]", 14 + 6 + 8)
        lib.moteseal_collect_seal(message, epoch, 7, value.to_bytes(8), 8)
        pads.add(int.from_bytes(bytes(message)[-8:]) ^ value)
    assert len(pads) == 200


def test_samples_mean_what_they_meant_at_the_export_and_wait_for_a_station_that_knows():
    other = tuple(replace(c, resolution=Decimal("0.5"), high=c.high / 2) for c in CHANNELS[::-1])
    run = Run(line(2), channels={0: CHANNELS, 1: other}).feed(20, nodes=[0])
    run.give(1, [Row(60 + n * PERIOD, [n, 2, 3, 4]) for n in range(20)])
    knowing = run.base.station
    known = {digest: each for digest, each in knowing.channels.items() if each != other}
    run.base.station = replace(knowing, channels=known)
    run.until(900)
    assert {node for node, _ in run.missing()} == {1}
    assert {fault.cause for fault in run.base.faults} == {Cause.UNKNOWN_CHANNELS}
    run.base.station = knowing
    run.until(2000)
    run.assert_all_stored()


def test_a_new_period_reaches_the_nodes_and_old_rounds_keep_their_times():
    run = Run(line(2)).feed(60)
    run.until(600)
    later = Schedule(run.base.now, timedelta(seconds=10), 100_000)
    run.base.station = replace(run.base.station, schedules=[run.fleet.schedule, later])
    run.until(3000)
    run.assert_all_stored()
    assert run.network.nodes[1].mote.clock.period_ms == 10_000


def test_a_revoked_node_gets_nothing_stored_and_spoils_no_other():
    run = Run(line(3)).feed(30)
    run.until(200)
    del run.fleet.node_keys[3]
    run.base.station = replace(run.base.station)  # it keeps a check of each key
    frames = record_frames(run, [1])
    run.until(2000)
    assert {node for node, _ in run.missing()} == {2}
    assert max(r.round for r in run.base.readings if r.address == 3) <= run.round_at(200)
    assert wire.LONE_READINGS not in {message_in(frame)[0] for _, frame in frames}


def test_workers_can_share_the_records_as_bytes():
    run, sizes = Run(grid(3, 3), loss=0.2).feed(20, (SEALED, SIGNED)), []
    carry = run.network.on_uplink

    def through_storage(sink, message):
        for address, record in run.base.records.items():
            sizes.append(len(encoded := record.encode()))
            run.base.records[address] = NodeRecord.decode(encoded)
            assert run.base.records[address] == record
        carry(sink, message)

    run.network.on_uplink = through_storage
    run.at(300, run.network.switch_on, 4)
    run.until(1800)
    assert_gaps_show(run, run.missing())
    assert max(sizes) < 2000


@pytest.mark.parametrize("latency_s", [0, 5])
def test_latency_bounds_how_long_a_sample_waits(latency_s):
    run = Run(line(4), latency_s=latency_s).feed(1, (SEALED, SIGNED))
    run.until(60 + latency_s + 2.5)
    run.assert_all_stored()
