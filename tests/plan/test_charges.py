"""The simulators' charges for commands and reports, against the sensor node's emulated cycles.

Emulated storage is never busy, so the simulators' waits for it are left out here.
"""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
import serial

from moteseal.boards.commands import CommandSetup, build_command_node
from moteseal.boards.emulator import Emulator
from moteseal.boards.node import run_mote
from moteseal.boards.sensors import Sensors
from moteseal.command import wire
from moteseal.native import lib
from moteseal.report import CompactChannel, Layout
from moteseal.simulate import topology
from moteseal.simulate.chance import stream
from moteseal.simulate.command.flood import simulate
from moteseal.simulate.command.keys import EPOCH, Keys
from moteseal.simulate.command.modes import Mode
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.costs import SAVE_LEDGER, UnitCosts
from moteseal.simulate.mesh.work import unit_seconds
from moteseal.wire.frames import Frame, Kind
from support.charges import assert_agree, on_both_motes
from support.nodes import provision, readings
from support.reports import sign_compact

pytestmark = [pytest.mark.emulated, on_both_motes]

SEEDS = range(3)
TIME = datetime(2030, 5, 6, 7, 8, 9, tzinfo=UTC)


def charged_s(settings):
    """The sensor node has no mesh, so the mesh's own work is left out."""
    return settings.unit_costs.of({**simulate(settings).work, SAVE_LEDGER: 1})


def obey(settings, storage):
    """The cycles of a signer's first command and of the next."""
    board = settings.mote.board
    keys = Keys(settings.topology, "p256", board.default_speed, stream(settings.seed, "keys"))
    mode = Mode(replace(settings, warm=True), keys)
    provisioning = wire.Provisioning(keys.network_id, 1, bytes(16))
    image = build_command_node(
        board, CommandSetup(keys.master.public_key, provisioning, clockless=True)
    )
    with (
        Emulator(image, storage, serial=True) as emulator,
        serial.Serial(emulator.serial_path) as line,
    ):
        Sensors(emulator, board, storage).await_commands()
        for ticket, frame in enumerate([*mode.earlier(EPOCH)[0], *mode.command], 1):
            line.write(Frame(Kind.COMMAND, ticket, 0, ticket.to_bytes(4) + frame).encode())
            assert emulator.receive()[7:] in frame  # the payload, once it has acted
        first, cached = (measurement.cost for measurement in emulator.measurements)
        return first, cached


def test_commands_cost_what_they_do_in_firmware(mote, tmp_path):
    """Verification takes longer for some signatures than others, and the charge is the mean."""
    costs = UnitCosts.measured(mote, mote.board.command_speed)
    settings = FloodSettings(topology.grid(1, 1), mote=mote, costs=costs)
    runs = [obey(replace(settings, seed=seed), provision(tmp_path)) for seed in SEEDS]
    firsts, cached = zip(*runs, strict=True)
    assert_agree("first command", mote, charged_s(settings), sum(firsts) / len(SEEDS))
    warm = replace(settings, warm=True)
    assert_agree("cached signer", mote, charged_s(warm), sum(cached) / len(SEEDS))


def report_cycles(mote, tmp_path, row, **options):
    with run_mote(mote.board, provision(tmp_path), **options) as running:
        running.sensors.sense(row, TIME)  # which also leases the next 256 counter values
        return running.sensors.sense(row, TIME)


@pytest.mark.parametrize("channels", [1, 12])
def test_a_compact_report_costs_what_it_does_beside_commands(mote, channels, tmp_path):
    """Commands leave the MSP430 room only for slower signing."""
    keys = Keys(topology.grid(1, 1), "p256", 1, stream(0, "keys"))
    setup = CommandSetup(keys.master.public_key, wire.Provisioning(keys.network_id, 1, bytes(16)))
    names = [f"c{n}" for n in range(channels)]
    layout = Layout(9, tuple(CompactChannel(name, 0) for name in names))
    row = readings(**dict.fromkeys(names, "1000"))
    cycles = report_cycles(mote, tmp_path, row, commands=setup, layout=layout)

    report = sign_compact((1).to_bytes(32), 9, 1, [1000] * channels, int(TIME.timestamp()))
    costs = UnitCosts.measured(mote, build_command_node(mote.board, setup).speed)
    unit_s = unit_seconds(costs, mote)
    seconds = (
        unit_s[lib.MOTESEAL_SIM_SIGNATURE] + len(report) * unit_s[lib.MOTESEAL_SIM_SIGNED_BYTE]
    )
    assert_agree(f"compact report of {channels}", mote, seconds, cycles)
