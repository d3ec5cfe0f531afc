"""The section [network]: where the nodes and the station stand."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_CEILING, Context

from moteseal.plan.reading.document import Document
from moteseal.plan.reading.linked import read_linked
from moteseal.plan.reading.schema import KEYS, MOST_NODES, MOST_SINKS
from moteseal.plan.reading.values import suggestion
from moteseal.simulate.topology import PAPERS_TOPOLOGIES, SPACING_M, Topology, grid, scattered
from moteseal.tables.positions import Point, read_positions
from moteseal.tables.table import quoted

_COUNTED: dict[str, Callable[[int], Topology]] = {
    "chain": lambda nodes: grid(nodes, 1),
    "random": lambda nodes: scattered(nodes, seed=0),
}
_GRID_SIZE = re.compile(r"[0-9]{1,9}(\s*[x\u00d7]\s*[0-9]{1,9}){1,2}")


def read_network(document: Document) -> Topology:
    network, range_m = document.content.network, document.content.radio.range
    if network.positions:
        document.refuse("network", ("topology", "nodes", "spacing"), "cannot go with positions")
        positions = read_linked(document, "network", network.positions, read_positions)
        _check_count(document, "network.positions", len(positions))
        names, points = list(positions), list(positions.values())
        topology = Topology(names, points, range_m, points[0])
        if network.station is None and not network.sinks:
            document.notes.append(
                f"the station is taken to be by node {quoted(names[0])}; network.station moves it"
            )
    else:
        document.refuse("network.format", KEYS["network.format"], "is for a file of positions")
        topology = _spaced(_generated(document), network.spacing or range_m, range_m)
    if network.sinks:
        topology = _with_sinks(document, topology)
    elif network.station is not None:
        topology = replace(topology, station=_place(document, topology, network.station))
    _check_connected(document, topology)
    return topology


def _generated(document: Document) -> Topology:
    network = document.content.network
    if not network.topology:
        raise document.error('[network] needs positions = "FILE", or a topology such as "6x4"')
    name = network.topology.strip().casefold()
    if name in _COUNTED:
        if network.nodes is None:
            raise document.missing("network.nodes", "20")
        return _COUNTED[name](network.nodes)
    if name not in PAPERS_TOPOLOGIES and not _GRID_SIZE.fullmatch(name):
        names = [*_COUNTED, *PAPERS_TOPOLOGIES]
        problem = f'is not a grid\'s size such as "6x4", nor {", ".join(names)}'
        raise document.wrong("network.topology", problem + suggestion(name, names))
    document.refuse("network", ("nodes",), "is for the topologies chain and random")
    if name in PAPERS_TOPOLOGIES:
        return PAPERS_TOPOLOGIES[name]
    sides = [int(side) for side in re.findall("[0-9]+", name)]
    _check_count(document, "network.topology", math.prod(sides))
    return grid(*sides)


def _spaced(topology: Topology, spacing_m: float, range_m: float) -> Topology:
    factor = spacing_m / SPACING_M
    station, *points = (
        (x * factor, y * factor, z * factor) for x, y, z in (topology.station, *topology.points)
    )
    return Topology(topology.names, points, range_m, station)


def _check_count(document: Document, key: str, nodes: int) -> None:
    if not 1 <= nodes <= MOST_NODES:
        raise document.wrong(key, f"has {nodes} nodes; a plan takes from 1 to {MOST_NODES}")


def _with_sinks(document: Document, topology: Topology) -> Topology:
    sinks = document.content.network.sinks
    document.refuse("network", ("station",), "cannot go with sinks; add it to their list")
    if len(sinks) > MOST_SINKS:
        raise document.error(f"network.sinks has {len(sinks)} items; a plan takes {MOST_SINKS}")
    places = [_place(document, topology, sink, item) for item, sink in enumerate(sinks)]
    for item, place in enumerate(places):
        if not topology.index.near(place):
            raise document.wrong("network.sinks", "has no node within the radio's range", item)
        if place in places[:item]:
            raise document.wrong("network.sinks", "is in the list twice", item)
    return replace(topology, station=places[0], more_sinks=tuple(places[1:]))


def _place(
    document: Document, topology: Topology, sink: str | Point, item: int | None = None
) -> Point:
    """Of the station, or of that item among the sinks."""
    names, key = topology.names, "network.station" if item is None else "network.sinks"
    if isinstance(sink, tuple):
        return sink
    if sink not in names:
        advice = suggestion(sink, names) or f"; the first is {quoted(names[0])}"
        raise document.wrong(key, f"is not the name of a node{advice}", item)
    return topology.points[names.index(sink)]


def _check_connected(document: Document, topology: Topology) -> None:
    hops = topology.hops()
    if cut_off := [name for node, name in enumerate(topology.names) if node not in hops]:
        others = f" and {len(cut_off) - 1} more" if cut_off[1:] else ""
        enough = Context(3, ROUND_CEILING).create_decimal(f"{_connecting_range(topology):.10g}")
        raise document.wrong(
            "radio.range",
            f"leaves node {quoted(cut_off[0])}{others} with no path to the station; "
            f"{enough:f} m would reach every node",
        )


def _connecting_range(topology: Topology) -> float:
    """The longest edge of a minimum spanning tree, by Prim's algorithm.

    NetworkX would have to hold an edge for every pair of nodes, which can be two million.
    """
    gaps = {p: min(math.dist(p, sink) for sink in topology.sinks) for p in topology.points}
    longest = 0.0
    while gaps:
        joined = min(gaps, key=gaps.__getitem__)
        longest = max(longest, gaps.pop(joined))
        gaps = {point: min(gap, math.dist(point, joined)) for point, gap in gaps.items()}
    return longest
