"""Remembers the channels that were exported, and drops the clusters' heads."""

import sqlalchemy as sql
from alembic import op

revision = "2"
down_revision = "1"

_SECONDS_TO_2020 = 1_577_836_800


def upgrade() -> None:
    op.create_table(
        "exported_channels",
        sql.Column("digest", sql.LargeBinary, primary_key=True),
        sql.Column("channels", sql.String, nullable=False),  # JSON rows, as in `channels`
    )
    op.add_column("keys", sql.Column("channels_digest", sql.LargeBinary))  # of its last export
    op.add_column("master", sql.Column("edition", sql.BigInteger))  # of the mesh's keys
    op.drop_column("seats", "can_head")
    _count_short_rounds_from_2020()
    _add_rights_and_scopes()


def _add_rights_and_scopes() -> None:
    op.create_table(
        "rights",
        sql.Column("number", sql.Integer, primary_key=True),
        sql.Column("name", sql.String, nullable=False),
    )
    for column, unlimited in (("rights", "65535"), ("scope", "65535"), ("scope_is_cluster", "0")):
        op.add_column(
            "users", sql.Column(column, sql.Integer, nullable=False, server_default=unlimited)
        )


def _count_short_rounds_from_2020() -> None:
    run = op.get_bind().exec_driver_sql
    if period := run("SELECT period FROM schedules WHERE origin = 0 AND period <= 2").scalar():
        passed = _SECONDS_TO_2020 // period
        run("UPDATE schedules SET first_round = first_round - ? WHERE origin > 0", (passed,))
        run("UPDATE schedules SET origin = ? WHERE origin = 0", (_SECONDS_TO_2020,))
