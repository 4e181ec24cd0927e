"""Each check of the records can fail: the judge is given a true record of three calls, and then damaged ones."""

from types import SimpleNamespace

import pytest

from callwheel.lab.cdrs import Cdr
from callwheel.lab.phones import Call, Ring
from tests.chaos.agents import Overlaps
from tests.chaos.judge import Judge
from tests.chaos.records import Entry, Records
from tests.chaos.seen import Customer, Moment, Visit

TALKED, GAVE_UP, CUT_OFF = range(3)


def at(seconds):
    return Moment(seconds, seconds + 0.1)


def customers():
    talk = Visit("one", at(100), at(105), at(115), "answered", "agent0", "COMPLETEAGENT")
    wait = Visit("one", at(100), None, at(108), "abandoned", None, "ABANDON")
    broken_talk = Visit("one", at(100), at(105), None, "answered", "agent1")
    return [
        Customer("100000", "talk", [talk], {("lab", "1.0")}),
        Customer("100001", "give up", [wait], {("lab", "1.1")}),
        Customer("100002", "talk", [broken_talk], {("lab", "1.2")}, cut_off=at(120)),
    ]


def true_records():
    def row(index, result, agent, answered_at, ended_at):
        known = {"pbx": "lab", "uniqueid": f"1.{index}", "caller": f"10000{index}", "flow": "one", "callback": False}
        times = {"arrived_at": 100, "answered_at": answered_at, "ended_at": ended_at}
        return known | times | {"result": result, "agent": agent}

    def entry(index, agent, event, data):
        return Entry("lab", f"1.{index}", "one", agent, event, data.split("|"))

    def cdr(index, dstchannel, disposition, end):
        channels = "from-trunk", f"PJSIP/trunk-{index}", dstchannel
        caller = f"1.{index}", f"1.{index}", "", f"10000{index}"
        return "lab", Cdr(*caller, "02079460000", *channels, "Dial", "", disposition, "", 100, 100.1, end)

    history = [
        row(TALKED, "answered", "agent0", 105, 115),
        row(GAVE_UP, "abandoned", None, None, 108),
        row(CUT_OFF, "answered", "agent1", 105, None),
    ]
    queue_log = [
        entry(TALKED, "NONE", "ENTERQUEUE", "|100000|1"),
        entry(TALKED, "agent0", "CONNECT", "5|1.9|0"),
        entry(TALKED, "agent0", "COMPLETEAGENT", "5|10|1"),
        entry(GAVE_UP, "NONE", "ENTERQUEUE", "|100001|2"),
        entry(GAVE_UP, "NONE", "ABANDON", "1|2|8"),
        entry(CUT_OFF, "NONE", "ENTERQUEUE", "|100002|3"),
        entry(CUT_OFF, "agent1", "CONNECT", "5|1.8|0"),
        entry(CUT_OFF, "agent1", "COMPLETECALLER", "5||3"),
    ]
    cdrs = [cdr(TALKED, "PJSIP/101-9", "ANSWERED", 115), cdr(GAVE_UP, "PJSIP/104-8", "NO ANSWER", 108)]
    return Records(history, queue_log, cdrs)


def changed(record, **changes):
    match record:
        case dict():
            return record | changes
        case Entry():
            return record._replace(**changes)
        case (pbx, cdr):
            return pbx, cdr._replace(**changes)


def lose(index):
    return lambda records: records.pop(index)


def add(index, **changes):
    return lambda records: records.append(changed(records[index], **changes))


def change(index, **changes):
    return lambda records: records.insert(index, changed(records.pop(index), **changes))


def shift_every_answer_and_end(rows):
    for row in rows:
        row |= {name: row[name] + shift for name, shift in (("answered_at", 0.8), ("ended_at", 1.6)) if row[name]}


def test_true_records_pass():
    assert Judge(customers()).complaints(true_records()) == {"history": [], "queue_log": [], "cdrs": []}


def test_times_may_be_by_a_clock_that_the_router_had():
    records = true_records()
    records.history[TALKED] |= {"arrived_at": 700, "answered_at": 705, "ended_at": 715}
    assert Judge(customers(), {0, 600}).complaints(records)["history"] == []


@pytest.mark.parametrize(
    ("check", "damage", "complaint"),
    [
        ("history", lose(TALKED), "has 0 records"),
        ("history", add(TALKED), "has 2 records"),
        ("history", add(CUT_OFF), "has 2 records"),
        ("history", add(TALKED, uniqueid="2.0", caller="101"), "no phone saw"),
        ("history", change(GAVE_UP, result="lost"), "the result lost"),
        ("history", change(TALKED, agent="agent1"), "the agent agent1"),
        ("history", change(TALKED, caller="101"), "the caller 101"),
        ("history", change(TALKED, answered_at=108, ended_at=118), "a wait of 8.0s"),
        ("history", change(GAVE_UP, ended_at=111), "a wait of 11.0s"),
        ("history", change(TALKED, ended_at=118), "a talk of 13.0s"),
        ("history", change(TALKED, ended_at=None), "no talk"),
        ("history", change(TALKED, arrived_at=700, answered_at=705, ended_at=715), "an arrival"),
        ("history", change(CUT_OFF, ended_at=125), "a talk of 20.0s"),
        ("history", change(CUT_OFF, result=None), "still open"),
        ("history", shift_every_answer_and_end, "half of the waits and talks"),
        ("queue_log", lose(1), "the events"),
        ("queue_log", add(2), "the events"),
        ("queue_log", add(6), "the events"),
        ("queue_log", add(0, uniqueid="2.0"), "has 2 records"),
        ("queue_log", change(2, event="COMPLETECALLER"), "the events"),
        ("queue_log", change(0, data=["", "101", "1"]), "the caller 101"),
        ("queue_log", change(1, agent="agent1"), "the agent agent1"),
        ("queue_log", change(1, data=["8", "1.9", "0"]), "a wait of 8.0s"),
        ("queue_log", change(4, data=["1", "2", "11"]), "a wait of 11.0s"),
        ("queue_log", change(2, data=["5", "13", "1"]), "a talk of 13.0s"),
        ("queue_log", change(7, data=["5", "20", "3"]), "a talk of 20.0s"),
        ("cdrs", lose(TALKED), "0 answered rows"),
        ("cdrs", lose(GAVE_UP), "no row that ends"),
        ("cdrs", add(TALKED), "2 answered rows"),
        ("cdrs", add(TALKED, dstchannel="", lastapp="Hangup"), "an answered row with no talk"),
        ("cdrs", add(TALKED, uniqueid="2.0", linkedid="2.0", src="", dst="probe"), "no phone saw"),
        ("cdrs", change(GAVE_UP, disposition="ANSWERED"), "1 answered rows for 0 talks"),
        ("cdrs", change(TALKED, dstchannel="PJSIP/102-9"), "the agent agent1"),
        ("cdrs", change(TALKED, src="101"), "the caller 101"),
        ("cdrs", change(TALKED, answer=108), "is answered +3.0s"),
        ("cdrs", change(TALKED, end=118), "ends +3.0s"),
    ],
)
def test_a_damaged_record_fails_its_check(check, damage, complaint):
    records = true_records()
    damage(getattr(records, check))
    complaints = Judge(customers()).complaints(records)
    assert complaint in "\n".join(complaints.pop(check))
    assert not any(complaints.values())


@pytest.mark.parametrize(("first_ends_at", "complaints"), [(1.2, 0), (3, 1)])
def test_a_ring_of_the_fallback_on_a_phone_in_use_fails_the_check(first_ends_at, complaints):
    first = Ring(None, "first", "agent0", began_at=0, ended_at=first_ends_at)
    second = Ring(None, "second", "agent0", began_at=1, call=Call(None, "call", hunted=[("agent0", 1)]))
    overlaps = Overlaps(SimpleNamespace(lines_of=lambda _: [first, second]))
    overlaps.line_changed(second)
    assert ["the fallback's ring" in one for one in overlaps.complaints()] == [True] * complaints
