"""Desks, PINs, memberships, overrides of opening hours, supervision, and numbers' labels."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("calls", Column("label", Text, nullable=False, server_default=""))
    op.add_column("callbacks", Column("priority", Integer, nullable=False, server_default="0"))
    op.add_column("callbacks", Column("skills", Text, nullable=False, server_default=""))
    op.create_table(
        "logins", Column("agent", Text, primary_key=True), Column("desk", Text), Column("since", Double, nullable=False)
    )
    op.create_table(
        "pins",
        Column("agent", Text, primary_key=True),
        Column("hash", Text, nullable=False),
        Column("wrong", Integer, nullable=False),
        Column("locked_until", Double, nullable=False),
    )
    op.create_table(
        "memberships",
        *(Column(name, Text, primary_key=True) for name in ("agent", "group")),
        Column("is_on", Boolean, nullable=False),
    )
    op.create_table(
        "overrides",
        Column("schedule", Text, primary_key=True),
        Column("is_open", Boolean),
        Column("since", Double, nullable=False),
        Column("until", Double),
    )
    op.create_table(
        "supervisions",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("supervisor", "agent", "call", "mode")),
    )
