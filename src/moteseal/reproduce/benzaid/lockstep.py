"""The first stage's setting: a flood in rounds, with no delay, collision or loss."""

from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import dataclass

from moteseal.reproduce.benzaid.node import NO_TIME, Node, Packet, Sent, from_the_user
from moteseal.simulate.command.choice import choose_mode
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.costs import UnitCosts


@dataclass(frozen=True)
class Tally:
    """What the nodes did. The station's own transmission is not counted."""

    rounds: dict[int, int]  # for each node that delivered the command; the first round is 1
    work: list[Counter[str]]  # each node's operations, as the library reported them
    sent: Counter[Packet]
    received: Counter[Packet]

    @property
    def all_work(self) -> Counter[str]:
        return sum(self.work, Counter())


def count_flood(settings: FloodSettings, relays: Set[int]) -> Tally:
    """Uses the settings' topology, mode, curve and releasers. Only `relays` are heard."""
    topology, mode = settings.topology, choose_mode(settings)
    free = UnitCosts(dict.fromkeys(UnitCosts.measured(settings.mote).seconds, 0.0))
    tally = Tally({}, [Counter() for _ in topology.names], Counter(), Counter())
    heard = dict.fromkeys(topology.first_hop, from_the_user(mode.command, NO_TIME))
    for round_ in range(1, len(topology.names) + 1):
        onward: dict[int, list[Sent]] = defaultdict(list)
        for index, packets in sorted(heard.items()):
            node = Node(index, mode, free, NO_TIME, index in relays)
            node.live(Sent(sent.content, sent.sender) for sent in packets)
            tally.rounds[index], tally.work[index] = round_, node.work
            if node.delivered_s is None:
                raise RuntimeError(f"node {topology.names[index]} refused the command")
            tally.received.update(sent.packet for sent in packets)
            tally.sent.update(sent.packet for sent in node.sent)
            for other in topology.neighbours[index] if node.sent else ():
                onward[other] += node.sent
        heard = {index: packets for index, packets in onward.items() if index not in tally.rounds}
    return tally
