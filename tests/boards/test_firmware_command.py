"""`moteseal firmware`, and its images on a UART and a timer of their own."""

import os
import select
import subprocess
from pathlib import Path

import pytest

from moteseal.boards.catalog import BOARDS
from moteseal.boards.emulator import ANSWER_SECONDS, Emulator
from moteseal.boards.image import read_image
from moteseal.boards.mesh_images import stack_reserved
from moteseal.boards.motes import MICAZ
from moteseal.cli.main import run
from moteseal.mesh import wire
from moteseal.wire.frames import FrameReader, Kind

SENSORS = """
#include "app/mesh/devices.h"

void sensors_sample(moteseal_mote *mote)
{
    const int32_t temperature = 2150;
    if (moteseal_mote_sample(mote, &temperature, 1, MOTESEAL_SEALED) != MOTESEAL_OK) {
        moteseal_mote_set_energy(mote, 0);
    }
}

uint16_t actuator_verbs(void)
{
    return 1;
}

uint8_t actuator_act(const moteseal_action *command)
{
    (void)command;
    return 0;
}
"""


@pytest.fixture
def moteseal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in "init", "add door hub", "channels temperature:-40:85:0.01:Cel":
        assert run(["fleet", *command.split()]) == 0
    (tmp_path / "sensors.c").write_text(SENSORS)
    return lambda command: run(command.split())


def first_uplink(sink_path, mote_path):
    """Joins two serial lines as a cable would, until the sink has something for its gateway."""
    sink, mote = (os.open(path, os.O_RDWR | os.O_NOCTTY) for path in (sink_path, mote_path))
    reader = FrameReader()
    try:
        while ready := select.select([sink, mote], [], [], ANSWER_SECONDS)[0]:
            if mote in ready:
                os.write(sink, os.read(mote, 4096))
            for frame in reader.feed(os.read(sink, 4096)) if sink in ready else ():
                if frame.kind == Kind.MESH and frame.sequence == 0:
                    return frame
                os.write(mote, frame.encode())
    finally:
        os.close(sink)
        os.close(mote)
    raise AssertionError("the line fell silent")


def flashed(moteseal, tmp_path, board):
    assert moteseal(f"firmware --board {board.name} --out mote.elf --sensors sensors.c") == 0
    assert moteseal(f"firmware --board {board.name} --out sink.elf --sink") == 0
    assert moteseal("fleet export --all --out nodes --format eeprom") == 0
    return (read_image(board, tmp_path / f"{n}.elf") for n in ("mote", "sink"))


@pytest.mark.emulated
def test_a_micaz_finds_its_sink_on_the_air_and_has_128_bytes_to_spare(moteseal, tmp_path, capsys):
    mote_image, _ = flashed(moteseal, tmp_path, MICAZ)
    assert mote_image.static_ram + stack_reserved(MICAZ) + 128 <= MICAZ.ram_size
    storages = "nodes/hub.bin nodes/door.bin"
    for wrong, cause in ("sink.elf", "not the image of a mote"), ("sensors.c", "no whole ELF"):
        assert moteseal(f"air {storages} --sink sink.elf --mote {wrong}") == 2
        assert cause in capsys.readouterr().err
    command = f"moteseal air {storages} --sink sink.elf --mote mote.elf --pcap air.pcap".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as air:
        try:
            with Path(air.stdout.readline().decode().strip()).open("rb", buffering=0) as line:
                reader, uplinks = FrameReader(), []
                while not uplinks and select.select([line], [], [], 3 * ANSWER_SECONDS)[0]:
                    uplinks += reader.feed(line.read(4096))
        finally:
            air.terminate()
        assert b"the radio of door was on" in air.stderr.read()
    offer = wire.parse(uplinks[0].payload)
    assert isinstance(offer, wire.Offer)
    assert (uplinks[0].peer, offer.address) == (2, 1)
    assert uplinks[0].payload[2:-2] in (tmp_path / "air.pcap").read_bytes()


@pytest.mark.emulated
def test_a_board_without_a_radio_finds_its_sink_over_a_cable(moteseal, tmp_path):
    mote_image, sink_image = flashed(moteseal, tmp_path, BOARDS["cortex-m0plus"])
    with (
        Emulator(mote_image, tmp_path / "nodes/door.bin", serial=True) as mote,
        Emulator(sink_image, tmp_path / "nodes/hub.bin", serial=True) as sink,
    ):
        uplink = first_uplink(sink.serial_path, mote.serial_path)
    offer = wire.parse(uplink.payload)
    assert isinstance(offer, wire.Offer)
    assert (uplink.peer, offer.address) == (2, 1)


@pytest.mark.parametrize("board", ["atmega128", "msp430"])
def test_the_three_formats_hold_one_image(moteseal, tmp_path, board, capsys):
    for suffix in "hex", "bin", "elf":
        assert moteseal(f"firmware --board {board} --out mote.{suffix} --no-commands") == 0
    image = read_image(BOARDS[board], tmp_path / "mote.elf")
    convert = ["objcopy", "-Iihex", "-Obinary", "--gap-fill=0xff", "mote.hex", "from_hex.bin"]
    subprocess.run(convert, check=True)
    assert (tmp_path / "from_hex.bin").read_bytes() == image.flash
    assert (tmp_path / "mote.bin").read_bytes() == image.flash
    assert (tmp_path / "mote.hex").read_text()[3:7] == f"{image.flash_address:04X}"
    assert "takes no samples" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--board native --out a.hex", "has no flash"),
        ("--board atmega328p --out a.hex", "needs 4 KB of RAM"),
        ("--board msp430 --out a.txt", ".hex, .bin, .elf"),
        ("--board msp430 --out a.hex --sink --sensors sensors.c", "a sink takes neither"),
        ("--board msp430 --out a.hex", "for commands; give --no-commands"),
        ("--board cortex-m4 --out a.hex --channel 11", "board lacks"),
        ("--board msp430 --out a.hex --channel 27", "equal to 26"),
        ("--board msp430 --out a.hex --sensors none.c", "does not exist"),
        ("--board msp430 --out a.hex --curve secp160r1", "--insecure"),
    ],
    ids=["native", "uno", "suffix", "sink", "commands", "radio", "channel", "sensors", "weak"],
)
def test_what_cannot_be_built_is_refused(moteseal, tmp_path, capsys, options, cause):
    assert moteseal(f"firmware {options}") == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("a.*"))


def test_a_fleet_of_two_schemes_must_be_told_which(moteseal, capsys):
    assert moteseal("fleet add roof --scheme schnorr") == 0
    assert moteseal("firmware --board cortex-m4 --out a.hex") == 2
    assert "ecdsa-p256, schnorr-p256; give --scheme" in capsys.readouterr().err
