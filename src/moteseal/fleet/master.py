"""The master secret and all that is derived from it for commands and aggregation."""

from collections.abc import Iterable

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from moteseal.command import wire
from moteseal.command.keys import CommandKey
from moteseal.command.terms import UNLIMITED, Limits
from moteseal.fleet.registry import Node
from moteseal.keys import SecretKey, find_curve, ibs
from moteseal.mesh import grants
from moteseal.mesh.site import mesh_of


class Master:
    """Link keys depend on the nodes' public keys, so that `rekey` shuts out a captured node."""

    def __init__(self, key: SecretKey, edition: int = 0) -> None:
        self._key = key
        self.edition = edition
        """Of the keys that a site has: the time of the latest recovery, or 0."""
        self.network_id = wire.network_id(key.public_key)

    def user_key(self, signer: int, expiry: int, limits: Limits = UNLIMITED) -> CommandKey:
        key = ibs.issue(self._key, wire.identity(self.network_id, signer, expiry, limits))
        return CommandKey(key.curve, key.signer, key.secret, limits)

    def station_key(self, node: Node) -> bytes:
        if self.edition:
            return grants.node_key(self.root_key(node), self.edition)
        return self._link_key(b"moteseal station key 1", node)

    def root_key(self, node: Node) -> bytes:
        """Only the node has it too."""
        return self._link_key(b"moteseal root key 1", node)

    def network_key(self) -> bytes:
        if self.edition:
            return self._link_key(b"moteseal network key 1" + self.edition.to_bytes(4))
        return mesh_of(self.station_secret())[1]

    def grant(self, nodes: Iterable[Node]) -> grants.Edition | None:
        """None until the first recovery."""
        roots = {node.address: self.root_key(node) for node in nodes if self.edition}
        return grants.grant_all(self.edition, self.network_key(), roots) if self.edition else None

    def station_secret(self) -> SecretKey:
        """For key agreement."""
        return self._secret(b"moteseal station secret 1")

    def witness_secret(self) -> SecretKey:
        """For the station's statements."""
        return self._secret(b"moteseal witness secret 1" + self.edition.to_bytes(4))

    def provisioning(self, node: Node, neighbours: list[Node]) -> wire.Provisioning:
        shared = {
            other.address: self._link_key(b"moteseal pairwise key 1", node, other)
            for other in neighbours
        }
        return wire.Provisioning(self.network_id, node.address, self.station_key(node), shared)

    def _secret(self, label: bytes) -> SecretKey:
        """It is reduced from 48 bytes, which leaves no bias that matters."""
        wide = HKDF(hashes.SHA256(), 48, None, label).derive(self._key.scalar)
        order = find_curve("p256").secret_limit
        return SecretKey.from_number("p256", int.from_bytes(wide) % (order - 1) + 1)

    def _link_key(self, label: bytes, *ends: Node) -> bytes:
        context = label + b"".join(sorted(node.public_key.point for node in ends))
        return HKDF(hashes.SHA256(), wire.LINK_KEY_SIZE, None, context).derive(self._key.scalar)
