"""The combinations of scheme, command mode and aggregation that a scenario leaves open."""

from dataclasses import dataclass
from itertools import product

from moteseal.keys.suites import SUITES, Suite
from moteseal.plan.fit import Fit, fit
from moteseal.plan.scenario import Scenario
from moteseal.simulate.command.choice import PAPER_MODES, SAFE_MODES
from moteseal.simulate.costs import UnitCosts, command_operations
from moteseal.simulate.energy import Mote
from moteseal.simulate.topology import Topology

_ENHANCED_NEIGHBOURS = 4  # the paper's equation 5, to withstand one captured node


@dataclass(frozen=True)
class Option:
    suite: Suite | None
    bundled: bool
    command_mode: str | None
    aggregated: bool
    fit: Fit

    @property
    def name(self) -> str:
        signing = self.suite and self.suite.name + " bundled" * self.bundled
        parts = (signing, self.command_mode, "aggregated" * self.aggregated)
        return ", ".join(part for part in parts if part)

    @property
    def safe(self) -> bool:
        return (self.suite is None or self.suite.safe) and self.command_mode not in PAPER_MODES


def list_options(scenario: Scenario) -> list[Option]:
    """The simplest and most widely understood come first, which settles ties."""
    wanted, modes = scenario.candidates, _modes(scenario)
    ways = sorted(wanted.aggregation or (False, True)) if scenario.aggregates else [False]
    options = []
    for aggregated in ways:
        signs = scenario.reports or (scenario.aggregates and not aggregated)
        signings = _signings(scenario) if signs else [(None, False)]
        for mode, (signing, bundled) in product(modes, signings):
            # A weak choice that nobody named is shown once, not in every combination.
            if (
                mode in PAPER_MODES
                and not wanted.command_modes
                and (signing, bundled) != signings[0]
            ):
                continue
            if signing and not signing.safe and not wanted.suites and mode != modes[0]:
                continue
            room = fit(scenario.mote.board, signing, mode, bundled)
            options.append(Option(signing, bundled, mode, aggregated, room))
    return options


def suite_obstacle(suite: Suite, mote: Mote) -> str | None:
    """Why it cannot be simulated, as the rest of a sentence."""
    return _unmeasured([f"{suite.name}-sign"], mote)


def mode_obstacle(mode: str, mote: Mote, topology: Topology) -> str | None:
    """Why it cannot be simulated, as the rest of a sentence."""
    if mode == "paper-enhanced" and max(map(len, topology.neighbours)) < _ENHANCED_NEIGHBOURS:
        return f"needs a node with {_ENHANCED_NEIGHBOURS} neighbours"
    return _unmeasured(command_operations("secp160r1"), mote) if mode in PAPER_MODES else None


def _unmeasured(needed: list[str], mote: Mote) -> str | None:
    known = UnitCosts.measured(mote).seconds
    return None if all(op in known for op in needed) else f"is not measured on the {mote.name}"


def _signings(scenario: Scenario) -> list[tuple[Suite | None, bool]]:
    """Each suite, and whether relays bundle its reports."""
    known = UnitCosts.measured(scenario.mote).seconds
    asked = scenario.candidates.suites or [
        suite
        for suite in SUITES
        if (suite.safe or scenario.insecure) and not suite_obstacle(suite, scenario.mote)
    ]
    relayed = max(scenario.topology.hops().values()) > 1
    return [
        (suite, bundled)
        for suite, bundled in product(SUITES, (False, True))
        if suite in asked and (not bundled or (relayed and f"{suite.name}-fold" in known))
    ]


def _modes(scenario: Scenario) -> list[str | None]:
    if scenario.commands is None:
        return [None]
    asked = scenario.candidates.command_modes or [
        mode
        for mode in (SAFE_MODES | PAPER_MODES if scenario.insecure else SAFE_MODES)
        if not mode_obstacle(mode, scenario.mote, scenario.topology)
    ]
    return [mode for mode in SAFE_MODES | PAPER_MODES if mode in asked]
