"""Has a node sign each sample, and a client fetch and check it. Keys live only for the run."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from moteseal.boards.build import TooLargeError
from moteseal.boards.catalog import Board
from moteseal.boards.node import RunningNode, run_node
from moteseal.boards.sensors import SampleError
from moteseal.certificates import to_pem
from moteseal.client import Client, Verified
from moteseal.demo import folder
from moteseal.demo.attacks import Refusal, alter, replay
from moteseal.demo.commanding import Commanded, command_node
from moteseal.demo.mesh_plan import MeshPlan, plan_greenhouse
from moteseal.demo.meshing import Crossed, cross_mesh
from moteseal.demo.preparing import Prepared, measure_coupon
from moteseal.demo.workload import Job, Workload
from moteseal.errors import NotAuthenticError
from moteseal.fleet import Fleet
from moteseal.fleet.key_server import serve_keys
from moteseal.keys import DEFAULT_SUITE, Suite
from moteseal.mesh.membership import channels_digest, describe_channels
from moteseal.tables.export import write_readings
from moteseal.tables.readings import Sample


@dataclass(frozen=True, slots=True)
class Delivery:
    """One verified report."""

    sample: Sample  # what the report says, under the file's own names
    verified: Verified
    protocol: str
    cycles: int | None  # that the mote spent on it, if it is emulated


@dataclass(frozen=True)
class Demonstrated:
    suite: Suite
    deliveries: Sequence[Delivery]
    refusals: Sequence[Refusal]
    prepared: Prepared | None
    commanded: Commanded | None
    crossed: Crossed | None
    skipped: Sequence[str]  # a line for each part of the tour that the board has no room for


def run_demo(
    workload: Workload,
    board: Board,
    suite: Suite,
    out: Path,
    advance: Callable[[], None],
    *,
    tour: bool,
) -> Demonstrated:
    """Fills the empty folder `out`, and calls `advance` after each job.

    With `tour`, the last node is then sent a command and all form a mesh, if the board can.
    """
    with ExitStack() as stack:
        private = Path(stack.enter_context(_private_folder()))
        fleet = stack.enter_context(Fleet.create(private / "fleet", name="moteseal demo"))
        for name in workload.nodes:
            fleet.add(name, suite, insecure=not suite.safe, compact=workload.compact.get(name, ()))
        keys = stack.enter_context(serve_keys(fleet))
        # The readings may be years old, so their age is no reason to refuse them.
        client = Client(
            fleet.ca_path,
            keys,
            state=private / "client.sqlite",
            max_age=None,
            insecure=not suite.safe,
        )
        stack.enter_context(client)

        jobs_of: dict[str, list[int]] = defaultdict(list)
        for index, job in enumerate(workload.jobs):
            jobs_of[job.node].append(index)
        delivered: list[list[Delivery]] = [[] for _ in workload.jobs]
        storages = {name: private / f"{name}.eeprom" for name in jobs_of}
        last_node = list(jobs_of)[-1]
        for name, indexes in jobs_of.items():
            storage = storages[name]
            layout = fleet.export_identity(name, storage).layout
            # Coupons need no entropy here, since the export is new and is never copied.
            with run_node(board, storage, layout=layout, coupons=True, insecure=True) as node:
                coap, http = ("CoAP", node.coap_url), ("HTTP", node.http_url)
                routes = cycle([coap, http, *[coap] * 8])  # HTTP takes several times as long
                for index in indexes:
                    for job, cycles in _sense(node, workload.jobs[index]):
                        protocol, url = next(routes)
                        verified = client.fetch(url, node=name)
                        sample = _sample_in(verified, job, workload)
                        delivered[index].append(Delivery(sample, verified, protocol, cycles))
                    advance()
                if name == last_node:
                    prepared = measure_coupon(node.sensors, job.readings, job.time)
        deliveries = list(chain.from_iterable(delivered))
        refusals = [alter(client, deliveries[-1].verified), replay(client, deliveries[0].verified)]
        commanded = crossed = None
        skipped: list[str] = []
        if tour:
            with _if_it_fits("Commands are", skipped):
                commanded = command_node(fleet, board, name, storage)
        if tour and board.emulated:
            with _if_it_fits("The mesh is", skipped):
                crossed = _tour_mesh(plan_greenhouse(workload), board)
        samples = [delivery.sample for delivery in deliveries]
        _write(out, fleet, [delivery.verified for delivery in deliveries], samples)
    return Demonstrated(suite, deliveries, refusals, prepared, commanded, crossed, skipped)


def run_mesh_demo(
    workload: Workload,
    plan: MeshPlan,
    board: Board,
    suite: Suite,
    out: Path,
    advance: Callable[[], None],
) -> Crossed:
    """As `run_demo`, but the rows are sealed, and only one report is signed for a client."""
    with mesh_fleet(plan, suite) as fleet:
        crossed = cross_mesh(fleet, board, plan, advance)
        _write(out, fleet, [crossed.fetched], [_sample_of(job, workload) for job in plan.jobs])
    channels = folder.channels_path(out, channels_digest(plan.channels))
    channels.parent.mkdir()
    channels.write_bytes(describe_channels(plan.channels))
    return crossed


def _tour_mesh(plan: MeshPlan, board: Board) -> Crossed:
    """On the default suite, since a small mote has no room for every other beside the mesh."""
    with mesh_fleet(plan, DEFAULT_SUITE) as fleet:
        return cross_mesh(fleet, board, plan)


@contextmanager
def mesh_fleet(plan: MeshPlan, suite: Suite) -> Iterator[Fleet]:
    with (
        _private_folder() as private,
        Fleet.create(Path(private, "fleet"), name="moteseal demo") as fleet,
    ):
        fleet.add_all([(name, suite) for name in plan.points], insecure=not suite.safe)
        yield fleet


@contextmanager
def _if_it_fits(subject: str, skipped: list[str]) -> Iterator[None]:
    try:
        yield
    except TooLargeError as lack:
        skipped.append(f"{subject} skipped: {lack}.")


def _private_folder() -> TemporaryDirectory[str]:
    """In memory if possible: no key then reaches a disk, and no report waits for one."""
    prefix = "moteseal-demo-"
    try:
        return TemporaryDirectory(prefix=prefix, dir=None if "TMPDIR" in os.environ else "/dev/shm")
    except OSError:
        return TemporaryDirectory(prefix=prefix)


def _sense(node: RunningNode, job: Job) -> Iterator[tuple[Job, int | None]]:
    """Has the job signed, in parts if it is too large for the node. Gives each with its cycles."""
    node.sensors.rest()  # as between real samples
    try:
        cycles = node.sense(job.readings, job.time)
    except SampleError:
        if not (half := len(job.readings) // 2):
            raise
        yield from _sense(node, replace(job, readings=job.readings[:half]))
        yield from _sense(node, replace(job, readings=job.readings[half:]))
    else:
        yield job, cycles


def _sample_in(verified: Verified, job: Job, workload: Workload) -> Sample:
    report = verified.report
    if report.time is None or (report.time, report.readings) != (job.time, job.readings):
        raise NotAuthenticError(f"report {report.counter} of {report.node} is not what it sensed")
    return _sample_of(Job(report.node, report.time, report.readings), workload)


def _sample_of(job: Job, workload: Workload) -> Sample:
    values = {workload.channels[reading.name]: reading.value for reading in job.readings}
    return Sample(workload.nodes[job.node], job.time, values)


def _write(out: Path, fleet: Fleet, reports: Sequence[Verified], samples: Sequence[Sample]) -> None:
    (out / folder.AUTHORITY).write_bytes(fleet.ca_path.read_bytes())
    (out / folder.CRL).write_bytes(to_pem(fleet.crl()))
    (out / folder.CERTIFICATES).mkdir()
    for node in fleet.nodes():
        folder.certificate_path(out, node.name).write_bytes(to_pem(node.certificate))
        (out / folder.REPORTS / node.name).mkdir(parents=True)
    for verified in reports:
        folder.report_path(out, verified.report).write_bytes(verified.message)
    write_readings(out / folder.READINGS, samples)
