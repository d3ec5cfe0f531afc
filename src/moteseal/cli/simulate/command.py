"""`moteseal simulate command`."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from moteseal.cli.shared import table_options
from moteseal.cli.shared.printing import AsJson, print_note
from moteseal.cli.shared.table_options import TableOptions
from moteseal.errors import InputError
from moteseal.support.plain_text import aligned

if TYPE_CHECKING:
    from moteseal.simulate.command.result import FloodResult
    from moteseal.simulate.topology import Topology


_TOPOLOGIES = "grid, circle, 3d-grid, random, or a grid's size such as 10x10 or 5x5x3"
_MODES = (
    "solo, vouched, paper-plain, paper-basic, paper-enhanced, paper-ecdsa or "
    "paper-ecdsa-accelerated"
)
_GRID_SIZE = re.compile(r"\d{1,9}(x\d{1,9}){1,2}")


def command(
    positions: Annotated[
        Path | None, Option(metavar="FILE", help="A table of node, x, y and optionally z.")
    ] = None,
    range_m: Annotated[
        float | None, Option("--range", metavar="METRES", help="How far a radio reaches.")
    ] = None,
    topology: Annotated[str | None, Option(metavar="NAME", help=f"{_TOPOLOGIES}.")] = None,
    nodes: Annotated[int | None, Option(metavar="N", help="A random topology of N nodes.")] = None,
    source: Annotated[
        str | None, Option(metavar="NODE", help="The node by which the sender stands.")
    ] = None,
    mode: Annotated[str, Option(metavar="M", help=f"{_MODES}.")] = "solo",
    tolerate: Annotated[
        int, Option(metavar="V", help="The captured neighbours that a mode must withstand.")
    ] = 1,
    releasers: Annotated[
        str | None, Option(metavar="A,B,...", help="The nodes with hints, in the paper's modes.")
    ] = None,
    curve: Annotated[
        str | None, Option(help="p256, or secp160r1, which is the default in the paper's modes.")
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Allow the paper's modes and its curve.")
    ] = False,
    mote: Annotated[str, Option(help="micaz, telosb, nrf51822 or nrf52832.")] = "micaz",
    warm: Annotated[
        bool, Option("--warm", help="Nodes have had two commands from this signer.")
    ] = False,
    always_on: Annotated[
        bool, Option("--always-on", help="Radios listen all the time. Default: they sleep.")
    ] = False,
    standby: Annotated[
        bool, Option("--standby", help="Radios listen only until they have the command.")
    ] = False,
    loss: Annotated[float, Option(metavar="P", help="The chance of missing a frame.")] = 0.0,
    forgers: Annotated[int, Option(metavar="N", help="Extra radios that forge commands.")] = 0,
    forger_rate: Annotated[float, Option(metavar="R", help="Attempts a second by each.")] = 1.0,
    captured: Annotated[int, Option(metavar="N", help="Colluding neighbours of one node.")] = 0,
    replays: Annotated[int, Option(metavar="N", help="Extra radios that replay frames.")] = 0,
    reboots: Annotated[int, Option(metavar="N", help="Nodes that reboot in the flood.")] = 0,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    as_json: AsJson = False,
    columns: table_options.Columns = None,
    missing: table_options.Missing = None,
    separator: table_options.Separator = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    decimal: table_options.DecimalMark = None,
) -> None:
    """Flood one signed command, and give its delivery, energy and latency."""
    from moteseal.simulate.command.flood import simulate
    from moteseal.simulate.command.settings import FloodSettings
    from moteseal.simulate.energy import find_mote
    from moteseal.simulate.link import Link

    table = TableOptions(columns, missing, separator, encoding, sheet, decimal)
    if positions is None:
        if table.given:
            raise InputError("--columns and the other options for a file need --positions")
        network = _generate(topology, nodes, seed)
        network = network if range_m is None else replace(network, range_m=range_m)
    elif topology is not None or nodes is not None:
        raise InputError("--positions gives the topology, so leave out --topology and --nodes")
    else:
        network = read_topology(positions, range_m, table)
    if source is not None:
        network = replace(network, station=network.points[network.find(source)])
    result = simulate(
        FloodSettings(
            network,
            mode=mode,
            curve=curve,
            insecure=insecure,
            tolerate=tolerate,
            releasers=None if releasers is None else releasers.split(","),
            mote=find_mote(mote),
            warm=warm,
            link=Link() if always_on or standby else None,
            standby=standby,
            loss=loss,
            forgers=forgers,
            forger_rate=forger_rate,
            captured=captured,
            replays=replays,
            reboots=reboots,
            seed=seed,
        )
    )
    if cut_off := result.nodes - result.reachable:
        print_note(
            f"the topology is disconnected at a range of {network.range_m:g} m: {cut_off} of "
            f"{result.nodes} honest nodes have no path to the sender"
        )
    print(json.dumps(asdict(result), indent=2) if as_json else _summary(result))


def read_topology(path: Path, range_m: float | None, table: TableOptions) -> "Topology":
    from moteseal.simulate.topology import read_topology

    if range_m is None:
        raise InputError("--positions needs --range, the metres that a radio reaches")
    return table.read(path, lambda path, hints: read_topology(path, range_m, hints))


def _generate(name: str | None, nodes: int | None, seed: int) -> "Topology":
    from moteseal.simulate import topology

    if nodes is not None:
        if name not in (None, "random"):
            raise InputError(
                "--nodes is for a random topology; a grid's size is like --topology 8x8"
            )
        return topology.scattered(nodes, seed)
    if name == "random":
        raise InputError("a random topology needs --nodes")
    if name and _GRID_SIZE.fullmatch(name):
        return topology.grid(*map(int, name.split("x")))
    if network := topology.PAPERS_TOPOLOGIES.get("grid" if name is None else name):
        return network
    raise InputError(f"unknown topology {name!r}; choose {_TOPOLOGIES}")


def _summary(result: "FloodResult") -> str:
    states = ", ".join(f"{name} {j:,.2f}" for name, j in result.energy_by_state_j.items())
    latency = "none" if result.latency_s is None else f"{result.latency_s:.2f} s to the last node"
    rows = {
        "Delivered": f"{result.delivered} of {result.nodes} honest nodes",
        "Accepted a forgery": str(result.forged_accepted),
        "Accepted a replay": str(result.replays_accepted),
        "Failure reports": str(result.failure_reports),
        "Latency": latency,
        "Energy": f"{result.energy_j:,.2f} J in {result.duration_s:.2f} s ({states})",
        "Frames": "{frames_sent:,} sent, {frames_received:,} received, "
        "{frames_collided:,} collided, {frames_lost:,} lost".format_map(result.traffic),
    }
    title = f"Simulated: {result.mode} on {result.curve}, {result.mote}, seed {result.seed}"
    return "\n".join([title, *aligned(list(rows.items()), text_columns=2)])
