"""Tables whose cells are set apart by spaces, which may also align them or be part of a cell."""

from pathlib import Path

from moteseal.tables.cells import Kind, Row, kind_of
from moteseal.tables.table import line_error


def words_of(row: Row) -> list[str]:
    """The cells between runs of spaces. A unit in brackets stays with its title."""
    words: list[str] = []
    for word in row.filled:
        if words and word[0] in "([" and words[-1][-1] not in ")]":
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def fit_spaced(path: Path, body: list[Row], spaced: dict[int, Row], width: int) -> list[Row]:
    """Two spaces enclose an empty cell only if that is what gives every row its width."""
    if any(len(row.cells) < width for row in body):
        singly = [spaced[row.line] for row in body]
        if all(row.extent <= width for row in singly):
            body = singly
    body = [_join_date_and_time(row) if row.extent > width else row for row in body]
    for row in body:
        if len(row.cells) < width:
            problem = f"{len(row.cells)} cells for {width} columns, and spaces do not show which"
            advice = "is empty; check --columns, or mark empty cells with NA"
            raise line_error(path, row.line, f"{problem} {advice}")
    return body


def _join_date_and_time(row: Row) -> Row:
    cells = row.cells
    for i in range(len(cells) - 1):
        if kind_of(cells[i]) is kind_of(cells[i + 1]) is Kind.TIME:
            return row._replace(cells=[*cells[:i], f"{cells[i]} {cells[i + 1]}", *cells[i + 2 :]])
    return row
