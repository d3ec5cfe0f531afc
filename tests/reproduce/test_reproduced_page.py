import json
from pathlib import Path

import pytest

from moteseal.reproduce.output import as_json, as_markdown
from moteseal.reproduce.papers import PAPERS

PAGE = Path(__file__).parents[2] / "docs/appendix/reproduced.md"


@pytest.fixture(scope="module")
def results():
    return {paper: paper.figures() for paper in PAPERS}


def test_the_page_is_current(results):
    advice = "run `moteseal reproduce --markdown > docs/appendix/reproduced.md`"
    page = PAGE.read_text(encoding="utf-8")
    assert page.splitlines() == as_markdown(results).splitlines(), advice


def test_each_figure_has_its_paper_and_a_name_of_its_own(results):
    assert [paper.key for paper in results] == ["000", "001", "002", "003", "004"]
    for paper, figures in results.items():
        assert {figure.paper for figure in figures} == {paper.key}
        assert len({figure.figure for figure in figures}) == len(figures)


def test_every_gap_has_a_note(results):
    unexplained = [
        figure.figure
        for figures in results.values()
        for figure in figures
        if not figure.note and (figure.computed is None or abs(figure.difference or 0) > 0.15)
    ]
    assert unexplained == []


def test_every_value_is_a_json_number(results):
    assert len(json.loads(as_json(results))) == sum(map(len, results.values()))
