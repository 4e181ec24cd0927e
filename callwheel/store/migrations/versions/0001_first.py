"""The first format."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text, text

revision = "first"
down_revision = None


def keys(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True, autoincrement=False) for name in names]


def required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def upgrade() -> None:
    unended = text("ended_at IS NULL")
    op.create_table(
        "switches",
        *keys(Text, "agent"),
        *required(Boolean, "is_on"),
        *required(Text, "reason"),
        *optional(Double, "until"),
    )
    op.create_table("logins", *keys(Text, "agent"), *optional(Text, "desk"), *required(Double, "since"))
    op.create_table("memberships", *keys(Text, "agent", "group"), *required(Boolean, "is_on"))
    op.create_table(
        "pins",
        *keys(Text, "agent"),
        *required(Text, "hash"),
        *required(Integer, "wrong"),
        *required(Double, "locked_until"),
    )
    op.create_table(
        "overrides",
        *keys(Text, "schedule"),
        *optional(Boolean, "is_open"),
        *required(Double, "since"),
        *optional(Double, "until"),
    )
    op.create_table("users", *keys(Text, "name"), *required(Text, "hash", "role", "groups"), *optional(Text, "agent"))
    op.create_table(
        "tokens",
        *keys(Text, "id"),
        *required(Text, "hash", "user", "label"),
        *required(Boolean, "is_session"),
        *required(Double, "made_at"),
        *optional(Double, "expires_at"),
    )
    op.create_table(
        "audit", *keys(Double, "at"), *keys(Text, "id"), *required(Text, "who", "source", "action", "details")
    )
    op.create_table(
        "tallies",
        *keys(Text, "agent"),
        *required(Integer, "day", "calls", "misses"),
        *required(Double, "talk", "last_at"),
    )
    op.create_table(
        "callbacks",
        *keys(Text, "id"),
        *required(Text, "flow", "number", "caller", "ticket"),
        *required(Double, "requested_at", "due_at"),
        *required(Integer, "attempts"),
        *optional(Double, "ended_at"),
        *optional(Text, "outcome"),
        *required(Integer, "priority"),
        *required(Text, "skills", "pbx"),
    )
    op.create_table(
        "confirmations", *keys(Text, "pbx", "agent"), *optional(Boolean, "is_on"), *optional(Double, "unsettled_since")
    )
    op.create_table("rests", *keys(Text, "agent"), *required(Text, "rest"), *required(Double, "until"))
    op.create_table("marks", *keys(Text, "flow", "group"), *required(Text, "number", "agent"))
    op.create_table("counts", *keys(Text, "flow", "group"), *required(Double, "hour"), *required(Integer, "calls"))
    op.create_table("sticky", *keys(Text, "flow", "caller"), *required(Text, "agent"), *required(Double, "talked_at"))
    op.create_table(
        "calls",
        *keys(Text, "id"),
        *required(Text, "pbx", "uniqueid", "linkedid", "number", "caller", "caller_name", "label"),
        *optional(Text, "identity", "flow", "group", "agent"),
        *required(Integer, "rings", "first_position"),
        *optional(Integer, "last_position"),
        *optional(Text, "key"),
        *required(Double, "arrived_at"),
        *optional(Double, "answered_at", "ended_at"),
        *optional(Text, "result"),
        *required(Text, "reason"),
        *required(Double, "service_level"),
        *required(Boolean, "callback", "amended"),
        *optional(Integer, "priority"),
        *required(Text, "skills"),
        *optional(Text, "named"),
    )
    op.create_index("calls_by_agent", "calls", ["agent", "arrived_at"])
    op.create_index("calls_by_arrival", "calls", ["arrived_at"])
    op.create_index("calls_by_caller", "calls", ["identity", "arrived_at"])
    op.create_index("calls_by_channel", "calls", ["uniqueid"])
    op.create_index("calls_open", "calls", ["id"], sqlite_where=unended, postgresql_where=unended)
    op.create_table(
        "offers",
        *keys(Text, "call"),
        *keys(Integer, "ring"),
        *keys(Text, "agent"),
        *optional(Text, "group"),
        *required(Double, "offered_at"),
        *optional(Double, "answered_at", "ended_at"),
        *optional(Text, "outcome", "ending"),
        *required(Text, "reason", "basis"),
        sqlite_with_rowid=False,
    )
    op.create_index("offers_by_time", "offers", ["offered_at"])
    op.create_index("offers_open", "offers", ["call"], sqlite_where=unended, postgresql_where=unended)
    op.create_table(
        "states",
        *keys(Double, "at"),
        *keys(Text, "agent"),
        *required(Text, "state", "reason", "away"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "notes",
        *keys(Text, "call"),
        *keys(Double, "at"),
        *keys(Boolean, "is_wait"),
        *required(Text, "reason"),
        sqlite_with_rowid=False,
    )
    op.create_table("editions", *keys(Text, "name"), *keys(Double, "at"), *required(Text, "text"))
    op.create_table("contacts", *keys(Text, "identity"), *required(Double, "at"))
    op.create_table("leader", *required(Integer, "epoch"))
    op.create_table(
        "errands", *keys(Text, "id"), *required(Boolean, "is_answer"), *required(Double, "at"), *required(Text, "text")
    )
    op.create_table("summed", *keys(Integer, "id"), *required(Double, "through"))
    op.create_table(
        "call_hours",
        *keys(Double, "hour"),
        *keys(Text, "flow", "number", "group"),
        *required(Integer, "offered", "answered", "abandoned", "closed", "in_time", "missed"),
        *required(Double, "wait", "longest_wait", "talk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ring_hours",
        *keys(Double, "hour"),
        *keys(Text, "agent", "group"),
        *required(Integer, "offered", "answered", "missed"),
        *required(Double, "talk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "state_hours",
        *keys(Double, "hour"),
        *keys(Text, "agent"),
        *required(
            Double, "free", "ringing", "talking", "busy", "wrapup", "cooldown", "unreachable", "off", "logged_out"
        ),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO leader VALUES (0)")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE errands SET UNLOGGED")  # A new password may pass through it.
