"""A made-up plan, for testing what presents one without simulating it."""

from moteseal.plan import results
from moteseal.plan.diffusion import Choice, Diffusion
from moteseal.plan.fit import Fit

DAY_S = 86_400.0


def about(mean):
    return results.Estimate(mean, mean * 0.96, mean * 1.04)


def made_up_candidate(name, days, nodes, ruled_out=None):
    watts = dict(zip(results.STATES, (3e-4, 4e-5, 2e-5, 6e-4, 1.5e-5, 1e-5), strict=True))
    life_s, steps = days * DAY_S, [step / 10 for step in range(11)]
    batteries = results.Batteries(
        [life_s * step for step in steps],
        *([1 - step * rate for step in steps] for rate in (1.0, 0.7, 0.5)),
    )
    each = [
        results.NodeResult(1e-3 / (1 + n / 4), n - 1 if n else None, None if n else life_s, 1.0 + n)
        for n in range(nodes)
    ]
    services = {
        "reports": results.Service(about(0.95), about(0.6), about(9000), 100, 95, 0.9),
        "commands": results.Service(about(0.96), about(7.0), about(8000), 25, 24, 8.0),
    }
    return results.Candidate(
        name=f"{name}, solo",
        suite=name,
        bundled=False,
        command_mode="solo",
        aggregated=False,
        safe=True,
        fit=Fit(not ruled_out, "Made up.", 2, 44_000, 46_592, 5000, 10_240, True),
        ruled_out=ruled_out,
        first_death_s=about(life_s),
        partition_s=about(life_s),
        bytes_per_day=about(1.3e6),
        duty_cycle=about(0.003),
        services=services,
        mean_by_state_w=watts,
        typical=results.TypicalRun(0, 0, watts, each, batteries),
    )


def made_up_plan(name="Made up", nodes=("1", "2", "3", "4")):
    """The nodes stand in a chain."""
    candidates = [
        made_up_candidate("schnorr-p256", 240, len(nodes)),
        made_up_candidate("ecdsa-p256", 210, len(nodes)),
        made_up_candidate("bls-bls12-381", 190, len(nodes), "does not fit the chip"),
    ]
    solo = Choice("solo", "solo", True, [], list(nodes), 0, 0.4, 5.0, 0.5, 7.0, 1.0)
    places = [results.Place(node, (10.0 * n, 0.0, 0.0), n + 1) for n, node in enumerate(nodes)]
    return results.Plan(
        version=results.VERSION,
        name=name,
        setup={"Board": "telosb (msp430)", "Reports": "16 bytes every 10 min"},
        seeds=5,
        horizon_s=7305 * DAY_S,
        recommendation=results.Recommendation(
            candidates[0].name,
            "Sign reports with schnorr-p256, and take commands in solo mode.",
            [f"The first battery runs out after 240 days, at node {nodes[0]}."],
            [results.Lever("Send reports every 20 min.", 300 * DAY_S, 0.25)],
            ["All figures are made up."],
        ),
        candidates=candidates,
        layout=results.Placement(places, (-10.0, 0.0, 0.0), 10.0, [(45.0, 0.0, 0.0)]),
        diffusion=Diffusion("p256", [solo]),
        break_even=[
            results.BreakEven("one signature", "bls-bls12-381", "ecdsa-p256", None),
            results.BreakEven("aggregating chain", "bls-bls12-381", "ecdsa-p256", 40),
        ],
        notes=[],
    )
