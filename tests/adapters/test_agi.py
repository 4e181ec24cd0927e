"""The FastAGI server against a scripted Asterisk, for what a real one does too rarely to be caught at."""

import asyncio
import re
import socket

import pytest

from agi import server, session
from agi.server import listen
from agi.session import command
from asterisk_conf.channel import Step, Target
from asterisk_conf.claim import ClaimReader
from asterisk_conf.hooks import Hooks
from callwheel.lab.processes import until
from engine.claims import OfferId, Ticket
from engine.commands import Hold, Ring
from engine.words import Stage

TICKET = Ticket("main", "team", 1000.5, Stage.ADMITTED, True, ())
RING = Ring("call", [OfferId("call", 1, "a")], "team", 20, TICKET, ())

HEADERS = b"""\
agi_network: yes
agi_network_script: route
agi_uniqueid: 1.1
agi_callerid: 555
agi_calleridname: unknown
agi_callingpres: 0
agi_callingani2: 0
agi_callington: 0
agi_callingtns: 0
agi_dnid: 123
agi_rdnis: unknown
agi_context: callwheel
agi_extension: s
agi_priority: 3
agi_enhanced: 0.0
agi_accountcode: \n\
agi_threadid: 140000000000000
agi_arg_1: pbx
agi_arg_2: 1.1~1000.0~0~123~~||0|
agi_arg_3: \n\
agi_arg_4: 1000.25
agi_arg_5: 0
agi_arg_6: 1.1

"""


class Trusting:
    """tests/sip/test_agi_proof.py has the real proof."""

    def by_key(self, _session, verdict):
        verdict(True)


class Desk:
    claims = ClaimReader("pbx", lambda number: number)
    proof = Trusting()

    def is_at(self, peer, local):
        return True

    def __init__(self):
        self.requests, self.dropped, self.acknowledged = [], [], []

    def asked(self, request):
        self.requests.append(request)
        request.on_dropped, request.on_acknowledged = self.dropped.append, self.acknowledged.append

    def request_broke_off(self, channel, if_redirected):
        pass

    async def connect(self, sent):
        reader, writer = await asyncio.open_connection(*self.address)
        writer.write(sent)
        return reader, writer

    async def request(self):
        before = len(self.requests)
        reader, writer = await self.connect(HEADERS)
        await until(lambda: len(self.requests) > before, "the request")
        return self.requests[-1], reader, writer


@pytest.fixture
async def desk():
    desk = Desk()
    listener = await listen(socket.create_server(("127.0.0.1", 0)), {"pbx": desk})
    desk.address = listener.sockets[0].getsockname()
    yield desk
    listener.close()


async def test_an_answer_that_has_gone_out_is_not_followed_by_another(desk):
    request, reader, writer = await desk.request()
    request.ring(RING, Target("PJSIP/101"), Hooks())
    request.send_to(Step.ASK)
    request.speaker.music("")
    assert (await reader.read()).count(b"\n") == 1
    writer.write(b"200 result=1\n")
    await until(lambda: request.closed, "the request to end")
    assert (desk.acknowledged, desk.dropped) == ([request], [])


async def test_an_answer_is_one_command_and_stands_once_acknowledged(desk):
    request, reader, writer = await desk.request()
    assert request.asked.claim.age == 0.25
    request.ring(RING, Target("PJSIP/101", endpoint=True), Hooks())
    values = rb'"call,team,main~team~1000.5~admitted~c~~0,1,a,PJSIP/101,20,,a~0~10\d\d,contacts"\n'
    assert re.fullmatch(rb'SET VARIABLE "[^"]+" ' + values, await reader.read())
    assert not desk.acknowledged
    writer.write(b"200 result=1\nHANGUP\n")
    await until(lambda: desk.acknowledged, "the acknowledgement")
    assert not desk.dropped


async def test_a_ring_overtakes_the_rest_of_a_hold_but_not_the_command_in_flight(desk):
    request, reader, writer = await desk.request()
    request.hold(Hold("call", TICKET, ()), Hooks())
    request.ring(RING, Target("PJSIP/101"), Hooks())
    assert (await reader.read(1000)).endswith(b',1,m,"\n')
    writer.write(b"200 result=1\n")
    assert (await reader.read()).endswith(b',ring"\n')


@pytest.mark.parametrize("replies", range(4), ids=["ticket", "answer", "watchdog", "ring"])
@pytest.mark.parametrize(
    "mishap",
    [b"HANGUP\n200 result=1\n", b"", b"\n", b"511 Command Not Permitted\n", b"520-Invalid\nusage\n520 End\n"],
)
async def test_a_request_that_breaks_at_any_point_is_dropped_once(desk, mishap, replies):
    request, reader, writer = await desk.request()
    request.hold(Hold("call", TICKET, ()), Hooks())
    await reader.readline()
    for reply in range(replies):
        writer.write(b"200 result=0\n")
        if reply == 2:
            request.ring(RING, Target("PJSIP/101"), Hooks())
        await reader.readline()
    writer.write(mishap)
    writer.close()
    await until(lambda: desk.dropped, "the request to be dropped")
    await desk.request()
    assert (desk.dropped, desk.acknowledged) == ([request], [])


async def closed(reader):
    try:
        return await asyncio.wait_for(reader.read(), 10) == b""
    except ConnectionError:
        return True


@pytest.mark.parametrize(
    "sent",
    [b"", HEADERS[:100], b"x" * 1_000_000, b"GET / HTTP/1.0\n\n", HEADERS + b"HANGUP\n", HEADERS.replace(b"~0~", b"")],
    ids=["nothing", "half", "endless", "not AGI", "given up on", "damaged claim"],
)
async def test_a_bad_client_is_dropped_and_delays_no_call(desk, monkeypatch, sent):
    monkeypatch.setattr(session, "HEADER_TIME", 0.5)
    reader, _writer = await desk.connect(sent)
    await desk.request()
    assert await closed(reader)
    assert len(desk.requests) == 1


def test_arguments_stay_arguments():
    assert command("SET", 'a "b" \\', "") == b'SET "a \\"b\\" \\\\" ""\n'
    for bad in ("a\nb", "a\rb", "a\0b", "x" * 2047):
        with pytest.raises(ValueError, match="AGI"):
            command("SET", bad)


async def test_idle_connections_make_way_for_calls_and_too_many_calls_are_refused(desk, monkeypatch):
    monkeypatch.setattr(session, "HEADER_TIME", 600)
    monkeypatch.setattr(server, "MAX_SILENT", 2)
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 4)
    idlers = [await desk.connect(b"") for _ in range(2)]
    _calls = [await desk.request() for _ in range(3)]
    assert await closed(idlers[0][0])
    reader, _writer = await desk.connect(HEADERS)
    assert (await closed(reader), len(desk.requests)) == (True, 3)
