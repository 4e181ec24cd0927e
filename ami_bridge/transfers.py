"""Transfers: they end the first agent's talk, and an attended one gives the agent's second call a new caller.

Asterisk completes an attended transfer in one of three ways:

- From the phone, while the second call is talking: the customer moves into that call's bridge.
- From the phone, while it waits or rings: the customer's channel takes the place of the agent's second channel, and
  goes on with its dialplan. The agent's channel then hangs up, which is not the end of that call.
- By feature keys: the second call is on a Local channel, whose other half moves into the customer's bridge.

The transfer's event comes from another thread than the Hangups that it causes, and may come after them. So a Hangup
that a transfer could have caused is put aside for a moment.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ami_bridge.legs import Legs, party_of
from ami_bridge.link import Message
from asterisk_conf.claim import ClaimReader, Party
from engine.claims import Claim, Origin
from engine.events import CallHandedOver, Event
from engine.recent import Recent
from engine.words import Outcome

EXPLAINED_WITHIN = 0.25
"""Seconds for which such a Hangup is put aside. An ordinary hang-up never is."""

Later = Callable[[float, Callable[[], None]], object]
Read = Callable[[str, str, Callable[[str], None]], None]
"""Asks Asterisk for a channel's variable, and calls back with its value. That is empty if the channel has gone."""


class Side(NamedTuple):
    """One of the two calls that the transferring agent had."""

    channel: str
    linkedid: str
    is_bridged: bool
    peer: Party | None
    """Whom the agent was bridged with. Asterisk names nobody if there were several."""

    @classmethod
    def of(cls, transfer: Message, side: str, peer: str) -> "Side":
        party = party_of(transfer, peer) if f"{peer}Uniqueid" in transfer else None
        channel, linkedid = transfer[f"{side}TransfererUniqueid"], transfer[f"{side}TransfererLinkedid"]
        return cls(channel, linkedid, f"{side}BridgeUniqueid" in transfer, party)


def attended_ending(transfer: Message) -> str:
    """In the words of app_queue's log."""
    if "DestBridgeUniqueid" in transfer:
        return f"attended|BRIDGE|{transfer['DestBridgeUniqueid']}"
    return f"attended|{transfer['DestType'].upper()}|{transfer.get('DestApp', '')}"


class Transfers:
    def __init__(
        self,
        legs: Legs,
        claims: Callable[[], ClaimReader],
        tell: Callable[[Event], None],
        later: Later,
        read: Read,
    ) -> None:
        self._legs = legs
        self._claims = claims
        self._tell = tell
        self._later = later
        self._read = read
        self._put_aside: dict[str, Message] = {}
        """Hangups, by channel."""
        self._early: Recent[Callable[[str], None]] = Recent()
        """Transfers by keys that were completed before their second call had asked, by linkedid."""
        legs.on_new_call = partial(self._new_call, self._early)  # A bound method would make a reference cycle.

    def hangup(self, message: Message) -> None:
        channel = message["Uniqueid"]
        if self._legs.may_be_transferring(channel):
            self._put_aside[channel] = message
            self._later(EXPLAINED_WITHIN, partial(self._pass_on, channel))
        else:
            self._legs.hangup(message)

    def _pass_on(self, channel: str) -> None:
        if message := self._put_aside.pop(channel, None):
            self._legs.hangup(message)

    def blind(self, message: Message) -> None:
        """The talk ends with the agent's channel, which may first be told a parking space."""
        channel = message["TransfererUniqueid"]
        if message["Result"] == "Success" and (ring := self._legs.ring_of(channel)):
            ring.ending = f"blind|{message['Extension']}|{message['Context']}"
            self._pass_on(channel)

    def attended(self, message: Message) -> None:
        if message["Result"] != "Success":
            return
        first, second = Side.of(message, "Orig", "Transferee"), Side.of(message, "Second", "TransferTarget")
        if first.channel == second.channel:
            self._hand_over_by_keys(first)
        else:
            # A phone may send the transfer on either of its two calls.
            self._hand_over(second, first)
            self._hand_over(first, second)
        for side in (first, second):
            # By keys, the agent's channel can linger until the next agent answers. In a three-way call they stay.
            ring = self._legs.ring_of(side.channel)
            if ring and ring.talking and message["DestType"] != "Threeway":
                ring.ending = attended_ending(message)
                self._legs.end(ring, Outcome.TALKED)
            self._pass_on(side.channel)

    def _hand_over(self, consulting: Side, held: Side) -> None:
        """The agent placed a call on the consulting side, which may have reached a flow through a Local channel."""
        for channel, claim in list(self._legs.calls.items()):
            if consulting.channel in (channel, claim.origin.linkedid) and not self._legs.ring_of(consulting.channel):
                self._name_customer(held, claim.call)
        if held.peer and not consulting.is_bridged:
            self._legs.replace_caller(consulting.channel, held.peer.uniqueid)

    def _hand_over_by_keys(self, agents: Side) -> None:
        """Asterisk does not always name the Local channel. It has the linkedid of the first call."""
        parties = {agents.channel, *([agents.peer.uniqueid] if agents.peer else [])}
        first_calls = {ring.offer.call for ring in map(self._legs.ring_of, parties) if ring}
        second_calls = [
            claim.call
            for channel, claim in self._legs.calls.items()
            if claim.origin.linkedid == agents.linkedid and channel not in parties and claim.call not in first_calls
        ]
        for call in second_calls:
            self._name_customer(agents, call)
        if not second_calls:
            self._early.note(agents.linkedid, partial(self._name_customer, agents))
            self._later(EXPLAINED_WITHIN, partial(self._forget_early, agents.linkedid))

    def _forget_early(self, linkedid: str) -> None:
        """By now Asterisk has given the Local channel the customer's caller id."""
        self._early.pop(linkedid, None)

    @staticmethod
    def _new_call(early: Recent[Callable[[str], None]], claim: Claim) -> None:
        if name_customer := early.pop(claim.origin.linkedid, None):
            name_customer(claim.call)

    def _name_customer(self, held: Side, call: str) -> None:
        """The customer is the caller of the agent's first call, or else whoever was on the other end of it."""
        if ring := self._legs.ring_of(held.channel):
            self._tell(CallHandedOver(call, ring.origin, ring.offer.call))
        elif held.peer:
            self._read(held.peer.uniqueid, "CALLINGPRES", partial(self._name_stranger, held.peer, call))

    def _name_stranger(self, party: Party, call: str, presentation: str) -> None:
        """A channel that has gone cannot say whether its number is withheld, so it counts as withheld."""
        identity = self._claims().identity(party, int(presentation)) if presentation.isdecimal() else None
        customer = Origin("", identity, caller=party.number, caller_name=party.name, linkedid=party.linkedid)
        self._tell(CallHandedOver(call, customer))
