"""What another scheme, or bundles, would add to a run that signed with ECDSA.

Charging the difference to one run, and not simulating each, lets chance favour no scheme.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from moteseal.bench.footprints import MOTE, NO_COMMANDS, footprints
from moteseal.keys import DEFAULT_SUITE
from moteseal.native import lib
from moteseal.plan.collection import Carried
from moteseal.plan.fit import BUNDLE_BYTES
from moteseal.plan.hardware import Hardware
from moteseal.plan.options import Option
from moteseal.plan.pace import Pace
from moteseal.plan.scenario import Scenario
from moteseal.simulate.costs import UnitCosts
from moteseal.simulate.energy import Mote
from moteseal.simulate.mesh.work import unit_seconds


def as_signed_by(option: Option, scenario: Scenario, carried: Carried) -> Carried:
    hardware, suite = Hardware.of(scenario), option.suite or DEFAULT_SUITE
    costs = _costs(hardware.mote, option)
    own_units = unit_seconds(costs, hardware.mote)
    units = list(zip(own_units, carried.unit_seconds, strict=True))
    made = [usage.work[lib.MOTESEAL_SIM_SIGNATURE] for usage in carried.usages]
    signed_bytes = sum(usage.work[lib.MOTESEAL_SIM_SIGNED_BYTE] for usage in carried.usages)
    most, fold_s = 1, 0.0  # reports under one signature
    if option.bundled and signed_bytes:
        content = signed_bytes / sum(made) - DEFAULT_SUITE.signature_size
        most = max(1, int((BUNDLE_BYTES - suite.signature_size) / content))
        fold_s = costs.of({f"{suite.name}-fold": 1})
    signatures, extra = [], []  # that each node sends in a second, and their extra bytes
    for below in _subtrees(carried.parents):
        reports = sum(made[node] for node in below)
        signatures.append(reports * ceil(len(below) / most) / len(below))
        added = signatures[-1] * suite.signature_size - reports * DEFAULT_SUITE.signature_size
        extra.append(added / (1 - scenario.radio.loss))
    usages, byte_s = [], 8 / hardware.bits_per_s
    for node, usage in enumerate(carried.usages):
        children = [child for child, parent in enumerate(carried.parents) if parent == node]
        compute_s = sum(usage.work[unit] * (own - run) for unit, (own, run) in enumerate(units))
        compute_s += fold_s * sum(signatures[child] for child in children)
        received = sum(extra[child] for child in children)
        usages.append(usage + hardware.busy(extra[node] * byte_s, received * byte_s, compute_s))
    pace, arrivals = Pace.of(scenario, option.aggregated), dict(carried.arrivals)
    for each in (each for each in pace.streams if each.signed):
        own = arrivals[each.kind]
        more = sum(extra) * each.rows / pace.rows_per_s(True)
        arrivals[each.kind] = replace(own, bytes_on_air=own.bytes_on_air + more)
    total = carried.bytes_per_s + sum(extra)
    return replace(carried, usages=usages, bytes_per_s=total, arrivals=arrivals)


def _costs(mote: Mote, option: Option) -> UnitCosts:
    """With the option's signing in place of ECDSA's. Squeezing slows all schemes alike."""
    programs = (MOTE, NO_COMMANDS) if option.command_mode else (NO_COMMANDS,)
    images = (footprints()[mote.board.name, program, DEFAULT_SUITE.name] for program in programs)
    image = next((each for each in images if each.speed), None)
    costs, speed = UnitCosts.of_image(mote, image), image.speed if image else None
    ecdsa, own = (f"{suite.name}-sign" for suite in (DEFAULT_SUITE, option.suite or DEFAULT_SUITE))
    squeezing = costs.seconds[ecdsa] / UnitCosts.measured(mote, speed).seconds[ecdsa]
    signing_s = UnitCosts.measured(mote, option.fit.speed or speed).of({own: squeezing})
    return costs.replacing({ecdsa: signing_s})


def _subtrees(parents: Sequence[int | None]) -> list[set[int]]:
    """For each node, itself and those whose readings it relays."""
    below: list[set[int]] = [set() for _ in parents]
    for node in range(len(parents)):
        relay: int | None = node
        while relay is not None and node not in below[relay]:
            below[relay].add(node)
            relay = parents[relay]
    return below
