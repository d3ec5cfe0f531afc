"""What to simulate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from moteseal.errors import InputError
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import MOTES, Mote
from moteseal.simulate.mesh.settings import MOST_DRIFT_PPM, Settings
from moteseal.simulate.topology import Topology
from moteseal.tables.readings import Sample

MOST_SLEEPERS, MOST_SAMPLES_PER_S = 200, 2  # for each sink

_MOST_REBOOTS = 1_000_000
_DAY_S = 86_400


@dataclass(frozen=True)
class Scenario:
    """The options of `moteseal simulate aggregate`, which docs/planning/simulators.md lists."""

    samples: Sequence[Sample]
    topology: Topology  # has every node of the samples
    resolution: Decimal | None = None  # by default, each column's last digit
    mote: Mote = MOTES["micaz"]
    costs: UnitCosts | None = None  # by default, those measured for the mote
    battery_j: float = 27_000.0
    period_s: float | None = None  # by default, the file's own
    always_on: bool = False  # in place of the sleeping link
    loss: float = 0.0
    duplicates: float = 0.0
    reorder: float = 0.0
    drift_ppm: float = 0.0
    outage_s: float = 0.0
    reboots: int = 0
    dead_relays: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        for option, value, most in (
            ("loss", self.loss, 1),
            ("duplicates", self.duplicates, 1),
            ("reorder", self.reorder, 1),
            ("reboots", self.reboots, _MOST_REBOOTS),
            ("drift", self.drift_ppm, MOST_DRIFT_PPM),
            ("outage", self.outage_s, 7 * _DAY_S),
            ("dead-relays", self.dead_relays, len(self.topology.names) - 1),
        ):
            if not 0 <= value <= most:
                raise InputError(f"--{option} must be from 0 to {most:,}, not {value}")
        if self.resolution is not None and not (
            self.resolution.is_finite() and self.resolution > 0
        ):
            raise InputError(f"--resolution must be a number above 0, not {self.resolution}")
        if not 0 < self.battery_j < math.inf:
            raise InputError(f"--battery must be a number above 0, not {self.battery_j}")
        if self.period_s is not None and not 1 <= self.period_s <= _DAY_S:
            raise InputError(f"--period must be from 1 to {_DAY_S:,}, not {self.period_s}")
        if not self.samples:
            raise InputError("there are no readings to simulate")
        if unplaced := {sample.node for sample in self.samples} - set(self.topology.names):
            raise InputError(f"node {min(unplaced)!r} has readings but no position")

    def suits_sleepers(self, period_s: float) -> bool:
        """Whether one sink on the sleeping link can serve these nodes."""
        samples_per_s = len({sample.node for sample in self.samples}) / period_s
        return len(self.topology.names) <= MOST_SLEEPERS and samples_per_s <= MOST_SAMPLES_PER_S

    def settings(self, period_s: float) -> Settings:
        settings = Settings.of_image(
            self.mote,
            period_s=round(period_s, 3),
            sleeps=not self.always_on and self.suits_sleepers(period_s),
            loss=self.loss,
            duplicates=self.duplicates,
            drift_ppm=self.drift_ppm,
            seed=self.seed,
        )
        return replace(settings, costs=self.costs or settings.costs)
