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

_HAS_LOST_MORE = gateways.c.dropped < sql.bindparam("lost")
_UPDATE = (
    gateways.update()
    .where(gateways.c.name == sql.bindparam("gateway"))
    .values(stored=gateways.c.stored + sql.bindparam("brought"))
    .values(
        dropped_at=sql.case((_HAS_LOST_MORE, sql.bindparam("now")), else_=gateways.c.dropped_at)
    )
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
        oldest, brought = arrival_of(state.oldest, now).at_gateway, stored.get(name, 0)
        row = state._asdict() | {"door": door, "last_seen": now}
        row["oldest"] = oldest and min(oldest, now)
        news = {"gateway": name, "brought": brought, "lost": state.dropped, "now": now}
        if connection.execute(_UPDATE, row | news).rowcount:
            continue
        if brought or connection.execute(_UNPROVEN).scalar_one() < MOST_UNPROVEN:
            row |= {"stored": brought, "dropped_at": now if state.dropped else None}
            insert_new(connection, gateways, ["name"], [row])
