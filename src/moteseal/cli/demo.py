"""`moteseal demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from moteseal.cli.shared import table_options
from moteseal.cli.shared.mesh_options import MeshPositions, MeshRange, read_points
from moteseal.cli.shared.servers import show_log, until_interrupted
from moteseal.cli.shared.suite_options import Curve, Insecure, Scheme
from moteseal.cli.shared.table_options import TableOptions
from moteseal.errors import InputError

_OUT = Path("demo-output")


def demo(
    readings: Annotated[
        Path | None, Option(metavar="FILE", help="A table of readings. Without it, made-up ones.")
    ] = None,
    positions: MeshPositions = None,
    range_m: MeshRange = None,
    serve: Annotated[
        bool, Option("--serve", help="Keep a mesh running, and print its console's address.")
    ] = False,
    http_port: Annotated[
        int, Option(metavar="PORT", min=0, max=65535, help="For --serve. 0 takes any free port.")
    ] = 0,
    webhook: Annotated[
        str | None, Option(metavar="URL", help="For --serve: post alerts to it.")
    ] = None,
    board: Annotated[
        str | None,
        Option(metavar="B", help="Default: atmega128, or native if its toolchain is missing."),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="ROWS", min=1, help="Take only the first rows.")
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="For certificates, reports and readings.csv.")
    ] = _OUT,
    scheme: Scheme = None,
    curve: Curve = None,
    insecure: Insecure = False,
    compact: Annotated[
        bool, Option("--compact", help="Short reports, whose channels the certificates name.")
    ] = False,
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
    """Sign readings on motes, verify them, and see false ones refused.

    Without --readings, a mote is also sent signed commands, and all form a small mesh. With
    --positions, the rows cross a mesh to a station instead.
    """
    from moteseal.demo import demonstrate, demonstrate_live, demonstrate_mesh
    from moteseal.demo.greenhouse import generate_readings
    from moteseal.keys import find_suite
    from moteseal.station.alerts.settings import Alerting
    from moteseal.station.server import Doors
    from moteseal.tables.readings import read_readings

    table = TableOptions(
        columns, missing, separator, encoding, sheet, decimal, date_order, time_unit, ignore
    )
    suite = find_suite(scheme, curve, insecure=insecure)
    if readings is None and table.given:
        raise InputError("--columns and the other options that describe a file need --readings")
    if positions and (readings is None or compact):
        raise InputError("--positions needs --readings, and does not go with --compact")
    if (http_port or webhook) and not serve:
        raise InputError("--http-port and --webhook need --serve")
    if serve and (compact or out != _OUT):
        raise InputError("--serve keeps no files, and goes with neither --out nor --compact")
    doors = Doors(http_port=http_port, alerting=Alerting(webhook))
    points = read_points(positions, range_m)
    ignored = table.ignore or ()
    data = read_readings(readings, table.hints(), ignored) if readings else generate_readings()
    if serve:
        show_log()
        with until_interrupted():
            own = data if readings else None
            demonstrate_live(own, points, range_m, board, limit, suite, doors)
    elif points is None or range_m is None:
        demonstrate(data, board, limit, out, suite, compact=compact)
    else:
        demonstrate_mesh(data, points, range_m, board, limit, out, suite)
