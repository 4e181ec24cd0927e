"""The end of a talk may be unknown, so the sums count the talks whose length is known."""

from alembic import op
from sqlalchemy import Column, Integer

revision = "unknown_ends"
down_revision = "clock"


def upgrade() -> None:
    for table in ("call_hours", "ring_hours"):
        op.add_column(table, Column("timed_talks", Integer, nullable=False, server_default="0"))
        op.execute(f"UPDATE {table} SET timed_talks = answered")
