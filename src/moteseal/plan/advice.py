"""The recommendation, in words."""

from collections.abc import Iterator, Sequence

from moteseal.boards.motes import has_radio
from moteseal.plan.life import HORIZON_S
from moteseal.plan.options import Option
from moteseal.plan.ranking import NEGLIGIBLE, Ranking, life_s, outlives
from moteseal.plan.results import Candidate, Estimate, Lever, Recommendation
from moteseal.plan.scenario import Scenario
from moteseal.plan.study import Finding
from moteseal.plan.words import PERCENT, POWER, TIME, say

_GOOD_DELIVERY = 0.95
_SHELF_LIFE_S = HORIZON_S / 4
_COMMAND_REFILL_S = 15.0  # in which a node earns one verification
_NAMED_TIES = 3

_SPENT_ON = {
    "transmit": "transmitting",
    "receive": "receiving",
    "compute": "cryptography",
    "listen": "listening to an idle channel",
    "sleep": "sleeping",
    "sense": "its sensors",
}
_SCHEMES = {
    "ecdsa": "ECDSA is the default, and any COSE or X.509 tool can check it.",
    "schnorr": "Schnorr's signatures are shorter and cheaper than ECDSA's, but only moteseal"
    " checks them.",
    "bls": "BLS is slow to sign, but its signatures are shorter than ECDSA's.",
    "zss": "ZSS's signatures are shorter than ECDSA's, but only moteseal checks them.",
}


def recommend(scenario: Scenario, ranking: Ranking, levers: list[Lever]) -> Recommendation:
    if (chosen := ranking.chosen) is None:
        headline = "None of the candidates suits this network."
        return Recommendation(None, headline, list(_obstacles(ranking.findings)), [], [])
    reasons = [
        _life(scenario, chosen.candidate),
        *_comparison(chosen, ranking),
        _spending(scenario, chosen.candidate),
        _carrying(chosen.candidate),
        *_setting_up(chosen.option),
    ]
    cautions = list(_cautions(scenario, chosen, ranking))
    return Recommendation(chosen.option.name, _headline(chosen.option), reasons, levers, cautions)


def _headline(option: Option) -> str:
    steps = []
    if option.suite:
        steps.append(f"sign reports with {option.suite.name}")
    if option.aggregated:
        steps.append("aggregate readings at each relay")
    if option.command_mode:
        steps.append(f"take commands in {option.command_mode} mode")
    sentence = _listed(steps)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _listed(items: Sequence[str]) -> str:
    return " and ".join(part for part in (", ".join(items[:-1]), items[-1]) if part)


def _span(life: Estimate) -> str:
    mean, low, high = (say(value, TIME) for value in (life.mean, life.low, life.high))
    return mean if low == high else f"{mean} (95% interval: {low} to {high})"


def _life(scenario: Scenario, candidate: Candidate) -> str:
    first, partition, horizon = candidate.first_death_s, candidate.partition_s, say(HORIZON_S, TIME)
    if first.low >= HORIZON_S:
        return f"No battery runs out within {horizon}, which is as far as the planner looks."
    if partition.low >= HORIZON_S:
        after = f"The rest stay in touch with the station for over {horizon}."
    elif say(partition.mean, TIME) == say(first.mean, TIME):
        alone = len(scenario.topology.names) == 1
        after = "" if alone else "The network then breaks up at once."
    else:
        after = f"The network breaks up after {_span(partition)}."
    return f"The first battery runs out after {_span(first)}. {after}".strip()


def _comparison(chosen: Finding, ranking: Ranking) -> Iterator[str]:
    others = [finding for finding in ranking.findings if finding is not chosen]
    if ties := [f'"{tie.option.name}"' for tie in ranking.ties]:
        if len(ties) > _NAMED_TIES:
            ties[_NAMED_TIES - 1 :] = [f"{len(ties) - _NAMED_TIES + 1} others"]
        yield (
            f"{_listed(ties)} would last as long, to within {say(NEGLIGIBLE, PERCENT)}."
            " This choice is the simplest of them."
        )
    tied = {tie.option.name for tie in ranking.ties}
    rivals = (f for f in others if f.candidate.ruled_out is None and f.option.name not in tied)
    if rival := next((f for f in rivals if life_s(f) < life_s(chosen)), None):
        place = "the best of the rest" if tied else "the next best"
        doubt = " That lead is within its confidence interval; more seeds would settle it."
        yield (
            f'It lasts {_lead(chosen, rival)} than "{rival.option.name}", {place}.'
            + ("" if outlives(chosen, rival) else doubt)
        )
    better = [finding for finding in others if outlives(finding, chosen)]
    if best := max((f for f in better if f.option.safe), key=life_s, default=None):
        objection = best.candidate.ruled_out
        yield f'"{best.option.name}" would last {_lead(best, chosen)}, but it {objection}.'
    if best := max((f for f in better if not f.option.safe), key=life_s, default=None):
        yield f'"{best.option.name}" would last {_lead(best, chosen)}, but it is not safe.'


def _lead(one: Finding, other: Finding) -> str:
    at_least = "at least " if life_s(one) >= HORIZON_S else ""
    return f"{at_least}{max(0.001, life_s(one) / life_s(other) - 1):,.1%} longer"


def _spending(scenario: Scenario, candidate: Candidate) -> str:
    watts = candidate.typical.busiest_by_state_w
    total_w, most = sum(watts.values()), max(watts, key=watts.__getitem__)
    shares = [
        f"{_share(watts[state] / total_w)} goes on {_SPENT_ON[state]}"
        for state in dict.fromkeys((most, "compute"))
    ]
    name = scenario.topology.names[candidate.typical.busiest]
    return f"Node {name} draws most, {say(total_w, POWER)}. Of that, {_listed(shares)}."


def _carrying(candidate: Candidate) -> str:
    sentences = [f"The mean radio is on for {say(candidate.duty_cycle.mean, PERCENT)} of the time."]
    readings = [service for kind, service in candidate.services.items() if kind != "commands"]
    if sent := sum(service.sent for service in readings):
        stored = sum(service.arrived for service in readings)
        count = f"all {sent:,}" if stored == sent else f"{stored:,} of the {sent:,}"
        sentences.append(f"The station stored {count} simulated readings.")
    commands = candidate.services.get("commands")
    if commands and commands.slowest_s is not None and commands.arrived == commands.sent:
        sentences.append(f"Each command reached every node within {say(commands.slowest_s, TIME)}.")
    return " ".join(sentences)


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _setting_up(option: Option) -> Iterator[str]:
    if suite := option.suite:
        command = f"moteseal fleet add NAME --scheme {suite.scheme}"
        yield f"{_SCHEMES[suite.scheme]} Add each node with `{command}`."
    if option.aggregated:
        yield "Aggregated readings are encrypted, and only the station can read and check them."
    if option.command_mode:
        yield "In solo mode, each node checks every command for itself."


def _cautions(scenario: Scenario, chosen: Finding, ranking: Ranking) -> Iterator[str]:
    candidate = chosen.candidate
    for kind, service in candidate.services.items():
        if service.delivery.mean < _GOOD_DELIVERY:
            yield (
                f"Only {say(service.delivery.mean, PERCENT)} of {kind} arrive. Less traffic, more"
                " sinks or better links would raise that."
            )
    if scenario.commands:
        flood_s = candidate.services["commands"].latency_s
        least_s = max(_COMMAND_REFILL_S, flood_s.high if flood_s else 0.0)
        if scenario.commands.every_s < least_s:
            yield f"Commands less than {say(least_s, TIME)} apart will be lost. Send fewer."
    if not scenario.radio.is_ours:
        yield "This plan is for a radio and a stack of your own, with moteseal/mote.h on top."
    elif not has_radio(scenario.mote.board):
        yield f"moteseal has no radio driver for the {scenario.mote.name}, so you must provide one."
    if scenario.radio.kind == "acoustic":
        yield "The mesh's timers were made for radio, and have not been tried with a modem."
    if life_s(chosen) > _SHELF_LIFE_S:
        yield "Batteries also age and leak, which is not modelled. Check their shelf life."
    yield (
        "All figures are simulated. `moteseal firmware` builds the image. Try a few motes before"
        " you buy many."
    )


def _obstacles(findings: Sequence[Finding]) -> Iterator[str]:
    """One sentence for each reason, with what to do about it."""
    by_reason: dict[str, list[Finding]] = {}
    for finding in findings:
        by_reason.setdefault(finding.candidate.ruled_out or "", []).append(finding)
    for reason, (first, *rest) in by_reason.items():
        if not first.option.fit.fits:
            without = ", or leave commands out" * bool(first.option.command_mode)
            remedy = f"{first.option.fit.reason} Choose another board or other candidates{without}."
        elif not first.option.safe:
            remedy = "Add a safe choice to the candidates."
        elif not first.option.fit.shipped:
            remedy = f"{first.option.fit.reason} Add other candidates."
        else:
            remedy = "Send less often, or add sinks, or use a faster or better radio."
        likewise = f" So it is with {len(rest)} more." if rest else ""
        yield f'"{first.option.name}" {reason}.{likewise} {remedy}'
