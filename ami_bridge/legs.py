"""Follows each ring through Asterisk's channels, to say when it is answered and when its agent is let go.

The dialplan announces a ring with a UserEvent on the caller's channel; that channel's next DialBegins
are its legs. A Local leg stands for whichever phone answers behind it, so a talk follows that phone: it
survives the Local channel being optimised away, and ends when the agent transfers the caller.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ami_bridge.link import Message
from asterisk_conf.channel import CONTEXT, LEG_CONTEXT, LEG_PREFIX, MISSES
from asterisk_conf.claim import ClaimReader, Party
from engine.claims import Claim, OfferId, Origin
from engine.events import CallerLeft, CallHandedOver, CallReturned, Event, OfferAnswered, OfferDialled, OfferEnded
from engine.recent import Recent
from engine.words import Outcome, Result


class Channel(NamedTuple):
    uniqueid: str
    name: str

    @property
    def far_end(self) -> str | None:
        """The name of a Local channel's other half, which does the dialling."""
        return self.name[:-1] + "2" if self.name.startswith("Local/") and self.name.endswith(";1") else None

    @property
    def agent(self) -> str | None:
        """Whom it is for, if it is one of the legs of a ring_all."""
        exten, found, _ = self.name.partition(f"@{LEG_CONTEXT}-")
        return exten.removeprefix(f"Local/{LEG_PREFIX}") if found else None


@dataclass(eq=False)
class Ringing:
    offer: OfferId
    origin: Origin
    caller: str
    legs: set[str] = field(default_factory=set)
    status: str = ""
    """Of its latest DialEnd."""
    answered: Channel | None = None
    answered_behind: dict[str | None, Channel] = field(default_factory=dict)
    """Who first answered each far end."""
    cancelled_by: str = ""
    """The name of the channel whose leg was cancelled last."""
    talking: bool = False
    ending: str = "agent"
    """Who ended the talk: agent, caller, blind|extension|context, or attended|where to."""
    adopted: bool = False
    """It began before we were listening, so an unknown leg behind a Local channel is no sign of a pickup."""
    over: bool = False
    followed: list[str] = field(default_factory=list)

    @property
    def agents_channel(self) -> Channel | None:
        channel = self.answered
        while channel and channel.far_end in self.answered_behind:
            channel = self.answered_behind[channel.far_end]
        return channel


def leg_of(dial: Message) -> Channel:
    return Channel(dial["DestUniqueid"], dial["DestChannel"])


def party_of(message: Message) -> Party:
    return Party.of(message["Uniqueid"], message["Linkedid"], message["CallerIDNum"], message["CallerIDName"])


class Legs:
    def __init__(self, claims: Callable[[], ClaimReader], tell: Callable[[Event], None]) -> None:
        self._claims = claims
        self._tell = tell
        self.calls: dict[str, Claim] = {}
        """The call on each caller's channel."""
        self.rings: dict[str, dict[str, Ringing]] = {}
        """The latest ring on each caller's channel, by agent."""
        self._followed: dict[str, Ringing] = {}
        """By the uniqueid of each leg, and the name of each far end."""
        self.hung_up: Recent[Claim | None] = Recent()
        """With the call that each had."""
        self._early: Recent[list[Channel]] = Recent()
        """What the far end of a Local channel dialled, which a busy PBX may report before the leg in front of it."""

    def follow_call(self, claim: Claim) -> None:
        """AMI's news of a channel's earlier call can come after its next call has asked."""
        known = self.calls.setdefault(claim.origin.uniqueid, claim)
        if known.entered < claim.entered:
            self.calls[claim.origin.uniqueid] = claim
            self._tell(CallerLeft(known.call))

    def follows(self, claim: Claim) -> bool:
        return any(ring.offer in claim.offers for ring in self._rings_on(claim.origin.uniqueid))

    def follow_ring(self, claim: Claim) -> dict[str, Ringing]:
        self.follow_call(claim)
        caller = claim.origin.uniqueid
        if not self.follows(claim):
            self._end_legless(caller, Outcome.UNREACHABLE)
            self.rings[caller] = {offer.agent: Ringing(offer, claim.origin, caller) for offer in claim.offers}
            self._tell(OfferDialled(claim))
        return self.rings[caller]

    def _rings_on(self, caller: str) -> list[Ringing]:
        return list(self.rings.get(caller, {}).values())

    def _end_legless(self, caller: str, outcome: Outcome) -> None:
        for ring in self._rings_on(caller):
            if not ring.legs and not ring.answered:
                self.end(ring, outcome)

    def follow_leg(self, ring: Ringing, channel: Channel) -> None:
        for key in filter(None, (channel.uniqueid, channel.far_end)):
            self._followed[key] = ring
            ring.followed.append(key)

    def talk(self, ring: Ringing) -> None:
        if ring.answered and not ring.talking and not ring.over:
            ring.talking = True
            self._tell(OfferAnswered(ring.offer, ring.answered.uniqueid))

    def end(self, ring: Ringing, outcome: Outcome) -> None:
        if not ring.over:
            self.forget(ring)
            self._tell(OfferEnded(ring.offer, outcome, ring.ending if ring.talking else None))

    def forget(self, ring: Ringing) -> None:
        ring.over = True
        for key in ring.followed:
            self._followed.pop(key, None)

    @property
    def live(self) -> set[Ringing]:
        latest = (ring for rings in self.rings.values() for ring in rings.values())
        return {ring for ring in (*latest, *self._followed.values()) if not ring.over}

    def user_event(self, message: Message) -> None:
        claim = self._claims().read(message["Claim"], party_of(message))
        if "Ended" not in message:
            self.follow_ring(claim)
            return
        self._end_legless(claim.origin.uniqueid, Outcome.UNREACHABLE)
        self._tell(CallReturned(claim, Result(message["Ended"])))

    def dial_begin(self, message: Message) -> None:
        leg, ring = leg_of(message), self._ring_of_dialler(message)
        # After a pickup of a phone that had yet to ring, the leg is cancelled and the picker takes its place.
        if ring and not ring.over and not ring.talking and ring.cancelled_by != message["Channel"]:
            if message["Uniqueid"] == ring.caller:
                ring.legs.add(leg.uniqueid)
            self._follow_with_early_legs(ring, leg)
        elif ring is None and (dialler := message.get("Channel", "")).endswith(";2"):
            self._early.note(dialler, [*self._early.get(dialler, ()), leg])

    def _follow_with_early_legs(self, ring: Ringing, leg: Channel) -> None:
        self.follow_leg(ring, leg)
        for behind in self._early.pop(leg.far_end or "", ()):
            self._follow_with_early_legs(ring, behind)

    def dial_end(self, message: Message) -> None:
        """With a confirm key, ANSWER comes only after the key. A refused 302 gives CANCEL and then BUSY."""
        leg, ring, status = leg_of(message), self._ring_of_dialler(message), message["DialStatus"]
        if ring is None:
            return
        in_front = message["Uniqueid"] == ring.caller
        ring.cancelled_by = message["Channel"] if status == "CANCEL" else ""
        if (
            status == "ANSWER"
            and not ring.answered
            and leg.uniqueid not in ring.followed
            and (in_front or not ring.adopted)
        ):
            if not in_front or message["Context"] == CONTEXT:
                self._picked_up(ring)
        elif ring.over:
            return
        elif in_front and not ring.answered:
            ring.status = status
            ring.answered = leg if status == "ANSWER" else None
        elif not in_front and status == "ANSWER":
            ring.answered_behind.setdefault(message["Channel"], leg)
            self.follow_leg(ring, leg)

    def _ring_of_dialler(self, message: Message) -> Ringing | None:
        """The dialler is a caller's channel, or the far end of a Local leg. An Originate has none."""
        dialler, dialled = message.get("Uniqueid", ""), self._followed.get(message["DestUniqueid"])
        if dialled and message["DestUniqueid"] in dialled.legs and dialler != dialled.caller:
            self._replace_caller(dialled, dialler)
        if rings := self.rings.get(dialler):
            return rings.get(leg_of(message).agent or next(iter(rings)))
        return self._followed.get(message.get("Channel", ""))

    def _replace_caller(self, ring: Ringing, channel: str) -> None:
        """An attended transfer that is completed during the ring puts another channel in the dialler's place."""
        if claim := self.calls.get(ring.caller) or self.hung_up.get(ring.caller):
            self.calls.setdefault(channel, claim)
        ring.caller = channel
        self.rings.setdefault(channel, {})[ring.offer.agent] = ring

    def _picked_up(self, ring: Ringing) -> None:
        """A channel that was never dialled has answered. The phone that rang may have hung up already."""
        self.end(ring, Outcome.PICKED_UP)
        self._tell(CallerLeft(ring.offer.call, Result.ANSWERED))

    def bridge_enter(self, message: Message) -> None:
        channel = message["Uniqueid"]
        if message["BridgeNumChannels"] != "1":
            leg = self._followed.get(channel)
            for ring in [leg] if leg and channel in leg.legs else self._rings_on(channel):
                self.talk(ring)

    def hangup_request(self, message: Message) -> None:
        """It comes from the side that hung up. The Hangups themselves come in either order."""
        for ring in self._rings_on(message["Uniqueid"]):
            if ring.ending == "agent":
                ring.ending = "caller"

    def transfer(self, message: Message) -> None:
        if message["Event"] == "BlindTransfer":
            ending = f"blind|{message['Extension']}|{message['Context']}"
        elif "DestBridgeUniqueid" in message:
            ending = f"attended|BRIDGE|{message['DestBridgeUniqueid']}"
        else:
            ending = f"attended|{message['DestType'].upper()}|{message.get('DestApp', '')}"
        roles = ("Transferer", "OrigTransferer", "SecondTransferer") if message["Result"] == "Success" else ()
        transferers = [message.get(f"{role}Uniqueid", "") for role in roles]
        for ring in filter(None, map(self._followed.get, transferers)):
            ring.ending = ending
            for consulting in transferers:
                if second := self.calls.get(consulting) or self.hung_up.get(consulting):
                    self._tell(CallHandedOver(second.call, ring.origin))

    def talking_on(self, offer: OfferId) -> str | None:
        """The name of the agent's own channel."""
        channel = next((ring.agents_channel for ring in self.live if ring.offer == offer and ring.talking), None)
        return channel and channel.name

    def hangup(self, message: Message) -> None:
        channel = message["Uniqueid"]
        self.hung_up.note(channel, self.calls.get(channel))
        if ring := self._followed.get(channel):
            self._leg_gone(ring, channel)
        if claim := self.calls.pop(channel, None):
            self._tell(CallerLeft(claim.call))
            self._end_legless(channel, Outcome.CANCELLED)
            self.rings.pop(channel, None)

    def _leg_gone(self, ring: Ringing, channel: str) -> None:
        ring.legs.discard(channel)
        agents = ring.agents_channel
        if agents and agents.uniqueid == channel:
            self.end(ring, Outcome.TALKED if ring.talking else Outcome.CANCELLED)
        elif not agents and not ring.legs:
            self.end(ring, MISSES.get(ring.status, Outcome.CANCELLED))
