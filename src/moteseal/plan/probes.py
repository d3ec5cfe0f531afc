"""The simulations that a candidate needs. Candidates that need the same one share its result."""

from dataclasses import dataclass, replace

from moteseal.plan.collection import Arrivals, Carried, carry
from moteseal.plan.hardware import Hardware
from moteseal.plan.pace import Pace
from moteseal.plan.scenario import Scenario
from moteseal.simulate.command.choice import SAFE_MODES
from moteseal.simulate.command.flood import simulate
from moteseal.simulate.command.result import FloodResult
from moteseal.simulate.command.settings import FloodSettings
from moteseal.simulate.mesh.settings import AMPLE_RAM
from moteseal.simulate.mesh.usage import Usage


@dataclass(frozen=True)
class Probe:
    traffic: Pace | str  # readings, or a command mode
    seed: int


@dataclass(frozen=True)
class Flooded:
    arrivals_s: list[float | None]  # by node
    bytes_on_air: float
    usages: list[Usage]  # what the command and its repeats added to each node's

    @property
    def arrivals(self) -> Arrivals:
        delays_s = [delay for delay in self.arrivals_s if delay is not None]
        return Arrivals(len(self.arrivals_s), delays_s, self.bytes_on_air)


def measure(scenario: Scenario, probe: Probe) -> Carried | Flooded:
    if isinstance(probe.traffic, Pace):
        return carry(scenario, probe.traffic, probe.seed)
    flood = flood_settings(scenario, probe.traffic, probe.seed)
    is_tight = scenario.mote.board.ram_size < AMPLE_RAM
    flood = replace(flood, caches_keys=not (is_tight and flood.mode in SAFE_MODES))
    return _flooded(simulate(flood), Hardware.of(scenario))


def flood_settings(scenario: Scenario, mode: str, seed: int) -> FloodSettings:
    """Over a deployment's life, nearly every command comes from a user whom the nodes know."""
    hardware = Hardware.of(scenario)
    return FloodSettings(
        scenario.topology,
        mode,
        insecure=scenario.insecure,
        mote=hardware.mote,
        costs=hardware.settings.costs,
        warm=True,
        answers=True,
        loss=scenario.radio.loss,
        seed=seed,
        link=hardware.link,
    )


def _flooded(result: FloodResult, hardware: Hardware) -> Flooded:
    seconds = (node.seconds_to_end for node in result.per_node)
    return Flooded(
        [node.latency_s for node in result.per_node],
        result.traffic["bytes_sent"],
        [hardware.busy(own["transmit"], own["receive"], own["active"]) for own in seconds],
    )
