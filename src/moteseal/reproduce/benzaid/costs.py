"""The paper's unit costs on the MICAz, from each of its three studies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from moteseal.reproduce.benzaid.lockstep import Tally
from moteseal.reproduce.benzaid.node import Packet
from moteseal.reproduce.motes import MICAZ
from moteseal.simulate.costs import UnitCosts, command_operations
from moteseal.simulate.energy import Mote, State

CURVE = "secp160r1"  # the nearest of ours to the paper's 168-bit curve

# The scalar multiplications that the paper counts for each operation of the library.
MULTIPLICATIONS = {
    f"ibs-{CURVE}-make-hint-plainly": 2,  # hR and hcP0
    f"ibs-{CURVE}-verify-hinted": 1,  # zP
    f"ecdsa-{CURVE}-verify": 2,
    f"ecdsa-{CURVE}-make-hint": 1,
    f"ecdsa-{CURVE}-verify-hinted": 1,
}


@dataclass(frozen=True)
class Prices:
    """The first stage charges computing, sending and receiving, and nothing else."""

    operations: UnitCosts
    computing_w: float
    send_j: Mapping[Packet, float]
    receive_j: Mapping[Packet, float]

    def measured(self) -> Self:
        """The same power and packets, with the times recorded for the library."""
        return replace(self, operations=UnitCosts.measured(MICAZ))

    def computing_j(self, tally: Tally) -> float:
        return self.computing_w * self.operations.of(tally.all_work)

    def radio_j(self, tally: Tally) -> float:
        return sum(
            tally.sent[packet] * self.send_j[packet]
            + tally.received[packet] * self.receive_j[packet]
            for packet in Packet
        )

    def total_j(self, tally: Tally) -> float:
        return self.computing_j(tally) + self.radio_j(tally)


def multiplying_in(seconds: float) -> UnitCosts:
    operations = command_operations(CURVE)
    return UnitCosts({op: MULTIPLICATIONS.get(op, 0) * seconds for op in operations})


def _timed(mote: Mote, multiplication_s: float, air_s: Mapping[Packet, float]) -> Prices:
    return Prices(
        multiplying_in(multiplication_s),
        mote.watts(State.ACTIVE),
        send_j={packet: mote.watts(State.TRANSMIT) * air_s[packet] for packet in Packet},
        receive_j={packet: mote.watts(State.RECEIVE) * air_s[packet] for packet in Packet},
    )


_DATA_SHEET = replace(  # section 7.2
    MICAZ, milliamps={State.ACTIVE: 8.0, State.RECEIVE: 19.7, State.TRANSMIT: 17.4}
)
_FULL_PACKET_S = 128 * 8 / 250_000
AIR_S = {Packet.COMMAND: 3.552e-3, Packet.HINT: 2.208e-3, Packet.CERTIFICATE: 3.232e-3}  # table 8


def _with_certificate(command_j: float, hint_j: float) -> dict[Packet, float]:
    """Section 7.3.1 gives no energy for a certificate, so it is interpolated by air time."""
    command_s, hint_s = AIR_S[Packet.COMMAND], AIR_S[Packet.HINT]
    share = (AIR_S[Packet.CERTIFICATE] - hint_s) / (command_s - hint_s)
    certificate_j = hint_j + share * (command_j - hint_j)
    return {Packet.COMMAND: command_j, Packet.HINT: hint_j, Packet.CERTIFICATE: certificate_j}


@dataclass(frozen=True)
class PaperCosts:
    theory: Prices  # section 7.2
    simulation: Prices  # section 7.3.1
    experiment: Prices  # section 7.4.1


PAPER_COSTS = PaperCosts(
    theory=_timed(_DATA_SHEET, 0.81, dict.fromkeys(Packet, _FULL_PACKET_S)),
    simulation=Prices(
        multiplying_in(1.958),
        computing_w=51.795e-3 / 1.958,
        send_j=_with_certificate(491.4e-6, 387.1e-6),
        receive_j=_with_certificate(598e-6, 467e-6),
    ),
    experiment=_timed(MICAZ, 1.95, AIR_S),
)
