"""The command reference lists exactly the commands, options and variables that there are."""

import re
import tomllib
from pathlib import Path

from typer.main import get_command

from moteseal.cli.main import app
from support.command import moteseal

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference/commands.md").read_text()


def walk(command, words=()):
    """A group counts as a command if it has options of its own, as `station` does."""
    children = getattr(command, "commands", {})
    if words and (command.params or not children):
        options = [p for p in command.params if p.param_type_name == "option"]
        yield " ".join(words), options
    for name, child in children.items():
        yield from walk(child, (*words, name))


COMMANDS = dict(walk(get_command(app)))


def test_commands_and_options():
    """Scripts rely on each of these, so add to the page but take nothing from it."""
    listed = {
        name: set(re.findall(r"`(.*?)`", options))
        for name, options in re.findall(
            r"(?m)^\| `(?!moteseal)([a-z][a-z -]*[a-z]).*\| (.*) \|$", PAGE
        )
    }
    assert listed == {
        name: {flag for option in options for flag in option.opts + option.secondary_opts}
        for name, options in COMMANDS.items()
    }


def test_the_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert moteseal("--version").stdout == f"moteseal {version}\n"


def test_every_option_has_help():
    bare = [(name, o.opts) for name, options in COMMANDS.items() for o in options if not o.help]
    assert bare == []


def test_variables():
    listed = set(re.findall(r"MOTESEAL_\w+", PAGE))
    of_options = {o.envvar for options in COMMANDS.values() for o in options if o.envvar}
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    assert of_options <= listed <= set(re.findall(r'"(MOTESEAL_\w+)"', sources))
