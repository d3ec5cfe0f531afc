"""The names of nodes, which must come out the same from each kind of table."""

import unicodedata

from moteseal.tables.table import Column, Table, quoted

NODE_TITLES = tuple(
    f"{word}{suffix}"
    for word in ("node", "mote", "device", "sensor")
    for suffix in ("", "_id", "_name")
)


def read_names(table: Table, column: Column) -> list[str]:
    """Marks of missing values do not apply: `NA` and `99` are names like any other."""
    for row, cell in enumerate(column.cells):
        if not cell:
            raise table.error(row, f"column {quoted(column.title)} is empty")
        if "\n" in cell:
            raise table.cell_error(row, column, "spans lines; is a quotation mark misplaced?")
    return [unicodedata.normalize("NFC", cell) for cell in column.cells]
