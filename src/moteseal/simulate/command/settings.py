"""What to simulate."""

from collections.abc import Sequence
from dataclasses import dataclass

from moteseal.errors import InputError
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import MOTES, Mote
from moteseal.simulate.link import Link
from moteseal.simulate.topology import Topology

_MOST_RADIOS = 1000
_FASTEST_FORGER = 200  # frames a second, which fills the channel


@dataclass(frozen=True)
class FloodSettings:
    """Most fields are options of `moteseal simulate command` (docs/planning/simulators.md)."""

    topology: Topology
    mode: str = "solo"
    curve: str | None = None  # by default secp160r1 in the paper's modes, and p256 in ours
    insecure: bool = False
    tolerate: int = 1
    releasers: Sequence[str] | None = None
    mote: Mote = MOTES["micaz"]
    costs: UnitCosts | None = None  # by default, those measured for the mote
    warm: bool = False
    caches_keys: bool = True  # which the mote's image has no room for in 4 KB
    answers: bool = False  # whether nodes tell the station what they did
    standby: bool = False  # for another stack
    loss: float = 0.0
    forgers: int = 0
    forger_rate: float = 1.0
    captured: int = 0
    replays: int = 0
    reboots: int = 0
    seed: int = 0
    link: Link | None = None  # another stack's, in place of our sleeping link
    relays: Sequence[str] | None = None  # if given, all other nodes pass nothing of it on

    @property
    def unit_costs(self) -> UnitCosts:
        mote = self.mote.at_real_clock()
        return self.costs or UnitCosts.measured(mote, mote.board.command_speed)

    def __post_init__(self) -> None:
        if self.standby and self.link is None:
            raise InputError("a radio on the sleeping link cannot stand by")
        nodes = len(self.topology.names)
        for option, value, most in (
            ("tolerate", self.tolerate, 31),
            ("forgers", self.forgers, _MOST_RADIOS),
            ("replays", self.replays, _MOST_RADIOS),
            ("captured", self.captured, nodes - 1),
            ("reboots", self.reboots, nodes - self.captured),
        ):
            if not 0 <= value <= most:
                raise InputError(f"--{option} must be from 0 to {most}, not {value}")
        if not 0 < self.forger_rate <= _FASTEST_FORGER:
            raise InputError(f"--forger-rate must be above 0 and at most {_FASTEST_FORGER}")
