"""Reads the calls in progress, and their legs, from a list of all of Asterisk's channels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ami_bridge.legs import Channel, Legs, Ringing, party_of
from ami_bridge.link import Message
from asterisk_conf.channel import CLAIM, CONTEXT, DIALLING, Variable
from asterisk_conf.claim import ClaimReader
from asterisk_conf.directory import group_of_list
from engine.claims import Claim
from engine.events import Surveyed

PEER = "DIALEDPEERNAME"
"""Dial sets it, on the channel that dialled, to the name of the leg that answered."""
TRANSFERER = "TRANSFERERNAME"
"""An attended transfer by feature keys sets it, on its Local channel, to the name of the agent's channel."""
PRESENTATION = "CALLINGPRES"
OF_A_TRANSFER = TRANSFERER, PRESENTATION, Variable.RING, Variable.TALK
SETTLED_AFTER = 0.2
"""Seconds by when a ring has made all of its legs. Until then, an agent whose leg has already gone is held too."""
OF_THE_RING = Variable.GROUP, Variable.RANG_AT, Variable.ANSWERED_AT

VARIABLES = ",".join([*CLAIM, Variable.NEXT, Variable.WAITED, Variable.RESUME, PEER, *OF_THE_RING, *OF_A_TRANSFER])


def variables_of(status: Message) -> dict[str, str]:
    items = (item.partition("=") for item in status.get("Variable", ()))
    return {name: value for name, _, value in items if value != "(null)"}


def channel_of(status: Message) -> Channel:
    return Channel(status["Uniqueid"], status["Channel"])


class Survey:
    def __init__(
        self,
        statuses: Sequence[Message],
        claims: ClaimReader,
        legs: Legs,
        known: tuple[set[str], set[Ringing]],
        pbx_time: float = 0,
    ) -> None:
        """`known` is the callers' channels and the rings as the list was asked for. Newer ones overtake it."""
        self._pbx = claims.pbx
        self._legs = legs
        self._pbx_time = pbx_time
        # The list takes a while to come, and hang-ups overtake it.
        statuses = [status for status in statuses if status["Uniqueid"] not in legs.hung_up]
        self._by_name = {status["Channel"]: status for status in statuses}
        self._present = {status["Uniqueid"] for status in statuses}
        self._by_journey: defaultdict[str, list[Message]] = defaultdict(list)
        self._by_bridge: defaultdict[str, list[Message]] = defaultdict(list)
        self._by_ring: defaultdict[str, list[Message]] = defaultdict(list)
        """By the CALLWHEEL_CALL of the call that rang them."""
        for status in statuses:
            self._by_journey[status["Linkedid"]].append(status)
            self._by_ring[variables_of(status).get(Variable.RING, "").partition("|")[0]].append(status)
            if status.get("BridgeID"):
                self._by_bridge[status["BridgeID"]].append(status)
        self._by_talk = {variables_of(status).get(Variable.TALK): status for status in statuses}
        self._callers = list(self._read_callers(claims))
        inside = {claim.origin.uniqueid for claim, _, _ in self._callers}
        channels, rings = known
        self._gone = channels - self._present, [ring for ring in rings if not self._stands(ring, inside)]

    def _read_callers(self, claims: ClaimReader) -> Iterator[tuple[Claim, Message, bool]]:
        for status in self._by_name.values():
            if status["Context"] == CONTEXT:
                variables = variables_of(status)
                text = "|".join(variables.get(name, "") for name in CLAIM)
                customer = self._customer(status)
                party = party_of(customer)._replace(uniqueid=status["Uniqueid"])
                presentation = variables_of(customer).get(PRESENTATION)
                try:
                    claim = claims.read(text, party, self._pbx_time, int(presentation) if presentation else None)
                except ValueError:
                    continue  # It is at the subroutine's first line, and has yet to ask.
                claim.group = group_of_list(variables.get(Variable.GROUP, ""))
                claim.ring_age = self._age(variables.get(Variable.RANG_AT, ""), at_most=claim.age)
                yield claim, status, variables.get(Variable.NEXT) in DIALLING and bool(claim.agents)

    def _peer(self, status: Message | None) -> Message | None:
        others = (
            [one for one in self._by_bridge.get(status.get("BridgeID", ""), ()) if one is not status] if status else []
        )
        return others[0] if len(others) == 1 else None

    def _customer(self, caller: Message) -> Message:
        """After a transfer by keys, the list shows the Local channel with the caller id that it had before."""
        if transferer := variables_of(caller).get(TRANSFERER):
            peer = self._peer(self._by_name.get(caller["Channel"].removesuffix(";2") + ";1"))
            if peer and peer["Channel"] != transferer:
                return peer
        return caller

    def _age(self, time: str, at_most: float) -> float:
        """How long ago a time in a channel variable was. 0 if it is none of this call's times."""
        with suppress(ValueError):
            if 0 < (age := self._pbx_time - float(time)) <= at_most:
                return age
        return 0

    @property
    def waiting(self) -> set[str]:
        """The calls that are not ringing or talking, and so will ask again."""
        return {claim.call for claim, _, dialling in self._callers if not dialling}

    @property
    def held(self) -> list[str]:
        """The channels that some router holds. Without it they would have their grace, so none is about to dial."""
        asking = [(status, variables_of(status)) for _, status, _ in self._callers if status["Application"] == "AGI"]
        return [
            one["Uniqueid"] for one, has in asking if has.get(Variable.WAITED) == "1" and not has.get(Variable.RESUME)
        ]

    def adopt(self) -> None:
        """Follow every call and ring that began while we were not listening."""
        for status in self._by_name.values():
            if status.get("BridgeID") and not self._legs.bridges.of(status["Uniqueid"]):
                self._legs.bridges.enter(status["Uniqueid"], status["BridgeID"])
        for claim, status, dialling in self._callers:
            self._legs.follow_call(claim)
            if dialling and not self._legs.follows(claim):
                (self._adopt_talk if status.get("BridgeID") else self._adopt_ring)(claim, status)

    def _adopt_ring(self, claim: Claim, caller: Message) -> None:
        """Dial gives its legs the caller's extension, which in our subroutine is `s`.

        After an attended transfer the legs have another linkedid than the caller. Version 0.1.0 gave them no variable.
        """
        related = self._by_ring[variables_of(caller)[Variable.CALL]] or self._by_journey[caller["Linkedid"]]
        unbridged = (one for one in related if one is not caller and not one.get("BridgeID"))
        legs = [channel_of(one) for one in unbridged if one["Exten"] == "s" and not one["Channel"].endswith(";2")]
        if len(claim.agents) > 1:
            legs = [leg for leg in legs if leg.agent in claim.agents]
            if not 0 < claim.ring_age < SETTLED_AFTER:  # Otherwise an agent with no leg may be about to get one.
                claim = replace(claim, agents=tuple(filter(None, (leg.agent for leg in legs))))
        for leg in legs:
            self._adopt_leg(claim, leg.agent, leg).adopted = True

    def _adopt_talk(self, claim: Claim, caller: Message) -> None:
        if agents := self._agents_channel(caller):
            if winner := Channel("", variables_of(caller).get(PEER, "")).agent:
                claim = replace(claim, agents=(winner,))
            ago = self._age(variables_of(caller).get(Variable.ANSWERED_AT, ""), claim.ring_age)
            if agents.get("DNID"):  # A phone that was rung has dialled nothing, and one that picked the call up has.
                ring = self._legs.follow_ring(claim)[winner or claim.agents[0]]
                self._legs.follow_pickup(ring, channel_of(agents), ago)
                return
            ring = self._adopt_leg(claim, winner, channel_of(agents))
            ring.answered = channel_of(agents)
            if in_front := self._by_name.get(variables_of(caller).get(PEER, "")):
                self._legs.follow_leg(ring, channel_of(in_front))  # A transfer by feature keys names this channel.
            self._legs.talk(ring, ago)

    def _adopt_leg(self, claim: Claim, agent: str | None, leg: Channel) -> Ringing:
        ring = self._legs.follow_ring(claim)[agent or claim.agents[0]]
        ring.legs.add(leg.uniqueid)
        self._legs.follow_leg(ring, leg)
        return ring

    def _agents_channel(self, dialler: Message) -> Message | None:
        """The phone that answered the dialler, or None if it has since gone, as after a transfer."""
        has = variables_of(dialler)
        name = has.get(PEER, "")
        if name.startswith("Local/") and has.get(Variable.RING) and has.get(Variable.CALL):
            return self._by_talk.get(has[Variable.CALL])
        # The dialplan of version 0.1.0 did not mark the phone behind a Local channel.
        answered = self._by_name.get(name)
        if answered is None and name.startswith("Local/"):
            return self._peer(dialler)  # Optimised away: the phone has taken its place in the bridge.
        far_end = answered and self._by_name.get(channel_of(answered).far_end or "")
        return self._agents_channel(far_end) if far_end and variables_of(far_end).get(PEER) else answered

    def conclude(self, since: float) -> Surveyed:
        """Stop following whatever was followed when the list was asked for, but was not on it."""
        legs = self._legs
        channels, rings = self._gone
        for channel in channels:
            legs.calls.pop(channel, None)
            legs.rings.pop(channel, None)
        for ring in rings:
            legs.forget(ring)
        present = {claim.call for claim, _, _ in self._callers}
        return Surveyed(self._pbx, since, present | legs.pickups.keys(), {ring.offer for ring in legs.live})

    def _stands(self, ring: Ringing, inside: set[str]) -> bool:
        if agents := ring.agents_channel:
            return agents.uniqueid in self._present or (ring.caller in inside and not ring.talking)
        return bool(ring.legs & self._present) or ring.caller in inside
