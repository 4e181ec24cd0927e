"""Follows each ring through Asterisk's channels, to say when it is answered and when its agent is let go.

The dialplan announces a ring with a UserEvent on the caller's channel; that channel's next DialBegins
are its legs. A Local leg stands for whichever phone answers behind it, so a talk follows that phone: it
survives the Local channel being optimised away, and ends when the agent transfers the caller. A call that is
picked up is followed in the same way, on the channel of whoever picked it up.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ami_bridge.bridges import Bridges
from ami_bridge.framing import unescape_name
from ami_bridge.link import Message
from asterisk_conf.channel import CONTEXT, MISSES, agent_of_leg
from asterisk_conf.claim import ClaimReader, Party, finite
from asterisk_conf.directory import group_of_list
from engine.claims import Claim, OfferId, Origin
from engine.events import CallerLeft, CallPickedUp, CallReturned, Event, OfferAnswered, OfferDialled, OfferEnded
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
        return agent_of_leg(self.name)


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
    ending: str | None = None
    """Who ended the talk: agent, caller, blind|extension|context, or attended|where to."""
    picked_up: bool = False
    """Its leg is not the agent's, but that of somebody who picked the call up."""
    consulting: bool = False
    """The agent has begun an attended transfer by feature keys, which their hang-up would complete."""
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


def party_of(message: Message, role: str = "") -> Party:
    uniqueid, linkedid, number = (message[role + header] for header in ("Uniqueid", "Linkedid", "CallerIDNum"))
    return Party.of(uniqueid, linkedid, number, unescape_name(message[role + "CallerIDName"]))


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
        self.bridges = Bridges()
        self._successors: Recent[str] = Recent()
        """The channel that an attended transfer put in the place of each caller's channel."""
        self._hanging_up: Recent[None] = Recent()
        """The channels whose own side has asked to hang up."""
        self.pickups: dict[str, Ringing] = {}
        """The talks of those who picked a call up, by call."""
        self.on_new_call: Callable[[Claim], None] = lambda _claim: None

    def current(self, channel: str) -> str:
        """The channel that has this one's call now. News that was under way during a transfer names the old one."""
        return self._successors.get(channel, channel)

    def has_call(self, call: str) -> bool:
        return any(claim.call == call for claim in self.calls.values())

    def has_hung_up(self, claim: Claim) -> bool:
        return self.current(claim.origin.uniqueid) in self.hung_up

    def follow_call(self, claim: Claim) -> None:
        """AMI's news of a channel's earlier call can come after its next call has asked."""
        channel = self.current(claim.origin.uniqueid)
        known = self.calls.get(channel)
        if known is None or known.entered < claim.entered:
            self._put_call(channel, claim)
            self.on_new_call(claim)

    def _put_call(self, channel: str, claim: Claim) -> None:
        earlier, self.calls[channel] = self.calls.get(channel), claim
        if earlier and earlier.call != claim.call:
            self._caller_left(earlier.call)

    def _caller_left(self, call: str) -> None:
        """A talk outlasts its caller's channel if that is a Local one, and is optimised away."""
        if call not in self.pickups:
            self._tell(CallerLeft(call))

    def follows(self, claim: Claim) -> bool:
        return any(ring.offer in claim.offers for ring in self._rings_on(self.current(claim.origin.uniqueid)))

    def follow_ring(self, claim: Claim) -> dict[str, Ringing]:
        self.follow_call(claim)
        caller = self.current(claim.origin.uniqueid)
        if not self.follows(claim):
            self._end_legless(caller, Outcome.UNREACHABLE)
            self.rings[caller] = {offer.agent: Ringing(offer, claim.origin, caller) for offer in claim.offers}
            self._tell(OfferDialled(claim))
        return self.rings[caller]

    def replace_caller(self, old: str, new: str) -> None:
        """An attended transfer has put another channel in this one's place, and the call goes on there."""
        claim, rings = self.calls.pop(old, None), self.rings.pop(old, {})
        self._successors.note(old, new)
        if claim:
            self._put_call(new, claim)
        for ring in rings.values():
            ring.caller = new
        if rings and not any(ring.offer.call == (claim and claim.call) for ring in self._rings_on(new)):
            self.rings[new] = rings
        if claim and new in self.hung_up:
            self.caller_gone(new)

    def ring_of(self, channel: str) -> Ringing | None:
        """The ring or talk on whose agent's side this channel is."""
        return self._followed.get(channel)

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

    def talk(self, ring: Ringing, ago: float = 0) -> None:
        if ring.answered and not ring.talking and not ring.over:
            ring.talking = True
            self._tell(OfferAnswered(ring.offer, ring.answered.uniqueid, ago))

    def end(self, ring: Ringing, outcome: Outcome) -> None:
        if ring.over:
            return
        self.forget(ring)
        # If nobody hung up, the caller was taken away: parked, redirected, or at a time limit.
        ending = (ring.ending or "caller") if ring.talking else None
        if ring.picked_up:
            self._tell(CallerLeft(ring.offer.call, Result.ANSWERED, ending))
        else:
            self._tell(OfferEnded(ring.offer, outcome, ending))

    def forget(self, ring: Ringing) -> None:
        ring.over = True
        for key in ring.followed:
            if self._followed.get(key) is ring:
                del self._followed[key]
        if ring.picked_up:
            self.pickups.pop(ring.offer.call, None)

    @property
    def live(self) -> set[Ringing]:
        latest = (ring for rings in self.rings.values() for ring in rings.values())
        return {ring for ring in (*latest, *self._followed.values()) if not ring.over}

    def user_event(self, message: Message) -> None:
        # After an attended transfer, the caller is no longer the one whose presentation the claim has.
        presentation = int(message["Presentation"]) if "Presentation" in message else None
        claim = self._claims().read(message["Claim"], party_of(message), finite(message.get("At", "0")), presentation)
        if "Ended" not in message:
            claim.group = group_of_list(message.get("Group", ""))
            self.follow_ring(claim)
            return
        self._end_legless(self.current(claim.origin.uniqueid), Outcome.UNREACHABLE)
        self._tell(CallReturned(claim, Result(message["Ended"])))

    def dial_begin(self, message: Message) -> None:
        leg, ring = leg_of(message), self._ring_of_dialler(message)
        # After a pickup of a phone that had yet to ring, the leg is cancelled and the picker takes its place.
        if ring and not ring.over and not ring.talking and ring.cancelled_by != message["Channel"]:
            if self.current(message["Uniqueid"]) == ring.caller:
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
        in_front = self.current(message["Uniqueid"]) == ring.caller
        ring.cancelled_by = message["Channel"] if status == "CANCEL" else ""
        if (
            status == "ANSWER"
            and not ring.answered
            and leg.uniqueid not in ring.followed
            and (in_front or not ring.adopted)
        ):
            if not in_front or message["Context"] == CONTEXT:
                self.follow_pickup(ring, leg)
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
        dialler, dialled = self.current(message.get("Uniqueid", "")), self._followed.get(message["DestUniqueid"])
        if dialler and dialled and message["DestUniqueid"] in dialled.legs and dialler != dialled.caller:
            # A transfer out of a conference does not say which channel has taken the dialler's place.
            if claim := self.hung_up.get(dialled.caller):
                self.calls[dialled.caller], self.rings[dialled.caller] = claim, {dialled.offer.agent: dialled}
            self.replace_caller(dialled.caller, dialler)
        if rings := self.rings.get(dialler):
            return rings.get(leg_of(message).agent or next(iter(rings)))
        return self._followed.get(message.get("Channel", ""))

    def follow_pickup(self, ring: Ringing, picker: Channel, ago: float = 0) -> None:
        """A channel that was never dialled has answered. The phone that rang may have hung up already."""
        if ring.offer.call not in self.pickups:
            self._tell(CallPickedUp(ring.offer.call, ago))
        self.end(ring, Outcome.PICKED_UP)
        talk = Ringing(ring.offer, ring.origin, ring.caller, {picker.uniqueid}, answered=picker)
        talk.talking = talk.picked_up = True
        if self.pickups.setdefault(ring.offer.call, talk) is talk:
            self.follow_leg(talk, picker)

    def bridge_enter(self, message: Message) -> None:
        channel, swapped = message["Uniqueid"], message.get("SwapUniqueid", "")
        ring = self._followed.get(channel)
        bridge = message["BridgeUniqueid"]
        if ring and ring.talking and self.bridges.of(channel) not in (None, bridge) and not swapped:
            ring.consulting = True
        self.bridges.leave(swapped)
        self.bridges.enter(channel, bridge)
        if message["BridgeNumChannels"] != "1":
            for answered in self._rings_bridged_by(channel):
                self.talk(answered)
                if answered.talking:
                    self._end_legless(answered.caller, Outcome.CANCELLED)

    def _rings_bridged_by(self, channel: str) -> list[Ringing]:
        """Its peer counts too, since a transfer may have put a channel that we do not know in the caller's place."""
        for leg in (channel, self.bridges.peer(channel) or ""):
            if (ring := self._followed.get(leg)) and leg in ring.legs:
                return [ring]
        return self._rings_on(channel)

    def hangup_request(self, message: Message) -> None:
        """It comes from the side that hung up. The Hangups themselves come in either order.

        Whoever is bridged with the agent is the caller, whichever channel transfers and optimising have left there.
        """
        channel = message["Uniqueid"]
        self._hanging_up.note(channel, None)
        ring = self._followed.get(channel)
        if ring and ring.agents_channel and ring.agents_channel.uniqueid == channel:
            ring.ending = ring.ending or "agent"
        elif message["Channel"] in self._followed:
            return  # The far end of an agent's Local leg only passes on what its other half has done.
        elif ring := self._followed.get(self.bridges.peer(channel) or ""):
            ring.ending = ring.ending or "caller"

    def may_be_transferring(self, channel: str) -> bool:
        """Whether this channel's Hangup could be the work of a transfer that has not been reported yet."""
        ring = self._followed.get(channel)
        if ring and ring.talking and ring.agents_channel and ring.agents_channel.uniqueid == channel:
            return ring.ending is None or (ring.ending == "agent" and ring.consulting)
        if channel in self._hanging_up or channel not in self.calls:
            return False
        # A caller whose talk goes on without them was swapped out of its bridge.
        talk = self.talk_of(channel)
        return talk is None or not (talk.over or self.bridges.of(channel))

    def talk_of(self, caller: str) -> Ringing | None:
        """The talk that the call on this channel has or had."""
        call = self.calls[caller].call
        return next((ring for ring in self._rings_on(caller) if ring.talking and ring.offer.call == call), None)

    def talking_on(self, offer: OfferId) -> str | None:
        """The name of the agent's own channel."""
        channel = next((ring.agents_channel for ring in self.live if ring.offer == offer and ring.talking), None)
        return channel and channel.name

    def hangup(self, message: Message) -> None:
        channel = message["Uniqueid"]
        self.hung_up.note(channel, self.calls.get(channel))
        self.bridges.leave(channel)
        if ring := self._followed.get(channel):
            self._leg_gone(ring, channel)
        self.caller_gone(channel)

    def caller_gone(self, channel: str) -> None:
        if claim := self.calls.pop(channel, None):
            self._caller_left(claim.call)
            self._end_legless(channel, Outcome.CANCELLED)
            self.rings.pop(channel, None)

    def _leg_gone(self, ring: Ringing, channel: str) -> None:
        ring.legs.discard(channel)
        agents = ring.agents_channel
        if agents and agents.uniqueid == channel:
            self.end(ring, Outcome.TALKED if ring.talking else Outcome.CANCELLED)
        elif not agents and not ring.legs:
            self.end(ring, MISSES.get(ring.status, Outcome.CANCELLED))
