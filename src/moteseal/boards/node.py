"""Runs the sensor-node program on a board."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from moteseal import native
from moteseal.boards.build import Image, build_program
from moteseal.boards.catalog import Board
from moteseal.boards.commands import CommandSetup, build_command_node, command_speed
from moteseal.boards.emulator import Emulator, ProbeProcess
from moteseal.boards.fitting import fastest_that_fits
from moteseal.boards.sensors import Obeyed, Sensors
from moteseal.boards.stored import stored_suite
from moteseal.errors import InputError
from moteseal.gateway import Addresses, Gateway
from moteseal.keys import Suite
from moteseal.report import Layout, Reading
from moteseal.wire.c_headers import build_settings

WITH_COUPONS = "-DSENSOR_USE_COUPONS"
NO_NOISE = "-DPORT_ENTROPY=no_noise"
"""Insecure: it lets a board without entropy make coupons."""

_NATIVE_NONCE_INTERVAL = 1
_MAX_NONCE_INTERVAL = 24 * 3600
_LISTENING = struct.Struct(">xHH")


@dataclass(frozen=True)
class RunningNode:
    """A node that serves its latest report at `coap_url` and `http_url`."""

    sensors: Sensors
    coap_url: str
    http_url: str

    def sense(self, readings: Sequence[Reading], time: datetime | None = None) -> int | None:
        """Has one sample signed. Returns its cost in the board's unit, or None on `native`."""
        return self.sensors.sense(readings, time)

    def obeyed(self) -> list[Obeyed]:
        """The commands on which it has acted since the last call."""
        return self.sensors.obeyed()


@dataclass(frozen=True)
class RunningMote:
    """An emulated node that waits for a gateway at `emulator.serial_path`."""

    sensors: Sensors
    emulator: Emulator


@contextmanager
def run_node(
    board: Board,
    storage: Path,
    addresses: Addresses | None = None,
    *,
    nonce_interval: float | None = None,
    commands: CommandSetup | None = None,
    layout: Layout | None = None,
    coupons: bool | None = None,
    insecure: bool = False,
) -> Iterator[RunningNode]:
    """Starts the node that `storage` holds, behind a gateway if the board is emulated.

    `nonce_interval` replaces the board's least time between two signed nonces, in seconds.
    Without `commands`, it takes none. With `layout`, its reports are compact.

    With `coupons`, it prepares signatures while it is idle, if it has room. Only the native node
    does so by default. A board without entropy needs `insecure`, since a copy of `storage` would
    repeat its nonces.
    """
    wanted = addresses or Addresses()
    if board.emulated:
        with (
            run_mote(
                board,
                storage,
                nonce_interval=nonce_interval,
                commands=commands,
                layout=layout,
                coupons=bool(coupons),
                insecure=insecure,
            ) as mote,
            Gateway(mote.emulator.serial_path, wanted) as gateway,
        ):
            yield RunningNode(mote.sensors, gateway.coap_url, gateway.http_url)
        return

    interval = nonce_interval_ms(nonce_interval)
    settings = (board.storage_size, wanted.host, wanted.coap_port, wanted.http_port, interval)
    parts = list(commands.parts(command_speed(board)).values()) if commands else []
    obeying = (*map(len, parts), int(commands.clockless)) if commands else ()
    arguments = map(str, (storage, *settings, int(coupons is not False), *obeying))
    with ProbeProcess([native.DIRECTORY / "moteseal-node", *arguments]) as probe:
        bound = Addresses(wanted.host, *await_listening(probe))
        sensors = Sensors(probe, board, storage, layout)
        if commands:
            probe.send(b"".join(parts))
            sensors.await_commands()
        yield RunningNode(sensors, bound.coap_url, bound.http_url)


@contextmanager
def run_mote(
    board: Board,
    storage: Path,
    *,
    nonce_interval: float | None = None,
    commands: CommandSetup | None = None,
    layout: Layout | None = None,
    coupons: bool = False,
    insecure: bool = False,
) -> Iterator[RunningMote]:
    """Starts the node on an emulated board, without a gateway. The image has its suite."""
    suite = stored_suite(storage)  # first, since an emulator would create or pad a mistyped path
    flags = ["-DSENSOR_COMPACT"] if layout else []
    if coupons:
        flags += _coupon_flags(board, insecure)
    if nonce_interval is not None:
        flags.append(f"-DSENSOR_NONCE_INTERVAL_MS={nonce_interval_ms(nonce_interval)}")
    if commands:
        image = build_command_node(board, commands, flags, suite)
    else:
        image = build_sensor_node(board, suite, flags)
    with Emulator(image, storage, serial=True) as emulator:
        sensors = Sensors(emulator, board, storage, layout)
        if commands:
            sensors.await_commands()
        yield RunningMote(sensors, emulator)


def build_sensor_node(board: Board, suite: Suite, flags: Sequence[str] = ()) -> Image:
    def build(speed: int) -> Image:
        settings = [f"-DMOTESEAL_SPEED={speed}", *build_settings(suite)]
        return build_program(board, "sensor_node", flags=[*settings, *flags])

    return fastest_that_fits(board, suite, board.default_speed, build)


def _coupon_flags(board: Board, insecure: bool) -> list[str]:
    if board.has_entropy:
        return [WITH_COUPONS]
    if not insecure:
        raise InputError(
            f"the {board.name} board has no source of entropy, so with coupons an export that is"
            " run twice would give away its key; leave out --coupons, choose a Cortex-M board,"
            " or add --insecure for an experiment"
        )
    return [WITH_COUPONS, NO_NOISE]


def await_listening(probe: ProbeProcess) -> tuple[int, int]:
    """A native node's ports for CoAP and HTTP. Raises InputError if it cannot start."""
    message = probe.receive()
    if not message.startswith(b"\0"):
        raise InputError(message.decode(errors="replace"))
    coap_port, http_port = _LISTENING.unpack(message)
    return coap_port, http_port


def nonce_interval_ms(nonce_interval: float | None) -> int:
    """None gives the native node's."""
    if nonce_interval is None:
        nonce_interval = _NATIVE_NONCE_INTERVAL
    if not 0 <= nonce_interval <= _MAX_NONCE_INTERVAL:
        raise InputError(f"the interval between nonces is from 0 to {_MAX_NONCE_INTERVAL} seconds")
    return round(nonce_interval * 1000)
