"""What an export gives a node so that it can join the fleet's mesh."""

from moteseal.errors import InputError
from moteseal.fleet import rounds
from moteseal.fleet.clustering import Clustering
from moteseal.fleet.meanings import Meanings
from moteseal.fleet.registry import Node, Registry
from moteseal.fleet.store import Store
from moteseal.mesh.membership import SINK_ADDRESS, Membership
from moteseal.mesh.site import mesh_of

MAX_ADDRESS = SINK_ADDRESS - 1


def check_address(address: int) -> None:
    if address > MAX_ADDRESS:
        raise InputError(f"only a fleet's first {MAX_ADDRESS:,} nodes can be in its mesh")


def membership_of(
    store: Store, registry: Registry, node: Node, wanted: bool | None = None
) -> Membership | None:
    """By default there is one if the fleet has channels. Other nodes may lack the room for it."""
    meanings = Meanings(registry)
    if wanted is None:
        wanted = node.address <= MAX_ADDRESS and meanings.any_declared()
    if not wanted:
        return None
    check_address(node.address)
    master = store.master(registry)
    return Membership(
        mesh_of(master.station_secret())[0],
        node.address,
        master.network_key(),
        rounds.period_of(registry),
        master.station_key(node),
        meanings.export(node),
        network_id=master.network_id,
        cluster=Clustering(registry).seats().get(node.address),
        edition=master.edition,
        root_key=master.root_key(node),
    )
