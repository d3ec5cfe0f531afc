"""The registry's channels: those that nodes have today, and all that were ever exported.

A node names its channels by their digest. So its readings mean what they meant at its export, and
a station whose site is older than that export knows that it cannot read them yet.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from moteseal.fleet.registry import Node, Registry
from moteseal.mesh.membership import Channels, channels_digest
from moteseal.mesh.site import channel_as_text, channel_from_text

_DECLARED = "SELECT node_id, name, unit, low, high, resolution FROM channels"
_LAST_EXPORTS = """SELECT node_id, name, channels_digest FROM keys JOIN nodes ON nodes.id = node_id
    WHERE revoked_at IS NULL AND channels_digest IS NOT NULL ORDER BY node_id"""

Declared = Mapping[int | None, Channels]
"""By address. Under None are the channels of every node that has none of its own."""


class Meanings:
    """The queries, within one transaction."""

    def __init__(self, registry: Registry) -> None:
        self._run = registry.connection.exec_driver_sql

    def declared(self) -> Declared:
        return _by_address(self._run(f"{_DECLARED} ORDER BY id"))

    def any_declared(self) -> bool:
        return self._run(f"{_DECLARED} LIMIT 1").first() is not None

    def declare(self, addresses: Sequence[int | None], channels: Channels) -> None:
        if addresses:
            self._run("DELETE FROM channels WHERE node_id IS ?", [(a,) for a in addresses])
        if rows := [(a, *channel_as_text(channel)) for a in addresses for channel in channels]:
            self._run("INSERT INTO channels VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def export(self, node: Node) -> Channels:
        """Gives the node's channels, and remembers that it now has them."""
        query = f"{_DECLARED} WHERE node_id = ? OR node_id IS NULL ORDER BY id"
        channels = channels_of(_by_address(self._run(query, (node.address,))), node.address)
        self.remember([channels])
        row = channels_digest(channels), node.public_key.point
        self._run("UPDATE keys SET channels_digest = ? WHERE point = ?", row)
        return channels

    def remember(self, lists: Iterable[Channels]) -> None:
        for channels in filter(None, dict.fromkeys(lists)):
            row = channels_digest(channels), json.dumps(list(map(channel_as_text, channels)))
            self._run("INSERT OR IGNORE INTO exported_channels VALUES (?, ?)", row)

    def exported(self) -> tuple[Channels, ...]:
        texts = self._run("SELECT channels FROM exported_channels ORDER BY digest").scalars()
        return tuple(map(_parse, texts))

    def with_digest(self, digest: bytes) -> Channels | None:
        query = "SELECT channels FROM exported_channels WHERE digest = ?"
        text = self._run(query, (digest,)).scalar()
        return None if text is None else _parse(text)

    def has_mesh(self) -> bool:
        """Whether the fleet has channels, or has exported a member of the mesh."""
        return self.any_declared() or self._run(f"{_LAST_EXPORTS} LIMIT 1").first() is not None

    def members(self) -> set[str]:
        return {name for _, name, _ in self._run(_LAST_EXPORTS)}

    def outdated(self) -> list[str]:
        """The nodes whose last export has other channels than they should now have."""
        declared = self.declared()
        digests = {own: channels_digest(own) for own in {(), *declared.values()}}
        return [
            name
            for address, name, digest in self._run(_LAST_EXPORTS)
            if digest != digests[channels_of(declared, address)]
        ]


def channels_of(declared: Declared, address: int) -> Channels:
    return declared.get(address) or declared.get(None, ())


def _parse(text: str) -> Channels:
    return tuple(channel_from_text(*row) for row in json.loads(text))


def _by_address(rows: Iterable[Sequence[Any]]) -> Declared:
    texts: dict[int | None, list[tuple[str, ...]]] = {}
    for address, *text in rows:
        texts.setdefault(address, []).append(tuple(text))
    distinct = {text for own in texts.values() for text in own}  # most nodes share their channels
    parsed = {text: channel_from_text(*text) for text in distinct}
    return {address: tuple(parsed[text] for text in own) for address, own in texts.items()}
