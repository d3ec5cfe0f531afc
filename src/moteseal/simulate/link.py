"""The sizes and times of IEEE 802.15.4 at 2.4 GHz, and of slower links that follow its rules."""

import math
from dataclasses import dataclass
from typing import Any

from moteseal.native import lib

BITS_PER_S = 250_000
SYMBOL_S = 16e-6
BYTE_S = 2 * SYMBOL_S
PHY_BYTES = 6  # preamble, delimiter and length
MAC_BYTES = 11  # a header with short addresses, and the checksum

BACKOFF_S = 20 * SYMBOL_S
TURNAROUND_S = 12 * SYMBOL_S
BACKOFF_EXPONENTS = (3, 4, 5, 5, 5)  # the defaults of macMinBE, macMaxBE and macMaxCSMABackoffs
_TICKS_PER_S = 1024


def air_time(size: int) -> float:
    """Of a frame with `size` bytes of MAC payload."""
    return (PHY_BYTES + MAC_BYTES + size) * BYTE_S


@dataclass(frozen=True)
class Link:
    """Another stack's link: 802.15.4's frames and access rules, at any bit rate and in any medium.

    If receivers sleep, a sender repeats each frame for up to `wake_s`.
    """

    bits_per_s: float = BITS_PER_S
    metres_per_s: float = math.inf
    wake_s: float = 0.0
    duty_cycle: float = 1.0  # the share of the time that an idle receiver listens

    @property
    def slowness(self) -> float:
        """By which the standard's times are multiplied."""
        return BITS_PER_S / self.bits_per_s

    def air_time(self, size: int) -> float:
        return air_time(size) * self.slowness

    def slot_s(self, range_m: float) -> float:
        """Long enough to hear a neighbour who chose an earlier slot, and to outwait repeats."""
        return BACKOFF_S * self.slowness + range_m / self.metres_per_s + self.wake_s / 4


def waking_s(link: Link | None) -> float:
    """For how long a broadcast is repeated, on that link or else on our sleeping one."""
    return link.wake_s if link else float(lib.MOTESEAL_RADIO_PERIOD / _TICKS_PER_S)


def broadcast_s(link: Link | None, size: int) -> float:
    return waking_s(link) + (link or Link()).air_time(size)


def as_settings(link: Link | None, range_m: float) -> dict[str, Any]:
    """The fields of a mesh's `Settings` for that link, or else for our sleeping one."""
    if link is None:
        return {"sleeps": True}
    timing = {"bits_per_s": link.bits_per_s, "delay_s": range_m / link.metres_per_s}
    return {"sleeps": False, "duty_cycle": link.duty_cycle, "wake_s": link.wake_s, **timing}
