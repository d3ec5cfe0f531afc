"""Runs the `moteseal` command as a user would."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.forked import run_forked

MOTESEAL = Path(sys.executable).with_name("moteseal")


def moteseal(*arguments, status=0, text=True, **options):
    """With any option of `subprocess.run` but `cwd`, it gets a new interpreter."""
    words = [str(argument) for argument in arguments]
    if options.keys() <= {"cwd"}:
        done = run_forked(words, text=text, **options)
    else:
        command = [MOTESEAL, *words]
        done = subprocess.run(command, capture_output=True, text=text, check=False, **options)
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def running(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([MOTESEAL, *map(str, arguments)], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def refusal(*arguments, status=2, **options):
    """The one line with which the command fails."""
    lines = moteseal(*arguments, status=status, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]
