"""Every link between pages, and every page that a source file names, must exist."""

import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
SOURCE_FOLDERS = ("emulator", "examples", "firmware", "node", "src", "tests", "tools")
SOURCE_SUFFIXES = {".c", ".h", ".inc", ".ino", ".py", ".toml", ".txt"}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`\n# A b\n[1](#a-b-1) [2](page.md#c) [3](gone.md)\n```\n# c\n```\n")
    assert broken_links(page) == ["page.md#c", "gone.md"]


def test_the_readme_links_to_every_page():
    linked = {target for _, target, _ in links(ROOT / "README.md")}
    assert [page for page in ROOT.glob("docs/**/*.md") if page.resolve() not in linked] == []


def test_pages_that_sources_name_exist():
    missing = [
        (str(source.relative_to(ROOT)), page)
        for folder in SOURCE_FOLDERS
        for source in (ROOT / folder).rglob("*")
        if source.suffix in SOURCE_SUFFIXES
        for page in re.findall(r"docs/[\w/-]+\.md", source.read_text(errors="replace"))
        if not (ROOT / page).exists()
    ]
    assert missing == []
