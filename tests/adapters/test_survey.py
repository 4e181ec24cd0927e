"""What a new login makes of a talk behind a Local channel."""

from unittest.mock import Mock

from ami_bridge.legs import Legs
from ami_bridge.survey import Survey
from ami_bridge.transfers import Transfers
from asterisk_conf.claim import ClaimReader
from engine.events import OfferEnded

CLAIMS = ClaimReader("pbx", lambda _: None)
CALL = "caller~1~0~main~~"
RING = f"{CALL}||1|a"


def status(uniqueid, channel, context, bridge="", **variables):
    named = {"Uniqueid": uniqueid, "Channel": channel, "Context": context, "BridgeID": bridge}
    listed = [f"{name}={value}" for name, value in variables.items()]
    return named | {"Linkedid": "caller", "Exten": "s", "CallerIDNum": "", "CallerIDName": "", "Variable": listed}


CALLER = status(
    "caller",
    "PJSIP/trunk-1",
    "callwheel",
    "outer",
    CALLWHEEL_CALL=CALL,
    CALLWHEEL_RING=RING,
    CALLWHEEL_RINGS=1,
    CALLWHEEL_AGENT="a",
    CALLWHEEL_NEXT="ring",
    DIALEDPEERNAME="Local/101@agents-1;1",
)
NEAR_HALF = status("near", "Local/101@agents-1;1", "agents", "outer", CALLWHEEL_RING=RING)


def adopt(*statuses):
    told = []
    legs = Legs(lambda: CLAIMS, told.append)
    Survey(statuses, CLAIMS, legs, (set(), set())).adopt()
    return legs, told


def test_a_talk_is_over_once_its_phone_has_transferred_the_local_channel():
    """The far half has begun another Dial, which clears its DIALEDPEERNAME."""
    legs, told = adopt(CALLER, NEAR_HALF, status("far", "Local/101@agents-1;2", "elsewhere"))
    assert (legs.live, told) == (set(), [])


def test_a_transfer_by_keys_is_seen_on_the_local_channel():
    far_half = status("far", "Local/101@agents-1;2", "agents", "inner", DIALEDPEERNAME="PJSIP/101-2")
    phone = status("phone", "PJSIP/101-2", "phones", "inner", CALLWHEEL_TALK=CALL)
    legs, told = adopt(CALLER, NEAR_HALF, far_half, phone)
    transfers = Transfers(legs, lambda: CLAIMS, told.append, Mock(), Mock())
    transfers.blind({"Result": "Success", "TransfererUniqueid": "near", "Extension": "200", "Context": "phones"})
    for channel in (NEAR_HALF, far_half, phone):
        legs.hangup(channel)
    assert [event.ending for event in told if isinstance(event, OfferEnded)] == ["blind|200|phones"]


def test_the_phone_is_found_when_a_second_local_channel_in_front_of_it_has_been_optimised_away():
    far_half = status(
        "far", "Local/101@agents-1;2", "agents", "inner", CALLWHEEL_RING=RING, DIALEDPEERNAME="Local/101@gone-2;1"
    )
    legs, _ = adopt(CALLER, NEAR_HALF, far_half, status("phone", "PJSIP/101-2", "phones", "inner", CALLWHEEL_TALK=CALL))
    assert [ring.answered.uniqueid for ring in legs.live] == ["phone"]
