"""Keep the queue_log entries that Asterisk has not written yet."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "queue_log_backlog"
down_revision = "unknown_ends"


def upgrade() -> None:
    texts = "run", "call", "uniqueid", "queue", "member", "event", "data"
    op.create_table(
        "queue_log_backlog",
        Column("pbx", Text, primary_key=True),
        Column("serial", Integer, primary_key=True, autoincrement=False),
        *(Column(name, Text, nullable=False) for name in texts),
        sqlite_with_rowid=False,
    )
