"""Where the motes of the demo's mesh stand, and the channels that carry their rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from moteseal.aggregate.channels import Channel, derive_channels
from moteseal.boards.radio import Radio
from moteseal.demo.compacting import channel_for, rounded
from moteseal.demo.greenhouse import CHANNELS, PLACES, generate_day
from moteseal.demo.workload import Job, Workload, make_workload
from moteseal.errors import InputError
from moteseal.mesh.membership import check_channels
from moteseal.report import Reading
from moteseal.tables.positions import Point
from moteseal.tables.table import quoted

_SPACING_M = 10.0


@dataclass(frozen=True)
class MeshPlan:
    points: Mapping[str, Point]  # by the name on the wire; the sink stands by the first
    range_m: float
    channels: Sequence[Channel]
    jobs: Sequence[Job]  # with values that the channels carry exactly


def plan_greenhouse(workload: Workload) -> MeshPlan:
    """In a line, where each hears only the next."""
    points = {name: (_SPACING_M * at, 0.0, 0.0) for at, name in enumerate(workload.nodes)}
    return MeshPlan(points, _SPACING_M, CHANNELS, workload.jobs)


def plan_live_greenhouse() -> MeshPlan:
    points = {name: (_SPACING_M * x, _SPACING_M * y, 0.0) for name, (x, y) in PLACES.items()}
    return MeshPlan(points, 1.5 * _SPACING_M, CHANNELS, make_workload(generate_day(), None).jobs)


def on_a_grid(names: Sequence[str]) -> tuple[dict[str, Point], float]:
    """Their points, and a range at which each hears the eight around it."""
    places = (divmod(at, math.isqrt(len(names))) for at in range(len(names)))
    points = [(_SPACING_M * x, _SPACING_M * y, 0.0) for x, y in places]
    return dict(zip(names, points, strict=True)), 1.5 * _SPACING_M


def plan_mesh(
    workload: Workload, points: Mapping[str, Point], range_m: float, note: Callable[[str], None]
) -> MeshPlan:
    """`points` has the files' own names. A node with a position and no rows only relays."""
    if lacking := [own for own in workload.nodes.values() if own not in points]:
        raise InputError(f"--positions has no node named {quoted(lacking[0])}")
    Radio(range_m).require_connected(points)
    series: dict[str, list[Reading]] = {}
    for job in workload.jobs:
        for reading in job.readings:
            series.setdefault(reading.name, []).append(reading)
    steps = {name: channel_for(readings) for name, readings in series.items()}
    try:
        jobs = [
            replace(job, readings=tuple(rounded(each, steps[each.name]) for each in job.readings))
            for job in workload.jobs
        ]
        channels = derive_channels(
            ({each.name: each.value for each in job.readings} for job in jobs),
            {name: Decimal(1).scaleb(step.exponent) for name, step in steps.items()},
        )
        check_channels(channels)
    except InputError as error:
        raise InputError(f"the rows do not fit a mesh: {error}; --ignore leaves one out") from None
    if jobs != list(workload.jobs):
        note("a mesh has 32 bits for a value, so some are rounded by under a millionth")
    names = {own: name for name, own in workload.nodes.items()}
    return MeshPlan({names[own]: point for own, point in points.items()}, range_m, channels, jobs)
