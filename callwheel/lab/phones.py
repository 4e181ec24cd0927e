"""Simulated callers and agents. Their SIP stack is a second Asterisk, which is driven over AMI."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, cycle

from ami_bridge.link import Message
from callwheel.lab.asterisk import Console
from callwheel.lab.layout import Layout
from callwheel.lab.processes import until

CAUSES = {486: "17", 480: "19", 603: "16", 503: "34"}
"""The hang-up cause that makes a ringing phone send each SIP status."""
ID_LENGTH = len("call0000001")


@dataclass(eq=False)
class Line:
    """One call, as one phone sees it."""

    phones: "Phones"
    id: str
    agent: str = ""
    """Whose phone it is, unless it is a caller's."""
    began_at: float = field(default_factory=time.monotonic)
    answered_at: float | None = None
    ended_at: float | None = None
    cause: str = ""
    is_hanging_up: bool = False
    """The PBX can hear of a hang-up, and ring this phone again, before the lab hears that the line has ended."""

    @property
    def answered(self) -> bool:
        return self.answered_at is not None

    @property
    def ended(self) -> bool:
        return self.ended_at is not None

    def act(self, act: str) -> None:
        if not self.ended:
            self.phones.console.ask("Redirect", Channel=self.id, Context="act", Exten=act, Priority="1")

    def press(self, keys: str) -> None:
        self.act(f"key{keys}")

    def drop(self, cause: str = "16") -> bool:
        """Whether it had ended already."""
        if not self.ended:
            self.is_hanging_up = True
            self.phones.console.ask("Hangup", Channel=self.id, Cause=cause)
        return self.ended

    async def hang_up(self) -> None:
        # Asterisk may not have made the channel of a call that was placed an instant ago.
        await until(self.drop, "a phone to hang up")

    def transfer(self, user: str, suffix: str = "") -> None:
        pbx = self.phones.layout.pbx
        target = f"PJSIP/sip:{user}@{pbx.host}:{pbx.sip}{suffix}"
        self.phones.console.ask("Setvar", Channel=self.id, Variable="TARGET", Value=target)
        self.act("transfer")


@dataclass(eq=False)
class Call(Line):
    """One that a simulated phone placed. Its caller name is its id, unless it was given another."""

    number: str = ""
    caller: str = ""
    pbx: str = "lab"
    rings: list["Ring"] = field(default_factory=list)
    hunted: list[tuple[str, float]] = field(default_factory=list)
    """Whom the plain hunt chose for it, and when."""
    music: bool = False
    result: str | None = None
    """CALLWHEEL_RESULT, if the subroutine returned."""


@dataclass(eq=False)
class Ring(Line):
    """One that reached an agent's phone."""

    call: Call | None = None
    confirmed: bool = False
    shown: tuple[str, str] = ("", "")
    """The name and number on the display."""


@dataclass
class Habit:
    """What an agent's phone does when it rings."""

    answer_after: float | None = 0
    talk: float | None = None
    """Seconds after which the agent hangs up, on average."""
    reject: int | None = None
    confirms: bool = False


class Phones:
    def __init__(self, layout: Layout, accounts: Mapping[str, str]) -> None:
        self.layout = layout
        self.accounts = dict(accounts)
        self.console = Console(layout.phones.console, layout.password("lab"), self._heard)
        self.habits = defaultdict(Habit, {agent: Habit() for agent in accounts})
        self.refusals: dict[str, int] = {}
        """What the network says of phones that the router cannot watch: mobiles that are busy or out of reach."""
        self.rings: list[Ring] = []
        self.calls: dict[str, Call] = {}
        self.lines: dict[str, Line] = {}
        """Those that have not ended."""
        self.on_change: Callable[[Line], None] = lambda _: None
        self._agents = {account: agent for agent, account in accounts.items()}
        self.entrances: Iterator[str] = cycle(layout.pbxs)
        """The PBX at which each outside call arrives."""
        self._serial = count(1)
        self._random = random.Random(1)

    def dial(self, number: str, caller: str = "", *, agent: str = "", name: str = "", withheld: bool = False) -> Call:
        """From the outside, over the trunk; or else from an agent's phone."""
        # Ids are of one length, since Asterisk takes one that begins another for the same.
        pbx = self.layout.homes(self.accounts)[agent] if agent else next(self.entrances)
        call = Call(self, f"call{next(self._serial):07}", number=number, caller=caller, agent=agent, pbx=pbx)
        self.calls[call.id] = self.lines[call.id] = call
        account = (
            self.accounts[agent] if agent else "withheld" if withheld else "trunk" if pbx == "lab" else f"trunk-{pbx}"
        )
        privacy = f"PJSIP_HEADER(add,Privacy)=id,PJSIP_HEADER(add,P-Asserted-Identity)={call.id} <sip:{caller}@lab>"
        self.console.ask(
            "Originate",
            Channel=f"PJSIP/{number}@{account}",
            ChannelId=call.id,
            CallerID=f'"{name or call.id}" <{caller or account}>',
            Variable=privacy if withheld else "",
            Context="act",
            Exten="connected",
            Priority="1",
            Timeout="86400000",
            Async="true",
        )
        return call

    def seat(self, sitting: Mapping[str, str]) -> None:
        """From now on, each of these desks' phones is known as that agent's."""
        self.accounts |= {agent: desk for desk, agent in sitting.items()}
        self._agents |= sitting

    def lines_of(self, agent: str) -> list[Line]:
        return [line for line in self.lines.values() if line.agent == agent]

    def heard_from_pbx(self, event: Message) -> None:
        """What a caller hears, and how their call ended, is known only there."""
        if call := self.calls.get(event.get("CallerIDName", "")):
            if event.get("UserEvent") == "callwheel-hunt":
                call.hunted.append((event["Agent"], time.monotonic()))
            elif event["Event"] == "UserEvent":
                call.result = event["Result"]
            else:
                call.music = event["Event"] == "MusicOnHoldStart"
            self.on_change(call)

    def _heard(self, event: Message) -> None:
        kind = event.get("UserEvent", event["Event"])
        if kind == "ring":
            self._ring(event)
        elif line := self.lines.get(event.get("Uniqueid", "")):
            if kind == "connected":
                line.answered_at = time.monotonic()
                if isinstance(line, Ring) and (talk := self.habits[line.agent].talk):
                    asyncio.get_running_loop().call_later(talk * self._random.uniform(0.6, 1.4), line.drop)
            elif kind == "confirmed" and isinstance(line, Ring):
                line.confirmed = True
            elif kind == "Hangup":
                line.ended_at, line.cause = time.monotonic(), event["Cause"]
                del self.lines[line.id]
                if isinstance(line, Call) and self.refusals.get(line.agent) == 486:
                    del self.refusals[line.agent]
            self.on_change(line)

    def _ring(self, event: Message) -> None:
        """A ring for no agent is a customer's, who goes by their number."""
        name, agent = event["CallerIDName"], str(self._agents.get(event["Exten"], event["Exten"]))
        ring = Ring(self, event["Uniqueid"], agent, call=self.calls.get(name[-ID_LENGTH:]))
        ring.shown, call = (name, event["CallerIDNum"]), ring.call
        self.lines[ring.id] = ring
        self.rings.append(ring)
        if call:
            call.rings.append(ring)
        self.on_change(ring)
        habit = self.habits[ring.agent]
        if reject := habit.reject or self.refusals.get(ring.agent):
            ring.drop(CAUSES[reject])
        elif habit.answer_after is not None:
            act = "confirm" if habit.confirms else "answer"
            asyncio.get_running_loop().call_later(habit.answer_after, ring.act, act)
