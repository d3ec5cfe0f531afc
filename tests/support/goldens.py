"""Reads the files of tests/golden."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "golden"


def golden_bytes(name):
    """A JSON object whose values are lines of hexadecimal, as a dict of bytes."""
    lines = json.loads((FOLDER / name).read_text())
    return {key: bytes.fromhex("".join(value)) for key, value in lines.items()}
