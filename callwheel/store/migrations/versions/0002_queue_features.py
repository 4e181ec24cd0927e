"""Pause reasons, agents' tallies, callbacks, and what queue_log needs of calls and offers."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("switches", Column("reason", Text, nullable=False, server_default=""))
    op.add_column("switches", Column("until", Double))
    op.add_column("calls", Column("first_position", Integer, nullable=False, server_default="0"))
    op.add_column("calls", Column("last_position", Integer))
    op.add_column("calls", Column("key", Text))
    op.add_column("offers", Column("ending", Text))
    op.create_table(
        "tallies",
        Column("agent", Text, primary_key=True),
        *(Column(name, Integer, nullable=False) for name in ("day", "calls", "misses")),
        *(Column(name, Double, nullable=False) for name in ("talk", "last_at")),
    )
    op.create_table(
        "callbacks",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("flow", "number", "caller", "ticket")),
        *(Column(name, Double, nullable=False) for name in ("requested_at", "due_at")),
        Column("attempts", Integer, nullable=False),
        Column("ended_at", Double),
        Column("outcome", Text),
    )
