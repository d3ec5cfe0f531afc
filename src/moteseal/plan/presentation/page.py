"""A plan as one HTML file, with no script and nothing to fetch."""

import re
from dataclasses import dataclass
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from moteseal.plan import words
from moteseal.plan.diffusion import Choice
from moteseal.plan.presentation import charts, tables
from moteseal.plan.presentation.svg import inline, page_style, without_controls
from moteseal.plan.results import STATES, Candidate, Plan
from moteseal.plan.words import POWER, TIME, say
from moteseal.simulate.topology import Topology

_SNAPSHOTS = 4  # of the flood
_MOST_CURVES = 5
_HUNGRIEST = 5
_COMMAND = re.compile(r"`(moteseal [^`]+)`")  # in the advice
_EMPTY, _EARLIER, _NEW = "#ffffff", "#9cc7e4", "#d55e00"

_say_power = partial(say, units=POWER)


@dataclass(frozen=True)
class Frame:
    """One small map."""

    caption: str
    colours: list[str]


@page_style()
def render_html(plan: Plan) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_as_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(tables=tables, words=words, inline=inline, COMMAND=_COMMAND)
    shown, placed = plan.candidates[0], plan.layout
    usable = [each for each in plan.candidates if not each.ruled_out] or plan.candidates
    names = [place.name for place in placed.nodes]
    points = [place.point_m for place in placed.nodes]
    sinks = placed.station_m, tuple(placed.more_sinks_m)
    drawn = charts.Map(Topology(names, points, placed.range_m, *sinks))
    return templates.get_template("report.html").render(
        plan=plan,
        shown=shown,
        usable=usable,
        ruled_out=plan.candidates[len(usable) :],
        map=drawn,
        heat=_heat(drawn, shown, names),
        hungriest=tables.hungriest(plan, shown, _HUNGRIEST),
        state_bars=_state_bars(usable),
        batteries=_batteries(shown),
        weakest=_weakest_batteries(usable) if len(usable) > 1 else None,
        flood=_flood(plan),
        snapshots=_snapshots(shown),
        snapshot_key={"has just obeyed": _NEW, "obeyed earlier": _EARLIER, "waiting": _EMPTY},
        patterns=_patterns(plan, names),
        pattern_key={"releases hints": _NEW, "relays": _EARLIER, "only listens": _EMPTY},
    )


def _as_shown(value: object) -> object:
    """Escaping for HTML lets control characters through. Markup is our own."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return without_controls(str(value)) if is_text else value


def _heat(drawn: charts.Map, candidate: Candidate, names: list[str]) -> Markup:
    nodes, busiest = candidate.typical.nodes, candidate.typical.busiest
    watts = [node.power_w for node in nodes]
    figure = drawn.heated(watts, [node.parent for node in nodes], _say_power)
    drawn.label(figure, busiest, names[busiest])
    tips = [f"Node {name}: {_say_power(w)}" for name, w in zip(names, watts, strict=True)]
    return inline(figure, "The network, coloured by each node's mean draw", {charts.NODES: tips})


def _state_bars(candidates: list[Candidate]) -> Markup:
    rows = {candidate.name: candidate.typical.busiest_by_state_w for candidate in candidates}
    rows = {name: {state: watts[state] for state in STATES} for name, watts in rows.items()}
    tips = {
        f"{state} {row}": [f"{state} {_say_power(w)}"]
        for row, watts in enumerate(rows.values())
        for state, w in watts.items()
    }
    return inline(charts.stacked_bars(rows, _say_power), "Each busiest node's draw, by state", tips)


def _timeline(curves: dict[str, list[charts.Place]], title: str) -> Markup:
    """From seconds and shares."""
    unit = words.unit_for(max(s for curve in curves.values() for s, _ in curve), TIME)
    scaled = {
        label: [(s / unit.size, 100 * share) for s, share in curve]
        for label, curve in curves.items()
    }
    return inline(charts.line_chart(scaled, f"time, {unit.name}", title), f"{title}, against time")


def _batteries(candidate: Candidate) -> Markup:
    left = candidate.typical.batteries
    curves = {"emptiest": left.lowest, "median": left.median, "fullest": left.highest}
    return _timeline(
        {label: list(zip(left.times_s, curve, strict=True)) for label, curve in curves.items()},
        "Charge left among the nodes, %",
    )


def _weakest_batteries(candidates: list[Candidate]) -> Markup:
    """Of candidates spread from the first to the last, since neighbours differ little."""
    last = len(candidates) - 1
    picks = sorted({round(last * step / (_MOST_CURVES - 1)) for step in range(_MOST_CURVES)})
    left = {candidates[n].name: candidates[n].typical.batteries for n in picks}
    return _timeline(
        {name: list(zip(each.times_s, each.lowest, strict=True)) for name, each in left.items()},
        "The emptiest battery, by candidate, %",
    )


def _arrivals(candidate: Candidate) -> list[float]:
    return sorted(node.command_s for node in candidate.typical.nodes if node.command_s is not None)


def _flood(plan: Plan) -> Markup | None:
    """A curve for each mode, from its best candidate."""
    curves: dict[str, list[charts.Place]] = {}
    nodes = len(plan.layout.nodes)
    for candidate in plan.candidates:
        if candidate.command_mode and (arrivals := _arrivals(candidate)):
            steps = [(s, (n + up) / nodes) for n, s in enumerate(arrivals) for up in (0, 1)]
            curves.setdefault(candidate.command_mode, [(0.0, 0.0), *steps])
    return _timeline(curves, "Nodes that have obeyed, %") if curves else None


def _snapshots(candidate: Candidate) -> list[Frame]:
    """Each adds about as many nodes, so that one straggler cannot empty the others."""
    arrivals, nodes = _arrivals(candidate), candidate.typical.nodes
    if not arrivals:
        return []
    moments = {arrivals[(len(arrivals) * (n + 1) - 1) // _SNAPSHOTS] for n in range(_SNAPSHOTS)}
    colours, frames = [_EMPTY] * len(nodes), []
    for moment in sorted(moments):
        colours = [
            _EARLIER if colour != _EMPTY else _NEW if _by(node.command_s, moment) else _EMPTY
            for colour, node in zip(colours, nodes, strict=True)
        ]
        reached = len(nodes) - colours.count(_EMPTY)
        frames.append(Frame(f"{say(moment, TIME)}: {reached} of {len(nodes)}", colours))
    return frames


def _by(time_s: float | None, moment: float) -> bool:
    return time_s is not None and time_s <= moment


def _patterns(plan: Plan, names: list[str]) -> list[Frame]:
    choices = plan.diffusion.choices if plan.diffusion else []
    return [_pattern(choice, names) for choice in choices if choice.releasers]


def _pattern(choice: Choice, names: list[str]) -> Frame:
    roles = dict.fromkeys(choice.relays, _EARLIER) | dict.fromkeys(choice.releasers, _NEW)
    return Frame(choice.name, [roles.get(name, _EMPTY) for name in names])
