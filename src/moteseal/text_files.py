"""Small text files as editors and shells save them."""

import codecs
from contextlib import suppress


def without_mark(content: bytes) -> bytes:
    """Windows tools add a byte-order mark, and PowerShell's `>` writes UTF-16.

    Such text becomes plain UTF-8. Anything else keeps its bytes, as a password must.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeError):
            return content.decode("utf-16").encode()
    return content.removeprefix(codecs.BOM_UTF8)
