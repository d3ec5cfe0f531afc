"""Diffusion patterns: which nodes pass a command on."""

from collections import defaultdict
from collections.abc import Set

from moteseal.simulate.topology import Topology


def relays_for(topology: Topology, releasers: Set[int]) -> frozenset[int]:
    """The releasers, and the few more with which each node gets a command in its earliest round.

    The choice is greedy: next is whoever reaches most of the following round, the lowest first.
    """
    rounds: dict[int, set[int]] = defaultdict(set)
    for node, hops in topology.hops().items():
        rounds[hops].add(node)
    hearers = [set(neighbours) for neighbours in topology.neighbours]
    relays = set(releasers)
    for hops in range(1, len(rounds)):
        waiting = rounds[hops + 1].difference(*(hearers[node] for node in rounds[hops] & relays))
        while waiting:
            _, relay = min((-len(hearers[node] & waiting), node) for node in rounds[hops])
            relays.add(relay)
            waiting -= hearers[relay]
    return frozenset(relays)
