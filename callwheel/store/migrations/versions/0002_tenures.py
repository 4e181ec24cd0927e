"""Who held each agent's and group's id, and when."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "tenures"
down_revision = "first"


def upgrade() -> None:
    op.create_table(
        "tenures",
        Column("kind", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("since", Double, primary_key=True),
        Column("holder", Integer, nullable=False),
        Column("until", Double),
        Column("name", Text, nullable=False),
        Column("entry", Text, nullable=False),
        Column("kept", Text, nullable=False),
    )
