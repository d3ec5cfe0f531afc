"""The sensor node can make coupons while it is idle. `cryptography` checks every report."""

import shutil
from datetime import UTC, datetime
from decimal import Decimal

import cbor2
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from moteseal.boards.build import build_program
from moteseal.boards.catalog import BOARDS
from moteseal.boards.emulator import Emulator
from moteseal.boards.fitting import stack_reserved
from moteseal.boards.node import NO_NOISE, WITH_COUPONS, run_node
from moteseal.boards.sensors import SampleError, Sensors
from moteseal.errors import InputError
from moteseal.gateway import Gateway
from moteseal.keys import DEFAULT_SUITE
from moteseal.report import Reading
from support.command import refusal
from support.nodes import (
    ALL_BOARDS,
    NAME,
    SECRET,
    coap_client,
    counter_of,
    curl,
    provision,
    readings,
)
from support.reports import private_key, sign_report
from support.web import fetch_blocks

TIME = datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
ROW = readings(heat="21.50", door=1)
RESERVE, START, SURPLUS = 100_000, 200_000, 1_000_000  # microjoules
POOLS = {"native": 16, "atmega128": 4, "msp430": 8}


def on(*names):
    return pytest.mark.parametrize("board", [each for each in ALL_BOARDS if each.id in names])


def checked(report, row=ROW, nonce=None):
    """Gives the report's r, and whether its signature is another than that of RFC 6979."""
    deterministic = sign_report(SECRET, NAME, counter_of(report), row, TIME, nonce)
    assert report[:-64] == deterministic[:-64]
    protected, _, payload, signature = cbor2.loads(report).value
    r, s = int.from_bytes(signature[:32]), int.from_bytes(signature[32:])
    signed = cbor2.dumps(["Signature1", protected, b"", payload])
    key = private_key(SECRET).public_key()
    key.verify(encode_dss_signature(r, s), signed, ec.ECDSA(hashes.SHA256()))
    return r, report != deterministic


def sign(node, row=ROW):
    """Gives the cost, r, and whether a coupon signed."""
    cost = node.sense(row, TIME)
    with coap_client(node.coap_url) as client:
        return cost, *checked(fetch_blocks(client.ask), row)


@on(*POOLS)
def test_idle_time_makes_reports_cheap_and_a_burst_falls_back(board, tmp_path):
    size = POOLS[board.name]
    huge = Decimal(f"{2**63 - 1}e-99")  # so that a mote itself finds the report too long
    too_long = [Reading("n" * 15, huge)] * (12 if board.emulated else 65)
    with run_node(board, provision(tmp_path), coupons=True, insecure=True) as node:
        assert node.sensors.rest().coupons == 0, "none comes before the first report"
        assert not sign(node)[2]
        assert node.sensors.rest().coupons == size
        assert not node.sensors.rest(stored_microjoules=0).steps
        with pytest.raises(SampleError):
            node.sense(too_long)
        assert not checked(curl(node.http_url + "?nonce=01"), nonce=b"\1")[1]
        costs, rs, from_coupons = zip(*(sign(node) for _ in range(size + 2)), strict=True)
    assert from_coupons == (True,) * size + (False,) * 2
    assert len(set(rs)) == len(rs)
    if board.emulated:
        print(f"with a coupon {max(costs[:size])}, without {min(costs[size:])}")
        assert 8 * max(costs[:size]) < min(costs[size:])


@on(*POOLS)
def test_the_stored_energy_decides_when_it_fills(board, tmp_path):
    size = POOLS[board.name]
    with run_node(board, provision(tmp_path), coupons=True, insecure=True) as node:
        rest = node.sensors.rest
        rest(RESERVE)
        sign(node)
        for low in (0, RESERVE, START - 1):
            rested = rest(low)
            assert (rested.coupons, rested.steps) == (0, [])
        rested = rest(START)
        assert rested.coupons == size
        assert sign(node)[2]
        assert rest(SURPLUS - 1).coupons == size - 1
        one = rest(SURPLUS)
        assert one.coupons == size
        with pytest.raises(InputError, match="negative"):
            rest(-1)
    if board.emulated:
        print(f"a coupon takes {sum(one.steps)} in {len(one.steps)} steps, up to {max(one.steps)}")
        assert board.millijoules(max(rested.steps)) < 2  # as the firmware tells the policy
        assert 5 * max(one.steps) < sum(one.steps)


@on(*POOLS)
def test_it_serves_while_it_fills_and_no_r_repeats_across_power_cuts(board, tmp_path):
    storage, rs = provision(tmp_path), []
    for _ in range(3):
        with run_node(board, storage, coupons=True, insecure=True) as node:
            rs += [sign(node)[1] for _ in range(2)]
            if board.emulated:  # or the test would wait for a whole pool at each boot
                while not (signed := sign(node))[2]:
                    rs.append(signed[1])
                    assert len(rs) < 100
                    with coap_client(node.coap_url) as client:
                        for _ in range(40):
                            checked(fetch_blocks(client.ask))
            else:
                node.sensors.rest()
                signed = sign(node)
            assert signed[2]
            rs.append(signed[1])
    assert len(set(rs)) == len(rs)


@on("native", "msp430")
def test_a_storage_that_is_wrongly_restored_still_gives_other_coupons(board, tmp_path):
    """The native node has entropy, and coupons by default. An MSP430 has only its history."""
    storage, rs = provision(tmp_path), set()
    options = {"coupons": True, "insecure": True} if board.emulated else {}
    for boot in range(2):
        with run_node(board, shutil.copy(storage, tmp_path / "copy.bin"), **options) as node:
            sign(node, readings(boot=boot if board.emulated else 0))
            node.sensors.rest()
            _, r, from_coupon = sign(node)
            assert from_coupon
            rs.add(r)
    assert len(rs) == 2


@on("cortex-m0plus", "cortex-m4")
def test_a_nordic_board_that_runs_one_export_twice_makes_other_coupons(board, tmp_path):
    storage, rs = provision(tmp_path), set()
    for boot in range(2):
        with run_node(board, shutil.copy(storage, tmp_path / "copy.bin"), coupons=True) as node:
            sign(node)
            node.sensors.rest()
            _, r, from_coupon = sign(node, readings(boot=boot))
            assert from_coupon
            rs.add(r)
    assert len(rs) == 2


@on("atmega128", "msp430")
def test_a_board_without_entropy_refuses_coupons(board, tmp_path):
    with pytest.raises(InputError, match="-DPORT_ENTROPY"):
        build_program(board, "sensor_node", flags=[WITH_COUPONS])
    line = refusal("node", provision(tmp_path), "--board", board.name, "--coupons", "--no-clock")
    assert "no source of entropy" in line


@on("msp430")
def test_by_default_one_export_that_is_run_twice_repeats_no_nonce(board, tmp_path):
    """Both runs sign the same first report, after which their coupons would be the same."""
    storage, rs = provision(tmp_path), []
    for boot in range(2):
        with run_node(board, shutil.copy(storage, tmp_path / "copy.bin")) as node:
            sign(node)
            node.sensors.rest()
            rs += [sign(node, readings(boot=boot, row=row))[1] for row in range(2)]
    assert len(set(rs)) == len(rs)


@on("atmega128", "msp430", "cortex-m0plus", "cortex-m4")
def test_the_pool_and_the_deepest_stack_fit_the_ram(board, tmp_path):
    image = build_program(board, "sensor_node", flags=[WITH_COUPONS, NO_NOISE])
    storage, nonce = provision(tmp_path), bytes(32)
    with (
        Emulator(image, storage, serial=True) as emulator,
        Gateway(emulator.serial_path) as gateway,
    ):
        sensors = Sensors(emulator, board, storage)
        sensors.rest(stored_microjoules=0)
        sensors.sense(ROW, TIME)
        assert not checked(curl(f"{gateway.http_url}?nonce={nonce.hex()}"), nonce=nonce)[1]
        assert sensors.rest().coupons
        sensors.sense(ROW, TIME)
        assert checked(curl(gateway.http_url))[1]
        stack = emulator.peak_stack()
    print(f"flash {image.flash_used}, static RAM {image.static_ram}, stack {stack}")
    room_for_an_interrupt = 64
    reserved = stack_reserved(DEFAULT_SUITE)
    assert stack + room_for_an_interrupt <= reserved or board.name != "atmega128"
    assert image.static_ram + stack + 4 * room_for_an_interrupt <= board.ram_size


@on("atmega128")
@pytest.mark.parametrize(("millifarads", "fills"), [(110, False), (130, True)])
def test_a_mote_finds_its_stored_energy_from_its_voltage(board, tmp_path, millifarads, fills):
    """From 3 V down to 2.7 V, these hold 94 and 111 mJ. The reserve and a step take 102."""
    flags = [WITH_COUPONS, NO_NOISE, f"-DSENSOR_STORE_MILLIFARADS={millifarads}"]
    image, storage = build_program(board, "sensor_node", flags=flags), provision(tmp_path)
    with Emulator(image, storage, serial=True) as emulator:
        sensors = Sensors(emulator, board, storage)
        sensors.sense(ROW, TIME)
        # The plenty that this reports lasts until the next reading, and a pool takes two seconds.
        assert (sensors.rest().coupons == POOLS[board.name]) == fills


@on("atmega328p")
def test_the_uno_has_no_trace_of_a_pool(board, tmp_path):
    image = build_program(board, "sensor_node", flags=[WITH_COUPONS, NO_NOISE])
    names = [symbol.name for symbol in image.symbols]
    assert [name for name in names if any(w in name for w in ("coupon", "pool", "harvest"))] == []
    with run_node(board, provision(tmp_path), coupons=True, insecure=True) as node:
        assert not sign(node)[2]
        assert node.sensors.rest().coupons == 0


@pytest.mark.host_c
def test_coupons_can_be_turned_off(tmp_path):
    with run_node(BOARDS["native"], provision(tmp_path), coupons=False) as node:
        sign(node)
        assert node.sensors.rest().coupons == 0
        assert not sign(node)[2]
