"""The images that are flashed to motes, on the emulated air, with a station."""

from collections import deque
from random import Random

from moteseal.boards import air_sensors
from moteseal.boards.air import Air
from moteseal.boards.catalog import BOARDS
from moteseal.boards.mesh_images import build_mote, build_sink
from moteseal.boards.mote import Carriage
from moteseal.native import lib
from moteseal.simulate.energy import MOTES
from moteseal.simulate.mesh.base import Base
from moteseal.simulate.mesh.fleet import SimulatedFleet
from moteseal.simulate.mesh.settings import Settings
from moteseal.wire.frames import Frame, FrameReader, Kind, LinkOutcome
from support.mesh_runs import CHANNELS

_ANSWER_S = 0.1


def settings_of(name, **changes):
    mote = MOTES[{"atmega128": "micaz", "msp430": "telosb"}[name]]
    return Settings.of_image(mote, **{"sleeps": True} | changes)


class AirRun(Air):
    """It stands in for a simulated Network, so that it has the same fleet and station."""

    def __init__(self, name, topology, folder, settings, *, spool=True, volts=3.0):
        super().__init__(settings.loss, settings.seed)
        self.settings = settings
        channels = dict.fromkeys(range(len(topology.points)), CHANNELS)
        self.fleet = fleet = SimulatedFleet(topology, channels, settings)
        self.base = Base(self, spool=spool)
        master = fleet.command_keys.master.public_key if settings.command_mode else None
        station = self.base.station.secret.public_key
        self.image = build_mote(BOARDS[name], station, master, sensors=air_sensors.SOURCE)
        self._sink_image = build_sink(BOARDS[name], real=True)
        self.storages = [folder / f"{index}.bin" for index in range(len(fleet.hearers))]
        self.sensors = [air_sensors.AirSensors() for _ in fleet.motes]
        self.on = {}
        self._volts, self._reader, self._orders = volts, FrameReader(), deque()
        chance = Random(settings.seed)
        self._ppm = [round(settings.drift_ppm) * chance.choice((-1, 1)) for _ in fleet.hearers]
        for index, storage in enumerate(self.storages):
            storage.write_bytes(fleet.export(index))
            self.at(chance.random(), self.restart, index)

    def restart(self, index):
        if index in self.on:
            self.switch_off(self.on.pop(index))
        near = [self.on[other] for other in self.fleet.hearers[index] if other in self.on]
        is_sink = index in self.fleet.sinks
        image = self._sink_image if is_sink else self.image
        node = self.switch_on(image, self.storages[index], near, self._ppm[index], self._volts)
        self.on[index] = node
        if is_sink:
            node.on_line = self._take_line
        else:
            node.on_probe = self.sensors[index]

    def feed(self, rounds, carriage=Carriage.SEALED):
        """Gives the samples, each with its node's address."""
        chance, fed = Random(1), []
        for index, sensors in enumerate(self.sensors):
            for row in range(rounds):
                values = row, *(chance.getrandbits(23) for _ in range(3))
                sensors.waiting.append((values, carriage))
                fed.append((self.fleet.address_of(index), *values))
        return fed

    def stored(self):
        return sorted((each.address, *each.values.values()) for each in self.base.readings)

    def give(self, _, message):
        """As a gateway does: one at a time, and again while the sink has no room."""
        self._orders.append(message)
        if len(self._orders) == 1:
            self._offer()
        return lib.MOTESEAL_OK

    def _offer(self):
        self.write(self.on[self.fleet.sinks[0]], Frame(Kind.MESH, 1, 0, self._orders[0]).encode())

    def _take_line(self, line):
        for frame in self._reader.feed(line):
            if frame.kind == Kind.MESH:
                self.on_uplink(self.fleet.sinks[0], frame.payload)
                continue
            if frame.payload[1] != LinkOutcome.NO_ROOM:
                self._orders.popleft()
            if self._orders:
                self.at(self.now_s + _ANSWER_S, self._offer)
