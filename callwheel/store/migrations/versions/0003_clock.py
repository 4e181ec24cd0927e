"""The log of the wall clock."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "clock"
down_revision = "tenures"


def upgrade() -> None:
    op.create_table(
        "clock",
        Column("serial", Integer, primary_key=True, autoincrement=False),
        Column("began_at", Double, nullable=False),
        Column("lasted", Double, nullable=False),
        Column("uptime", Double, nullable=False),
        Column("seen_at", Double, nullable=False),
        Column("boot", Text, nullable=False),
        Column("steps", Integer, nullable=False),
    )
    # The log begins where the history ends, so that a first start with a fast clock deletes none of it.
    op.execute("INSERT INTO clock SELECT 0, at, 0, 0, 0, '', 0 FROM states ORDER BY at DESC LIMIT 1")
