"""The second stage's setting: each packet goes outward, once, and always arrives.

There is no common round, so a branch that has hints runs ahead of one that has none.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from moteseal.reproduce.benzaid.node import Node, Packet, Sent, from_the_user
from moteseal.simulate.command.choice import choose_mode
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.energy import State


@dataclass(frozen=True)
class Diffusion:
    """From the user's first packet until every node has obeyed and relayed the command."""

    duration_s: float
    joules: list[dict[State, float]]  # by node
    work: Counter[str]
    packets: int  # that nodes sent

    @property
    def nodes(self) -> int:
        return len(self.joules)

    @property
    def energy_j(self) -> float:
        return sum(sum(own.values()) for own in self.joules)


def diffuse(settings: FloodSettings, air_s: Mapping[Packet, float]) -> Diffusion:
    """A node is heard only by its neighbours of the next hop, so each can be run in its turn."""
    if settings.loss or settings.forgers or settings.replays or settings.captured:
        raise ValueError("the paper's diffusion has no loss and no attackers")
    topology, mode, hops = settings.topology, choose_mode(settings), settings.topology.hops()
    heard: dict[int, list[Sent]] = defaultdict(list)
    nodes, end_s = {}, 0.0
    for index, distance in hops.items():
        relays = settings.relays is None or topology.names[index] in settings.relays
        nodes[index] = node = Node(index, mode, settings.unit_costs, air_s, relays)
        node.live(from_the_user(mode.command, air_s) if distance == 1 else heard[index])
        relayed_s = (sent.end_s for sent in node.sent if sent.packet is Packet.COMMAND)
        end_s = max(end_s, node.delivered_s or 0.0, *relayed_s)
        for other in topology.neighbours[index]:
            if hops[other] > distance:
                heard[other] += node.sent
    watts = settings.mote.watts
    return Diffusion(
        end_s,
        [{s: watts(s) * t for s, t in nodes[n].seconds(end_s).items()} for n in sorted(nodes)],
        sum((node.work for node in nodes.values()), Counter()),
        sum(len(node.sent) for node in nodes.values()),
    )
