"""Runs the `moteseal` command in a process that is forked with other people's libraries loaded.

Importing them takes most of a short command's time. The package itself is imported afresh.
"""

import atexit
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
        "aiocoap",
        "alembic.command",
        "alembic.config",
        "asn1crypto.keys",
        "asn1crypto.x509",
        "cbor2",
        "cryptography.x509",
        "dateutil.parser",
        "httpx",
        "pytest",  # each child loads this process's main script
        "rich.progress",
        "rich.table",
        "sqlalchemy.dialects.sqlite",
        "typer",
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
