"""A caller's name or number may hold line breaks. They stay text, however the stream is cut into packets."""

from unittest.mock import Mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agi.server import Door
from agi.session import Session
from ami_bridge.link import Link
from tests.adapters.test_agi import HEADERS, Desk

LONGEST_FROM_SIP = 79
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
packet_sizes = st.sampled_from([1, 7, 100, 10_000])


def texts(line_end, headers):
    pieces = ["\r", "\n", line_end, line_end * 2, "1", "é", *(f"{line_end}{header}: 1" for header in headers.split())]
    return st.lists(st.sampled_from(pieces), max_size=8).map(lambda parts: "".join(parts)[:LONGEST_FROM_SIP])


def on_one_line(text):
    return text.replace("\r", " ").replace("\n", " ")


def feed(protocol, data, packet):
    for start in range(0, len(data), packet):
        protocol.data_received(data[start : start + packet])


def connected(protocol):
    transport = Mock(**{"is_closing.return_value": False, "get_extra_info.return_value": ("127.0.0.1", 1)})
    protocol.connection_made(transport)
    return protocol


agi_texts = texts("\n", "agi_uniqueid agi_callerid agi_network_script agi_context agi_threadid agi_arg_1 agi_arg_7")


@seeded
@given(agi_texts, agi_texts, agi_texts, packet_sizes)
@example("555", "Ann\n\nLee", "123", 10_000)
@example("555", "Ann\nagi_uniqueid: 2.2\nagi_callerid: 666", "123", 10_000)
async def test_agi_headers_are_neither_cut_short_nor_forged(number, name, dialled, packet):
    desk = Desk()
    sent = HEADERS.decode().replace("agi_dnid: 123", f"agi_dnid: {dialled}")
    sent = sent.replace("555\nagi_calleridname: unknown", f"{number}\nagi_calleridname: {name}")
    session = connected(Session(Door({"pbx": desk})))
    feed(session, sent.encode(), packet)
    [request] = desk.requests
    origin = request.asked.claim.origin
    assert (session.headers["agi_callerid"], session.headers["agi_calleridname"]) == (
        on_one_line(number),
        on_one_line(name),
    )
    assert (origin.uniqueid, request.epoch_heeded, request.closed) == ("1.1", None, False)
    session.close()


def channel(prefix, number, connected_number, dialled):
    headers = {"Channel": "PJSIP/trunk-01", "ChannelState": "6", "ChannelStateDesc": "Up"}
    headers |= {"CallerIDNum": number, "CallerIDName": "ChannelStateDesc: Ann"}
    headers |= {"ConnectedLineNum": connected_number, "ConnectedLineName": "<unknown>"}
    headers |= {"Language": "en", "AccountCode": "", "Context": "in", "Exten": dialled, "Priority": "1"}
    return {prefix + name: value for name, value in (headers | {"Uniqueid": "1.1", "Linkedid": "1.1"}).items()}


def written(*messages):
    lines = ["".join(f"{name}: {value}\r\n" for name, value in message.items()) for message in messages]
    return "".join(f"{message}\r\n" for message in lines).encode()


def flattened(message):
    return {name: on_one_line(value) for name, value in message.items()}


ami_texts = texts("\r\n", "Event Channel ActionID Uniqueid Linkedid BridgeID ChannelStateDesc Type Ended")


@seeded
@given(ami_texts, ami_texts, ami_texts, packet_sizes)
@example("1\r\n\r\nEvent: DeviceStateChange\r\nDevice: PJSIP/101\r\nState: INUSE\r\n\r\n", "1", "s", 1)
async def test_ami_events_are_neither_cut_short_nor_forged(number, connected_number, dialled, packet):
    link, heard = connected(Link(watchful=False)), []
    link.on_event = heard.append
    caller, leg = channel("", number, connected_number, dialled), channel("Dest", connected_number, number, "s")
    events = [{"Event": "DialEnd", **caller, **leg, "DialStatus": "BUSY"}, {"Event": "Hangup", **caller}]
    feed(link, written(*events), packet)
    link.end("done")
    assert heard == [flattened(event) for event in events]


@seeded
@given(ami_texts, ami_texts, packet_sizes)
@example("555", "Ann\r\n\r\nLee", 10_000)
async def test_the_list_of_channels_is_neither_cut_short_nor_forged(number, name, packet):
    link = connected(Link(watchful=False))
    listing = link.ask("Status")
    status = {"Event": "Status", **channel("", "101", number, "s"), "Type": "PJSIP", "DNID": number}
    status |= {"EffectiveConnectedLineNum": number, "EffectiveConnectedLineName": name, "TimeToHangup": "0"}
    status |= {"BridgeID": "bridge", "Application": "Set", "Data": f"CALLERID(name)={name}"}
    formats = ["Nativeformats", "Readformat", "Readtrans", "Writeformat", "Writetrans", "Callgroup"]
    status |= dict.fromkeys(formats, "0") | {"ActionID": "0"}
    start = {"Response": "Success", "ActionID": "0", "EventList": "start"}
    end = {"Event": "StatusComplete", "ActionID": "0", "EventList": "Complete"}
    feed(link, written(start, status, status, end), packet)
    link.end("done")
    listed = [{name: item[name] for name in item if name != "content"} for item in listing.result()[1:]]
    assert listed == [flattened(status)] * 2


@pytest.mark.parametrize("packet", [100, 100_000])
async def test_a_run_of_headers_that_never_ends_holds_up_no_event_for_good(packet):
    link, heard = connected(Link(watchful=False)), []
    link.on_event = heard.append
    odd = {"Event": "Odd", "ChannelStateDesc": "Up", "CallerIDNum": "555"}
    feed(link, written(odd, *[{"Event": "FullyBooted"}] * 1000), packet)
    link.end("done")
    assert heard == [odd, *[{"Event": "FullyBooted"}] * 1000]
