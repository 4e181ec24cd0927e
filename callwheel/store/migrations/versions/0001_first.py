"""Switches, rests, marks, counts, sticky callers and call history."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def keys(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, primary_key=True) for name in names]


def required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def upgrade() -> None:
    op.create_table("switches", *keys("agent"), *required(Boolean, "is_on"))
    op.create_table(
        "confirmations", *keys("pbx", "agent"), *optional(Boolean, "is_on"), *optional(Double, "unsettled_since")
    )
    op.create_table("rests", *keys("agent"), *required(Text, "rest"), *required(Double, "until"))
    op.create_table("marks", *keys("flow", "group"), *required(Text, "number", "agent"))
    op.create_table("counts", *keys("flow", "group"), *required(Double, "hour"), *required(Integer, "calls"))
    op.create_table("sticky", *keys("flow", "caller"), *required(Text, "agent"), *required(Double, "talked_at"))
    op.create_table(
        "calls",
        *keys("id"),
        *required(Text, "pbx", "uniqueid", "linkedid", "number", "caller", "caller_name"),
        *optional(Text, "identity", "flow", "group", "agent"),
        *required(Integer, "rings"),
        *required(Double, "arrived_at"),
        *optional(Double, "answered_at", "ended_at"),
        *optional(Text, "result"),
        *required(Text, "reason"),
    )
    op.create_table(
        "offers",
        *keys("call"),
        Column("ring", Integer, primary_key=True),
        *keys("agent"),
        *optional(Text, "group"),
        *required(Double, "offered_at"),
        *optional(Double, "answered_at", "ended_at"),
        *optional(Text, "outcome"),
        *required(Text, "reason"),
    )
    op.create_index("calls_by_end", "calls", ["ended_at"])
    op.create_index("offers_by_end", "offers", ["ended_at"])
