"""The manual's table of formats and the goldens name each other."""

import re

from support.goldens import FOLDER

TESTS = FOLDER.parent
PAGE = TESTS.parent / "docs/formats/README.md"


def test_it_names_every_golden_file_and_no_missing_one():
    named = {TESTS / name for name in re.findall(r"`(\w+/\w+\.\w+)`", PAGE.read_text())}
    assert [path for path in named if not path.is_file()] == []
    kept = {path for path in TESTS.glob("*/*_[0-9].*") if path.suffix not in (".py", ".c")}
    assert len(kept) > 5
    assert kept - named == set()
