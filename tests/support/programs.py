"""Builds small C programs against the node library's sources."""

import subprocess
from pathlib import Path

from moteseal.boards.compiler import Compiler

NODE = Path(__file__).parents[2] / "node"
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{NODE / 'include'}"]


def compiled(sources, *options):
    """Their objects, which are kept from run to run."""
    return Compiler("cc", options, [NODE]).objects(sorted(sources))


def build_with_store(source, directory, *options):
    """Links the parts of the store that need no cryptography."""
    store = [
        path
        for path in (NODE / "src/store").glob("*.c")
        if not path.name.startswith(("grant", "membership", "random", "vault"))
    ]
    program = directory / source.stem
    library = compiled([*store, *NODE.glob("src/base/*.c")], *STRICT, "-O2")
    subprocess.run(["cc", *STRICT, "-O2", *options, source, *library, "-o", program], check=True)
    return program
