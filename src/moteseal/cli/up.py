"""`moteseal up`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moteseal.cli.shared import passphrases
from moteseal.cli.shared.servers import show_log, until_interrupted

_USUAL_FILE = Path("moteseal.toml")


def up(
    config: Annotated[
        Path | None,
        Argument(metavar="[CONFIG]", help=f"A TOML file of settings. [default: {_USUAL_FILE}]"),
    ] = None,
    unit: Annotated[
        bool, Option("--systemd-unit", help="Only print a unit that runs it as a service.")
    ] = False,
) -> None:
    """Run the key server, the station, its console and the gateways, and print their URLs.

    In a new folder, it first writes the settings and makes a fleet. All listen on loopback.
    """
    with until_interrupted():
        from moteseal.support.trouble import log
        from moteseal.up import folder, running
        from moteseal.up.settings import load_settings

        if unit:
            print(folder.systemd_unit(), end="")
            return
        path, notes = config or _USUAL_FILE, list[str]()
        if config is None and not os.path.lexists(path):
            folder.write_first_settings(path)
            notes.append(f"wrote {path}, in which to add gateways")
        settings = load_settings(path, notes)
        show_log(as_json=settings.log.format == "json")
        for note in notes:
            log.warning("%s", note)
        passphrase = passphrases.for_server(settings.fleet.passphrase_file)
        running.run(path, settings, passphrase, _announce)


def _announce(part: str, url: str) -> None:
    print(f"{part:8}{url}\n", end="", flush=True)  # in one piece, since gateways have threads
