"""Where the nodes stand, and who hears whom."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import networkx

from moteseal.errors import InputError
from moteseal.simulate.chance import stream
from moteseal.tables import Hints
from moteseal.tables.positions import Point, read_positions

SPACING_M = 10.0  # of every grid, and the default range of the generated topologies
MEAN_NEIGHBOURS = 12  # in a random topology at that range, away from its edges
MOST_NODES = 60_000  # a node's address has 16 bits
STATION = -1  # in place of a node's index

_ROUNDING = 1 + 1e-9  # so that nodes at 0.1 and 0.4 are within a range of 0.3


def address_of(node: int) -> int:
    return node + 1


def index_of(address: int) -> int:
    return address - address_of(0)


class RangeIndex:
    """Finds the points in range of a place, by looking only in the cubes around it."""

    def __init__(self, points: Sequence[Point], range_m: float) -> None:
        self._points = points
        self._reach = range_m * _ROUNDING
        self._cubes: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, point in enumerate(points):
            self._cubes[self._cube(point)].append(index)

    def _cube(self, point: Point) -> tuple[int, ...]:
        return tuple(math.floor(coordinate / self._reach) for coordinate in point)

    def near(self, place: Point) -> list[int]:
        around = product(*((step - 1, step, step + 1) for step in self._cube(place)))
        return sorted(
            index
            for cube in around
            for index in self._cubes.get(cube, ())
            if math.dist(place, self._points[index]) <= self._reach
        )


@dataclass(frozen=True)
class Topology:
    """Radios hear each other up to `range_m`. A node is known by its index in `names`."""

    names: Sequence[str]
    points: Sequence[Point]
    range_m: float
    station: Point  # where commands enter the network and reports leave it
    more_sinks: tuple[Point, ...] = ()  # where they do so too

    def __post_init__(self) -> None:
        if not 0.001 <= self.range_m < math.inf:
            raise InputError(f"the range must be at least 0.001 metres, not {self.range_m:g}")
        _check_count(len(self.names))

    @cached_property
    def index(self) -> RangeIndex:
        return RangeIndex(self.points, self.range_m)

    @cached_property
    def neighbours(self) -> list[list[int]]:
        return [
            [other for other in self.index.near(point) if other != node]
            for node, point in enumerate(self.points)
        ]

    @property
    def sinks(self) -> tuple[Point, ...]:
        return self.station, *self.more_sinks

    @cached_property
    def first_hop(self) -> list[int]:
        """The nodes that a sink hears."""
        return sorted({node for sink in self.sinks for node in self.index.near(sink)})

    def graph(self) -> networkx.Graph:
        """A new one, of the nodes and STATION, which stands for every sink."""
        graph = networkx.Graph(dict(enumerate(self.neighbours)))
        graph.add_node(STATION)
        graph.add_edges_from((STATION, node) for node in self.first_hop)
        return graph

    def hops(self, without: frozenset[int] = frozenset()) -> Mapping[int, int]:
        """From the station to each node that has a path avoiding `without`, the nearest first."""
        return self._search(without) if without else self._hops

    @cached_property
    def _hops(self) -> dict[int, int]:
        return self._search(frozenset())

    def _search(self, without: frozenset[int]) -> dict[int, int]:
        graph = self.graph()
        graph.remove_nodes_from(without)
        hops: dict[int, int] = networkx.single_source_shortest_path_length(graph, STATION)
        del hops[STATION]
        return hops

    def find(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"the topology has no node {name!r}")
        return self.names.index(name)


def _check_count(nodes: int) -> None:
    if not 1 <= nodes <= MOST_NODES:
        raise InputError(f"a topology has from 1 to {MOST_NODES:,} nodes, not {nodes:,}")


def _numbered(points: Sequence[Point], station: Point) -> Topology:
    return Topology([str(node + 1) for node in range(len(points))], points, SPACING_M, station)


def _spaced(x: float, y: float, z: float = 0) -> Point:
    return x * SPACING_M, y * SPACING_M, z * SPACING_M


def grid(columns: int = 4, rows: int = 4, layers: int = 1) -> Topology:
    """Numbered by rows. The station reaches only node 1, in a corner."""
    _check_count(columns * rows * layers)
    places = product(range(layers), range(rows), range(columns))
    return _numbered([_spaced(x, y, z) for z, y, x in places], _spaced(-1, 0))


def circle() -> Topology:
    """Benzaid et al.'s rings of 4, 8 and 4 nodes, which is how the grid lies around its centre."""
    return _numbered(grid().points, _spaced(1.5, 1.5))


def cubes() -> Topology:
    """Benzaid et al.'s 3-D grid: three cubes in a row, with the station facing nodes 1 to 4."""
    faces = ((1, 2, 3, 4), (6, 5, 8, 7), (10, 9, 12, 11), (13, 16, 15, 14))
    corners = ((0, 0), (0, 1), (1, 1), (1, 0))
    places = {
        number: _spaced(x, y, z)
        for x, face in enumerate(faces)
        for number, (y, z) in zip(face, corners, strict=True)
    }
    return _numbered([places[number] for number in sorted(places)], _spaced(-0.5, 0.5, 0.5))


PAPERS_TOPOLOGIES = {"grid": grid(), "circle": circle(), "3d-grid": cubes()}


def cubes_from_corner() -> Topology:
    """The same cubes, with a station that reaches only node 1."""
    return replace(cubes(), station=_spaced(-1, 0))


def scattered(nodes: int, seed: int) -> Topology:
    """Uniform in a square that grows with `nodes`. The station is by the most central node."""
    _check_count(nodes)
    chance = stream(seed, "layout")
    side = math.sqrt(nodes * math.pi / MEAN_NEIGHBOURS)
    points = [_spaced(side * chance.random(), side * chance.random()) for _ in range(nodes)]
    centre = _spaced(side / 2, side / 2)
    return _numbered(points, min(points, key=lambda point: math.dist(point, centre)))


def square_grid(names: Sequence[str]) -> Topology:
    """Row by row on a square grid. A radio reaches two places, and the station is in a corner."""
    side = math.isqrt(len(names) - 1) + 1
    points = [(SPACING_M * (n % side), SPACING_M * (n // side), 0.0) for n in range(len(names))]
    return Topology(names, points, 2.5 * SPACING_M, points[0])


def read_topology(
    path: Path, range_m: float, hints: Hints | None = None
) -> tuple[Topology, list[str]]:
    """From a positions file, with the station by the first node. It also gives the file's notes."""
    positions, notes = read_positions(path, hints)
    points = list(positions.values())
    return Topology(list(positions), points, range_m, points[0]), notes
