"""The notes that the dialplan keeps of every call in Asterisk's database, until a router has stored the call.

    callwheel/journal/<call>-wait     no router answered the call
    callwheel/journal/<call>-ring<n>  its nth ring was not answered
    callwheel/journal/<call>-talk     an agent answered, or somebody picked the call up
    callwheel/journal/<call>-left     that phone's channel hung up
    callwheel/journal/<call>-end      the call ended, with its result

`<call>` begins with the time at which the call entered, so the oldest call is listed first. Each note is
`time,detail,about`, and notes.j2 writes it. All times are by the PBX's clock.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from asterisk_conf import directory
from asterisk_conf.channel import MISSES, agent_of_leg
from asterisk_conf.claim import ClaimReader, Party, finite
from engine.claims import Claim, OfferId
from engine.past import PastCall, PastRing
from engine.words import Outcome, Result

FAMILY = f"{directory.FAMILY}/journal"
SIZE = f"{directory.FAMILY}/journal-size"
"""About how many notes there are. Calls add to it without a lock, and the router corrects it."""
OVERFLOW = f"{directory.FAMILY}/journal-overflow"
"""It exists once a note has had to be left out."""
MOST_NOTES = 100_000
KEY = re.compile(r"[0-9.]+-(wait|ring[0-9]+|talk|left|end)")
LAST_NOTES = "talk", "left", "end"


def call_of(key: str) -> str:
    return key.partition("-")[0]


class Note(NamedTuple):
    at: float
    details: list[str]
    claim: Claim
    group: str | None
    flow: str
    rang_at: float | None
    """When the ring began that was under way, if one was."""
    arrived_at: float
    """A callback keeps the arrival of the call that asked for it."""


class Talk(NamedTuple):
    """The details of the note of a talk."""

    leg: str
    leg_name: str
    phone: str
    """The uniqueid of the channel that answered, which is not the leg if that is a Local channel."""
    is_pickup: str


class AgentLeft(NamedTuple):
    at: float
    ending: str


@dataclass(frozen=True)
class CallNotes:
    """The notes of one call, with their times by the router's clock."""

    notes: Mapping[str, Note]
    """By name, the oldest first."""
    left: AgentLeft | None
    arrived_at: float

    @property
    def latest(self) -> Note:
        """The `end` note if there is one, since after an attended transfer only that note names the customer."""
        return self.notes.get("end") or [*self.notes.values()][-1]

    @property
    def talk(self) -> Note | None:
        """The `talk` note, unless the `end` note denies it: an agent may answer just as the caller hangs up."""
        result, _key, is_guess = self.notes["end"].details if "end" in self.notes else (Result.ANSWERED, "", "")
        return self.notes.get("talk") if result == Result.ANSWERED or is_guess == "1" else None

    @property
    def is_complete(self) -> bool:
        """A talk's last note is `left`, since after an attended transfer it can outlast the channel that called."""
        return bool(self.left) if self.talk else "end" in self.notes

    @property
    def channels(self) -> list[str]:
        """The uniqueids of the channels that have yet to write their last note."""
        agents = [Talk(*self.talk.details).phone] if self.talk and not self.left else []
        return agents if "end" in self.notes else [*agents, self.latest.claim.origin.uniqueid]

    def past_call(self) -> PastCall:
        latest, end = self.latest, self.notes.get("end")
        flow = latest.claim.ticket.flow if latest.claim.ticket else latest.flow
        rings = (*self._missed_rings(), *self._last_ring())
        if self.talk and Talk(*self.talk.details).is_pickup == "1":
            ended_at, ending = self._end_of(self.talk)
            call = PastCall(latest.claim, flow, self.arrived_at, rings, Result.ANSWERED, ended_at)
            return replace(call, picked_up_at=self.talk.at, ending=ending)
        if end is None:
            return PastCall(latest.claim, flow, self.arrived_at, rings)
        result, key, _is_guess = end.details
        ended_at = _possible_end(self.arrived_at, end.at)
        return PastCall(latest.claim, flow, self.arrived_at, rings, Result(result), ended_at, key)

    def _end_of(self, talk: Note) -> tuple[float | None, str | None]:
        """When the talk ended, and who ended it. The caller's side knows only the time."""
        end = self.notes.get("end")
        ended_at, ending = self.left or (end.at if end else None, None)
        return _possible_end(talk.at, ended_at), ending

    def _missed_rings(self) -> Iterator[PastRing]:
        for name, note in self.notes.items():
            if name.startswith("ring"):
                yield from _rings_of(note, MISSES.get(note.details[0], Outcome.CANCELLED))

    def _last_ring(self) -> Iterator[PastRing]:
        """The one that was answered, or that the end of the call cut short."""
        end = self.notes.get("end")
        if talk := self.talk:
            leg, channel, _, is_pickup = Talk(*talk.details)
            winner = OfferId(talk.claim.call, talk.claim.rings, agent_of_leg(channel) or talk.claim.agents[0])
            yield from (ring for ring in _rings_of(talk, Outcome.CANCELLED) if ring.offer != winner)
            if is_pickup == "1":
                yield PastRing(winner, talk.group, talk.rang_at or talk.at, Outcome.PICKED_UP, talk.at)
                return
            ended_at, ending = self._end_of(talk)
            yield PastRing(winner, talk.group, talk.rang_at or talk.at, Outcome.TALKED, ended_at, talk.at, leg, ending)
        elif end and f"ring{end.claim.rings}" not in self.notes:
            yield from _rings_of(end, Outcome.CANCELLED)


def _possible_end(began_at: float, ended_at: float | None) -> float | None:
    """An end before its beginning is unknown: the PBX's clock was set back in between."""
    return ended_at if ended_at is not None and ended_at >= began_at else None


def _rings_of(note: Note, outcome: Outcome) -> list[PastRing]:
    if note.rang_at is None:
        return []
    ended_at = _possible_end(note.rang_at, note.at)
    return [PastRing(offer, note.group, note.rang_at, outcome, ended_at) for offer in note.claim.offers]


def read_notes(texts: Mapping[str, str], claims: ClaimReader, ahead: float) -> CallNotes | None:
    """`texts` is by key, and the router's clock is `ahead` of the PBX's. None if no note says which call it is."""
    notes: dict[str, Note] = {}
    left = None
    for key, text in texts.items():
        name = key.partition("-")[2]
        try:
            if name == "left":
                left = _read_left(text, ahead)
            else:
                notes[name] = _read_note(name, text, claims, ahead)
        except ValueError:
            continue  # It was cut short or edited. The call's other notes still count.
    if not notes:
        return None
    in_order = dict(sorted(notes.items(), key=lambda item: item[1].at))
    return CallNotes(in_order, left, next(iter(in_order.values())).arrived_at)


def _read_note(name: str, text: str, claims: ClaimReader, ahead: float) -> Note:
    at, detail, claim_text, group, flow, rang_at, presentation, *party = text.split(",", 10)
    uniqueid, linkedid, number, caller_name = party
    claim = claims.read(claim_text, Party.of(uniqueid, linkedid, number, caller_name), presentation=int(presentation))
    details = detail.split("~")
    if name == "end":
        result, _key, _is_guess = details
        Result(result)  # Raises ValueError if it is no result.
    elif name == "talk" and (len(details) != len(Talk._fields) or not claim.agents):
        raise ValueError("a talk with no agent")
    rang = finite(rang_at) + ahead if rang_at else None
    flow, _, waited_before = flow.partition("~")
    arrived = claim.entered + ahead
    if claim.ticket and claim.ticket.callback and waited_before:
        arrived -= finite(waited_before)
    return Note(finite(at) + ahead, details, claim, directory.group_of_list(group), flow, rang, arrived)


def _read_left(text: str, ahead: float) -> AgentLeft:
    at, detail, _ = text.split(",", 2)
    blind, attended, hung_up = (flag == "1" for flag in detail.split("~"))
    ending = "blind||" if blind else "attended||" if attended else "agent" if hung_up else "caller"
    return AgentLeft(finite(at) + ahead, ending)
