"""Simulated meshes with a station, and checks of what it stored."""

import struct
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from random import Random

from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from moteseal.aggregate.channels import Channel
from moteseal.mesh.station import unsettled_rounds
from moteseal.native import lib
from moteseal.simulate.mesh.base import Base
from moteseal.simulate.mesh.fleet import START, SimulatedFleet
from moteseal.simulate.mesh.network import Network, Row
from moteseal.simulate.mesh.settings import Settings
from moteseal.simulate.topology import grid

SEALED, SIGNED, ALARM = lib.MOTESEAL_SEALED, lib.MOTESEAL_SIGNED, lib.MOTESEAL_ALARM
PERIOD = 30

# The first tells a node's rows apart. Together they take 11 bytes, as the Intel lab's do.
CHANNELS = tuple(
    Channel(name, "", Decimal(0), Decimal(high), Decimal(1))
    for name, high in (("row", 60_000), ("a", 16_000_000), ("b", 16_000_000), ("c", 16_000_000))
)


def line(nodes):
    return grid(nodes, 1)


class Run:
    def __init__(self, topology, *, channels=None, sinks=(), spool=True, **settings):
        self.settings = Settings(**settings)
        if channels is None:
            channels = dict.fromkeys(range(len(topology.points)), CHANNELS)
        self.fleet = SimulatedFleet(topology, channels, self.settings, sinks)
        self.network = Network(self.fleet, self.settings)
        self.base = Base(self.network, spool=spool)
        self.rows = {}
        self.at, self.until, self.motes = self.network.at, self.network.run, self.fleet.motes

    def feed(self, rounds, carriages=(SEALED,), nodes=None, first=2):
        """A row of each carriage in each round."""
        chance, period = Random(1), self.settings.period_s
        for node in self.motes if nodes is None else nodes:
            slots = [(r, each) for r in range(first, first + rounds) for each in carriages]
            rows = [
                Row((r - 0.4) * period, [n, *(chance.getrandbits(23) for _ in range(3))], carriage)
                for n, (r, carriage) in enumerate(slots)
            ]
            self.give(node, rows)
        return self

    def give(self, node, rows):
        self.rows[node] = rows
        self.network.give_rows(node, rows)

    def missing(self, *, dated=True):
        """The rows that nodes took and the station lacks, with their times. None may be wrong."""
        stored = defaultdict(list)
        for reading in self.base.readings:
            stored[self.fleet.index_of(reading.address)].append(reading)
        missing = []
        for node, rows in self.rows.items():
            channels = self.fleet.channels[node]
            taken = defaultdict(list)
            for row, at_s in zip(rows, self.network.taken_at_s(node), strict=False):
                taken[tuple(row.steps), row.carriage != SEALED].append(at_s)
            found = set()
            for reading in stored.pop(node, ()):
                steps = tuple(_steps(c, reading.values[c.name]) for c in channels)
                times = taken[steps, reading.is_signed]
                assert times, f"{reading} was never taken"
                if dated:
                    at_s = (reading.time - START).total_seconds()
                    period = self.settings.period_s
                    slack = period / (3 if self.settings.sleeps else 8)  # its trips take seconds
                    times = [t for t in times if -slack < t - at_s < period + slack]
                    assert times, f"{reading} has a wrong time"
                found.add((steps, reading.is_signed, min(times)))
            missing += [
                (node, t) for key, ts in taken.items() for t in ts if (*key, t) not in found
            ]
        assert not stored
        return missing

    def assert_all_stored(self, **how):
        assert {n: self.network.nodes[n].rows_taken for n in self.rows} == {
            node: len(rows) for node, rows in self.rows.items()
        }
        assert self.missing(**how) == []

    def held(self, node):
        backlog = self.network.nodes[node].mote.backlog
        return backlog.in_ram + backlog.spilled

    def parents(self):
        return [self.network.parent(node) for node in self.motes]

    def joules(self):
        return sum(sum(self.network.joules(node).values()) for node in self.motes)

    def round_at(self, at_s):
        return self.fleet.schedule.round_at(START + timedelta(seconds=at_s))


def _steps(channel, value):
    return int(value / channel.resolution) if isinstance(value, Decimal) else channel.scale(None)


PAYLOAD_AT = 16  # in a frame, after the header and the fragment's place


def integrity_code(key, covered):
    """802.15.4's MIC-32, from OpenSSL's CCM."""
    pan, source, counter = struct.unpack_from("<3xH2xHxI", covered)
    nonce = struct.pack(">IHHIB", 0x02000000, pan, source, counter, 1)
    return AESCCM(key, tag_length=4).encrypt(nonce, b"", covered)


def with_message(key, frame, message):
    """What a node with the network's key can make of a frame."""
    covered = frame[:PAYLOAD_AT] + message
    return covered + integrity_code(key, covered)


def message_in(frame):
    return frame[PAYLOAD_AT:-4]


def record_frames(run, nodes=None):
    """A list that grows with the sender and the bytes of each frame."""
    frames = []
    for node in range(len(run.fleet.hearers)) if nodes is None else nodes:
        run.network.tap(node, lambda sender, frame: frames.append((sender, frame)) or frame)
    return frames


def assert_gaps_show(run, missing):
    """Each missing row lies in a gap that the station gave, or gives for a node that is silent."""
    now = run.round_at(run.network.now_s)
    for node, at_s in missing:
        address = run.fleet.address_of(node)
        gaps = [
            range(g.first_round, g.last_round + 1)
            for g in run.base.gaps.values()
            if g.address == address
        ]
        if not run.network.nodes[node].is_on:
            gaps.append(unsettled_rounds(run.base.records[address], now))
        rounds = {run.round_at(at_s + lead * run.settings.period_s) for lead in (0, 1 / 8)}
        assert any(round_ in gap for gap in gaps for round_ in rounds), (node, rounds, gaps)


def record_air(run):
    """A list that grows with the time and the bytes of each copy and acknowledgement."""
    air = []
    run.network.capture(lambda at_s, frame: air.append((at_s, frame)))
    return air
