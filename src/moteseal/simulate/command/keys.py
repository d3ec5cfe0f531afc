"""The fleet behind a simulation. Its keys come from the seed, so they protect nothing."""

import math
from random import Random

from moteseal.command import wire
from moteseal.keys import ibs
from moteseal.native import ffi
from moteseal.simulate.chance import random_secret
from moteseal.simulate.topology import Topology, address_of
from moteseal.wire.identity import SEED_SIZE, Identity

EPOCH = 1_800_000_000  # what the nodes' clocks show when they are switched on
EXPIRY = EPOCH + 86_400  # of the user's key and of the command
STATION = 0
SIGNER = 1


class Keys:
    def __init__(self, topology: Topology, curve: str, speed: int, chance: Random) -> None:
        self.curve = curve
        self.network_id = chance.randbytes(wire.NETWORK_ID_SIZE)
        self.master = random_secret(curve, chance)
        self.table = ffi.from_buffer("uint8_t[]", ibs.make_table(self.master.public_key, speed))
        self.user = self.user_until(EXPIRY)
        self.pairwise = _pairwise_keys(topology, chance)
        """For each node, the key that it shares with each neighbour."""
        self._chance = chance

    def user_until(self, expiry: int) -> ibs.UserKey:
        return ibs.issue(self.master, wire.identity(self.network_id, SIGNER, expiry))

    def identity(self, node: int) -> bytes:
        secret = (1 + self._chance.getrandbits(255)).to_bytes(32)
        return Identity(f"node-{node}", secret, self._chance.randbytes(SEED_SIZE)).storage_image()

    def provisioning(self, node: int) -> bytes:
        station_key = self._chance.randbytes(wire.LINK_KEY_SIZE)
        neighbours = {address_of(other): key for other, key in self.pairwise[node].items()}
        return wire.Provisioning(self.network_id, address_of(node), station_key, neighbours).image()


def _pairwise_keys(topology: Topology, chance: Random) -> list[dict[int, bytes]]:
    """The shortest links come first, since a node lists only so many neighbours."""
    points = topology.points
    links = sorted(
        (math.dist(points[a], points[b]), a, b)
        for a, neighbours in enumerate(topology.neighbours)
        for b in neighbours
        if a < b
    )
    keys: list[dict[int, bytes]] = [{} for _ in points]
    for _, a, b in links:
        if max(len(keys[a]), len(keys[b])) < wire.NEIGHBOURS_MAX:
            keys[a][b] = keys[b][a] = chance.randbytes(wire.LINK_KEY_SIZE)
    return keys
