"""`moteseal firmware`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.shared.fleet_options import HERE, Folder, open_fleet
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.suite_options import Curve, Insecure, Scheme
from moteseal.errors import InputError

if TYPE_CHECKING:
    from moteseal.boards.image import Image
    from moteseal.fleet import Fleet
    from moteseal.keys import Suite

_SUFFIXES = (".hex", ".bin", ".elf")


def firmware(
    board: Annotated[
        str,
        typer.Option(help="atmega128 (a MICAz), msp430 (a TelosB), cortex-m0plus or cortex-m4."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Its name ends in .hex, .bin or .elf.")],
    sink: Annotated[bool, typer.Option("--sink", help="Build the sink, not the mote.")] = False,
    sensors: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="C for the sensors and the actuator. Without it, a mote only relays.",
        ),
    ] = None,
    no_commands: Annotated[
        bool, typer.Option("--no-commands", help="Leave commands out, to save flash.")
    ] = False,
    latency: Annotated[
        int | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            max=1_000_000,
            help="The longest that a sample waits for company. By default, 15 minutes.",
        ),
    ] = None,
    channel: Annotated[
        int | None,
        typer.Option(min=11, max=26, help="Of IEEE 802.15.4, for all of a mesh. By default, 26."),
    ] = None,
    scheme: Scheme = None,
    curve: Curve = None,
    insecure: Insecure = False,
    folder: Folder = HERE,
) -> None:
    """Build one flashable image for all of a fleet's motes, or for its sink.

    It holds no secret. Each node also needs its own export in its storage. The scheme is that of
    the fleet's nodes, unless you name one.
    """
    from moteseal.boards.catalog import find_board
    from moteseal.boards.mesh_images import NO_SENSORS, build_mote, build_sink
    from moteseal.boards.motes import DEFAULT_CHANNEL, has_radio
    from moteseal.support.files import replace_file

    chosen = find_board(board)
    if not chosen.emulated:
        raise InputError("the native board has no flash; `moteseal cluster` runs its motes")
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"end the name of {out} in one of {', '.join(_SUFFIXES)}")
    if sink and (sensors or no_commands or latency is not None):
        raise InputError("a sink takes neither --sensors, --no-commands nor --latency")
    if channel and not has_radio(chosen):
        raise InputError(f"--channel is for a radio, which the {chosen.name} board lacks")
    channel = channel or DEFAULT_CHANNEL
    if sensors and sensors.suffix != ".c":
        raise InputError(f"--sensors takes a file of C, whose name ends in .c, not {sensors}")
    with open_fleet(folder) as fleet:
        suite = _choose_suite(fleet, scheme, curve, insecure)
        station_key, master_key = fleet.aggregation.station_key, fleet.network.public_key
    if sink:
        image = build_sink(chosen, suite, real=True, channel=channel)
    else:
        own = sensors.resolve() if sensors else NO_SENSORS
        master = None if no_commands else master_key
        latency_ms = None if latency is None else 1000 * latency
        image = build_mote(
            chosen, station_key, master, suite, latency_ms, sensors=own, channel=channel
        )
    replace_file(out, _encode(image, out.suffix.lower()))
    print(
        f"Wrote the {'sink' if sink else 'mote'} for {chosen.name} to {out}:"
        f" {image.flash_used:,} bytes of flash, and {image.static_ram:,} of static RAM."
    )
    place = f"flash at {chosen.storage_address:#x}" if chosen.page_size else "EEPROM"
    print(f"Each node also needs its own `moteseal fleet export`, in its {place}.")
    if not has_radio(chosen):
        print_note("this board has no radio of its own, so the image looks for one on its UART")
    if not sink and not sensors:
        print_note("without --sensors, it takes no samples and acts on no command")


def _choose_suite(fleet: "Fleet", scheme: str | None, curve: str | None, insecure: bool) -> "Suite":
    from moteseal.keys.suites import find_suite

    if scheme is None and curve is None:
        suites = {node.public_key.suite for node in fleet.nodes() if not node.revoked_at}
        if len(suites) > 1:
            names = ", ".join(sorted(suite.name for suite in suites))
            raise InputError(f"the fleet's nodes sign with {names}; give --scheme and --curve")
        for suite in suites:
            scheme, curve = suite.scheme, suite.curve
    return find_suite(scheme, curve, insecure=insecure)


def _encode(image: "Image", suffix: str) -> bytes:
    from moteseal.fleet.exports import intel_hex

    if suffix == ".hex":
        return intel_hex(image.flash, image.flash_address).encode()
    return image.flash if suffix == ".bin" else image.elf.read_bytes()
