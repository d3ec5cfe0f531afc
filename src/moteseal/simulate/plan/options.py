"""The combinations of scheme, command mode and aggregation that a scenario leaves open."""

from dataclasses import dataclass
from itertools import product

from moteseal.keys.suites import SUITES, Suite
from moteseal.simulate.command.choice import PAPER_MODES, SAFE_MODES
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.plan.fit import Fit, fit
from moteseal.simulate.plan.messages import Carrier
from moteseal.simulate.plan.scenario import Scenario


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

    @property
    def ready(self) -> bool:
        """Whether firmware is shipped for it. Bundles count, as one call in the user's relay."""
        return not self.aggregated or (self.suite is None and self.command_mode is None)

    def carriers(self, scenario: Scenario) -> dict[str, Carrier]:
        carriers = {}
        if reports := scenario.reports:
            size = reports.payload_bytes
            carriers["reports"] = Carrier(reports.every_s, self.suite, size, self.bundled)
        if aggregates := scenario.aggregates:
            signed = Carrier(aggregates.every_s, self.suite, bundled=self.bundled)
            carriers["aggregates"] = Carrier(signed.every_s, None) if self.aggregated else signed
        return carriers


def list_options(scenario: Scenario) -> list[Option]:
    """The simplest and most widely understood come first, which settles ties."""
    wanted, insecure = scenario.candidates, scenario.insecure
    known = UnitCosts.measured(scenario.mote).seconds
    relayed = max(scenario.topology.hops().values()) > 1
    signings: list[tuple[Suite | None, bool]] = []
    for suite in SUITES:
        if suite in wanted.suites if wanted.suites else suite.safe or insecure:
            signings.append((suite, False))
            signings += [(suite, True)] * (relayed and f"{suite.name}-fold" in known)
    asked = wanted.command_modes or (SAFE_MODES | PAPER_MODES if insecure else SAFE_MODES)
    modes = [mode for mode in SAFE_MODES | PAPER_MODES if mode in asked]
    ways = sorted(wanted.aggregation or (False, True)) if scenario.aggregates else [False]
    options = []
    for aggregated in ways:
        signs = scenario.reports or (scenario.aggregates and not aggregated)
        for mode, (signing, bundled) in product(
            modes if scenario.commands else [None], signings if signs else [(None, False)]
        ):
            room = fit(scenario.mote.board, signing, mode, aggregated, bundled)
            options.append(Option(signing, bundled, mode, aggregated, room))
    return options
