"""What gateways say of themselves. They have no keys, so anyone can invent one."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sql

from moteseal.station.dating import arrival_of
from moteseal.station.schema import gateways
from moteseal.station.store.rows import insert_new
from moteseal.wire.shipments import GatewayState

MOST_UNPROVEN = 100
"""Gateways that have brought nothing authentic and new. Further ones are not listed."""

_UPDATE = (
    gateways.update()
    .where(gateways.c.name == sql.bindparam("gateway"))
    .values(stored=gateways.c.stored + sql.bindparam("brought"))
)
_UNPROVEN = sql.select(sql.func.count()).where(gateways.c.stored == 0)


class Call(NamedTuple):
    door: str
    state: GatewayState


def note_calls(
    connection: sql.Connection, calls: Mapping[str, Call], stored: Mapping[str, int], now: int
) -> None:
    """Both are by the gateway's name."""
    for name, (door, state) in sorted(calls.items()):
        row = state._asdict() | {"door": door, "last_seen": now}
        row["oldest"] = arrival_of(state.oldest, now).at_gateway
        if row["oldest"] is not None:
            row["oldest"] = min(row["oldest"], now)
        brought = stored.get(name, 0)
        is_known = connection.execute(_UPDATE, row | {"gateway": name, "brought": brought}).rowcount
        if not is_known and (brought or connection.execute(_UNPROVEN).scalar_one() < MOST_UNPROVEN):
            insert_new(connection, gateways, ["name"], [row | {"stored": brought}])
