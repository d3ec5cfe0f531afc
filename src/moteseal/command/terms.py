"""Whom a command is for, and what a key may do."""

from collections.abc import Mapping
from dataclasses import dataclass

from moteseal.errors import InputError

RIGHTS = range(16)
"""The numbers of rights. A command's verb is the right that it needs."""
ALL_RIGHTS = 0xFFFF

_ALL_NODES = 0xFFFF


@dataclass(frozen=True)
class Target:
    """A node by its address, a cluster, or EVERYONE. A key's scope is one too."""

    number: int
    is_cluster: bool = False

    @classmethod
    def node(cls, address: int) -> "Target":
        return cls(_check("a node's address", address))

    @classmethod
    def cluster(cls, number: int) -> "Target":
        return cls(_check("a cluster's number", number), is_cluster=True)

    def __str__(self) -> str:
        if self.is_cluster:
            return f"cluster {self.number}"
        return "all nodes" if self.number == _ALL_NODES else f"the node at address {self.number}"


EVERYONE = Target(_ALL_NODES)


@dataclass(frozen=True)
class Limits:
    rights: int = ALL_RIGHTS
    """Bit n is set for right n."""
    scope: Target = EVERYONE

    @property
    def right_numbers(self) -> list[int]:
        return [number for number in RIGHTS if self.rights >> number & 1]

    def describe(
        self, nodes: Mapping[int, str], names: Mapping[str, int]
    ) -> tuple[str | None, list[str] | None]:
        """The scope and the rights by their names. Each is None if it is not limited."""
        named = {number: name for name, number in names.items()}
        rights = [named.get(number, str(number)) for number in self.right_numbers]
        node = None if self.scope.is_cluster else nodes.get(self.scope.number)
        scope = f"node {node}" if node else str(self.scope)
        return (
            None if self.scope == EVERYONE else scope,
            None if self.rights == ALL_RIGHTS else rights,
        )


UNLIMITED = Limits()


def _check(what: str, number: int) -> int:
    if number not in range(_ALL_NODES):
        raise InputError(f"{what} is from 0 to {_ALL_NODES - 1:,}, not {number}")
    return number
