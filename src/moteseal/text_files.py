"""Small text files as editors and shells save them."""

import codecs
from contextlib import suppress
from pathlib import Path


def without_mark(content: bytes) -> bytes:
    """Windows tools add a byte-order mark, and PowerShell's `>` writes UTF-16.

    Such text becomes plain UTF-8. Anything else keeps its bytes, as a password must.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeError):
            return content.decode("utf-16").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def find_named_file(source: Path, written: str) -> Path | None:
    """The file that `source` names, relative to its folder and with either kind of slash."""
    for spelling in (written, written.replace("\\", "/")):
        with suppress(OSError):  # such as a name that is too long
            if (path := source.parent / spelling).is_file():
                return path
    return None
