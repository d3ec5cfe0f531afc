"""The report's charts, as Matplotlib figures."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from moteseal.plan.presentation.svg import without_controls
from moteseal.simulate.topology import STATION, Topology

Place = tuple[float, float]

# Light to dark, so that the order survives grey print and colour blindness.
HEAT = ("#fde9a9", "#fcc161", "#f58a3c", "#dc4b2d", "#a31c35", "#560b38")
# Okabe and Ito's colours, which most colour-blind readers can tell apart.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
NODES = "nodes"  # the id of a map's circles

_MOST_LINKS = 4000  # beyond which they hide the nodes
_FLATTEST = 0.12  # a map's shorter side, as a share of its longer
_OBLIQUE = (0.4, 0.3)  # how far the third axis moves a point, right and up
_LONGEST_LABEL = 16  # on the map


def line_chart(lines: Mapping[str, Sequence[Place]], across: str, up: str) -> Figure:
    figure = Figure((5.5, 3.4))
    axes = figure.subplots()
    for order, (label, line) in enumerate(lines.items()):
        colour = SERIES[order % len(SERIES)]
        axes.plot(*zip(*line, strict=True), label=label, color=colour, zorder=9 - order)
    axes.set(xlabel=across, title=up, xlim=(0, None), ylim=(0, None))
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.18), ncols=2)
    return figure


def stacked_bars(rows: Mapping[str, Mapping[str, float]], say: Callable[[float], str]) -> Figure:
    """Every row names the same parts in the same order. A bar's id is its part and its row."""
    figure = Figure((6, 0.32 * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1), frame_on=False, xticks=[])
    ends = [0.0] * len(rows)
    for part, colour in zip(next(iter(rows.values())), SERIES, strict=False):
        widths = [row[part] for row in rows.values()]
        bars = axes.barh(list(rows), widths, left=ends, label=part, color=colour)
        for row, bar in enumerate(bars):
            bar.set_gid(f"{part} {row}")
        ends = [end + width for end, width in zip(ends, widths, strict=True)]
    axes.bar_label(bars, [say(end) for end in ends], padding=4)
    axes.set(ylim=(len(rows) - 0.5, -0.5))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(SERIES), columnspacing=1)
    return figure


class Map:
    """A network from above or from the side, with one scale for both directions."""

    def __init__(self, topology: Topology) -> None:
        places, self.oblique = _project([*topology.points, *topology.sinks])
        self.nodes, self.sinks = places[: len(topology.points)], places[len(topology.points) :]
        links = topology.graph().edges
        few = len(links) <= _MOST_LINKS
        self.links = [self._link(*sorted(pair, reverse=True)) for pair in links] if few else []
        xs, ys = zip(*places, strict=True)
        spans = max(xs) - min(xs), max(ys) - min(ys)
        longest = max(spans) or topology.range_m
        wide, high = (max(span, longest * _FLATTEST) for span in spans)
        self.aspect = wide / high
        self._diameter = min(0.4 * math.sqrt(wide * high / len(self.nodes)), 0.04 * longest)
        self._across = _around(xs, wide + 2 * self._diameter)
        self._up = _around(ys, high + 2 * self._diameter)

    def _link(self, node: int, other: int | None) -> tuple[Place, Place]:
        """A link to no node goes to the nearest sink."""
        place = self.nodes[node]
        if other is None or other == STATION:
            return place, min(self.sinks, key=lambda sink: math.dist(place, sink))
        return place, self.nodes[other]

    def coloured(self, colours: Sequence[ColorType], tallest: float = 2.6) -> Figure:
        """`tallest` is in inches."""
        height = min(tallest, 1.8 * tallest / self.aspect)
        figure = Figure((height * self.aspect, height))
        axes = figure.add_axes((0, 0, 1, 1), aspect="equal", xlim=self._across, ylim=self._up)
        axes.set_axis_off()
        _join(axes, self.links, "#d5dae2", 0.8)
        size = self._diameter
        circles = EllipseCollection(
            size, size, 0, units="xy", offsets=self.nodes, offset_transform=axes.transData
        )
        circles.set(facecolor=colours, edgecolor="#3a4352", linewidth=0.6, zorder=3, gid=NODES)
        axes.add_collection(circles, autolim=False)
        for sink in self.sinks:
            axes.plot(*sink, "s", ms=12, mfc="none", mec="#1560bd", mew=2, clip_on=False, zorder=4)
        return figure

    def heated(
        self, values: Sequence[float], parents: Sequence[int | None], say: Callable[[float], str]
    ) -> Figure:
        """In equal bands from the least value to the greatest. A parent of None is a sink."""
        bands, share = ListedColormap(HEAT), Normalize(min(values), max(values))
        figure = self.coloured([bands(share(value)) for value in values], tallest=4.4)
        axes = figure.axes[0]
        _join(axes, [self._link(*pair) for pair in enumerate(parents)], "#566172", 1.2)
        width, height = figure.get_size_inches()
        key = axes.inset_axes((0.5 - 1.25 / width, -0.3 / height, 2.5 / width, 0.12 / height))
        bar = figure.colorbar(ScalarMappable(share, bands), key, orientation="horizontal")
        bar.set_ticks([min(values), max(values)], labels=[say(min(values)), say(max(values))])
        return figure

    def label(self, figure: Figure, node: int, name: str) -> None:
        x, y = self.nodes[node]
        shown = without_controls(
            name if len(name) <= _LONGEST_LABEL else f"{name[:_LONGEST_LABEL]}…"
        )
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        figure.axes[0].text(x, y + self._diameter, shown, ha="center", weight="bold", bbox=backing)


def _around(values: Sequence[float], length: float) -> tuple[float, float]:
    middle = (min(values) + max(values)) / 2
    return middle - length / 2, middle + length / 2


def _join(axes: Axes, pairs: Sequence[tuple[Place, Place]], colour: str, width: float) -> None:
    """As one path with gaps, which takes a fraction of the bytes of a line for each pair."""
    places = [place for pair in pairs for place in (*pair, (math.nan, math.nan))]
    axes.plot([x for x, _ in places], [y for _, y in places], color=colour, linewidth=width)


def _project(points: Sequence[Sequence[float]]) -> tuple[list[Place], bool]:
    """Also whether the points lie in no plane of two axes."""
    varying = {axis for axis in range(3) if len({point[axis] for point in points}) > 1}
    for across, up in combinations(range(3), 2):
        if varying <= {across, up}:
            return [(point[across], point[up]) for point in points], False
    return [(x + _OBLIQUE[0] * z, y + _OBLIQUE[1] * z) for x, y, z in points], True
