"""Notes that were written while a clock was wrong."""

from asterisk_conf.claim import ClaimReader
from asterisk_conf.journal import read_notes
from engine.words import Outcome, Result

ENTERED, RANG, SET_BACK = 9000, 9001, 5400


def past_call(**notes):
    about = f"@1.1~{ENTERED}~0~main@~~||1|a,team,main,{RANG},0,1.1,1.1,7,Zoë"
    texts = {f"{ENTERED}.11-{name}": f"{at},{detail},{about}" for name, (at, detail) in notes.items()}
    return read_notes(texts, ClaimReader("main", lambda _text: None), ahead=0).past_call()


def test_a_talk_that_ends_before_it_began_has_an_unknown_end():
    call = past_call(talk=(9002, "1.2~PJSIP/a-1~1.2~0"), left=(SET_BACK, "0~0~1"), end=(SET_BACK, "answered~~0"))
    [talk] = call.rings
    assert (talk.outcome, talk.answered_at, talk.ended_at, talk.ending) == (Outcome.TALKED, 9002, None, "agent")


def test_a_wait_and_a_ring_that_end_before_they_began_have_unknown_ends():
    call = past_call(end=(SET_BACK, "abandoned~~0"))
    [ring] = call.rings
    assert (call.result, call.ended_at) == (Result.ABANDONED, None)
    assert (ring.outcome, ring.ended_at) == (Outcome.CANCELLED, None)


def test_a_callbacks_wait_does_not_depend_on_the_clock_of_the_router_that_wrote_its_ticket():
    about = f"@1.1~{ENTERED}~0~main@~~|main~~99999.0~admitted~b~~1|0|,,~40.5,,0,1.1,1.1,7,Callback"
    notes = {f"{ENTERED}.11-end": f"{ENTERED + 5},abandoned~~0,{about}"}
    call = read_notes(notes, ClaimReader("main", lambda _text: None), ahead=0).past_call()
    assert call.ended_at - call.arrived_at == 45.5
