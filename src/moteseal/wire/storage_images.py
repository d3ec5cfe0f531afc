"""Storage for emulated motes and sinks, made with a site in place of its fleet."""

import secrets
from dataclasses import replace

from moteseal.errors import InputError
from moteseal.keys import SecretKey
from moteseal.mesh import grants
from moteseal.mesh.membership import SINK_ADDRESS, Membership, Stored, stored_membership
from moteseal.mesh.site import Site
from moteseal.wire.identity import MAX_GENERATION, SEED_SIZE, Identity, name_in

_EXPORT_SITE = "run `moteseal fleet export-site` again"


def joined(site: Site, storage: bytes, page_size: int) -> tuple[bytes, Membership]:
    """A node's storage with a membership in it, and that membership.

    An export keeps the channels that it has. One that has none gets those of the site.
    """
    name = name_in(storage)
    address = next((a for a, known in site.names.items() if known == name), None)
    if address is None:
        raise InputError(f"the site has no node named {name}; {_EXPORT_SITE}")
    if address not in site.node_keys:
        raise InputError(f"the site says that {name} is revoked")
    membership, stored = site.membership(address), stored_membership(storage, page_size)
    if stored:
        if not _has_key(site, address, stored):
            raise InputError(
                f"the site has another key for {name}; export whichever is older again"
            )
        membership = replace(membership, root_key=stored.root_key)
    if stored is None or not stored.has_channels:
        return membership.added_to(storage, page_size), membership
    if stored.digest not in site.channels_by_digest:
        raise InputError(f"{name} was exported with channels that the site lacks; {_EXPORT_SITE}")
    channels = site.channels_by_digest[stored.digest]
    return storage, replace(membership, channels=channels, period=stored.period)


def _has_key(site: Site, address: int, stored: Stored) -> bool:
    """Or will have it, once it has its grant."""
    if stored.edition < site.edition_number:
        return grants.node_key(stored.root_key, site.edition_number) == site.node_keys[address]
    return stored.node_key == site.node_keys[address]


def sink_image(site: Site, page_size: int, root_key: bytes | None = None) -> bytes:
    """For one run. Its key signs nothing, and a random generation keeps its counters apart."""
    membership = Membership(
        site.pan, SINK_ADDRESS, site.network_key, site.period, network_id=site.network_id
    )
    if root_key:
        membership = replace(membership, edition=site.edition_number, root_key=root_key)
    seed, generation = secrets.token_bytes(SEED_SIZE), secrets.randbelow(MAX_GENERATION)
    identity = Identity("sink", SecretKey.generate().scalar, seed, generation)
    return membership.added_to(identity.storage_image(), page_size)
