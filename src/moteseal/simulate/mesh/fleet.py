"""The fleet behind a simulated mesh. Its keys come from the seed, so they protect nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from moteseal.aggregate.channels import Channel
from moteseal.command.wire import Provisioning
from moteseal.keys.combs import AGREEMENT_SHAPES, make_comb
from moteseal.mesh.membership import KEY_SIZE, Membership, channels_digest
from moteseal.mesh.schedule import Schedule
from moteseal.mesh.station import MeshStation
from moteseal.native import ffi
from moteseal.simulate.chance import random_secret, stream
from moteseal.simulate.command.keys import EPOCH, Keys
from moteseal.simulate.mesh.settings import Settings
from moteseal.simulate.topology import Topology, address_of, index_of
from moteseal.tables.positions import Point
from moteseal.wire.identity import SEED_SIZE, Identity

START = datetime.fromtimestamp(EPOCH, UTC)  # of the simulation, and of a round
FIRST_ROUND = 1000  # the one that begins then

_PAN = 0x5EA1  # for the seed 0. Sleepers draw their parents by it, so it varies with the seed


class SimulatedFleet:
    address_of, index_of = staticmethod(address_of), staticmethod(index_of)

    def __init__(
        self,
        topology: Topology,
        channels: Mapping[int, Sequence[Channel]],
        settings: Settings,
        sinks: Sequence[Point] = (),
    ) -> None:
        """Nodes without channels only relay. By default the sinks are the topology's."""
        self.topology, self.channels, self._settings = topology, dict(channels), settings
        self.motes = range(len(topology.points))
        sinks = sinks or topology.sinks
        self.sinks = range(len(self.motes), len(self.motes) + len(sinks))
        self.hearers = [list(neighbours) for neighbours in topology.neighbours]
        for sink, place in zip(self.sinks, sinks, strict=True):
            self.hearers.append(topology.index.near(place))
            for node in self.hearers[sink]:
                self.hearers[node].append(sink)
        self._pan = (_PAN + 97 * settings.seed) % 0x8000
        self._chance = chance = stream(settings.seed, "mesh keys")
        period = timedelta(seconds=settings.period_s)
        self.schedule = Schedule(START - (FIRST_ROUND - 1) * period, period)
        self.network_key = chance.randbytes(KEY_SIZE)
        self.node_keys = {address_of(node): chance.randbytes(KEY_SIZE) for node in self.motes}
        self.secrets = [random_secret("p256", chance) for _ in self.hearers]
        self._station_secret = random_secret("p256", chance)
        table = make_comb(self._station_secret.public_key, *AGREEMENT_SHAPES[-1])
        self.station_table = ffi.from_buffer("uint8_t[]", table)
        self._generations = [0] * len(self.hearers)
        self._exported: dict[bytes, Sequence[Channel]] = {}

    @cached_property
    def command_keys(self) -> Keys:
        return Keys(self.topology, "p256", 4, stream(self._settings.seed, "command keys"))

    def export(self, index: int, provisioning: Provisioning | None = None) -> bytes:
        """An image of the node's storage, with its channels as they are now."""
        address, channels = address_of(index), self.channels.get(index, ())
        self._exported[channels_digest(channels)] = channels
        seed, generation = self._chance.randbytes(SEED_SIZE), self._generations[index]
        self._generations[index] += 1
        identity = Identity(
            str(address), self.secrets[index].scalar, seed, generation, provisioning
        )
        node_key = self.node_keys.get(address, bytes(KEY_SIZE))
        membership = Membership(
            self._pan, address, self.network_key, self.schedule.period, node_key, channels
        )
        if self._settings.command_mode:
            membership = replace(membership, network_id=self.command_keys.network_id)
        return replace(identity, membership=membership).storage_image(self._settings.page_size)

    def station(self) -> MeshStation:
        return MeshStation(
            self._station_secret,
            self.node_keys,
            self._exported,
            [self.schedule],
            random_bytes=stream(self._settings.seed, "nonces").randbytes,
        )
