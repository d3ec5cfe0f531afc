"""`moteseal fleet recover`."""

import json
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.shared.fleet_options import HERE, Folder, open_fleet
from moteseal.cli.shared.passphrases import AuthorityPassphraseFile
from moteseal.cli.shared.printing import AsJson, print_note
from moteseal.errors import InputError, NotAuthenticError

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from moteseal.mesh.site import Site

app = typer.Typer()

_POLL_SECONDS = 0.5


@app.command()
def recover(
    site: Annotated[
        Path, typer.Option(metavar="FILE", help="The station's site file, which is replaced.")
    ],
    stolen: Annotated[
        list[str] | None, typer.Argument(metavar="[NODE]...", help="Nodes to revoke first.")
    ] = None,
    database: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|URL",
            envvar="MOTESEAL_DATABASE",
            help="The station's, which shows who has confirmed.",
        ),
    ] = None,
    wait: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, help="For all nodes to confirm.")
    ] = 0,
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing, and say who has yet to confirm.")
    ] = False,
    as_json: AsJson = False,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Give a mesh new keys over the air, after a node or the site file was stolen.

    With --check or --wait, the exit status is 1 until every node has confirmed.
    """
    from moteseal.mesh.site import load_site
    from moteseal.station.schema import open_database

    if check and stolen:
        raise InputError("--check changes nothing, so it takes no nodes to revoke")
    if (check or wait) and database is None:
        raise InputError("only the station knows who has confirmed; give its --database")
    with ExitStack() as stack:
        fleet = stack.enter_context(open_fleet(folder, passphrase_file))
        if engine := open_database(database, create=False) if database else None:
            stack.callback(engine.dispose)
        if check:
            loaded = load_site(site)
            if not loaded.edition:
                raise InputError(f"{site} has the fleet's first keys, so no recovery has begun")
        else:
            loaded = fleet.aggregation.recover(site, stolen or ())
            print_note(
                f"wrote new keys to {site}; the station hands them out once it has that file"
            )
        standing = _await_all(engine, loaded, fleet.aggregation.members(), wait)
    confirmed = [name for name, has_confirmed in standing.items() if has_confirmed]
    waiting = [name for name, has_confirmed in standing.items() if not has_confirmed]
    if as_json:
        print(json.dumps({"confirmed": confirmed, "waiting": waiting}, indent=2))
    else:
        print(f"Confirmed: {len(confirmed)} of {len(standing)}.")
        if waiting:
            print("Yet to confirm:", *waiting)
    if waiting and (check or wait):
        raise NotAuthenticError(f"nodes that have yet to confirm: {len(waiting)}")


def _await_all(
    engine: "Engine | None", site: "Site", exported: set[str], seconds: int
) -> dict[str, bool]:
    """Whether each node of the mesh has confirmed, by name and in order."""
    from moteseal.station.store.members import editions_of

    deadline, remaining = time.monotonic() + seconds, {site.names[a] for a in site.node_keys}
    while True:
        editions = editions_of(engine) if engine else {}
        names = sorted(remaining & (exported | editions.keys()))
        standing = {name: editions.get(name) == site.edition_number for name in names}
        if all(standing.values()) or time.monotonic() >= deadline:
            return standing
        time.sleep(_POLL_SECONDS)
