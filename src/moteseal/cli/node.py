"""`moteseal node`."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from moteseal.cli.shared import passphrases, table_options, udp_options
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.servers import Host, Port, until_interrupted
from moteseal.cli.shared.suite_options import Insecure
from moteseal.cli.shared.table_options import TableOptions
from moteseal.errors import InputError
from moteseal.support import defaults

if TYPE_CHECKING:
    from moteseal.boards.commands import CommandSetup


def node(
    storage: Annotated[Path, Argument(help="An EEPROM image from `fleet export`. It is updated.")],
    board: Annotated[str, Option(metavar="B", help="native, or a board to emulate.")] = "native",
    host: Host = defaults.HOST,
    coap_port: Port = defaults.COAP_PORT,
    http_port: Port = defaults.HTTP_PORT,
    nonce_interval: Annotated[
        float | None, Option(metavar="SECONDS", help="The least time between signed nonces.")
    ] = None,
    clock: Annotated[
        bool, Option(help="Whether reports carry a time. Without one, commands never expire.")
    ] = True,
    readings: Annotated[
        Path | None, Option(metavar="FILE", help="Sign a table's rows instead of standard input.")
    ] = None,
    rows_node: Annotated[
        str | None, Option("--node", metavar="NAME", help="Whose rows, if the file has several.")
    ] = None,
    interval: Annotated[
        float, Option(metavar="SECONDS", min=0, max=86400, help="The pause between rows.")
    ] = 1,
    fleet: Annotated[
        Path | None, Option(metavar="DIR", help="Take commands from the users of this fleet.")
    ] = None,
    compact: Annotated[
        Path | None,
        Option(metavar="CERT", help="Sign compact reports, with this certificate's channels."),
    ] = None,
    coupons: Annotated[
        bool | None,
        Option(
            help="Prepare signatures while idle, if there is room. By default only the native node"
            " does. A board without entropy needs --insecure.",
        ),
    ] = None,
    udp: udp_options.Udp = None,
    parent: udp_options.Parent = None,
    interface: udp_options.Interface = None,
    sink: udp_options.Sink = False,
    signed: udp_options.Signed = False,
    passphrase_file: passphrases.AuthorityPassphraseFile = None,
    insecure: Insecure = False,
    columns: table_options.Columns = None,
    missing: table_options.Missing = None,
    separator: table_options.Separator = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    decimal: table_options.DecimalMark = None,
    date_order: table_options.DateOrder = None,
    time_unit: table_options.TimeUnit = None,
    ignore: table_options.Ignore = None,
) -> None:
    """Run a node, and print its URLs or, if it is emulated, its serial port.

    Each line of standard input, such as `temperature=21.5:Cel door=1`, becomes one report. The
    last one is served until the node is interrupted. With --fleet, it prints each command that it
    obeys.

    With --udp it is a mote in the mesh of --fleet, or its sink, and first prints that address. Each
    line then becomes the sample of one round.
    """
    from moteseal.boards.catalog import find_board
    from moteseal.boards.node import run_mote, run_node
    from moteseal.boards.stored import layout_for, stored_suite
    from moteseal.cli.shared.feeding import feed_lines, feed_rows, rows_of, showing_commands
    from moteseal.gateway import Addresses
    from moteseal.tables.readings import read_readings

    table = TableOptions(
        columns, missing, separator, encoding, sheet, decimal, date_order, time_unit, ignore
    )
    chosen, addresses = find_board(board), Addresses(host, coap_port, http_port)
    usual = Addresses(defaults.HOST, defaults.COAP_PORT, defaults.HTTP_PORT)
    if chosen.emulated and addresses != usual:
        raise InputError("an emulated node has only a serial port; give addresses to `gateway`")
    mesh = udp_options.UdpOptions(udp, parent, interface, sink, signed)
    mesh.check(
        is_plain=clock and not (chosen.emulated or compact or coupons),
        serves=addresses != usual or nonce_interval is not None,
        has_rows=readings is not None,
    )
    rows = None
    if readings:
        data = read_readings(readings, table.hints(), table.ignore or ())
        rows = rows_of(data.samples, rows_node)
        for text in data.notes:
            print_note(f"{readings}: {text}")
    elif rows_node or table.given:
        raise InputError("--node, --columns and the other options for a file need --readings")
    stored_suite(storage).permit(insecure=insecure)
    if udp is not None:
        mesh.run(storage, (fleet, passphrase_file), (addresses, nonce_interval), rows)
        return
    layout = layout_for(storage, compact) if compact else None
    commands = _command_setup(fleet, passphrase_file, storage, clock) if fleet else None

    with until_interrupted(), ExitStack() as stack:
        if chosen.emulated:
            mote = stack.enter_context(
                run_mote(
                    chosen,
                    storage,
                    nonce_interval=nonce_interval,
                    commands=commands,
                    layout=layout,
                    coupons=bool(coupons),
                    insecure=insecure,
                )
            )
            sensors, places = mote.sensors, [mote.emulator.serial_path]
        else:
            native = stack.enter_context(
                run_node(
                    chosen,
                    storage,
                    addresses,
                    nonce_interval=nonce_interval,
                    commands=commands,
                    layout=layout,
                    coupons=coupons,
                )
            )
            sensors, places = native.sensors, [native.coap_url, native.http_url]
        print(*places, sep="\n", flush=True)
        if commands:
            stack.enter_context(showing_commands(sensors))
        if rows is None:
            feed_lines(sensors, sys.stdin.fileno(), clock)
        else:
            feed_rows(sensors, rows, interval, clock)
        while True:
            time.sleep(1)
            sensors.check_alive()


def _command_setup(
    folder: Path, passphrase_file: Path | None, storage: Path, clock: bool
) -> "CommandSetup":
    from moteseal.boards.commands import find_setup
    from moteseal.fleet import Fleet

    with Fleet(folder, passphrases.for_authority(passphrase_file)) as fleet:
        return find_setup(fleet, storage, clockless=not clock)
