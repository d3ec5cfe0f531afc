"""The first tables of the registry."""

import sqlalchemy as sql
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    _certificates()
    _commands()
    _aggregation()


def _certificates() -> None:
    op.create_table(
        "nodes",
        sql.Column("id", sql.Integer, primary_key=True),
        sql.Column("name", sql.String, nullable=False),
        sql.Column("folded_name", sql.String, nullable=False, unique=True),
    )
    op.create_table(
        "keys",
        sql.Column("id", sql.Integer, primary_key=True),
        sql.Column("node_id", sql.Integer, sql.ForeignKey("nodes.id"), nullable=False, index=True),
        sql.Column("scheme", sql.String, nullable=False),
        sql.Column("curve", sql.String, nullable=False),
        sql.Column("point", sql.LargeBinary, nullable=False, unique=True),
        sql.Column("proof", sql.LargeBinary),
        sql.Column("sealed_secret", sql.LargeBinary),
        sql.Column("exports", sql.Integer, nullable=False, server_default="0"),
        sql.Column("revoked_at", sql.BigInteger),
    )
    op.create_table(
        "certificates",
        sql.Column("id", sql.Integer, primary_key=True),
        sql.Column("key_id", sql.Integer, sql.ForeignKey("keys.id"), nullable=False, index=True),
        sql.Column("der", sql.LargeBinary, nullable=False),
    )
    op.create_table("crl", sql.Column("der", sql.LargeBinary, nullable=False))


def _commands() -> None:
    op.create_table(
        "master",
        sql.Column("point", sql.LargeBinary, nullable=False),
        sql.Column("sealed_secret", sql.LargeBinary, nullable=False),
    )
    op.create_table(
        "users",
        sql.Column("signer", sql.Integer, primary_key=True),
        sql.Column("name", sql.String, nullable=False),
        sql.Column("expiry", sql.BigInteger, nullable=False),
        sql.Column("revoked_at", sql.BigInteger),
    )
    op.create_table("revocation", sql.Column("frame", sql.LargeBinary, nullable=False))
    op.create_table(
        "neighbours",
        sql.Column("node_id", sql.Integer, sql.ForeignKey("nodes.id"), primary_key=True),
        sql.Column("neighbour_id", sql.Integer, sql.ForeignKey("nodes.id"), primary_key=True),
    )
    op.create_table(
        "failure_marks",
        sql.Column("point", sql.LargeBinary, sql.ForeignKey("keys.point"), primary_key=True),
        sql.Column("counter", sql.BigInteger, nullable=False),
    )


def _aggregation() -> None:
    op.create_table(
        "channels",
        sql.Column("id", sql.Integer, primary_key=True),
        # Null for the channels of every node that has none of its own.
        sql.Column("node_id", sql.Integer, sql.ForeignKey("nodes.id"), index=True),
        *(
            sql.Column(name, sql.String, nullable=False)
            for name in ("name", "unit", "low", "high", "resolution")
        ),
    )
    op.create_table(
        "positions",
        sql.Column("node_id", sql.Integer, sql.ForeignKey("nodes.id"), primary_key=True),
        *(sql.Column(axis, sql.Double, nullable=False) for axis in "xyz"),
    )
    op.create_table("radio", sql.Column("range_m", sql.Double, nullable=False))
    op.create_table(
        "seats",
        sql.Column("node_id", sql.Integer, sql.ForeignKey("positions.node_id"), primary_key=True),
        sql.Column("cluster", sql.Integer, nullable=False),
        sql.Column("can_head", sql.Boolean, nullable=False),
    )
    # Only schedules that have been exported, and so may be in use. They never change.
    op.create_table(
        "schedules",
        sql.Column("first_round", sql.BigInteger, primary_key=True),
        sql.Column("origin", sql.BigInteger, nullable=False),
        sql.Column("period", sql.Integer, nullable=False),
    )
    op.create_table("period", sql.Column("seconds", sql.Integer, nullable=False))
