"""A mesh of emulated motes that keeps running, on this computer's clock, behind a console."""

import os
import select
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import cycle, repeat

from moteseal.boards.catalog import Board
from moteseal.boards.deployment import Deployment, Setup
from moteseal.boards.mote import Carriage, MeshNode, build_sink
from moteseal.boards.radio import Radio
from moteseal.demo.mesh_plan import MeshPlan
from moteseal.demo.meshing import USER, export_mesh, sign_for_all
from moteseal.demo.show import note
from moteseal.fleet import Fleet
from moteseal.gateway.sending import send_frame
from moteseal.station.schema import open_database
from moteseal.station.server import Doors, Server
from moteseal.station.store.absences import PATIENCE
from moteseal.station.trust import Trust

_LEAST_ROUND_SECONDS = 2
_NODES_A_SECOND = 5  # that one core can emulate with time to spare
_SIGNED_EVERY = 10
_POLL_MS = 200
_TIMEOUT_SECONDS = 600


def serve_mesh(fleet: Fleet, board: Board, plan: MeshPlan, doors: Doors) -> None:
    """Ends only by an exception. It keeps its own files beside the fleet's folder."""
    build_sink(board)  # which refuses a board that has no mesh
    period = timedelta(seconds=max(_LEAST_ROUND_SECONDS, len(plan.points) // _NODES_A_SECOND))
    fleet.aggregation.set_period(period)
    storages, private = export_mesh(fleet, plan), fleet.directory.parent
    key = fleet.users.issue(USER)
    site, master = fleet.aggregation.site(), fleet.network.public_key
    setup = Setup(
        board,
        master,
        latency=2 * period,
        spool_folder=private / "spool",
        timeout=_TIMEOUT_SECONDS,
        follows_host=True,
        gateway_name="gateway",
    )
    with ExitStack() as stack:
        engine = open_database(private / "station.sqlite")
        stack.callback(engine.dispose)
        # Whether the nodes' curve may be used has been decided.
        trust = stack.enter_context(Trust(site, fleet.directory, insecure=True))
        station = stack.enter_context(Server(engine, site, trust, doors))
        note(f"starting {len(storages):,} motes on {board.name}; the first run compiles them")
        radio = Radio(plan.range_m)
        outside = stack.enter_context(ThreadPoolExecutor(1))  # it ends once the gateway has
        mesh = stack.enter_context(
            Deployment(site, station.coap_url, storages, setup, radio, plan.points)
        )
        mesh.await_joining()
        frame, url = sign_for_all(key, datetime.now(UTC)), mesh.gateway.coap_url
        mesh.stand_still(
            sending := outside.submit(send_frame, url, frame, timeout=_TIMEOUT_SECONDS)
        )
        sending.result()
        crew = _Crew(mesh, plan)
        radio.on_round = crew.sample
        print(station.http_url, flush=True)
        note(f"that is the console. Each mote takes a sample every {period.seconds} s")
        last, patience = list(plan.points)[-1], (PATIENCE * period).seconds
        note(f"type `off {last}` for an alert in about {patience} s, and `on {last}` to end it")
        note("Ctrl-C stops it, and nothing is kept")
        for line in _typed_lines():
            crew.switch(line.split())
            mesh.run_to(radio.now_ms + _POLL_MS)


class _Crew:
    """Gives each mote its rows, over and over, and works their switches."""

    def __init__(self, mesh: Deployment, plan: MeshPlan) -> None:
        self._mesh, self._points = mesh, plan.points
        rows: dict[str, list[Mapping[str, Decimal]]] = {}
        for job in plan.jobs:
            rows.setdefault(job.node, []).append({r.name: r.value for r in job.readings})
        self._rows = {
            name: enumerate(cycle(own), 1 + at % (_SIGNED_EVERY - 1))  # the first is sealed
            for at, (name, own) in enumerate(rows.items())
        }
        self._off: set[str] = set()

    def sample(self, node: MeshNode) -> None:
        if node.name in self._rows:
            number, values = next(self._rows[node.name])
            carriage = Carriage.SEALED if number % _SIGNED_EVERY else Carriage.ALARM
            self._mesh.sample(node.name, values, carriage)

    def switch(self, words: list[str]) -> None:
        motes, radio = self._mesh.motes, self._mesh.radio
        match words:
            case []:
                return
            case ["on" | "off", name] if name not in motes:
                note(f"there is no mote named {name}")
            case ["on" | "off" as wanted, name]:
                if wanted == "off" and name not in self._off:
                    radio.leave(motes[name])
                    self._off.add(name)
                elif wanted == "on" and name in self._off:
                    radio.join(motes[name], self._points[name])
                    self._off.remove(name)
                note(f"{name} is {wanted}")
            case _:
                note("type `off NAME` or `on NAME`")


def _typed_lines() -> Iterator[str]:
    """Never waits or ends: it gives an empty line whenever there is none."""
    unread = b""
    while sys.stdin:
        if select.select([0], [], [], 0)[0] and _is_foreground():
            if not (piece := os.read(0, 4096)):
                break
            *lines, unread = (unread + piece).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)
        yield ""
    yield from repeat("")


def _is_foreground() -> bool:
    """A job in the background would be stopped for reading its terminal."""
    return not os.isatty(0) or os.tcgetpgrp(0) == os.getpgrp()
