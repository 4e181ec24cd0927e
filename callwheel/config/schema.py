"""The keys of the file and their defaults. docs/configuration.md describes each."""

from datetime import UTC, tzinfo
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from callwheel.config import values
from callwheel.config.values import (
    Address,
    Code,
    Duration,
    HostPort,
    Id,
    Listed,
    Number,
    Patience,
    RingTime,
    Room,
    read_by,
)
from engine.plan import NEVER, Distribution, FlowPlan
from engine.strategies import STRATEGIES

DEFAULT = FlowPlan("", ())


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


class Listen(Section):
    agi: HostPort = Address("127.0.0.1", 4573)
    http: HostPort = Address("127.0.0.1", 8573)


class Pbx(Section):
    ami: HostPort = Address("127.0.0.1", 5038)
    username: Annotated[str, read_by(values.username)] = "callwheel"
    secret: Annotated[str, read_by(values.secret), Field(repr=False)]
    tls: bool = False
    tls_ca: Annotated[Path | None, read_by(values.path)] = None
    addresses: Listed[Annotated[str, read_by(values.ip)]] = []


class Codes(Section):
    on: Code = "*61"
    off: Code = "*62"
    toggle: Code = "*63"


class Agent(Section):
    number: Annotated[str, read_by(values.agents_number)]
    name: str = ""
    dial: Annotated[str | None, read_by(values.dial)] = None
    state: Annotated[tuple[str, ...], read_by(values.devices)] = ()
    confirm: bool | None = None
    capacity: Annotated[int, read_by(values.whole(1, 10_000))] = 1
    wrapup: Duration = 0
    ring: RingTime | None = None


class Group(Section):
    agents: Listed[Id]
    strategy: Annotated[str, read_by(values.one_of(STRATEGIES))] = "equal"
    ring: RingTime | None = None


class Stake(Section):
    group: Id
    share: Annotated[Fraction | None, read_by(values.share)] = None
    places: Room | None = None


def as_stake(value: object) -> object:
    return {"group": value} if isinstance(value, str) else value


class Fallback(Section):
    agents: Listed[Id] = []
    limit: Annotated[float | None, read_by(values.or_no_limit(values.at_least("1s")))] = None


class Flow(Section):
    numbers: Listed[Number] = []
    groups: Listed[Annotated[Stake, BeforeValidator(as_stake)]]
    distribution: Annotated[str, read_by(values.one_of(list(Distribution)))] = DEFAULT.distribution
    ring: RingTime = DEFAULT.ring
    cooldown: Duration = DEFAULT.cooldown
    waiting: Room | None = DEFAULT.waiting
    places: Room | None = None
    max_wait: Patience = DEFAULT.max_wait
    overflow_after: Patience = DEFAULT.overflow_after
    unstaffed_wait: Patience = DEFAULT.unstaffed_wait
    sticky: Annotated[float, read_by(values.sticky_time)] = DEFAULT.sticky
    sticky_wait: Patience = DEFAULT.sticky_wait
    sticky_only: bool = DEFAULT.sticky_only
    priority: Annotated[int, read_by(values.whole(-1000, 1000))] = DEFAULT.priority
    fallback: Fallback = Fallback()


class File(Section):
    timezone: Annotated[tzinfo, read_by(values.zone)] = UTC
    country: Annotated[str | None, read_by(values.country)] = None
    store: Annotated[Path, read_by(values.path)] = Path("callwheel.db")
    retention: Annotated[float, read_by(values.or_no_limit(values.at_least("1h")))] = NEVER
    listen: Listen = Listen()
    routers: Listed[HostPort] = []
    codes: Codes = Codes()
    pbx: Annotated[dict[Id, Pbx], Field(min_length=1)]
    agents: dict[Id, Agent]
    groups: dict[Id, Group]
    flows: dict[Id, Flow]
