"""Text for a terminal, where names from a file must stay plain text."""

import sys
from collections.abc import Iterator, Sequence

from rich.cells import cell_len


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def aligned(rows: Sequence[Sequence[str]], text_columns: int) -> Iterator[str]:
    """The first `text_columns` are set left, and the rest, which hold numbers, right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if index < text_columns else padding + cell)
        yield "  ".join(cells).rstrip()


def print_text(text: str) -> None:
    """Escapes what the output's encoding lacks."""
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
