"""The tables as the newest migration leaves them. Times are seconds since the epoch."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData()


def key(name: str) -> Column[str]:
    return Column(name, Text, primary_key=True)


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

supervisions = Table(
    "supervisions",
    metadata,
    key("id"),
    Column("at", Double, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("supervisor", "agent", "call", "mode")),
)

tallies = Table(
    "tallies",
    metadata,
    key("agent"),
    *(Column(name, Integer, nullable=False) for name in ("day", "calls", "misses")),
    *(Column(name, Double, nullable=False) for name in ("talk", "last_at")),
)

callbacks = Table(
    "callbacks",
    metadata,
    key("id"),
    *(Column(name, Text, nullable=False) for name in ("flow", "number", "caller", "ticket")),
    *(Column(name, Double, nullable=False) for name in ("requested_at", "due_at")),
    Column("attempts", Integer, nullable=False),
    Column("ended_at", Double),
    Column("outcome", Text),
    Column("priority", Integer, nullable=False, server_default="0"),
    Column("skills", Text, nullable=False, server_default=""),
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
    Index("calls_by_end", "ended_at"),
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
    Index("offers_by_end", "ended_at"),
)
