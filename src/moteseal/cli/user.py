"""`moteseal user`: the keys with which people sign commands."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.shared import passphrases
from moteseal.cli.shared.fleet_options import HERE, Folder, SecretFile, open_fleet
from moteseal.cli.shared.passphrases import AuthorityPassphraseFile, KeyPassphraseFile
from moteseal.cli.shared.printing import AsJson, print_note, print_table
from moteseal.cli.shared.sending import FrameFile, Timeout, To, check_route, pass_on
from moteseal.errors import InputError
from moteseal.support import defaults

if TYPE_CHECKING:
    from moteseal.fleet.users import User

app = typer.Typer(help="Issue, renew and revoke the keys that sign commands.")

Days = Annotated[int, typer.Option(help="How long the key lasts, up to 365.")]


@app.command()
def issue(
    name: str,
    out: SecretFile,
    days: Days = defaults.USER_DAYS,
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="Limit the key to this node.")
    ] = None,
    cluster: Annotated[
        int | None, typer.Option(metavar="N", help="Limit the key to this cluster.")
    ] = None,
    rights: Annotated[
        list[str] | None,
        typer.Option("--right", metavar="R", help="Limit it to these rights, by name or number."),
    ] = None,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
    key_passphrase_file: KeyPassphraseFile = None,
) -> None:
    """Give a new user a key, encrypted under a passphrase."""
    passphrase = passphrases.for_new_key(key_passphrase_file)
    with open_fleet(folder, passphrase_file) as fleet:
        known = fleet.users.rights()
        user = fleet.users.issue_file(
            name, out, passphrase, days=days, node=node, cluster=cluster, rights=rights or ()
        )
        new = fleet.users.rights().items() - known.items()
    _show_key(user, out)
    for right, number in sorted(new):
        print_note(f"the right {right} is new; firmware knows it as verb {number}")


@app.command()
def renew(
    name: str,
    out: SecretFile,
    days: Days = defaults.USER_DAYS,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
    key_passphrase_file: KeyPassphraseFile = None,
) -> None:
    """Give a user a key that expires later, with the same limits."""
    passphrase = passphrases.for_new_key(key_passphrase_file)
    with open_fleet(folder, passphrase_file) as fleet:
        _show_key(fleet.users.issue_file(name, out, passphrase, days=days, renew=True), out)


def _show_key(user: "User", out: Path) -> None:
    print(f"Wrote the key of {user.name}, signer {user.signer}, to {out}.", end=" ")
    print(f"It expires on {user.expires:%Y-%m-%d}.")


@app.command("rights")
def list_rights(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NUMBER=NAME]...")] = None,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Show the names of rights, after giving any new ones. Firmware knows their numbers."""
    pairs = [re.fullmatch(r"([0-9]{1,9})=(.*)", each) for each in names or ()]
    if not all(pairs):
        raise InputError("a right is named as NUMBER=NAME, such as 1=valve")
    with open_fleet(folder, passphrase_file) as fleet:
        if pairs:
            fleet.users.name_rights((int(pair[1]), pair[2]) for pair in pairs if pair)
        rows = [[name, str(number)] for name, number in fleet.users.rights().items()]
    print_table([["right", "number"], *rows], text_columns=2)


@app.command("list")
def list_users(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """Show each user's signer number, status, expiry date, scope and rights."""
    with open_fleet(folder) as fleet:
        nodes, names = {node.address: node.name for node in fleet.nodes()}, fleet.users.rights()
        users = [(user, *user.limits.describe(nodes, names)) for user in fleet.users.all()]
    if as_json:
        rows = [
            {
                "user": u.name,
                "signer": u.signer,
                "status": u.status,
                "expires": f"{u.expires:%FT%TZ}",
                "scope": scope,
                "rights": rights,
            }
            for u, scope, rights in users
        ]
        print(json.dumps(rows, indent=2))
        return
    cells = (
        [
            u.name,
            str(u.signer),
            u.status,
            f"{u.expires:%Y-%m-%d}",
            scope or "all",
            ",".join(rights or ["all"]),
        ]
        for u, scope, rights in users
    )
    print_table(
        [["user", "signer", "status", "expires", "scope", "rights"], *cells], text_columns=6
    )


@app.command()
def revoke(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
    expired: Annotated[
        bool, typer.Option("--expired", help="Only end expired keys, for nodes without a clock.")
    ] = False,
    to: To = None,
    out: FrameFile = None,
    timeout: Timeout = defaults.TIMEOUT_SECONDS,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Sign a revocation of all these users' keys, keep it, and send it. This cannot be undone."""
    from moteseal.command.wire import FRAME_MAX

    if bool(names) == expired:
        raise InputError("give either the names of users or --expired")
    check_route(to, out, timeout)
    with open_fleet(folder, passphrase_file) as fleet:
        valid = {user.name for user in fleet.users.all() if user.status == "valid"}
        frame = fleet.users.revoke(*names or ())
        ended = [u.name for u in fleet.users.all() if u.name in valid and u.status == "expired"]
    print(f"Revoked {', '.join(names or ['the expired keys'])} in the registry.", flush=True)
    if len(frame) > FRAME_MAX:
        print_note("the list is long: a node with no room for it, as an MSP430, now obeys no user")
    if ended:
        print_note(f"the list was full, so these users' keys end too; renew {', '.join(ended)}")
    pass_on(frame, to, out, timeout)
    if to is None:
        print_note("no node knows yet; run `moteseal user send-revocation --to URL`")


@app.command()
def send_revocation(
    to: To = None,
    out: FrameFile = None,
    timeout: Timeout = defaults.TIMEOUT_SECONDS,
    folder: Folder = HERE,
) -> None:
    """Send the latest revocation, which covers all earlier ones. It needs no passphrase."""
    check_route(to, out, timeout, required=True)
    with open_fleet(folder) as fleet:
        frame = fleet.users.revocation()
    if frame is None:
        raise InputError("the fleet has revoked no user")
    pass_on(frame, to, out, timeout)
