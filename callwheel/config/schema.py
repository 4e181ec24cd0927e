"""The keys of the file and their defaults. docs/configuration.md describes each."""

from datetime import UTC, tzinfo
from fractions import Fraction
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainValidator

from callwheel.config import values
from callwheel.config.hours import Opening, time_of_day
from callwheel.config.numbers import Numbers, numbers
from callwheel.config.values import (
    Address,
    Code,
    Digit,
    Duration,
    HostPort,
    Id,
    Key,
    Label,
    Levels,
    Listed,
    Number,
    Patience,
    Period,
    Priority,
    RingTime,
    Room,
    Section,
    Sound,
    read_by,
)
from callwheel.event_kinds import Kind
from callwheel.store.place import Place
from engine.plan import NEVER, Distribution, FlowPlan
from engine.strategies import STRATEGIES
from engine.words import Result

DEFAULT = FlowPlan("", ())


class Certificate(Section):
    cert: Annotated[Path, read_by(values.path)]
    key: Annotated[Path, read_by(values.path)]


class Listen(Section):
    agi: HostPort = Address("127.0.0.1", 4573)
    http: HostPort = Address("127.0.0.1", 8573)
    tls: Certificate | None = None
    proxies: Listed[Annotated[IPv4Network | IPv6Network, read_by(values.network)]] = []


class Service(Section):
    """Somebody else's HTTP server."""

    url: Annotated[str, read_by(values.url), Field(repr=False)]
    secret: Annotated[str, read_by(values.from_environment), Field(repr=False)]


class Webhook(Service):
    events: Listed[Annotated[str, read_by(values.one_of(list(Kind)))]] = [Kind.RINGING, Kind.ANSWERED, Kind.ENDED]


class Lookup(Service):
    within: Annotated[float, read_by(values.at_least("10ms", most="1s"))] = 0.3
    flows: Listed[Id] = []


class Pbx(Section):
    ami: HostPort = Address("127.0.0.1", 5038)
    username: Annotated[str, read_by(values.username)] = "callwheel"
    secret: Annotated[str, read_by(values.secret), Field(repr=False)]
    dial: Annotated[str, read_by(values.template(values.dial))] = "PJSIP/{number}"
    state: Annotated[str, read_by(values.template(values.devices))] = ""
    trunks: dict[Id, Annotated[str, read_by(values.trunk)]] = {}
    tls: bool = False
    tls_ca: Annotated[Path | None, read_by(values.path)] = None
    addresses: Listed[Annotated[str, read_by(values.ip)]] = []


class Codes(Section):
    on: Code = "*61"
    off: Code = "*62"
    toggle: Code = "*63"
    end_wrapup: Code = "*64"
    extend_wrapup: Code = "*49"
    login: Code = "*66"
    logout: Code = "*67"
    join: Code = "*51"
    leave: Code = "*50"
    hours: Code = "*58"
    supervise: Code = "*59"


class Agent(Section):
    number: Annotated[str, read_by(values.agents_number)]
    name: Annotated[str, PlainValidator(values.name)] = ""
    pbx: Id | None = None
    dial: Annotated[str | None, read_by(values.dial)] = None
    state: Annotated[tuple[str, ...], read_by(values.devices)] = ()
    confirm: bool | None = None
    capacity: Annotated[int, read_by(values.whole(1, 10_000))] = 1
    hotdesk: bool = False
    sticky: bool = True
    wrapup: Duration = 0
    skills: Levels = {}
    ring: RingTime | None = None


class Member(Section):
    agent: Id
    tier: Annotated[int, read_by(values.whole(1, 20))] = 1
    weight: Annotated[int, read_by(values.whole(1, 1000))] = 1


def as_member(value: object) -> object:
    return {"agent": value} if isinstance(value, str) else value


class Group(Section):
    agents: Listed[Annotated[Member, BeforeValidator(as_member)]]
    hours: Id | None = None
    supervisors: Listed[Id] = []
    digit: Digit | None = None
    tier_after: Annotated[Listed[Duration], Field(min_length=1)] = [30]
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


class Relaxation(Section):
    after: Duration
    skills: Levels = {}


class Announce(Section):
    position: bool = True
    wait: bool = True
    every: Period = 60


class AutoPause(Section):
    after: Annotated[int, read_by(values.whole(1, 100))]
    back_after: Annotated[float, read_by(values.or_no_limit(values.at_least("1s")))] = NEVER


class Callback(Section):
    key: Key = "1"
    route: Annotated[str, read_by(values.route)]
    caller_id: Number | None = None
    typed: bool = False
    allow: Listed[
        Annotated[str, read_by(values.matching(r"\+[0-9]+", "write how the numbers begin, such as +353"))]
    ] = []
    attempts: Annotated[int, read_by(values.whole(1, 10))] = 3
    retry: Period = 300
    ring: RingTime = 30
    expires: Annotated[float, read_by(values.at_least("1s", most="7d"))] = 4 * 3600
    per_number: Annotated[int, read_by(values.whole(1, 100))] = 2
    per_flow: Annotated[int, read_by(values.whole(1, 1000))] = 60


def word(advice: str) -> PlainValidator:
    return read_by(values.matching(r"[\w.-]+", advice))


DIAL_OPTIONS = values.matching(
    r"(?:[tTkKwWxXhHIoc]|[LSQf]\([\w:+*-]+\))+",
    "choose from t T k K w W x X h H I o c L(…) S(…) Q(…) f(…); Callwheel needs Dial's other options itself",
)


class Dialled(Section):
    number: Annotated[Numbers, read_by(numbers)]
    label: Label = ""


def as_number(value: object) -> object:
    return {"number": value} if isinstance(value, str) else value


class Destination(Section):
    flow: Id | None = None
    mailbox: Annotated[str | None, read_by(values.matching(r"\w+(@[\w.-]+)?", "write one such as 100@default"))] = None
    message: Sound | None = None
    goto: Annotated[
        str | None, read_by(values.matching(r"[\w.-]+, ?[\w+*#.-]+, ?\w+", 'write "context,extension,priority"'))
    ] = None


ENDS = [result.value for result in Result if result.returns and result not in (Result.CALLBACK, Result.UNKNOWN_NUMBER)]
WHENS = [*ENDS, "answered", "otherwise", *(f"key{key}" for key in "0123456789*#")]


class Logout(Section):
    at: Listed[Annotated[int, read_by(time_of_day)]] = []
    unreachable: Annotated[float, read_by(values.or_no_limit(values.at_least("1s")))] = NEVER


class Flow(Section):
    numbers: Listed[Annotated[Dialled, BeforeValidator(as_number)]] = []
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
    priority: Priority = DEFAULT.priority
    priority_callers: dict[Number, Priority] = {}
    skills: Levels = {}
    relax: Listed[Relaxation] = []
    auto_pause: AutoPause | None = None
    greeting: Sound | None = None
    music: Annotated[str, word("name a class of musiconhold.conf, or write ringing")] = ""
    announce: Announce | None = None
    messages: Listed[Sound] = []
    messages_every: Period = 60
    exit_keys: Listed[Key] = []
    callback: Callback | None = None
    hours: Id | None = None
    then: dict[Annotated[str, read_by(values.one_of(WHENS))], Destination] = {}
    sticky_outgoing: bool = False
    sticky_pool: Id | None = None
    mobile_caller_id: Annotated[str, read_by(values.shown_to_mobiles)] = ""
    prefix: Label = ""
    whisper: Sound = ""
    record: Annotated[str, read_by(values.one_of(["wav", "wav49", "gsm", "ulaw", "alaw", "g722", "sln", "ogg"]))] = ""
    on_connect: Annotated[str, word("name a context, whose extension s is called")] = ""
    dial_options: Annotated[str, read_by(DIAL_OPTIONS)] = ""
    fallback: Fallback = Fallback()
    service_level: Period = DEFAULT.service_level

    @property
    def destinations(self) -> dict[str, Destination]:
        """With `otherwise` spelt out."""
        return (dict.fromkeys(ENDS, self.then["otherwise"]) if "otherwise" in self.then else {}) | self.then


class File(Section):
    timezone: Annotated[tzinfo, read_by(values.zone)] = UTC
    country: Annotated[str | None, read_by(values.country)] = None
    store: Annotated[Place, read_by(values.store)] = Path("callwheel.db")
    retention: Annotated[float, read_by(values.or_no_limit(values.at_least("1h")))] = NEVER
    listen: Listen = Listen()
    routers: Listed[HostPort] = []
    codes: Codes = Codes()
    reasons: dict[Digit, Label] = {}
    queue_log: bool = True
    desks: Listed[Id] = []
    logout: Logout = Logout()
    new_agents: Annotated[str, read_by(values.one_of(["on", "off"]))] = "on"
    dial_in: Listed[Number] = []
    schedules: dict[Id, Opening] = {}
    webhooks: Annotated[list[Webhook], Field(max_length=20)] = []
    lookup: Lookup | None = None
    pbx: Annotated[dict[Id, Pbx], Field(min_length=1, max_length=50)]
    agents: dict[Id, Agent]
    groups: dict[Id, Group]
    flows: dict[Id, Flow]

    @property
    def every_router(self) -> list[Address]:
        return self.routers or [self.listen.agi]
