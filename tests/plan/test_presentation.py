"""The table and the HTML report, drawn from made-up plans."""

import math
import random
import re
import warnings
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from moteseal.plan import words
from moteseal.plan.presentation import charts, tables
from moteseal.plan.presentation.page import render_html
from moteseal.plan.presentation.terminal import render_text
from moteseal.plan.results import Estimate
from moteseal.simulate import topology
from support.plans import DAY_S, about, made_up_plan

MARKUP = ("<script>a()</script>", '"><img src=x onerror=a()>', "</title></svg>{{7*7}}", "[/b]&lt;")


class Page(HTMLParser):
    def __init__(self, plan):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(render_html(plan))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


@pytest.fixture(scope="module")
def usual_page():
    return Page(made_up_plan())


def changed(plan, **changes):
    return replace(plan, candidates=[replace(each, **changes) for each in plan.candidates])


@pytest.mark.parametrize(
    ("value", "units", "said"),
    [
        (0, words.POWER, "0 uW"),
        (0.0012345, words.POWER, "1.23 mW"),
        (90, words.TIME, "90 s"),
        (500.4 * DAY_S, words.TIME, "500 days"),
        (7305 * DAY_S, words.TIME, "20 years"),
        (0.9954, words.PERCENT, "99.5%"),
        (1_234_567, words.BYTES, "1.23 MB"),
    ],
)
def test_quantities(value, units, said):
    assert words.say(value, units) == said


def test_a_margin_reaches_the_farther_end_in_the_unit_of_the_mean():
    assert tables.estimate(Estimate(2000, 1500, 2100), words.BYTES) == tables.Cell("2 kB", "±0.5")
    assert tables.estimate(Estimate(2000, 2000, 2000), words.BYTES) == tables.Cell("2 kB")


def test_the_table_marks_the_recommended_and_the_ruled_out():
    lines = [" ".join(line.split()) for line in render_text(made_up_plan()).splitlines()]
    assert "* schnorr-p256, solo 240 days ±10 240 days ±10 1.3 MB ±0.05 0.3% yes" in lines
    (unfit,) = (line for line in lines if line.startswith("bls-bls12-381, solo"))
    assert unfit.endswith("no ruled out: does not fit the chip")


def test_each_way_to_carry_traffic_is_shown_once_from_its_first_candidate():
    plan = made_up_plan()
    services = plan.candidates[0].services
    services["commands"] = replace(services["commands"], delivery=about(0.5))
    reports, commands = tables.services(plan)
    assert [row.chosen for row in reports.rows] == [True, False, False]
    assert [(row.cells[0].text, row.cells[1].text) for row in commands.rows] == [("solo", "50%")]


def test_a_life_beyond_the_horizon_is_a_bound():
    plan = made_up_plan()
    plan = changed(plan, first_death_s=Estimate(*[plan.horizon_s] * 3))
    assert "over 20 years" in render_text(plan)
    assert "over 20 years" in Page(plan).text


def test_markup_in_names_stays_text(usual_page):
    plan = made_up_plan(MARKUP[0], MARKUP)
    page = Page(plan)
    assert [tag for tag, _ in page.tags] == [tag for tag, _ in usual_page.tags]
    assert all(f"Node {name}:" in page.text for name in MARKUP)


def test_names_cannot_steer_the_terminal():
    text = render_text(made_up_plan("[red]a[/b]\x1b]0;b\x07\nc", ("\x9b2J\u202e",)))
    assert text.replace("\n", "").isprintable()
    assert text.startswith(r"[red]a[/b]\x1b]0;b\x07\nc: 1 node,")
    assert r"\x9b2J\u202e" in text


def test_a_name_on_the_map_is_no_formula_and_needs_no_font():
    spaced = "Hall\u00a01 a\u200cb"
    with warnings.catch_warnings(action="error", category=UserWarning):
        page = Page(made_up_plan(spaced, ("$\\x$ 温室\x1b",)))
    assert page.text.count("$\\x$ 温室\\x1b") > 1
    assert "\x1b" not in page.text
    assert spaced in page.text


def test_the_report_fetches_and_runs_nothing(usual_page):
    page = usual_page
    assert not page.all("script")
    assert not any("src" in attributes for _, attributes in page.tags)
    links = [attributes["href"] for _, attributes in page.tags if "href" in attributes]
    links += re.findall(r"url\((.*?)\)", str(page.tags))
    assert {f"#{attributes.get('id')}" for _, attributes in page.tags} >= set(links)
    assert "url(" not in page.text
    assert "@import" not in page.text


def test_the_map_is_darkest_at_the_busiest_node_and_the_flood_advances(usual_page):
    styles = (attributes.get("style", "") for _, attributes in usual_page.tags)
    fills = [re.match("fill: (#.{6})", style)[1] for style in styles if "#3a4352" in style]
    energy, *snapshots = (fills[start : start + 4] for start in range(0, len(fills), 4))
    assert [charts.HEAT.index(fill) for fill in energy] == [5, 3, 1, 0]
    assert [snapshot.count("#ffffff") for snapshot in snapshots] == [3, 2, 1, 0]


def test_a_plan_with_nothing_to_recommend_and_nothing_delivered():
    plan = made_up_plan(nodes=("only",))
    first = plan.candidates[0]
    silent = replace(first.typical, nodes=[replace(first.typical.nodes[0], command_s=None)])
    lost = replace(first.services["commands"], delivery=about(0), latency_s=None)
    advice = replace(plan.recommendation, candidate=None, headline="Nothing fits.", levers=[])
    plan = changed(plan, typical=silent, services={"commands": lost})
    plan = replace(plan, recommendation=advice, diffusion=None, break_even=[])
    page = Page(plan)
    assert "Nothing fits." in page.text
    assert "How a command spreads" not in page.text
    assert {"class": "chosen"} not in page.all("tr")
    assert "\n* schnorr" not in render_text(plan)


def test_an_axis_holds_its_values_and_wastes_under_half():
    chance = random.Random(0)
    for most in (1, 100, 0.3, *(10 ** chance.uniform(-6, 9) for _ in range(5))):
        (axes,) = charts.line_chart({"a": [(0, 0), (most, most)]}, "x", "y").axes
        low, high = axes.get_xlim()
        assert low == 0
        assert 0.5 < most / high <= 1
        assert 3 <= sum(tick <= high for tick in axes.get_xticks()) <= 9


def test_a_map_keeps_proportions_with_y_upwards():
    drawn = charts.Map(topology.grid(4, 3))  # 40 m with the station, by 20 m
    assert (drawn.aspect, drawn.sinks) == (2, [(-10, 0)])
    assert (drawn.nodes[0], drawn.nodes[-1]) == ((0, 0), (30, 20))
    assert len(drawn.links) == 3 * 3 + 4 * 2 + 1
    (axes,) = drawn.coloured(["white"] * 12).axes
    assert (axes.get_aspect(), axes.yaxis_inverted()) == (1, False)


@pytest.mark.parametrize("size", [(1, 1, 1), (1, 9, 1), (1, 1, 9), (3, 3, 3)])
def test_no_node_hides_another_in_any_direction(size):
    drawn = charts.Map(topology.grid(*size))
    assert len(set(drawn.nodes)) == math.prod(size)
    (axes,) = drawn.coloured(["white"] * len(drawn.nodes)).axes
    assert all(axes.viewLim.contains(*place) for place in drawn.nodes)


def test_bars_share_one_scale():
    (axes,) = charts.stacked_bars({"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 3}}, str).axes
    short, long = zip(*axes.containers, strict=True)
    assert [(part.get_x(), part.get_width()) for part in short] == [(0, 1), (1, 1)]
    assert [(part.get_x(), part.get_width()) for part in long] == [(0, 1), (1, 3)]


def test_each_part_of_a_bar_tells_its_draw(usual_page):
    assert usual_page.text.count("transmit 300 uW") == usual_page.text.count("sense 10 uW") == 2
