"""What the paper's second stage adds to its unit costs: whole verifications, and resting states."""

from collections.abc import Mapping
from dataclasses import dataclass

from moteseal.reproduce.benzaid.costs import AIR_S, CURVE, Prices
from moteseal.reproduce.benzaid.node import Packet
from moteseal.reproduce.motes import MICAZ
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import Mote, State


@dataclass(frozen=True)
class Verifications:
    """Seconds, with all that surrounds the multiplications. ECDSA's include the certificate."""

    ibs: float
    ibs_hinted: float
    ecdsa: float
    ecdsa_hinted: float

    def unit_costs(self) -> UnitCosts:
        """Shared out among the library's operations. All other work is free, as in the paper."""
        one_signature = self.ecdsa / 2
        free = UnitCosts(dict.fromkeys(UnitCosts.measured(MICAZ).seconds, 0.0))
        return free.replacing(
            {
                f"ibs-{CURVE}-make-hint-plainly": self.ibs - self.ibs_hinted,
                f"ibs-{CURVE}-verify-hinted": self.ibs_hinted,
                f"ecdsa-{CURVE}-verify": one_signature,
                f"ecdsa-{CURVE}-make-hint": self.ecdsa - self.ecdsa_hinted,
                f"ecdsa-{CURVE}-verify-hinted": self.ecdsa_hinted - one_signature,
            }
        )


@dataclass(frozen=True)
class StageCosts:
    simulation: Verifications  # section 7.3.1
    experiment: Verifications  # section 7.4.1
    air_s: Mapping[Packet, float]  # table 8
    idle_w: float  # table 6, as are the next two
    idle_cpu_w: float
    standby_w: float
    real_mote: Mote  # section 7.4
    battery_mah: float  # section 7.3.2, as is the next
    flat_volts: float

    def simulated_mote(self, prices: Prices) -> Mote:
        """Avrora's MICAz. Its radio stays on while it computes."""
        command_s = self.air_s[Packet.COMMAND]
        watts = {
            State.TRANSMIT: prices.send_j[Packet.COMMAND] / command_s,
            State.ACTIVE: self.idle_w - self.idle_cpu_w + prices.computing_w,
            State.RECEIVE: prices.receive_j[Packet.COMMAND] / command_s,
            State.STANDBY: self.standby_w,
            State.IDLE: self.idle_w,
        }
        return self.real_mote.drawing(watts)

    @property
    def usable_j(self) -> float:
        """Of one battery. The paper takes the energy left to be proportional to the voltage."""
        return 3.6 * self.battery_mah * (self.real_mote.volts - self.flat_volts)


STAGE_COSTS = StageCosts(
    simulation=Verifications(ibs=6.699, ibs_hinted=2.228, ecdsa=6.863, ecdsa_hinted=4.797),
    experiment=Verifications(ibs=6.69, ibs_hinted=2.2, ecdsa=6.869, ecdsa_hinted=4.72),
    air_s=AIR_S,
    idle_w=66.49e-3,
    idle_cpu_w=10.62e-3,
    standby_w=4.44e-3,
    real_mote=MICAZ,
    battery_mah=2450,
    flat_volts=2.1,
)
