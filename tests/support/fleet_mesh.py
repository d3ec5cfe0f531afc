"""A real fleet, its station and its database, with the shipping C in simulated motes.

Node i is `n{i}`, and the last is `sink`. Simulated time starts at the present.
"""

import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from moteseal.certificates import load_certificate
from moteseal.fleet import Fleet
from moteseal.mesh import wire
from moteseal.mesh.shelf import WANT, Shelf
from moteseal.mesh.site import load_site
from moteseal.native import ffi, lib
from moteseal.simulate.mesh.fleet import SimulatedFleet
from moteseal.simulate.mesh.network import Network, Row
from moteseal.simulate.mesh.settings import Settings
from moteseal.station import schema
from moteseal.station.ingest import Ingest
from moteseal.station.messages import Message
from moteseal.station.trust import Trust
from moteseal.support.database import reading
from moteseal.wire.receipts import Route
from support.mesh_runs import CHANNELS

TRIP_S = 0.05


class _Exports(SimulatedFleet):
    def __init__(self, fleet, names, topology, settings):
        super().__init__(topology, dict.fromkeys(range(len(topology.points)), CHANNELS), settings)
        self.station_table = ffi.from_buffer("uint8_t[]", fleet.aggregation.table(4))
        table = ffi.from_buffer("uint8_t[]", fleet.network.table(4))
        self.command_keys = SimpleNamespace(table=table)
        self.export = lambda index: fleet.provision(names[index]).storage_image(settings.page_size)


class FleetMesh(ExitStack):
    def __init__(self, folder, topology, *, prepare=lambda fleet: None, database=None, **settings):
        """`prepare` may change the fleet before anything is exported."""
        super().__init__()
        self.settings = Settings(**settings)
        self.names = [*(f"n{index}" for index in range(len(topology.points))), "sink"]
        self.motes, self.sink = range(len(topology.points)), len(topology.points)
        self.fleet = fleet = self.enter_context(Fleet.create(folder / "fleet"))
        fleet.add_all((name, None) for name in self.names)
        fleet.aggregation.set_channels(CHANNELS)
        fleet.aggregation.set_period(timedelta(seconds=self.settings.period_s))
        prepare(fleet)
        self.ca, self.site_path = load_certificate(fleet.ca_path), folder / "site.json"
        self.database = database or folder / "station.db"
        self.engine = schema.open_database(self.database)
        self.callback(self.engine.dispose)
        self.network = Network(_Exports(fleet, self.names, topology, self.settings), self.settings)
        self.at, self._start = self.network.at, int(time.time()) + 2  # after every export
        self.uplinks, self.receipts, self._waiting = [], Counter(), []
        self.shelf = Shelf()
        self.passes = lambda message: True  # of each that goes up, between gateway and station
        self.network.on_uplink = lambda _, message: self.carry(message)
        fleet.aggregation.export_site(self.site_path)
        self.load_site()

    def load_site(self):
        self.site = load_site(self.site_path)
        trust = self.enter_context(Trust(self.site, None))
        self.ingest = Ingest(self.engine, self.site, trust, clock=self.now)

    def recover(self, *stolen):
        self.fleet.aggregation.recover(self.site_path, stolen)
        self.load_site()

    def now(self):
        return datetime.fromtimestamp(self._start + self.network.now_s, UTC)

    def wait(self, seconds):
        self.network.run(self.network.now_s + seconds)

    def wait_until(self, is_done, most_s):
        """Gives the seconds that it took."""
        began = self.network.now_s
        while not is_done():
            assert self.network.now_s - began < most_s
            self.wait(2)
        return self.network.now_s - began

    def feed(self, rounds, first=2):
        """A row in each round, whose first value is its number."""
        for node in self.motes:
            due = ((first + row - 0.4) * self.settings.period_s for row in range(rounds))
            self.network.give_rows(node, [Row(s, [row, 0, 0, 0]) for row, s in enumerate(due)])

    def stored_rows(self):
        rows, table = defaultdict(set), schema.readings
        with reading(self.engine) as connection:
            for row in connection.execute(table.select().where(table.c.name == "row")):
                rows[row.node].add(int(row.value))
        return rows

    def carry(self, message):
        self.uplinks.append(message)
        if message[0] == WANT:
            if reply := self.shelf.reply_to(message):
                self.give(reply)
        elif self.passes(message):
            if not self._waiting:
                self.at(self.network.now_s + TRIP_S, self._commit)
            self._waiting.append(message)

    def hand_in(self, *messages):
        """Gives the receipts, and passes their orders on as a gateway does."""
        receipts = self.ingest.take([Message(Route.FRAMES, each) for each in messages])
        for receipt in receipts:
            self.receipts[receipt.reason or receipt.status.value] += 1
            for order in receipt.orders:
                if order[0] == wire.DOWN and not self.shelf.keeps_back(order):
                    self.give(order)
        return receipts

    def give(self, message, tries=50):
        if self.network.give(self.sink, message) == lib.MOTESEAL_NO_ROOM and tries:
            self.at(self.network.now_s + 0.1, self.give, message, tries - 1)

    def _commit(self):
        messages, self._waiting = self._waiting, []
        self.hand_in(*messages)

    def link_key(self, index):
        return bytes(self.network.nodes[index].mote.mesh.link.key)
