"""`moteseal station`: the base station, and the commands that read its database."""

import typer

from moteseal.cli.station import bench, prune, queries, serve

app = typer.Typer()
app.callback(invoke_without_command=True)(serve.station)
app.command()(bench.bench)
app.command()(prune.prune)
app.add_typer(queries.app)
