"""The real station and its database behind a simulated mesh, whose motes run the shipping C."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import timedelta
from decimal import Decimal

from moteseal.aggregate.channels import Flag
from moteseal.mesh import wire
from moteseal.mesh.findings import Reading
from moteseal.mesh.gateway import Reassembly
from moteseal.mesh.site import Site
from moteseal.native import lib
from moteseal.simulate.mesh.fleet import START
from moteseal.station import schema
from moteseal.station.ingest import Ingest
from moteseal.station.messages import Message
from moteseal.station.selection import Selection
from moteseal.station.snapshots import to_time
from moteseal.station.state.lists import LISTS
from moteseal.station.trust import Trust
from moteseal.support.database import reading
from moteseal.wire.receipts import Route, Status
from support.pki import NOW, Issuer, pem
from support.reports import private_key

TRIP_S = 0.05


class RealBase(ExitStack):
    """Takes the place of a run's base. Two workers take turns, and its gateway keeps a spool."""

    def __init__(self, run, database, folder, *, spool=True):
        super().__init__()
        self.run, self.network, self.database, self._folder = run, run.network, database, folder
        self.receipts, self.offset = Counter(), timedelta(0)
        self._waiting, self._reassembly, self._is_up, self._spools = [], Reassembly(), True, spool
        fleet, issuer, known = run.fleet, Issuer(), run.fleet.station()
        (folder / "certs").mkdir()
        (folder / "crl.pem").write_bytes(pem(issuer.crl()))
        for address in fleet.node_keys:
            scalar = fleet.secrets[fleet.index_of(address)].scalar
            (folder / f"certs/{address}.pem").write_bytes(
                pem(issuer.issue(str(address), private_key(scalar)))
            )
        self.site = Site(
            known.secret,
            fleet.node_keys,
            {address: str(address) for address in fleet.node_keys},
            fleet.schedule.origin,
            fleet.schedule.period,
            ca=issuer.certificate,
            exported=tuple(map(tuple, known.channels.values())),
        )
        self.engine = schema.open_database(database)
        self.callback(self.engine.dispose)
        self.start()
        run.base, run.network.on_uplink = self, self.carry
        self._tick()

    def now(self):
        return START + timedelta(seconds=self.network.now_s) + self.offset

    def stop(self):
        self._is_up = False

    def start(self):
        trust = self.enter_context(Trust(self.site, self._folder, clock=lambda: NOW))
        self._workers = [Ingest(self.engine, self.site, trust, clock=self.now) for _ in range(2)]
        self._is_up = True
        self._commit()

    def carry(self, _, content):
        message, route = wire.parse(content), Route.FRAMES
        if isinstance(message, wire.Piece):
            content, route = self._reassembly.add(message), Route.REPORTS
        if content and (self._is_up or (self._spools and not isinstance(message, wire.Request))):
            if not self._waiting:
                self.network.at(self.network.now_s + TRIP_S, self._commit)
            self._waiting.append(Message(route, content, self.now().timestamp()))

    def _commit(self):
        if self._is_up and self._waiting:
            messages, self._waiting = self._waiting, []
            self._workers.reverse()
            for receipt in self._workers[0].take(messages):
                assert receipt.status not in (Status.LATER, Status.BUSY)
                self.receipts[receipt.reason or receipt.status.value] += 1
                for order in receipt.orders:
                    self._give(order)

    def _give(self, order, tries=20):
        sink = self.run.fleet.index_of(wire.route_of(order)[0])
        if self.network.give(sink, order) == lib.MOTESEAL_NO_ROOM and tries:
            self.network.at(self.network.now_s + 0.1, self._give, order, tries - 1)

    def _tick(self):
        if self._is_up:
            self._workers[0].tick()
        self.network.at(self.network.now_s + max(self.run.settings.period_s, 30), self._tick)

    @property
    def readings(self):
        """As the database has them, in the form that `Run.missing` takes."""
        samples, table = defaultdict(list), schema.readings
        with reading(self.engine) as connection:
            for row in connection.execute(table.select().order_by(table.c.id)):
                time = None if row.time_source else to_time(row.time)
                same = samples[int(row.node), row.round, row.source == "report", time]
                if not same or row.name in same[-1]:
                    same.append({})
                same[-1][row.name] = Flag[row.flag.upper()] if row.flag else Decimal(row.value)
        found = [Reading(*key, values) for key, same in samples.items() for values in same]
        assert len(found) == len(
            {(*key, *each.values()) for key, s in samples.items() for each in s}
        )
        return found

    def listed(self, name):
        listing = LISTS[name](self.engine, Selection())
        return [dict(zip(listing.columns, row, strict=True)) for row in listing.rows]

    def assert_gaps_show(self, missing):
        gaps = self.listed("gaps")
        for node, at_s in missing:
            leads = 0, self.run.settings.period_s / 8
            times = [START + timedelta(seconds=at_s + lead) for lead in leads]
            own = [gap for gap in gaps if gap["node"] == str(self.run.fleet.address_of(node))]
            assert any(
                gap["time"] <= time and (gap["ended"] is None or time < gap["ended"])
                for gap in own
                for time in times
            ), (node, times, own)
