"""`moteseal station prune`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from moteseal.cli.station.queries import Database
from moteseal.support import defaults


def prune(
    until: Annotated[
        str,
        Option(metavar="TIME", help="ISO 8601 (UTC if it has no zone), or 90d for 90 days ago."),
    ],
    database: Database = defaults.STATION_DATABASE,
    summaries: Annotated[
        bool, Option("--summaries", help="Remove their hourly summaries too.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count them.")] = False,
) -> None:
    """Remove older readings and reports, and keep their hourly summaries.

    The station may be running.
    """
    from moteseal.station.pruning import Pruning
    from moteseal.station.schema import open_database
    from moteseal.station.selection import parse_selection

    end = parse_selection(until=until).until
    assert end is not None
    with ExitStack() as stack:
        engine = open_database(database, create=False)
        stack.callback(engine.dispose)
        pruning = Pruning(engine, end, summaries=summaries)
        verb, removed = (
            ("Would remove", pruning.preview()) if dry_run else ("Removed", pruning.run())
        )
    print(f"{verb} {removed} from before {end:%Y-%m-%d %H:%M:%S} UTC.")
