"""Each name in the Python reference exists, and can be called as the page says."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference/python.md").read_text()

ENTRIES = [
    (module, entry)
    for module, section in re.findall(r"(?ms)^## `([\w.]+)`$(.*?)(?=^## |\Z)", PAGE)
    for first_cell in re.findall(r"(?m)^\| (`.*?`) \|", section)
    for entry in re.findall(r"`(.*?)`", first_cell)
]


def check(module, entry):
    path, called, listed = entry.removesuffix(")").partition("(")
    found = import_module(module)
    for name in path.split("."):
        if name in getattr(found, "__dataclass_fields__", ()):
            assert not called
            return
        found = getattr(found, name)
    if not called:
        return
    signature = inspect.signature(found)
    before, star, after = listed.partition("*")
    positional = re.findall(r"\w+", before)
    keywords = re.findall(r"(?<=, )\w+", after)
    if "self" in signature.parameters:
        positional.insert(0, "self")
    assert list(signature.parameters)[: len(positional)] == positional
    assert set(keywords) <= set(signature.parameters)
    many = ["one", "two"] if star and after[0].isalpha() else []
    signature.bind(*positional, *many)
    signature.bind(*positional, *many, **dict.fromkeys(keywords))


@pytest.mark.parametrize(("module", "entry"), ENTRIES)
def test_the_entry_holds(module, entry):
    check(module, entry)


@pytest.mark.parametrize(
    "entry",
    ["Gone", "Verified.gone", "Client(keys, ca)", "Client(ca)", "Client(ca, keys, *, gone)"],
)
def test_a_wrong_entry_is_noticed(entry):
    with pytest.raises((AssertionError, AttributeError, TypeError)):
        check("moteseal.client", entry)


def test_the_manual_imports_only_public_names():
    public = {(module, re.match(r"\w+", entry)[0]) for module, entry in ENTRIES}
    imported = {
        (statement.module, alias.name)
        for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"))
        for block in re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())
        for statement in ast.walk(ast.parse(block))
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("moteseal")
        for alias in statement.names
    }
    assert ("moteseal.client", "Client") in imported
    assert imported - public == set()
