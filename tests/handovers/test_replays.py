"""AMI streams of real calls that changed hands, played back to ami_bridge and judged by what the phones saw.

To record them again, run `python -m tests.handovers.record`.
"""

import asyncio
import json
from collections import defaultdict
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from unittest.mock import Mock

import pytest

from ami_bridge.legs import party_of
from ami_bridge.session import Session
from asterisk_conf.channel import CONTEXT
from asterisk_conf.claim import RESTRICTED, ClaimReader
from callwheel.news.queue_log import TRANSFERS
from engine import events
from engine.words import Outcome, Result
from tests.handovers.judge import disagreements
from tests.handovers.record import REPLAYED, STREAMS
from tests.handovers.scene import Moment, Visit

LAG = 0.1
"""How far a busy PBX may report a transfer behind the hang-ups that it causes."""


def read_streams():
    for file in sorted(STREAMS.glob("*.jsonl")):
        streams = []
        for line in map(json.loads, file.read_text().splitlines()):
            if isinstance(line, dict):
                streams.append(line | {"events": [], "name": f"{file.stem}: {line['row']}"})
            else:
                streams[-1]["events"].append(line)
        yield from streams


ALL = list(read_streams())
WITH_A_TRANSFER = [stream for stream in ALL if any(kind.endswith("Transfer") for _, kind, _ in stream["events"])]


class Replay(Session):
    """A session on the stream's own clock. It sums up what it tells the engine as one Visit for each flow."""

    def __init__(self, withheld):
        self.claims = ClaimReader("pbx", lambda number: number if number.isdecimal() else None)
        super().__init__(Mock(), Mock(claims=self.claims, tell=self.told))
        self.link.ask = self.answer
        self.presentation = str(RESTRICTED * withheld)
        self.now, self.agenda, self.serial = 0, [], count()
        self.flows, self.callers = {}, {}
        self.visits = defaultdict(Visit)

    def answer(self, _action, **headers):
        reply = asyncio.get_running_loop().create_future()
        reply.set_result([{"Value": {"CALLINGPRES": self.presentation, "CONTEXT": CONTEXT}[headers["Variable"]]}])
        return reply

    def _later(self, seconds, action):
        heappush(self.agenda, (self.now + seconds, next(self.serial), action))

    async def play(self, stream):
        for at, kind, headers in stream:
            heard = self.asked if kind == "Newexten" else self.link.on_event
            self._later(at, lambda heard=heard, event=headers | {"Event": kind}: heard(event))
        while self.agenda:
            self.now, _, action = heappop(self.agenda)
            action()
            await asyncio.sleep(0)

    def asked(self, step):
        claim = self.claims.read(step["AppData"].split(",")[2], party_of(step))
        if claim.call not in self.flows:
            self.flows[claim.call] = claim.origin.number
            self.callers[claim.origin.number] = claim.origin.caller, claim.origin.identity
            self.visits[claim.origin.number].arrived = self.now
        self.legs.follow_call(claim)

    def told(self, event):
        match event:
            case events.CallHandedOver(call, customer):
                self.callers[self.flows[call]] = customer.caller, customer.identity
            case events.OfferAnswered(offer):
                self.note(offer.call, result="answered", agent=offer.agent, answered=self.now)
            case events.CallPickedUp(call):
                self.note(call, result="answered", answered=self.now)
            case events.OfferEnded(offer, Outcome.TALKED, ending):
                self.note(offer.call, ending=ending, ended=self.now)
            case events.CallerLeft(call, Result.ANSWERED, ending):
                self.note(call, ending=ending, ended=self.now)
            case events.CallerLeft(call):
                # An agent's talk has its own end, and the engine passes over news of a call that has ended.
                visit = self.visits[self.flows[call]]
                if not visit.agent and not (visit.answered and visit.ended):
                    self.note(call, result="abandoned", ending="abandon", ended=self.now)

    def note(self, call, **facts):
        visit = self.visits[self.flows[call]]
        assert visit.ended is None, f"{facts} comes after the end of {visit}"
        if kind := (facts.get("ending") or "").partition("|")[0]:
            facts["ending"] = TRANSFERS.get(kind, "ABANDON" if kind == "abandon" else f"COMPLETE{kind.upper()}")
        self.visits[self.flows[call]] = replace(visit, **facts)


async def check(stream, timeline):
    replay = Replay(stream["withheld"])
    await replay.play(timeline)
    assert replay.visits.keys() == stream["seen"].keys()
    for flow, seen in stream["seen"].items():
        facts = {name: Moment(*fact) if isinstance(fact, list) else fact for name, fact in seen.items()}
        caller = facts.pop("caller")
        assert dict(disagreements(Visit(**facts), replay.visits[flow])) == {}
        assert replay.callers[flow] == (caller, None if stream["withheld"] else caller)
    legs = replay.legs
    assert (legs.calls, legs.rings, legs.live, legs.pickups) == ({}, {}, set(), {})


def test_every_row_of_the_table_is_recorded():
    assert {stream["row"] for stream in ALL} == {row.name for row in REPLAYED}


@pytest.mark.parametrize("stream", ALL, ids=lambda stream: stream["name"])
async def test_as_recorded(stream):
    await check(stream, stream["events"])


@pytest.mark.parametrize("stream", WITH_A_TRANSFER, ids=lambda stream: stream["name"])
async def test_with_the_transfer_reported_late(stream):
    timeline = stream["events"]
    [(at, kind, transfer)] = [event for event in timeline if event[1].endswith("Transfer")]
    # A phone hangs up only once it has been told that its transfer worked, which is after the event.
    phones_own = {value for name, value in transfer.items() if name.endswith("TransfererUniqueid")}
    byes = [when for when, name, one in timeline if name == "HangupRequest" and one["Uniqueid"] in phones_own]
    late = min([at + LAG, *(when for when in byes if when >= at)])
    others = [event for event in timeline if event[2] is not transfer]
    await check(stream, [(late, kind, transfer), *others] if late < at + LAG else [*others, (late, kind, transfer)])
