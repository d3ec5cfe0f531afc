"""`moteseal fleet`."""

import typer

from moteseal.cli.fleet import authority, bpv, network, nodes, recovery, sites

app = typer.Typer(help="Certify, provision and revoke nodes, and serve their certificates.")
for part in (authority, nodes, bpv, network, sites, recovery):
    app.add_typer(part.app)
