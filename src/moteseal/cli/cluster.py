"""`moteseal cluster`: an emulated mesh, fed from standard input."""

import math
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Option

from moteseal.cli.shared.fleet_options import open_fleet
from moteseal.cli.shared.mesh_options import MeshPositions, MeshRange, points_of, read_points
from moteseal.cli.shared.passphrases import AuthorityPassphraseFile
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.servers import Port, show_log, until_interrupted
from moteseal.errors import InputError

if TYPE_CHECKING:
    from moteseal.boards.deployment import Deployment
    from moteseal.boards.sampled_rounds import SampledRounds
    from moteseal.keys import PublicKey
    from moteseal.mesh.site import Site
    from moteseal.mesh.site_watch import SiteFile

_POLL_MS = 100
_QUIET_MS = 3000
_LATENCY = timedelta(seconds=1)


class _Line(NamedTuple):
    number: int
    words: list[str]
    time: datetime
    host_ms: int


def cluster(
    storages: Annotated[
        list[Path],
        Argument(metavar="STORAGE...", help="EEPROM images from `fleet export`. They are updated."),
    ],
    site: Annotated[Path, Option(metavar="FILE", help="From `fleet export-site`.")],
    station: Annotated[str, Option(metavar="URL", help="The station's CoAP, or its broker.")],
    board: Annotated[str, Option(metavar="B", help="The board to emulate.")] = "atmega128",
    positions: MeshPositions = None,
    range_m: MeshRange = None,
    loss: Annotated[float, Option(metavar="P", help="The share of frames that are lost.")] = 0.0,
    fleet: Annotated[
        Path | None, Option(metavar="DIR", help="The motes take this fleet's commands.")
    ] = None,
    coap_port: Port = 0,
    signed: Annotated[
        bool, Option("--signed", help="Sign the samples for anyone to fetch, and seal none.")
    ] = False,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Run emulated motes as a mesh behind one sink and gateway, and print the gateway's URL.

    Each line of standard input, such as `roof temperature=21.5 humidity=40`, is that node's sample
    for the current round. It ends when the input does, and the station has every sample.
    """
    from moteseal.boards.catalog import find_board
    from moteseal.boards.deployment import Deployment, Setup
    from moteseal.boards.radio import Radio
    from moteseal.boards.sampled_rounds import SampledRounds
    from moteseal.gateway.uplink import find_station
    from moteseal.mesh.site_watch import SiteFile

    chosen, site_file = find_board(board), SiteFile(site)
    loaded = site_file.site
    find_station(station)
    radio = Radio(math.inf if range_m is None else range_m, loss)
    if points := read_points(positions, range_m):
        radio.require_connected(points := points_of(storages, points))
    master = _master_key(fleet, passphrase_file, loaded) if fleet else None
    setup = Setup(chosen, master, _LATENCY, coap_port, follows_host=True)
    show_log()
    with until_interrupted(), Deployment(loaded, station, storages, setup, radio, points) as mesh:
        sampled = SampledRounds(loaded, mesh.motes)
        try:
            mesh.await_joining()
            print(mesh.gateway.coap_url, flush=True)
            print_note("every node has joined the mesh")
            for line in _lines(mesh, site_file):
                _take(mesh, sampled, line, loaded, signed=signed)
            mesh.await_delivery()
            if master:
                _finish_floods(mesh)
        finally:
            if held := sum(mote.held for mote in mesh.motes.values()):
                print_note(f"samples that the station has not acknowledged: {held}")


def _master_key(folder: Path, passphrase_file: Path | None, site: "Site") -> "PublicKey":
    with open_fleet(folder, passphrase_file) as fleet:
        if fleet.network.id != site.network_id:
            raise InputError(
                f"the site is not of the fleet in {folder}, or is from release 0.1;"
                " run `moteseal fleet export-site` again"
            )
        return fleet.network.public_key


def _lines(mesh: "Deployment", site_file: "SiteFile") -> Iterator[_Line]:
    """Runs the mesh, and gives each line when emulated time has reached its arrival."""
    lines: SimpleQueue[_Line | None] = SimpleQueue()

    def read() -> None:
        # Not sys.stdin itself, whose lock this thread would hold while Python exits.
        with suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as file:
            for number, text in enumerate(file, 1):
                if words := text.decode("utf-8-sig", errors="replace").split():
                    lines.put(_Line(number, words, datetime.now(UTC), mesh.host_ms()))
        lines.put(None)

    threading.Thread(target=read, name="input", daemon=True).start()
    while True:
        while lines.empty():
            if site_file.reload():
                mesh.follow(site_file.site)
            mesh.run_to(mesh.radio.now_ms + _POLL_MS)
            _show_commands(mesh)
        if (line := lines.get()) is None:
            return
        mesh.run_to(line.host_ms)
        _show_commands(mesh)
        yield line


def _finish_floods(mesh: "Deployment") -> None:
    """A command that the sink has taken may still be on its way."""
    mesh.run_to(mesh.radio.now_ms + _QUIET_MS)
    while mesh.radio.obeyed:
        _show_commands(mesh)
        mesh.run_to(mesh.radio.now_ms + _QUIET_MS)


def _show_commands(mesh: "Deployment") -> None:
    for name, command in mesh.radio.obeyed:
        print_note(f"{name} obeys {repr(command.payload)[1:]} from signer {command.signer}")
    mesh.radio.obeyed.clear()


def _take(
    mesh: "Deployment", sampled: "SampledRounds", line: _Line, site: "Site", *, signed: bool
) -> None:
    from moteseal.boards.mote import Carriage
    from moteseal.boards.sensors import SampleError

    node, *words = line.words
    try:
        values = _read_values(mesh, node, words)
        sampled.require_free(node, line.time)
        mesh.sample(node, values, Carriage.ALARM if signed else Carriage.SEALED)
    except SampleError as error:
        print_note(f"line {line.number} is skipped: {error}")
    else:
        sampled.note(node, line.time)
        how = "signed" if signed else "sealed"
        print_note(f"line {line.number} is {how} for round {site.round_at(line.time)}")


def _read_values(mesh: "Deployment", node: str, words: Sequence[str]) -> dict[str, Decimal]:
    from moteseal.boards.sensors import SampleError
    from moteseal.cli.shared.feeding import parse_reading

    if node not in mesh.motes:
        raise SampleError(f"no node named {node!r} is running")
    readings = [parse_reading(word) for word in words]
    units = {channel.name: channel.unit for channel in mesh.memberships[node].channels}
    for reading in readings:
        if reading.unit and reading.unit != units.get(reading.name, reading.unit):
            raise SampleError(f"channel {reading.name!r} is not in {reading.unit!r}")
    values = {reading.name: reading.value for reading in readings}
    if len(values) < len(readings):
        raise SampleError("it has two values for one channel")
    return values
