"""The tables as the newest migration leaves them. Times are seconds since the epoch."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text, text

metadata = MetaData()
OPEN = text("ended_at IS NULL")
"""A call or an offer that has ended at an unknown time is among these too, but has its result or outcome."""


def key(name: str) -> Column[str]:
    return Column(name, Text, primary_key=True)


def required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


switches = Table(
    "switches",
    metadata,
    key("agent"),
    Column("is_on", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Column("until", Double),
)

logins = Table("logins", metadata, key("agent"), Column("desk", Text), Column("since", Double, nullable=False))

memberships = Table("memberships", metadata, key("agent"), key("group"), Column("is_on", Boolean, nullable=False))

pins = Table(
    "pins",
    metadata,
    key("agent"),
    Column("hash", Text, nullable=False),
    Column("wrong", Integer, nullable=False),
    Column("locked_until", Double, nullable=False),
)

overrides = Table(
    "overrides",
    metadata,
    key("schedule"),
    Column("is_open", Boolean),
    Column("since", Double, nullable=False),
    Column("until", Double),
)

users = Table("users", metadata, key("name"), *required(Text, "hash", "role", "groups"), Column("agent", Text))

tokens = Table(
    "tokens",
    metadata,
    key("id"),
    *required(Text, "hash", "user", "label"),
    *required(Boolean, "is_session"),
    *required(Double, "made_at"),
    Column("expires_at", Double),
)

tenures = Table(
    "tenures",
    metadata,
    key("kind"),
    key("id"),
    Column("since", Double, primary_key=True),
    *required(Integer, "holder"),
    Column("until", Double),
    *required(Text, "name", "entry", "kept"),
)
"""Who held each agent's and group's id, and when. See `callwheel.store.holders`."""

audit = Table(
    "audit",
    metadata,
    Column("at", Double, primary_key=True),
    key("id"),
    *required(Text, "who", "source", "action", "details"),
)

tallies = Table(
    "tallies",
    metadata,
    key("agent"),
    *required(Integer, "day", "calls", "misses"),
    *required(Double, "talk", "last_at"),
)

callbacks = Table(
    "callbacks",
    metadata,
    key("id"),
    *required(Text, "flow", "number", "caller", "ticket"),
    *required(Double, "requested_at", "due_at"),
    Column("attempts", Integer, nullable=False),
    Column("ended_at", Double),
    Column("outcome", Text),
    Column("priority", Integer, nullable=False),
    Column("skills", Text, nullable=False),
    Column("pbx", Text, nullable=False),
)

confirmations = Table(
    "confirmations", metadata, key("pbx"), key("agent"), Column("is_on", Boolean), Column("unsettled_since", Double)
)
"""The switch that each PBX last showed. NULL while a write is in doubt; unsettled until it is on that disk."""

rests = Table(
    "rests",
    metadata,
    key("agent"),
    Column("rest", Text, nullable=False),
    Column("until", Double, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    key("flow"),
    key("group"),
    Column("number", Text, nullable=False),
    Column("agent", Text, nullable=False),
)

counts = Table(
    "counts",
    metadata,
    key("flow"),
    key("group"),
    Column("hour", Double, nullable=False),
    Column("calls", Integer, nullable=False),
)

sticky = Table(
    "sticky",
    metadata,
    key("flow"),
    key("caller"),
    Column("agent", Text, nullable=False),
    Column("talked_at", Double, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    key("id"),
    Column("pbx", Text, nullable=False),
    Column("uniqueid", Text, nullable=False),
    Column("linkedid", Text, nullable=False),
    Column("number", Text, nullable=False),
    Column("caller", Text, nullable=False),
    Column("caller_name", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("identity", Text),
    Column("flow", Text),
    Column("group", Text),
    Column("agent", Text),
    Column("rings", Integer, nullable=False),
    Column("first_position", Integer, nullable=False),
    Column("last_position", Integer),
    Column("key", Text),
    Column("arrived_at", Double, nullable=False),
    Column("answered_at", Double),
    Column("ended_at", Double),
    Column("result", Text),
    Column("reason", Text, nullable=False),
    *required(Double, "service_level"),
    *required(Boolean, "callback", "amended"),
    Column("priority", Integer),
    *required(Text, "skills"),
    Column("named", Text),
    Index("calls_by_arrival", "arrived_at"),
    Index("calls_by_caller", "identity", "arrived_at"),
    Index("calls_by_agent", "agent", "arrived_at"),
    Index("calls_by_channel", "uniqueid"),
    Index("calls_open", "id", sqlite_where=OPEN, postgresql_where=OPEN),
)

offers = Table(
    "offers",
    metadata,
    key("call"),
    Column("ring", Integer, primary_key=True),
    key("agent"),
    Column("group", Text),
    Column("offered_at", Double, nullable=False),
    Column("answered_at", Double),
    Column("ended_at", Double),
    Column("outcome", Text),
    Column("ending", Text),
    Column("reason", Text, nullable=False),
    Column("basis", Text, nullable=False),
    Index("offers_by_time", "offered_at"),
    Index("offers_open", "call", sqlite_where=OPEN, postgresql_where=OPEN),
    sqlite_with_rowid=False,
)

states = Table(
    "states",
    metadata,
    Column("at", Double, primary_key=True),
    key("agent"),
    *required(Text, "state", "reason", "away"),
    sqlite_with_rowid=False,
)
"""Each change of an agent's state; and everybody's state as each hour begins."""

notes = Table(
    "notes",
    metadata,
    key("call"),
    Column("at", Double, primary_key=True),
    Column("is_wait", Boolean, primary_key=True),
    *required(Text, "reason"),
    sqlite_with_rowid=False,
)

editions = Table("editions", metadata, key("name"), Column("at", Double, primary_key=True), *required(Text, "text"))
"""Each group and flow, as JSON, whenever it has changed."""

contacts = Table("contacts", metadata, key("identity"), *required(Double, "at"))

clock = Table(
    "clock",
    metadata,
    Column("serial", Integer, primary_key=True, autoincrement=False),
    *required(Double, "began_at", "lasted", "uptime", "seen_at"),
    *required(Text, "boot"),
    *required(Integer, "steps"),
)
"""What the wall clock has done. See `callwheel.store.spells`."""

queue_log_backlog = Table(
    "queue_log_backlog",
    metadata,
    key("pbx"),
    Column("serial", Integer, primary_key=True),
    *required(Text, "run", "call", "uniqueid", "queue", "member", "event", "data"),
    sqlite_with_rowid=False,
)
"""The entries that Asterisk has not written to queue_log yet. None has a caller's number, which is in `calls`."""

deliveries = Table(
    "deliveries",
    metadata,
    key("webhook"),
    key("event"),
    *required(Text, "body", "caller"),
    *required(Double, "due_at"),
    *required(Integer, "attempts"),
)
"""Events that a webhook has yet to receive."""

leader = Table("leader", metadata, *required(Integer, "epoch"))
"""One row, which each new leader on PostgreSQL raises."""

errands = Table(
    "errands", metadata, key("id"), *required(Boolean, "is_answer"), *required(Double, "at"), *required(Text, "text")
)

# Sums by the hour, which `callwheel.history.figures` defines. They can always be made again from the tables above.

summed = Table(
    "summed", metadata, Column("id", Integer, primary_key=True, autoincrement=False), *required(Double, "through")
)
"""One row. The sums of the hours before `through` are up to date."""


def sums(name: str, keys: tuple[str, ...], counts: tuple[str, ...], times: tuple[str, ...]) -> Table:
    columns = *map(key, keys), *required(Integer, *counts), *required(Double, *times)
    return Table(name, metadata, Column("hour", Double, primary_key=True), *columns, sqlite_with_rowid=False)


call_hours = sums(
    "call_hours",
    ("flow", "number", "group"),
    ("offered", "answered", "abandoned", "closed", "in_time", "missed", "timed_talks"),
    ("wait", "longest_wait", "talk"),
)
ring_hours = sums("ring_hours", ("agent", "group"), ("offered", "answered", "missed", "timed_talks"), ("talk",))
state_hours = sums(
    "state_hours",
    ("agent",),
    (),
    ("free", "ringing", "talking", "busy", "wrapup", "cooldown", "unreachable", "off", "logged_out"),
)
