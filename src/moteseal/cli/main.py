"""The `moteseal` command, and its exit statuses."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from moteseal.cli import (
    air,
    bench,
    bundle,
    cluster,
    command,
    demo,
    export_sources,
    fetch,
    firmware,
    fleet,
    gateway,
    key,
    node,
    plan,
    reproduce,
    signatures,
    simulate,
    station,
    up,
    user,
)
from moteseal.errors import InputError, NotAuthenticError

NOT_AUTHENTIC = 1
UNUSABLE_INPUT = 2

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(up.up)
app.command()(export_sources.export_sources)
app.command()(bench.bench)
app.command()(reproduce.reproduce)
app.command()(plan.plan)
app.command()(fetch.fetch)
app.command()(firmware.firmware)
app.command()(node.node)
app.command()(cluster.cluster)
app.command()(air.air)
app.command()(gateway.gateway)
app.command()(signatures.sign)
app.command()(signatures.verify)
app.add_typer(fleet.app, name="fleet")
app.add_typer(user.app, name="user")
app.add_typer(command.app, name="command")
app.add_typer(simulate.app, name="simulate")
app.add_typer(station.app, name="station")
app.add_typer(key.app, name="key")
app.add_typer(bundle.app, name="bundle")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"moteseal {version('moteseal')}")
        raise typer.Exit


@app.callback()
def moteseal(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Print the version, and exit."),
    ] = False,
) -> None:
    """End-to-end security for sensor networks.

    The exit status is 0 for success, 1 for "not authentic" and 2 for unusable input.
    """


def _fail(status: int, cause: object) -> int:
    line = "".join(char if char.isprintable() else " " for char in str(cause))
    print(f"moteseal: {line}", file=sys.stderr)
    return status


def _collect_garbage_seldom() -> None:
    """Otherwise, scanning what imports have made takes a third of a short command's time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main() -> None:
    _collect_garbage_seldom()
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Gives the exit status."""
    try:
        return app(args=arguments or ["--help"], prog_name="moteseal", standalone_mode=False) or 0
    except NotAuthenticError as error:
        return _fail(NOT_AUTHENTIC, error)
    except InputError as error:
        return _fail(UNUSABLE_INPUT, error)
    except typer.Abort:
        return _fail(UNUSABLE_INPUT, "cancelled at the prompt")
    except typer.TyperException as error:
        return _fail(UNUSABLE_INPUT, error.format_message())
    except OSError as error:
        return _fail(
            UNUSABLE_INPUT, f"{error.filename}: {error.strerror}" if error.filename else error
        )
