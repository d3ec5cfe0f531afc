"""The hops at which BLS starts to beat ECDSA, with a scenario's board and radio."""

from moteseal.keys.suites import find_suite
from moteseal.plan.hardware import Hardware
from moteseal.plan.results import BreakEven
from moteseal.plan.scenario import Scenario
from moteseal.simulate.break_even import Signer, break_even
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import State


def crossovers(scenario: Scenario) -> list[BreakEven]:
    """Counts the signatures' own bytes, and what is drawn above a resting node."""
    hardware = Hardware.of(scenario)
    costs = UnitCosts.measured(hardware.mote)
    watts = hardware.mote.duty_cycled(hardware.idle_duty).watts
    extra_w = {state: max(0.0, watts(state) - watts(State.IDLE)) for state in State}
    moving_w = extra_w[State.TRANSMIT] + extra_w[State.RECEIVE]

    def hop(size: int) -> float:
        return 8 * size / hardware.bits_per_s * moving_w

    ecdsa, bls = find_suite("ecdsa"), find_suite("bls")
    found = break_even(*(Signer.of(s, costs, extra_w[State.ACTIVE], hop) for s in (ecdsa, bls)))
    shapes = {
        "one signature": found.single,
        "aggregating chain": found.chain,
        "ternary tree": found.tree,
    }
    return [BreakEven(shape, bls.name, ecdsa.name, hops) for shape, hops in shapes.items()]
