"""Changes to a scenario that might lengthen its life."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import Any

import networkx

from moteseal.errors import InputError
from moteseal.plan.results import Candidate
from moteseal.plan.scenario import Scenario, default_latency_s
from moteseal.plan.words import PERCENT, POWER, TIME, say
from moteseal.simulate.topology import STATION, Topology

_LOW_DUTY = 0.01
_BOTTLENECK = 1.25  # a relay that draws this many times the least is one
_MOST_PLACES = 64  # that are tried for another sink
_LONGER, _LONGEST_LATENCY_S = 4, 86_400.0


def changes(scenario: Scenario, chosen: Candidate) -> dict[str, Scenario]:
    """By the sentence that asks for each."""
    kinds = _radio(scenario), _traffic(scenario), _sinks(scenario, chosen), _equipment(scenario)
    return dict(chain(*kinds, _latency(scenario, chosen)))


def _radio(scenario: Scenario) -> Iterator[tuple[str, Scenario]]:
    radio = scenario.radio
    if radio.is_ours:
        return
    if (ours := replace(radio, duty_cycle=None)).is_ours:
        words = "Let the radios sleep on moteseal's own link, by leaving duty_cycle out."
        yield words, replace(scenario, radio=ours)
    duty_cycle = radio.duty_cycle or 1.0
    if duty_cycle < 1:  # each listening keeps its length
        choices = [
            (words, duty_cycle * rate, radio.wake_interval_s / rate)
            for words, rate in (("Wake half as often", 0.5), ("Wake twice as often", 2))
            if duty_cycle * rate < 1
        ]
    else:
        choices = [("Let the radios sleep", _LOW_DUTY, radio.wake_interval_s)]
    for words, duty, wake_s in choices:
        settings = (
            f"a duty cycle of {say(duty, PERCENT)} and a wake interval of {say(wake_s, TIME)}"
        )
        changed = replace(radio, duty_cycle=duty, wake_interval_s=wake_s)
        yield f"{words}, with {settings}.", replace(scenario, radio=changed)


def _latency(scenario: Scenario, chosen: Candidate) -> Iterator[tuple[str, Scenario]]:
    now_s = scenario.wait_s
    longer_s = min(max(_LONGER * now_s, default_latency_s()), _LONGEST_LATENCY_S)
    if chosen.suite and longer_s > now_s:
        words = f"Let readings wait for their batch, with a latency of {say(longer_s, TIME)}."
        yield words, replace(scenario, latency_s=longer_s)


def _sinks(scenario: Scenario, chosen: Candidate) -> Iterator[tuple[str, Scenario]]:
    topology, nodes, busiest = scenario.topology, chosen.typical.nodes, chosen.typical.busiest
    centre = [fmean(axis) for axis in zip(*topology.points, strict=True)]
    middle = min(range(len(nodes)), key=lambda n: math.dist(topology.points[n], centre))
    moved = replace(topology, station=topology.points[middle])
    if not topology.more_sinks and moved != topology and len(moved.hops()) == len(nodes):
        words = f"Move the station to the middle, beside node {topology.names[middle]}."
        yield words, replace(scenario, topology=moved)
    relays = any(node.parent == busiest for node in nodes)
    if relays and nodes[busiest].power_w > _BOTTLENECK * min(node.power_w for node in nodes):
        node = _best_for_a_sink(topology)
        added = replace(topology, more_sinks=(*topology.more_sinks, topology.points[node]))
        words = f"Relays are the bottleneck, so add a sink beside node {topology.names[node]}."
        yield words, replace(scenario, topology=added)


def _best_for_a_sink(topology: Topology) -> int:
    """The node beside which it saves most hops."""
    graph, hops = topology.graph(), topology.hops()
    graph.remove_node(STATION)

    def saved(place: int) -> int:
        distances = networkx.single_source_shortest_path_length(graph, place)
        return sum(max(0, hops[node] - max(1, distance)) for node, distance in distances.items())

    return max(range(0, len(hops), math.ceil(len(hops) / _MOST_PLACES)), key=saved)


def _traffic(scenario: Scenario) -> Iterator[tuple[str, Scenario]]:
    for kind in ("reports", "aggregates", "commands"):
        if traffic := getattr(scenario, kind):
            rarer = replace(traffic, every_s=2 * traffic.every_s)
            words = f"Send {kind} half as often, every {say(rarer.every_s, TIME)}."
            yield words, replace(scenario, **{kind: rarer})


def _equipment(scenario: Scenario) -> Iterator[tuple[str, Scenario]]:
    if sensing_w := scenario.sensing_w / 2:
        words = f"Halve the sensors' draw, to {say(sensing_w, POWER)}."
        yield words, replace(scenario, sensing_w=sensing_w)
    if harvest := scenario.harvest:
        hardware = harvest.hardware
        farads, cell_mw = 2 * hardware.capacitance, 2 * hardware.cell_mw
        larger: dict[str, dict[str, Any]] = {
            f"Double the capacitor, to {farads:g} F.": {"farads": farads}
        }
        if harvest.weather.quantity == "irradiance":
            larger[f"Double the solar cell, to {say(cell_mw / 1000, POWER)}."] = {
                "cell_mw": cell_mw
            }
        for words, fields in larger.items():
            with suppress(InputError):  # beyond the largest that is modelled
                changed = replace(harvest, hardware=replace(hardware, **fields))
                yield words, replace(scenario, harvest=changed)
