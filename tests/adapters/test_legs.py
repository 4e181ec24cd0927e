"""Orders of events that only a busy PBX produces."""

from unittest.mock import Mock

import pytest

from ami_bridge.legs import Legs
from ami_bridge.session import Session
from ami_bridge.survey import Survey
from asterisk_conf.claim import ClaimReader
from engine.claims import Claim, Origin
from engine.events import OfferAnswered, OfferDialled


def test_a_phone_dialled_before_its_local_leg_is_reported_is_no_pickup():
    told = []
    legs = Legs(None, told.append)
    legs.follow_ring(Claim("call", Origin("main", uniqueid="caller"), rings=1, agents=("a",)))
    front = {"Uniqueid": "caller", "Channel": "PJSIP/trunk-1", "DestUniqueid": "near", "DestChannel": "Local/1@a-1;1"}
    behind = {"Uniqueid": "far", "Channel": "Local/1@a-1;2", "DestUniqueid": "phone", "DestChannel": "PJSIP/101-2"}
    legs.dial_begin(behind)
    legs.dial_begin(front)
    for dial in (behind, front):
        legs.dial_end(dial | {"DialStatus": "ANSWER", "Context": "callwheel"})
    legs.bridge_enter({"Uniqueid": "near", "BridgeUniqueid": "bridge", "BridgeNumChannels": "2"})
    assert [type(event) for event in told] == [OfferDialled, OfferAnswered]


def test_a_leg_that_hung_up_while_the_list_of_channels_came_is_not_adopted():
    legs = Legs(None, lambda _: None)
    both = {"Linkedid": "caller", "Exten": "s", "CallerIDNum": "", "CallerIDName": ""}
    variables = ["CALLWHEEL_CALL=caller~1~0~main~~", "CALLWHEEL_RINGS=1", "CALLWHEEL_AGENT=a", "CALLWHEEL_NEXT=ring"]
    caller = both | {"Uniqueid": "caller", "Channel": "PJSIP/trunk-1", "Context": "callwheel", "Variable": variables}
    leg = both | {"Uniqueid": "phone", "Channel": "PJSIP/101-2", "Context": "phones"}
    legs.hangup(leg)
    Survey([caller, leg], ClaimReader("pbx", lambda _: None), legs, (set(), set())).adopt()
    assert (list(legs.calls), legs.live) == (["caller"], set())


async def test_a_ring_that_overtook_the_list_of_channels_is_still_followed():
    link, claims = Mock(), ClaimReader("pbx", lambda _: None)
    session = Session(link, Mock(claims=claims))
    older, newer = (Claim(name, Origin("main", uniqueid=name), rings=1, agents=("a",)) for name in ("older", "newer"))
    session.legs.follow_ring(older)

    async def list_nothing(action, on_reply=None, **_headers):
        if action == "Ping":
            return [{"Timestamp": "1000.0"}]
        session.legs.follow_ring(newer)
        return on_reply([{"Response": "Success"}])

    link.ask = list_nothing
    assert (await session._survey()).conclude(0).offers == set(newer.offers)


def test_a_ring_all_that_is_listed_before_it_has_all_of_its_legs_keeps_all_of_its_agents():
    told = []
    legs = Legs(None, told.append)
    both = {"Linkedid": "caller", "Exten": "s", "CallerIDNum": "", "CallerIDName": ""}
    variables = ["CALLWHEEL_CALL=caller~1~0~main~~", "CALLWHEEL_RINGS=1", "CALLWHEEL_AGENT=a+b", "CALLWHEEL_NEXT=all"]
    variables.append("CALLWHEEL_RANG_AT=9.99")
    caller = both | {"Uniqueid": "caller", "Channel": "PJSIP/trunk-1", "Context": "callwheel", "Variable": variables}
    leg = both | {"Uniqueid": "near", "Channel": "Local/to-a@callwheel-leg-1;1", "Context": "callwheel-leg"}
    Survey([caller, leg], ClaimReader("pbx", lambda _: None), legs, (set(), set()), pbx_time=10).adopt()
    assert [event.claim.agents for event in told] == [("a", "b")]


@pytest.mark.parametrize(("agents", "customers", "identity"), [(0, 35, None), (35, 0, "07700900001")])
def test_a_ring_after_a_transfer_goes_by_whether_the_customer_withholds_their_number(agents, customers, identity):
    told = []
    legs = Legs(lambda: ClaimReader("pbx", lambda number: number), told.append)
    customer = {"Uniqueid": "1.1", "Linkedid": "1.1", "CallerIDNum": "07700900001", "CallerIDName": ""}
    legs.user_event(customer | {"Claim": f"@1.2~1~{agents}~main@~~||1|a", "Presentation": str(customers)})
    assert told[-1].claim.origin.identity == identity


def test_an_answer_at_the_instant_of_an_attended_transfer_is_a_talk():
    """The customer's channel enters the bridge before the transfer that put it there is reported."""
    told = []
    legs = Legs(None, told.append)
    legs.follow_ring(Claim("call", Origin("main", uniqueid="consulting"), rings=1, agents=("a",)))
    dial = {"Uniqueid": "consulting", "Channel": "PJSIP/102-1", "DestUniqueid": "phone", "DestChannel": "PJSIP/101-2"}
    legs.dial_begin(dial)
    legs.dial_end(dial | {"DialStatus": "ANSWER", "Context": "callwheel"})
    for count, channel in enumerate(("phone", "customer"), 1):
        legs.bridge_enter({"Uniqueid": channel, "BridgeUniqueid": "bridge", "BridgeNumChannels": str(count)})
    assert [type(event) for event in told] == [OfferDialled, OfferAnswered]
