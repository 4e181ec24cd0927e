"""Events that a webhook has yet to receive."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "deliveries"
down_revision = "queue_log_backlog"


def upgrade() -> None:
    op.create_table(
        "deliveries",
        Column("webhook", Text, primary_key=True),
        Column("event", Text, primary_key=True),
        Column("body", Text, nullable=False),
        Column("caller", Text, nullable=False),
        Column("due_at", Double, nullable=False),
        Column("attempts", Integer, nullable=False),
    )
