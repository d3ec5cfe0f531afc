"""`moteseal fleet`: the authority as a whole, and what it publishes."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from moteseal import defaults
from moteseal.cli import passphrases
from moteseal.cli.fleet_options import HERE, Days, Folder, open_fleet, warn_of_stale_crl
from moteseal.cli.passphrases import AuthorityPassphraseFile

app = typer.Typer(help="Certify, provision and revoke nodes, and serve their certificates.")


@app.command()
def init(
    folder: Folder = HERE,
    name: Annotated[str, typer.Option(help="Shown in certificates.")] = defaults.FLEET_NAME,
    days: Days = defaults.AUTHORITY_DAYS,
    encrypt: Annotated[bool, typer.Option("--encrypt", help="Ask for a passphrase.")] = False,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Make a new authority with an empty registry."""
    from moteseal.fleet import Fleet

    passphrase = passphrases.for_new_authority(passphrase_file, required=encrypt)
    with Fleet.create(folder, passphrase, name=name, days=days) as fleet:
        print(f"Made a fleet in {folder}. Its clients need {fleet.ca_path}.")


@app.command()
def refresh_crl(
    days: Annotated[
        int | None, typer.Option(help="How long this and later CRLs last. [default: as before]")
    ] = None,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Sign the CRL again. Clients refuse every report once it has run out."""
    with open_fleet(folder, passphrase_file) as fleet:
        print(f"The CRL lasts until {fleet.refresh_crl(days).next_update_utc:%Y-%m-%d %H:%M} UTC.")


@app.command()
def export_certs(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    folder: Folder = HERE,
) -> None:
    """Write ca.pem, crl.pem, certs/NODE.pem and layouts/NUMBER.pem. None of them is secret."""
    with open_fleet(folder) as fleet:
        fleet.export_certificates(out)
        warn_of_stale_crl(fleet)


@app.command()
def serve(
    folder: Folder = HERE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="0 takes any free port.")
    ] = defaults.KEY_SERVER_PORT,
) -> None:
    """Serve certificates and the CRL over HTTP, and print the URL. It needs no secret."""
    from moteseal.fleet.key_server import serve_keys

    stops = {signal.SIGINT, signal.SIGTERM}
    with open_fleet(folder) as fleet:
        warn_of_stale_crl(fleet)
        signal.pthread_sigmask(signal.SIG_BLOCK, stops)
        with serve_keys(fleet, host, port) as url:
            print(url, flush=True)
            signal.sigwait(stops)
