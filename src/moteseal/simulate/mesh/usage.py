"""What a node has done so far, in a form that can be subtracted, added and scaled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from operator import add, sub
from typing import Self

from moteseal.native import lib
from moteseal.simulate.mesh import work
from moteseal.simulate.mesh.network import Network
from moteseal.simulate.mesh.settings import Settings


@dataclass(frozen=True)
class Usage:
    elapsed_s: float
    seconds: dict[str, float]  # as `Network.seconds` names them, and "beacons" within "transmit"
    work: Mapping[int, float] = field(default_factory=dict)  # by moteseal_sim_unit
    traffic: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, network: Network, index: int) -> Self:
        tally = network.nodes[index].tally
        traffic = {
            "frames_sent": tally.frames,
            "bytes_sent": tally.bytes,
            "frames_received": tally.received,
            "frames_collided": tally.collided,
            "frames_lost": tally.lost,
        }
        seconds = network.seconds(index)
        seconds["beacons"] = tally.traffic_us[lib.MOTESEAL_SIM_BEACONS] / 1e6
        return cls(network.now_s, seconds, dict(enumerate(tally.work)), traffic)

    def joules(self, settings: Settings) -> dict[str, float]:
        """By cause, with listening and sleeping."""
        resting = work.resting_joules(settings, self.seconds, self.elapsed_s)
        return work.joules(settings.mote, self.seconds) | resting

    @property
    def radio_s(self) -> float:
        return sum(self.seconds[state] for state in ("transmit", "receive", "listen"))

    def __add__(self, other: "Usage") -> "Usage":
        return self._with(other, add)

    def __sub__(self, other: "Usage") -> "Usage":
        return self._with(other, sub)

    def __mul__(self, factor: float) -> "Usage":
        return self._with(self, lambda own, _: own * factor)

    def _with(self, other: "Usage", join: Callable[[float, float], float]) -> "Usage":
        return Usage(
            join(self.elapsed_s, other.elapsed_s),
            {key: join(own, other.seconds.get(key, 0)) for key, own in self.seconds.items()},
            {key: join(own, other.work.get(key, 0)) for key, own in self.work.items()},
            {key: join(own, other.traffic.get(key, 0)) for key, own in self.traffic.items()},
        )
