"""Whatever bytes arrive at the AGI port, and whatever a ticket holds, nothing raises and nothing is invented."""

from unittest.mock import Mock

from hypothesis import given, settings
from hypothesis import strategies as st

from agi.server import Door
from agi.session import Session
from asterisk_conf.channel import Target
from asterisk_conf.claim import read_ticket, write_ticket
from asterisk_conf.hooks import Hooks
from callwheel.config.values import ID
from engine.claims import Ticket
from engine.commands import Hold
from engine.words import Stage
from tests.adapters.test_agi import HEADERS, RING, TICKET, Desk
from tests.rules.office import Office, plan

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=500)
ids = st.from_regex(ID, fullmatch=True)
tickets = st.builds(
    Ticket, ids, st.none() | ids, st.floats(0, 4e9), st.sampled_from(Stage), st.booleans(), st.lists(ids).map(tuple)
)
PIECES = [
    b"~",
    b"|",
    b"\n",
    b"\n\n",
    b"+",
    b"nan",
    b"1e999",
    b"-1",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"200 result=1\n",
    b"HANGUP\n",
]


@st.composite
def damaged(draw, sound):
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(sound)))
        sound = (
            sound[:at] + draw(st.sampled_from(PIECES) | st.binary(max_size=8)) + sound[at + draw(st.integers(0, 6)) :]
        )
    return sound


@seeded
@given(tickets)
def test_a_ticket_comes_back_as_written_but_for_the_earliest_of_many_rings(ticket):
    text = write_ticket(ticket)
    read = read_ticket(text)
    assert len(text) <= 511
    assert read.rung == ticket.rung[len(ticket.rung) - len(read.rung) :]
    assert read == ticket or len("+".join(ticket.rung)) > 340


@seeded
@given(st.text() | damaged(write_ticket(TICKET).encode()).map(lambda data: data.decode(errors="replace")))
def test_any_text_is_a_sound_ticket_or_none(text):
    ticket = read_ticket(text)
    assert ticket is None or read_ticket(write_ticket(ticket)) == ticket


WITH_TICKET = HEADERS.replace(b"123~~||0|", b"main~5~a:1+b|" + write_ticket(TICKET).encode() + b"|1|a")


@seeded
@given(
    st.binary() | damaged(WITH_TICKET), st.lists(st.sampled_from(PIECES) | st.binary(max_size=9)), st.integers(1, 400)
)
async def test_any_bytes_end_in_one_outcome_at_most(headers, replies, packet):
    desk, transport = (
        Desk(),
        Mock(**{"is_closing.return_value": False, "get_extra_info.return_value": ("127.0.0.1", 1)}),
    )
    session = Session(Door({"pbx": desk}))
    session.connection_made(transport)
    for start in range(0, len(headers), packet):
        session.data_received(headers[start : start + packet])
    for request in desk.requests:
        office = Office(plan({"team": "ab"}))
        answers = office.engine.handle(request.asked, office.now)
        request.hold(Hold("call", next((one.ticket for one in answers if hasattr(one, "ticket")), TICKET), ()), Hooks())
        request.ring(RING, Target("PJSIP/101"), Hooks())
    for reply in replies:
        session.data_received(reply)
    session.connection_lost(None)
    assert len(desk.dropped) + len(desk.acknowledged) == len(desk.requests) <= 1
    assert all(call.args[0].count(b"\n") == 1 for call in transport.write.call_args_list)
