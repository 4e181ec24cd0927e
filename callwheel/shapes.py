"""What operations answer with. The OpenAPI document is made from these, and mypy holds the code to them.

Lengths of time are seconds. Live times count from the epoch; those from history are ISO 8601, in the site's zone.
"""

from typing import Any, Generic, TypeVar

from typing_extensions import TypedDict

from callwheel.event_kinds import Kind
from engine.words import AgentState

Row = TypeVar("Row")


class Done(TypedDict):
    notes: list[str]


class Page(TypedDict, Generic[Row]):
    """Give `next` as `after` to get the following page."""

    rows: list[Row]
    next: str | None


class Caller(TypedDict):
    """Both are empty for a caller who is withheld or erased, and for a wallboard."""

    caller: str
    caller_name: str


def shown_caller(identity: str | None, number: str, name: str) -> Caller:
    """A number that has no identity was withheld, though the carrier may have sent it."""
    withheld = identity is None and number.lstrip("+").isdecimal()
    return {"caller": "" if withheld else identity or number, "caller_name": "" if withheld else name}


class LiveCall(Caller):
    call: str
    number: str
    label: str
    flow: str | None
    group: str | None
    arrived_at: float
    callback: bool


class Waiting(LiveCall):
    sticky_agent: str | None
    priority: int
    waited: float


class Agent(TypedDict):
    id: str
    name: str
    number: str
    on: bool
    reason: str
    state: AgentState
    since: float
    calls: list[str]
    groups: list[str]
    off_in: list[str]
    desk: str | None


class AgentInFull(Agent):
    callers: list[LiveCall]
    wrapup_until: float | None


class Group(TypedDict):
    id: str
    strategy: str
    agents: int
    present: int
    free: int
    waiting: int


class GroupInFull(Group):
    """`ring` is its agents, in the order in which they take turns."""

    ring: list[str]


class Stake(TypedDict):
    """`share` is the group's target, in percent. `next` is whom it would ring for a call that asks for nothing."""

    group: str
    calls_this_hour: int
    share: float | None
    mark: str | None
    next: str | None


class Flow(TypedDict):
    id: str
    distribution: str
    waiting: int
    longest_wait: float
    groups: list[Stake]


class Schedule(TypedDict):
    id: str
    open: bool
    overridden: bool
    until: float | None


class Callback(TypedDict):
    id: str
    flow: str
    caller: str
    attempts: int
    waited: float


class StickyPair(TypedDict):
    flow: str
    caller: str
    agent: str
    talked_at: float


class Link(TypedDict):
    id: str
    in_step: bool
    trouble: str | None


class Router(TypedDict):
    """`same_file` is as the leader's. A standby looks for a PBX only while the leader has none."""

    name: str
    leads: bool
    same_file: bool
    has_pbx: bool


class Status(TypedDict):
    epoch: int
    routers: list[Router]
    ready: bool
    pbx: list[Link]
    warnings: list[str]
    agents: list[Agent]
    groups: list[Group]
    flows: list[Flow]
    schedules: list[Schedule]
    waiting: list[Waiting]
    callbacks: list[Callback]


class CallFigures(TypedDict):
    key: str
    offered: int
    answered: int
    abandoned: int
    closed: int
    other: int
    service_level: float | None
    average_wait: float | None
    longest_wait: float
    average_talk: float | None
    missed_rings: int
    share: float | None
    evenness: float | None


class Board(TypedDict):
    """`first` is the head of the line. `today` has a row for each flow that has had a call, as of `figures_at`."""

    now: float
    routing: bool
    waiting: int
    longest_wait: float
    first: list[Waiting]
    flows: list[Flow]
    figures_at: float
    total: CallFigures
    today: list[CallFigures]


class CallReport(TypedDict):
    since: str
    until: str
    by: str
    rows: list[CallFigures]
    total: CallFigures


class Seconds(TypedDict):
    free: int
    ringing: int
    talking: int
    busy: int
    wrapup: int
    cooldown: int
    unreachable: int
    off: int
    logged_out: int


class AgentsRings(TypedDict):
    agent: str
    name: str
    offered: int
    answered: int
    missed_rings: int
    average_talk: float | None
    share: float | None


class AgentFigures(AgentsRings, Seconds):
    pass


class AgentReport(TypedDict):
    since: str
    until: str
    rows: list[AgentFigures]
    total: AgentFigures
    evenness: float | None


class Arrival(TypedDict):
    id: str
    arrived_at: str


class PastCall(Arrival, Caller):
    number: str
    label: str
    flow: str | None
    group: str | None
    agent: str | None
    result: str
    wait: float | None
    talk: float | None
    """The wait or the talk is null if its end is not known."""
    rings: int
    callback: bool
    uniqueid: str
    agent_name: str


class PastRing(TypedDict):
    agent: str
    at: str
    outcome: str | None
    why: str


class PastCallWithRings(PastCall):
    offers: list[PastRing]


class Unreached(PastCall):
    tries: int


class AuditEntry(TypedDict):
    at: str
    who: str
    source: str
    action: str
    details: dict[str, Any]
    what: str


class User(TypedDict):
    name: str
    role: str
    groups: list[str]
    agent: str | None


class ListedUser(User):
    suspended: bool


class Me(User):
    timezone: str
    reasons: list[str]


class Token(TypedDict):
    id: str
    user: str
    label: str
    made_at: float
    expires_at: float | None


class Entries(TypedDict):
    """A section of the file as it is on disk, with every value as text. `keys` are those that you may change."""

    version: str
    entries: dict[str, dict[str, Any]]
    keys: list[str]
    choices: dict[str, list[str]]


class Step(TypedDict):
    at: str
    kind: str
    text: str
    details: list[str]


class Story(Caller):
    """`earlier` is when each of the other calls that fit arrived, by id."""

    call: str
    steps: list[Step]
    earlier: dict[str, str]


class OwnRing(TypedDict):
    call: str
    at: str
    outcome: str | None
    why: str


class Spell(TypedDict):
    at: str
    seconds: float
    state: str
    text: str


class Account(TypedDict):
    """`rings` and `spells` are the latest few hundred."""

    agent: str
    since: str
    until: str
    summary: list[str]
    offered: int
    passed_over: dict[str, int]
    seconds: dict[str, int]
    rings: list[OwnRing]
    spells: list[Spell]


class NextRing(TypedDict):
    agents: list[str]
    group: str
    why: str


class Next(TypedDict):
    order: list[str]
    flow: str
    rings: list[NextRing]
    then: str
    notes: list[str]


class Estimate(TypedDict):
    """The 95% interval is the mean ± the margin, which one run cannot give."""

    mean: float
    margin: float | None


class Outcome(TypedDict):
    file: str
    total: dict[str, Estimate]
    flows: dict[str, dict[str, Estimate]]
    groups: dict[str, dict[str, Estimate]]
    agents: dict[str, dict[str, Estimate]]
    hours: dict[str, dict[str, Estimate]]


class Simulation(TypedDict):
    """`change` is from the first file to the second, run by run."""

    source: str
    runs: int
    outcomes: list[Outcome]
    change: dict[str, Estimate]
    assumed: list[str]
    skipped: dict[str, int]


class HourStaffed(TypedDict):
    hour: int
    calls: float
    average_talk: float
    agents: int | None
    service_level: float | None


class Staffing(TypedDict):
    source: str
    target: str
    hours: list[HourStaffed]
    assumed: list[str]
    skipped: dict[str, int]


class Preview(TypedDict):
    changes: list[str]
    yesterday: Simulation | None
    why_not: str | None


class Event(TypedDict):
    id: str
    type: Kind
    at: float
    data: dict[str, Any]


COLUMNS = {
    "list_calls": list(PastCall.__annotations__),
    "report_calls": list(CallFigures.__annotations__),
    "report_agents": list(AgentFigures.__annotations__),
    "report_unreached": sorted(
        Unreached.__annotations__, key=lambda name: name == "agent_name"
    ),  # New columns go last.
    "list_sticky": list(StickyPair.__annotations__),
    "list_audit": list(AuditEntry.__annotations__),
}
"""Of each operation whose rows can be had as CSV."""
