"""Motes on the UDP link, in one process and on a virtual clock, with a station behind the sink."""

import heapq
import itertools
from ipaddress import IPv6Address
from random import Random
from typing import NamedTuple

from moteseal.native import ffi, lib
from moteseal.simulate.mesh.base import Base
from moteseal.simulate.mesh.fleet import SimulatedFleet
from moteseal.simulate.mesh.settings import Settings
from support.mesh_runs import CHANNELS, line
from support.motes import Mote, Storage, check

TRIP_S = 0.01


class Datagram(NamedTuple):
    sender: str
    receiver: str | None  # None for multicast
    payload: bytes


def endpoint(address):
    fields = {"address": list(IPv6Address(address).packed), "port": lib.MOTESEAL_UDP_PORT}
    return ffi.new("moteseal_udp_endpoint *", fields)


class Host:
    """It seals one sample in each round, whose first value counts them."""

    def __init__(self, network, index, address, peers):
        self.network, self.index, self.address = network, index, address
        self.samples, self.is_on, self._turn = 0, True, 0
        self.node = Mote(Storage(4096, image=network.fleet.export(index))).start()
        self.mote, self.link = ffi.new("moteseal_mote *"), ffi.new("moteseal_udp *")
        self._config = config = ffi.new("moteseal_mote_config *")
        self._memory = ffi.new("uint8_t[2048]"), ffi.new("moteseal_udp_peer[]", peers)
        lib.moteseal_mote_defaults(config)
        config.node, config.station_table = self.node.node, network.fleet.station_table
        config.queue, config.queue_size = self._memory[0], 1024
        config.backlog, config.backlog_size = self._memory[0] + 1024, 1024
        config.frame_size, config.latency_ms = lib.MOTESEAL_UDP_FRAME_SIZE, 30_000
        config.slowness = network.slowness
        if index in network.fleet.sinks:
            check(lib.moteseal_sink_start(self.mote, config, self.now_ms))
        else:
            check(lib.moteseal_mote_start(self.mote, config, self.now_ms))
            lib.moteseal_mote_add_collection(self.mote)
        link = ffi.new("moteseal_udp_config *", {"peers": self._memory[1], "peer_count": peers})
        link.send = self._callback = ffi.callback(ffi.typeof(link.send), self._send)
        check(lib.moteseal_udp_start(self.link, self.mote, link))
        self.wake()

    @property
    def now_ms(self):
        return round(self.network.now_s * 1000)

    @property
    def parent(self):
        return self.network.fleet.index_of(lib.moteseal_mote_parent(self.mote))

    def name_parent(self, address):
        lib.moteseal_udp_name_parent(self.link, endpoint(address) if address else ffi.NULL)
        self.wake()

    def wake(self, wait_ms=0):
        self._turn += 1
        self.network.at((self.now_ms + wait_ms) / 1000, self._step, self._turn)

    def hear(self, sender, payload):
        if self.is_on:
            lib.moteseal_udp_receive(
                self.link, endpoint(sender), payload, len(payload), self.now_ms
            )
            self.wake()

    def _send(self, _, to, payload, size):
        receiver = str(IPv6Address(bytes(to.address))) if to else None
        self.network.carry(self, Datagram(self.address, receiver, ffi.buffer(payload, size)[:]))

    def _step(self, turn):
        if turn != self._turn or not self.is_on:
            return
        action = ffi.new("moteseal_action *")
        check(lib.moteseal_udp_poll(self.link, self.now_ms, action))
        assert action.kind != lib.MOTESEAL_SEND
        if action.kind == lib.MOTESEAL_SAMPLE:
            values = [self.samples, 0, 0, 0]
            check(lib.moteseal_mote_sample(self.mote, values, len(values), lib.MOTESEAL_SEALED))
            self.samples += 1
        elif action.kind == lib.MOTESEAL_UPLINK:
            self.network.on_uplink(self.index, ffi.buffer(action.bytes, action.size)[:])
        self.wake(action.wait_ms if action.kind == lib.MOTESEAL_SLEEP else 0)


class UdpNetwork:
    """The last host is the sink. With the prefix fe80, each of `pairs` is a link. With any other,
    every host reaches every other, and multicast reaches none."""

    def __init__(self, motes, prefix, pairs=(), *, loss=0, trip_s=TRIP_S, slowness=0, peers=8):
        channels = dict.fromkeys(range(motes), CHANNELS)
        self.fleet = SimulatedFleet(line(motes), channels, Settings())
        self.now_s, self.slowness, self.sent = 0.0, slowness, []
        self.pairs = {frozenset(pair) for pair in pairs}
        self._events, self._order, self._chance = [], itertools.count(), Random(1)
        self._prefix, self._loss, self._trip_s = prefix, loss, trip_s
        self.on_send = lambda datagram: None
        self.base = Base(self)
        self.hosts = [Host(self, n, f"{prefix}::{n + 1:x}", peers) for n in range(motes + 1)]
        *self.motes, self.sink = self.hosts

    def at(self, time_s, act, *arguments):
        heapq.heappush(self._events, (time_s, next(self._order), act, arguments))

    def run(self, seconds):
        end_s = self.now_s + seconds
        while self._events and self._events[0][0] <= end_s:
            time_s, _, act, arguments = heapq.heappop(self._events)
            self.now_s = max(self.now_s, time_s)
            act(*arguments)
        self.now_s = end_s
        return self

    def give(self, _, message):
        self.sink.wake()
        return lib.moteseal_sink_take(self.sink.mote, message, len(message))

    def carry(self, source, datagram):
        self.sent.append(datagram)
        self.on_send(datagram)
        for host in self.hosts:
            if self._prefix == "fe80":
                reaches = {source.index, host.index} in self.pairs
                reaches = reaches and datagram.receiver in (None, host.address)
            else:
                reaches = datagram.receiver == host.address
            if reaches and self._chance.random() >= self._loss:
                self.at(self.now_s + self._trip_s, host.hear, datagram.sender, datagram.payload)

    def stored(self, host):
        """The numbers of its samples that the station has."""
        address = self.fleet.address_of(host.index)
        return sorted(int(r.values["row"]) for r in self.base.readings if r.address == address)

    def assert_delivered(self, hosts=None):
        """All that they have sampled by now, within a quarter of an hour."""
        counts = {host: host.samples for host in hosts or self.motes}
        self.run(900)
        for host, count in counts.items():
            assert count > 0
            assert self.stored(host)[:count] == list(range(count)), host.index
