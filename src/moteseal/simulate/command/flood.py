"""Lets a mesh form, floods a command through it, and counts."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import add

from moteseal.simulate.chance import stream
from moteseal.simulate.command import attackers
from moteseal.simulate.command.choice import choose_mode
from moteseal.simulate.command.mesh import CommandMesh
from moteseal.simulate.command.modes import EARLIER_PAYLOAD, PAYLOAD, Message
from moteseal.simulate.command.result import FloodedNode, FloodResult
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.command.states import STATES, joules_by_state, seconds_by_state
from moteseal.simulate.link import broadcast_s
from moteseal.simulate.mesh.network import Obeyed
from moteseal.simulate.mesh.usage import Usage
from moteseal.simulate.topology import address_of

SETTLING_S = 3000.0  # after joining, in which beacons grow rare
LEAD_S = 15.0  # that attackers have before the command
REBOOT_WITHIN_S = 10.0  # of a neighbour's first sending the command
AFTERMATH_S = 30.0  # for repeats, replays and forgeries, once all have the command
PATIENCE_S, SLEEPING_PATIENCE_S = 300.0, 900.0  # without news, while some still lack it


def simulate(settings: FloodSettings) -> FloodResult:
    flood = _Flood(settings)
    flood.prepare()
    flood.run()
    return flood.result()


class _Flood:
    def __init__(self, settings: FloodSettings) -> None:
        self.settings, self.mode = settings, choose_mode(settings)
        topology, seed = settings.topology, settings.seed
        self.captured = attackers.capture(topology, self.mode.keys, settings.captured, seed)
        self.honest = [node for node in range(len(topology.names)) if node not in self.captured]
        self.reachable = topology.hops(without=self.captured)
        self.rebooting = stream(seed, "reboots").sample(self.honest, settings.reboots)
        self.silent = set[int]()
        if settings.relays is not None:
            self.silent = {*self.honest} - {*map(topology.find, settings.relays)}
        self.mesh = CommandMesh(self.mode)
        self.listeners: Mapping[int, list[Callable[[Message], None]]] = {}
        self.delivered: dict[int, float] = {}
        self.relayed: set[int] = set()
        self.fooled: set[int] = set()
        self.replayed: set[int] = set()
        self.news_s = self.spread_s = 0.0  # of the last news, and of the last delivery or relay

    def prepare(self) -> None:
        mesh, chance = self.mesh, stream(self.settings.seed, "nodes")
        mesh.run(1.0)  # by when all are on
        for node in self.captured:
            mesh.switch_off(node)
        for node in self.honest:
            mesh.set_energy(node, chance.randrange(128, 256))
        mesh.run_until_all(self.reachable, mesh.has_time)
        obeyed = set[int]()
        mesh.on_obeyed = lambda command: obeyed.add(command.node)
        for number in range(2 * self.settings.warm):
            obeyed.clear()
            for frame in self.mode.earlier(mesh.clock)[number]:
                mesh.base.flood(frame)
            mesh.run_until_all(self.reachable, obeyed.__contains__)
        mesh.run(mesh.now_s + SETTLING_S)

    def run(self) -> None:
        mesh = self.mesh
        self.mode.issue(mesh.clock)
        self.listeners = attackers.start(mesh, self.honest, self.rebooting, self.captured)
        mesh.on_obeyed = self._note_delivery
        for index in (*self.honest, *mesh.fleet.sinks):
            mesh.watch(index, self._note_message)
        self.before_attacks = self._usages()
        mesh.run(mesh.now_s + LEAD_S)
        self.started_s = self.ended_s = self.news_s = mesh.now_s
        self.at_start = self.at_end = self._usages()
        for frame in self.mode.command:
            mesh.base.flood(frame)
        while mesh.now_s < self.news_s + self._patience_s:
            mesh.run(mesh.now_s + 1)
            self._end()

    @property
    def _reached(self) -> bool:
        return len(self.delivered) >= len(self.reachable)

    @property
    def _patience_s(self) -> float:
        lacking_s = PATIENCE_S if self.settings.link else SLEEPING_PATIENCE_S
        return (AFTERMATH_S if self._reached else lacking_s) * self.mesh.slowness

    def _usages(self) -> dict[int, Usage]:
        return {node: Usage.of(self.mesh, node) for node in self.honest}

    def _spread(self, until_s: float) -> None:
        self.spread_s = max(self.spread_s, until_s)
        if self._reached:
            self.mesh.at(self.spread_s, self._end)

    def _end(self) -> None:
        """Counting every node is slow, so until all have the command it is done once a second."""
        if self.ended_s < self.spread_s - 1e-6 <= self.mesh.now_s:
            self.ended_s, self.at_end = self.mesh.now_s, self._usages()

    def _note_message(self, index: int, content: bytes) -> bool:
        if index in self.silent:
            return False
        for hear in self.listeners.get(index, ()):
            hear(Message(content, address_of(index)))
        if content == self.mode.command[-1] and index not in self.relayed:
            self.relayed.add(index)
            self._reboot_neighbours(index)
            if index in self.reachable:
                self._spread(self.mesh.now_s + broadcast_s(self.settings.link, len(content)))
        return True

    def _reboot_neighbours(self, index: int) -> None:
        mesh = self.mesh
        for node in sorted({*self.rebooting} & {*mesh.fleet.hearers[index]}):
            self.rebooting.remove(node)
            delay_s = stream(self.settings.seed, f"reboot {node}").uniform(0, REBOOT_WITHIN_S)
            mesh.reboot(node, mesh.now_s + delay_s)

    def _note_delivery(self, obeyed: Obeyed) -> None:
        node = obeyed.node
        if obeyed.payload == EARLIER_PAYLOAD:
            return
        if obeyed.payload != PAYLOAD:
            if node not in self.fooled:
                self.fooled.add(node)
                self.news_s = max(self.news_s, obeyed.at_s)
        elif node in self.delivered:
            self.replayed.add(node)
        else:
            self.delivered[node] = self.news_s = obeyed.at_s
            self._spread(obeyed.at_s)
            if self.settings.standby:
                self.mesh.nodes[node].stands_by = True

    def result(self) -> FloodResult:
        settings, built, now = self.settings, self.mesh.settings, self._usages()
        latencies = {node: at_s - self.started_s for node, at_s in self.delivered.items()}
        joules = {n: joules_by_state(self.at_end[n] - self.at_start[n], built) for n in self.honest}
        totals = {state: sum(own[state] for own in joules.values()) for state in STATES}
        attacked = reduce(add, (now[node] - self.before_attacks[node] for node in self.honest))
        work = self.mesh.command_work(attacked)
        settings.unit_costs.of(work)  # refuses a mode that is not measured on this mote
        per_node = [
            FloodedNode(
                name=settings.topology.names[node],
                latency_s=latencies.get(node),
                forged_accepted=node in self.fooled,
                energy_j=sum(joules[node].values()),
                seconds_to_end=seconds_by_state(now[node] - self.at_start[node], built),
            )
            for node in self.honest
        ]
        return FloodResult(
            nodes=len(self.honest),
            reachable=len(self.reachable),
            delivered=len(self.delivered),
            forged_accepted=len(self.fooled),
            replays_accepted=len(self.replayed),
            failure_reports=len({*self.mesh.base.notices}),
            latency_s=max(latencies.values(), default=None),
            duration_s=self.ended_s - self.started_s,
            energy_j=sum(totals.values()),
            energy_by_state_j=totals,
            work=work,
            traffic={kind: round(count) for kind, count in attacked.traffic.items()},
            mode=settings.mode,
            curve=self.mode.keys.curve,
            mote=settings.mote.name,
            seed=settings.seed,
            per_node=per_node,
        )
