"""Searches for the roles with which a flood takes least energy, by simulated annealing."""

import math
from collections.abc import Sequence
from random import Random

from moteseal.plan.ideal_flood import IdealFlood, Role

_STEPS_A_NODE = 250
_MOST_VISITS = 300_000  # steps times nodes, which bounds the time on a large network
_HOT, _COLD = 1.0, 1e-3  # temperatures, as shares of one verification's energy


def anneal(
    flood: IdealFlood, start: Sequence[Role], most_releasers: int, chance: Random
) -> list[Role]:
    """`start` must reach every node, within the limit. The result is never worse than it."""
    nodes = len(flood.reachable)
    best = roles = list(start)
    least_j = energy_j = flood.estimate(roles).energy_j
    steps = min(_STEPS_A_NODE * nodes, _MOST_VISITS // max(1, nodes))
    for step in range(steps):
        temperature_j = flood.verification_j * _HOT * (_COLD / _HOT) ** (step / steps)
        trial = _vary(flood, roles, most_releasers, chance)
        trial_j = flood.estimate(trial).energy_j
        if trial_j - energy_j <= -temperature_j * math.log(1 - chance.random()):
            roles, energy_j = trial, trial_j
            if energy_j < least_j:
                best, least_j = roles, energy_j
    return _without_waste(flood, best)


def _vary(flood: IdealFlood, roles: list[Role], most_releasers: int, chance: Random) -> list[Role]:
    """One node takes another role, or trades roles with a neighbour."""
    trial = roles.copy()
    node = chance.choice(flood.reachable)
    unlike = [other for other in flood.topology.neighbours[node] if roles[other] != roles[node]]
    if unlike and chance.getrandbits(1):
        other = chance.choice(unlike)
        trial[node], trial[other] = roles[other], roles[node]
        return trial
    trial[node] = chance.choice([role for role in Role if role != roles[node]])
    if trial.count(Role.RELEASE) > most_releasers:
        releasers = [other for other, role in enumerate(trial) if role is Role.RELEASE]
        trial[chance.choice(releasers)] = chance.choice((Role.SILENT, Role.RELAY))
    return trial


def _without_waste(flood: IdealFlood, roles: list[Role]) -> list[Role]:
    """A frame can cost so much less than a verification that annealing leaves useless ones."""
    least_j = flood.estimate(roles).energy_j
    senders = [node for node in reversed(flood.reachable) if roles[node] is not Role.SILENT]
    for node in senders[: _MOST_VISITS // max(1, len(flood.reachable))]:
        for lesser in list(Role)[: roles[node]]:
            trial = [*roles[:node], lesser, *roles[node + 1 :]]
            if (trial_j := flood.estimate(trial).energy_j) < least_j:
                roles, least_j = trial, trial_j
    return roles
