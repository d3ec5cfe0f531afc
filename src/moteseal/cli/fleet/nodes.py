"""The commands of `moteseal fleet` that add, certify, revoke and export nodes."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.shared import passphrases, table_options
from moteseal.cli.shared.fleet_options import (
    HERE,
    Days,
    Folder,
    IdentityFormat,
    Name,
    open_fleet,
    print_export,
    remind_of_site,
    some,
    warn_of_stale_crl,
)
from moteseal.cli.shared.passphrases import AuthorityPassphraseFile, KeyPassphraseFile
from moteseal.cli.shared.printing import AsJson, print_note, print_table
from moteseal.cli.shared.suite_options import Curve, Insecure, Scheme
from moteseal.cli.shared.table_options import TableOptions
from moteseal.errors import InputError
from moteseal.support import defaults

if TYPE_CHECKING:
    from moteseal.fleet import Node

app = typer.Typer()

Names = Annotated[list[str] | None, typer.Argument(metavar="[NODE]...")]
KeyFile = Annotated[
    Path | None,
    typer.Option("--key", metavar="FILE", help="Your own secret or public key, not a new one."),
]
ProofFile = Annotated[
    Path | None,
    typer.Option("--proof", metavar="FILE", help="For a public BLS key; see `key prove`."),
]
Compact = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME:STEP[:UNIT]",
        help="A channel of compact reports, such as temperature:0.01:Cel. Repeat it for each.",
    ),
]


@app.command()
def add(
    names: Names = None,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A table of names and key files.")
    ] = None,
    scheme: Scheme = None,
    curve: Curve = None,
    insecure: Insecure = False,
    key: KeyFile = None,
    proof: ProofFile = None,
    compact: Compact = None,
    days: Days = defaults.NODE_DAYS,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
    key_passphrase_file: KeyPassphraseFile = None,
    columns: table_options.Columns = None,
    missing: table_options.Missing = None,
    separator: table_options.Separator = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
) -> None:
    """Add nodes: all of them, or none if any is refused."""
    from moteseal.fleet.node_keys import KeyChoice
    from moteseal.report import CompactChannel

    table = TableOptions(columns, missing, separator, encoding, sheet)
    channels = [CompactChannel.parse(text) for text in compact or ()]
    if bool(names) == bool(file):
        raise InputError("give either the names of nodes or --from FILE")
    if (key or proof) and len(names or ()) != 1:
        raise InputError(f"{'--key' if key else '--proof'} goes with the name of one node")
    if table.given and not file:
        raise InputError("--columns and the other options for a file go with --from")
    passphrase = passphrases.for_key(key_passphrase_file)
    if file:
        from moteseal.fleet.node_list import read_node_list

        nodes, notes = read_node_list(
            file, table.hints(), curve, passphrase, scheme=scheme, insecure=insecure
        )
    else:
        chosen = KeyChoice(scheme, curve, key, proof).load(passphrase, insecure=insecure)
        nodes, notes = [(name, chosen) for name in names or ()], []
    with open_fleet(folder, passphrase_file) as fleet:
        _print_nodes(fleet.add_all(nodes, days=days, insecure=insecure, compact=channels))
        remind_of_site(fleet)
    for note in notes:
        print_note(note)


@app.command("list")
def list_nodes(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """Show each node's status, expiry date, number of exports, scheme and curve."""
    with open_fleet(folder) as fleet:
        if as_json:
            print(json.dumps([_describe(node) for node in fleet.nodes()], indent=2))
        else:
            _print_nodes(fleet.nodes())
        warn_of_stale_crl(fleet)


@app.command()
def renew(
    names: Names = None,
    every: Annotated[bool, typer.Option("--all", help="Every node that is not revoked.")] = False,
    days: Days = defaults.NODE_DAYS,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Issue new certificates for the same keys. The nodes need no change."""
    if bool(names) == every:
        raise InputError("give either the names of nodes or --all")
    with open_fleet(folder, passphrase_file) as fleet:
        names = names or [node.name for node in fleet.nodes() if not node.revoked_at]
        _print_nodes(fleet.renew(*names, days=days))


@app.command()
def rekey(
    name: Name,
    scheme: Scheme = None,
    curve: Curve = None,
    insecure: Insecure = False,
    key: KeyFile = None,
    proof: ProofFile = None,
    compact: Compact = None,
    days: Days = defaults.NODE_DAYS,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
    key_passphrase_file: KeyPassphraseFile = None,
) -> None:
    """Revoke a node's key and give it another, which must then be exported.

    Without --scheme, --curve or --key, the node keeps its scheme and curve. Without --compact,
    it keeps its channels.
    """
    from moteseal.fleet.node_keys import KeyChoice
    from moteseal.report import CompactChannel

    channels = [CompactChannel.parse(text) for text in compact] if compact else None
    passphrase = passphrases.for_key(key_passphrase_file)
    chosen = KeyChoice(scheme, curve, key, proof).load(passphrase, insecure=insecure)
    with open_fleet(folder, passphrase_file) as fleet:
        _print_nodes([fleet.rekey(name, chosen, days=days, insecure=insecure, compact=channels)])
        remind_of_site(fleet)


@app.command()
def revoke(
    names: Annotated[list[str], typer.Argument(metavar="NODE...")],
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Put every certificate of these nodes on the CRL. This cannot be undone."""
    with open_fleet(folder, passphrase_file) as fleet:
        fleet.revoke(*names)
        print(f"Revoked {', '.join(names)}.")
        remind_of_site(fleet)


def _address(text: str) -> int:
    return int(text, 0)


@app.command()
def export(
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A new secret file, or with --all their folder.")
    ],
    name: Annotated[str | None, typer.Argument(metavar="[NODE]")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every node that is not revoked, each as NODE.bin.")
    ] = False,
    form: IdentityFormat = None,
    mesh: Annotated[
        bool | None,
        typer.Option(
            help="Add what the node needs to join the mesh. [default: if the fleet has channels]"
        ),
    ] = None,
    page_size: Annotated[
        int | None,
        typer.Option(metavar="BYTES", help="Of the board's flash. Needed only below 288."),
    ] = None,
    address: Annotated[
        int | None,
        typer.Option(
            metavar="NUMBER",
            parser=_address,
            help="Of the storage, for Intel HEX on flash, such as 0x3e000. [default: 0]",
        ),
    ] = None,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Write a node's identity. Export it anew each time that you flash the node."""
    from moteseal.fleet.exports import Placement

    placement = Placement(page_size, address or 0)
    if bool(name) == every:
        raise InputError("give either the name of a node or --all")
    with open_fleet(folder, passphrase_file) as fleet:
        if name:
            identity = fleet.export_identity(name, out, form, mesh=mesh, placement=placement)
            print_export(identity, out)
            return
        identities = fleet.export_all(out, form, mesh=mesh, placement=placement)
        print(f"Wrote a file for each node to {out}. Nodes: {len(identities)}. Flash each once.")
        if foreign := [n.name for n in fleet.nodes() if not (n.exportable or n.revoked_at)]:
            print_note(f"left out, since the fleet has only their public keys: {some(foreign)}")
        if mesh is None and not identities[0].membership:
            print_note("they can join no mesh; declare `fleet channels` first, or give --mesh")


def _describe(node: "Node") -> dict[str, object]:
    described: dict[str, object] = {
        "node": node.name,
        "address": node.address,
        "status": node.status,
        "expires": node.certificate.not_valid_after_utc.isoformat().replace("+00:00", "Z"),
        "serial": f"{node.certificate.serial_number:X}",
        "scheme": node.public_key.scheme,
        "curve": node.public_key.curve,
        "exportable": node.exportable,
        "exports": node.exports,
    }
    if layout := node.layout:
        described |= {"layout": layout.number, "compact": list(map(str, layout.channels))}
    return described


def _print_nodes(nodes: "list[Node]") -> None:
    rows = [["node", "status", "expires", "exports", "scheme", "curve"]]
    for node in nodes:
        expires, key = f"{node.certificate.not_valid_after_utc:%Y-%m-%d}", node.public_key
        exports = str(node.exports) if node.exportable else "-"
        rows.append([node.name, node.status, expires, exports, key.scheme, key.curve])
    print_table(rows, text_columns=6)
