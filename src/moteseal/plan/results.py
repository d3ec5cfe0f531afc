"""What the planner found. `dataclasses.asdict` gives its JSON; all figures are in SI units."""

from dataclasses import dataclass

from moteseal.plan.diffusion import Diffusion
from moteseal.plan.fit import Fit

VERSION = 1

STATES = ("transmit", "receive", "compute", "listen", "sleep", "sense")
"""The keys of every `..._by_state_w`."""


@dataclass(frozen=True)
class Estimate:
    """A mean over the seeds, and its 95% confidence interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Service:
    """How well one kind of traffic is carried, while all nodes live."""

    delivery: Estimate  # the share of readings that reach the station, or of nodes that obey
    latency_s: Estimate | None  # of the mean reading, or the last node; None if nothing arrived
    bytes_on_air: Estimate  # by all nodes, for one command or one reading from each
    sent: int  # over all seeds: readings that were taken, or nodes that should have obeyed
    arrived: int  # those of them that were stored, or that obeyed
    slowest_s: float | None  # the longest that any of those took


@dataclass(frozen=True)
class NodeResult:
    power_w: float  # its mean draw while all nodes live, whatever it harvests
    parent: int | None  # the next node on its way to the station; None for a sink
    died_s: float | None  # None if it still lived at the partition
    command_s: float | None  # when it obeyed a command; None if it did not, or there are none


@dataclass(frozen=True)
class Batteries:
    """The share of the charge that is left at each time, among all nodes, until the partition."""

    times_s: list[float]
    lowest: list[float]
    median: list[float]
    highest: list[float]


@dataclass(frozen=True)
class TypicalRun:
    """The seed with the median time to the first dead node."""

    seed: int
    busiest: int  # the node that draws most
    busiest_by_state_w: dict[str, float]
    nodes: list[NodeResult]  # in the order of `Placement.nodes`
    batteries: Batteries


@dataclass(frozen=True)
class Candidate:
    name: str  # unique, such as "schnorr-p256, solo"
    suite: str | None  # None if nothing is signed
    bundled: bool  # whether relays fold BLS reports under one signature
    command_mode: str | None
    aggregated: bool
    safe: bool
    fit: Fit
    ruled_out: str | None  # why it cannot be recommended, in a few words
    first_death_s: Estimate  # `Plan.horizon_s` means that long or longer
    partition_s: Estimate  # until a living node has no path to the station, or none lives
    bytes_per_day: Estimate  # on the air, by all nodes
    duty_cycle: Estimate  # the share of the time that the mean node's radio is on
    services: dict[str, Service]  # those of "reports", "aggregates" and "commands" that there are
    mean_by_state_w: dict[str, float]  # over nodes and seeds
    typical: TypicalRun


@dataclass(frozen=True)
class Lever:
    """One change to the scenario, simulated for the recommended candidate."""

    change: str  # an imperative sentence
    first_death_s: float
    gain: float  # 0.25 is a quarter longer


@dataclass(frozen=True)
class Recommendation:
    """Plain text, which may hold names from the user's files."""

    candidate: str | None  # a `Candidate.name`; None if all are ruled out
    headline: str
    reasons: list[str]
    levers: list[Lever]  # what would lengthen life, most first
    cautions: list[str]


@dataclass(frozen=True)
class BreakEven:
    """From how many hops BLS takes less energy than ECDSA, on this board and radio."""

    shape: str  # "one signature", "aggregating chain" or "ternary tree"
    bls: str  # the suites' names
    ecdsa: str
    hops: int | None  # None if it never does


@dataclass(frozen=True)
class Place:
    name: str
    point_m: tuple[float, float, float]
    hops: int  # from the station


@dataclass(frozen=True)
class Placement:
    """Elsewhere, a node is its index in `nodes`."""

    nodes: list[Place]
    station_m: tuple[float, float, float]
    range_m: float
    more_sinks_m: list[tuple[float, float, float]]


@dataclass(frozen=True)
class Plan:
    version: int
    name: str
    setup: dict[str, str]  # what was planned for, in words: "Board", "Radio", "Battery" and so on
    seeds: int
    horizon_s: float  # no life is followed for longer
    recommendation: Recommendation
    candidates: list[Candidate]  # the recommended one, then by life; those ruled out come last
    layout: Placement  # under the name that scripts know
    diffusion: Diffusion | None  # None without commands, or where `notes` says why
    break_even: list[BreakEven]
    notes: list[str]
