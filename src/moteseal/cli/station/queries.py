"""The commands under `moteseal station` that read its database."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moteseal.cli.shared.printing import AsJson, print_note
from moteseal.errors import InputError
from moteseal.support import defaults
from moteseal.support.files import PUBLIC_MODE, new_files

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from moteseal.station.listing import Listing

app = typer.Typer()

Database = Annotated[
    str,
    typer.Option(
        metavar="FILE|URL", envvar="MOTESEAL_DATABASE", help="A SQLite file or a PostgreSQL URL."
    ),
]
Nodes = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this node; repeatable.")
]
Clusters = Annotated[
    list[str] | None, typer.Option(metavar="NUMBER", help="Only this cluster; repeatable.")
]
Names = Annotated[
    list[str] | None, typer.Option(metavar="CHANNEL", help="Only this channel; repeatable.")
]
Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="ISO 8601 (UTC if it has no zone), or 24h for a day ago."),
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Likewise, and not included.")]
Csv = Annotated[bool, typer.Option("--csv", help="Write CSV.")]


@app.command()
def query(
    database: Database = defaults.STATION_DATABASE,
    node: Nodes = None,
    cluster: Clusters = None,
    name: Names = None,
    since: Since = None,
    until: Until = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="GROUP", help="node, cluster, or name for all nodes. [default: node]"),
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="DURATION", help="A row for each period, such as 1h.")
    ] = None,
    as_json: AsJson = False,
    as_csv: Csv = False,
) -> None:
    """Show each channel's count, minimum, maximum, mean and median."""
    from moteseal.station.selection import parse_grouping, parse_selection
    from moteseal.station.summary import summarize

    selection = parse_selection(node, cluster, name, since, until)
    grouping = parse_grouping(by, every)
    with _opened(database) as engine:
        summary = summarize(engine, selection, grouping, brief=not (as_json or as_csv))
        _show(summary, as_json, as_csv)


@app.command()
def export(
    database: Database = defaults.STATION_DATABASE,
    node: Nodes = None,
    cluster: Clusters = None,
    name: Names = None,
    since: Since = None,
    until: Until = None,
    details: Annotated[
        bool, typer.Option("--details", help="Add units and flagged readings, as JSON has.")
    ] = False,
    as_json: AsJson = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new file; .json implies --json. [default: print]"),
    ] = None,
) -> None:
    """Write readings as CSV: node, time, name and value."""
    from moteseal.station.queries import list_readings, list_values
    from moteseal.station.selection import parse_selection

    selection = parse_selection(node, cluster, name, since, until)
    as_json = as_json or (out is not None and out.suffix.lower() == ".json")
    with _opened(database) as engine:
        listing = (list_readings if details or as_json else list_values)(engine, selection)
        pieces = listing.as_json() if as_json else listing.as_csv()
        if out is None:
            _print(pieces)
            return
        with new_files({out: PUBLIC_MODE}) as drafts, drafts[out].open("wb") as file:
            file.writelines(map(str.encode, pieces))


@app.command()
def reports(
    database: Database = defaults.STATION_DATABASE,
    node: Nodes = None,
    cluster: Clusters = None,
    since: Since = None,
    until: Until = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder, for `moteseal verify`.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write signed reports whole, with their certificates."""
    from moteseal.station.evidence import write_reports
    from moteseal.station.queries import list_reports
    from moteseal.station.selection import parse_selection

    if as_json == (out is not None):
        raise InputError("give either --out DIR or --json")
    selection = parse_selection(node, cluster, None, since, until)
    with _opened(database) as engine:
        if out is None:
            _print(list_reports(engine, selection).as_json())
        else:
            write_reports(engine, selection, out)
            if (out / "ca.pem").exists() and not (out / "crl.pem").exists():
                print_note("the database has no CRL yet, so `verify` will need --crl")


def _add_listing(name: str, purpose: str) -> None:
    @app.command(name, help=purpose)
    def show(
        database: Database = defaults.STATION_DATABASE,
        node: Nodes = None,
        cluster: Clusters = None,
        since: Since = None,
        until: Until = None,
        as_json: AsJson = False,
        as_csv: Csv = False,
    ) -> None:
        _show_list(name, database, as_json, as_csv, node, cluster, None, since, until)


def _add_listing_of_channels(command: str, purpose: str) -> None:
    @app.command(command, help=purpose)
    def show(
        database: Database = defaults.STATION_DATABASE,
        node: Nodes = None,
        cluster: Clusters = None,
        name: Names = None,
        since: Since = None,
        until: Until = None,
        as_json: AsJson = False,
        as_csv: Csv = False,
    ) -> None:
        _show_list(command, database, as_json, as_csv, node, cluster, name, since, until)


def _show_list(name: str, database: str, as_json: bool, as_csv: bool, *chosen: Any) -> None:
    from moteseal.station.selection import parse_selection
    from moteseal.station.state.lists import LISTS

    selection = parse_selection(*chosen)
    with _opened(database) as engine:
        _show(LISTS[name](engine, selection), as_json, as_csv)


_add_listing("overview", "Count the alerts, the nodes in each state, and the gateways.")
_add_listing("nodes", "List nodes: last seen, battery, parent, delivery, clock and certificate.")
_add_listing("gateways", "List gateways, with their backlogs.")
_add_listing("commands", "List commands, newest first, with how many nodes acted.")
_add_listing("outcomes", "List what each target made of each command.")
_add_listing("alerts", "List alerts. One that has not ended is open.")
_add_listing_of_channels("series", "Show one node's readings in the steps of its chart.")
_add_listing_of_channels("hours", "List the hourly summaries, which outlast pruning.")
_add_listing("faults", "List damaged readings and reused counters, with suspects.")
_add_listing("absences", "List nodes that fell silent, and when they came back.")
_add_listing("gaps", "List the rounds in which a node's readings may be missing.")
_add_listing("failures", "List the nodes' reports of forged commands.")
_add_listing("held", "List messages that cannot be stored yet, and what they wait for.")


@app.command()
def forget_gateway(
    name: Annotated[str, typer.Argument(help="As `station gateways` shows it.")],
    database: Database = defaults.STATION_DATABASE,
) -> None:
    """Take a gateway that is gone off the list, which ends its alerts."""
    from moteseal.station.state import gateways

    with _opened(database) as engine:
        gateways.forget_gateway(engine, name)


@contextmanager
def _opened(database: str) -> Iterator["Engine"]:
    from moteseal.station.schema import open_database

    engine = open_database(database, create=False)
    try:
        yield engine
    finally:
        engine.dispose()


def _show(listing: "Listing", as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InputError("--json and --csv contradict each other")
    _print(listing.as_json() if as_json else listing.as_csv() if as_csv else listing.as_table())


def _print(pieces: Iterable[str]) -> None:
    try:
        sys.stdout.buffer.writelines(map(str.encode, pieces))
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # as after `| head`; Typer's status 1 would mean "not authentic"
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
