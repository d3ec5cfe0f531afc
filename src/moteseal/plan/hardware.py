"""A mote with the scenario's radio."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Self

from moteseal.plan.scenario import RadioKind, RadioSettings, Scenario
from moteseal.simulate.energy import Mote
from moteseal.simulate.link import BITS_PER_S, Link, as_settings
from moteseal.simulate.mesh.settings import Settings
from moteseal.simulate.mesh.usage import Usage

_METRES_PER_S: dict[RadioKind, float] = {"802.15.4": math.inf, "acoustic": 1500.0}
_DEFAULTS: dict[RadioKind, RadioSettings] = {
    "802.15.4": RadioSettings(),  # the mote's own
    "acoustic": RadioSettings(bits_per_s=1000, transmit_w=10.0, receive_w=0.2, listen_w=0.003),
}


@dataclass(frozen=True)
class Hardware:
    link: Link | None  # None for our sleeping link
    mote: Mote
    range_m: float

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        radio = scenario.radio
        given = {name: value for name, value in asdict(radio).items() if value is not None}
        radio = replace(_DEFAULTS[radio.kind], **given)
        mote = scenario.mote.at_real_clock()
        mote = mote.with_radio(radio.transmit_w, radio.receive_w, radio.listen_w)
        duty = radio.duty_cycle or 1.0
        wake_s = radio.wake_interval_s if duty < 1 else 0.0
        link = Link(radio.bits_per_s or BITS_PER_S, _METRES_PER_S[radio.kind], wake_s, duty)
        return cls(None if radio.is_ours else link, mote, scenario.topology.range_m)

    @cached_property
    def settings(self) -> Settings:
        """Of a mesh of these motes, with the shipped image."""
        return Settings.of_image(self.mote, answers=True, **as_settings(self.link, self.range_m))

    @property
    def bits_per_s(self) -> float:
        return self.link.bits_per_s if self.link else BITS_PER_S

    @property
    def idle_duty(self) -> float:
        """The share of the time between frames for which another stack listens."""
        return self.link.duty_cycle if self.link else 0.0

    def busy(self, transmit_s: float, receive_s: float, compute_s: float) -> Usage:
        """To add to a node's usage. Its frames take the place of listening."""
        on_air_s = transmit_s + receive_s
        seconds = {"transmit": transmit_s, "receive": receive_s, "compute": compute_s}
        seconds |= {"listen": -self.idle_duty * on_air_s, "processor": on_air_s + compute_s}
        return Usage(0.0, seconds)
