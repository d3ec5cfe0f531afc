"""Runs the `moteseal` command in a process that is forked with its modules loaded.

Importing them takes most of a short command's time.
"""

import atexit
import gc
import multiprocessing
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "alembic.command",
        "alembic.config",
        "moteseal.boards.node",
        "moteseal.cli.main",
        "moteseal.client",
        "moteseal.client.over_coap",
        "moteseal.client.over_http",
        "moteseal.fleet",
        "moteseal.gateway.sending",
        "moteseal.tables.readings",
        "pydantic.type_adapter",  # which typer loads late
        "pydantic.types",
        "pytest",  # each child loads this process's main script
        "rich.progress",
        "rich.table",
        "sqlalchemy.dialects.sqlite",
    ]
)


def run_forked(arguments, *, text, cwd=None):
    """As `subprocess.run`, with the output captured and no input."""
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        settings = (arguments, dict(os.environ), cwd or Path.cwd(), outputs)
        child = _CONTEXT.Process(target=_become_command, args=settings)
        child.start()
        try:
            child.join()
        finally:
            child.kill()
        captured = [path.read_text() if text else path.read_bytes() for path in outputs]
    return subprocess.CompletedProcess(arguments, child.exitcode, *captured)


def _become_command(arguments, environment, cwd, outputs):
    gc.freeze()  # a collection would copy every page of the parent
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for descriptor, path in enumerate((Path(os.devnull), *outputs)):
        with path.open("wb" if descriptor else "rb") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = ["moteseal", *arguments]
    try:
        import_module("moteseal.cli.main").main()
    finally:
        atexit._run_exitfuncs()  # which multiprocessing leaves out
