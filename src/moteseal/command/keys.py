"""A user's key, with what its holder needs to know of the fleet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moteseal.command.terms import RIGHTS, UNLIMITED, Limits, Target
from moteseal.errors import InputError
from moteseal.keys.ibs import UserKey

NETWORK_ID_SIZE = 10

_CLUSTER_SCOPE = 0x20


def limited_network(network_id: bytes, limits: Limits) -> bytes:
    """How the identity of a key with these limits starts. Applied again, it gives the ID back."""
    inverted = (limits.rights << 16 | limits.scope.number) ^ 0xFFFF_FFFF
    change = (_CLUSTER_SCOPE if limits.scope.is_cluster else 0) << 32 | inverted
    return (int.from_bytes(network_id) ^ change).to_bytes(NETWORK_ID_SIZE)


@dataclass(frozen=True)
class CommandKey(UserKey):
    """A key file of version 1 has none of these, and so no limits."""

    limits: Limits = UNLIMITED
    authority: bytes | None = field(default=None, repr=False)
    """The fleet's certificate, in DER."""
    right_names: Mapping[str, int] = field(default_factory=dict, hash=False)
    nodes: Mapping[str, int] = field(default_factory=dict, repr=False, hash=False)
    """The address of each node that the fleet had when it issued the key."""
    has_mesh: bool = False
    """Whether the fleet had one then. If so, a sender takes no gateway's word."""

    @classmethod
    def of(cls, key: UserKey) -> "CommandKey":
        return key if isinstance(key, CommandKey) else cls(key.curve, key.signer, key.secret)

    @property
    def network_id(self) -> bytes:
        return limited_network(self.signer[:NETWORK_ID_SIZE], self.limits)

    @property
    def scope_name(self) -> str | None:
        """Of the one node to which the key is limited."""
        scope = self.limits.scope
        return next((name for name, at in self.nodes.items() if Target(at) == scope), None)

    def verb_for(self, right: str | int | None) -> int:
        """By default right 0, or else the key's only right. The key need not have one named."""
        if right is None:
            held = self.limits.right_numbers
            if len(held) != 1 and 0 not in held:
                raise InputError("the key has several rights, so say which the command needs")
            return held[0]
        known = {str(number): number for number in RIGHTS} | dict(self.right_names)
        if str(right) not in known:
            names = "".join(f"{name}, " for name in self.right_names)
            raise InputError(f"the key knows no right {right}, only {names}0 to {RIGHTS[-1]}")
        return known[str(right)]
