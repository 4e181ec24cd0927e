"""What is told and simulated from a history that the engine itself has written."""

import re
from datetime import UTC
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import create_engine

from callwheel.config.site import editions_of
from callwheel.explaining.agent import account
from callwheel.explaining.call import story
from callwheel.history.lens import Lens
from callwheel.simulation.recorded import recorded
from callwheel.simulation.run import Run
from callwheel.store import rows, tables
from callwheel.store.writing import write
from engine import events
from engine.commands import CallRecord, MembershipRecord, OfferRecord, OverrideRecord
from engine.hours import Schedule
from engine.plan import GroupPlan, MemberPlan
from engine.presence import Presence
from tests.rules.office import NOON, Office, agent, flow, plan


class Recorded(Office):
    """Each event comes a little after the last, as real ones do."""

    presence = None

    def tell(self, event):
        self.now += 0.001
        super().tell(event)
        self.presence = self.presence or Presence(self.engine.floor)
        self.records += self.presence.changes()

    def talk(self, call, after=2):
        self.wait(after)
        call.answer()
        self.wait(30)
        call.hang_up()
        self.wait(1)

    def ask(self, question, *arguments):
        editions = [rows.EditionRecord(name, NOON, text) for name, text in editions_of(self.engine.floor.plan).items()]
        records = {rows.key_of(one): one for one in editions + self.records if type(one) in rows.TABLES}
        with create_engine("sqlite://").begin() as connection:
            tables.metadata.create_all(connection)
            write(connection, records.values())
            return question(connection, Lens(UTC, self.now + 1, NOON, self.now + 1, {}), *arguments)

    def story(self, call):
        steps = self.ask(story, call.claim.call, None, {"c": "Desk three"})["steps"]
        return " ".join(sentence for step in steps for sentence in (step["text"], *step["details"]))

    def account(self, name):
        return " ".join(self.ask(account, name)["summary"])

    def simulated(self, other=None, onward=None):
        traffic = self.ask(recorded, onward or {})
        run = Run(other or self.engine.floor.plan, onward or {}, traffic, Random(1))
        return {
            (row, figure): round(value)
            for (_, row, figure), value in run.play(traffic.visits(Random(1))).figures().items()
        }


TIERED = GroupPlan("A", ("a", "b"), members={"b": MemberPlan(tier=2)}, tiers={1: 0, 2: 30})


@pytest.mark.parametrize(
    ("site", "said"),
    [
        (plan({"A": "a", "B": "b"}), "3 times, a group that comes before B in the cascade of main had a free agent."),
        (plan({"A": TIERED}), "3 times, a lower tier had a free agent."),
        (plan({"A": "a", "B": "b"}, flow("AB", shares=[100, 0])), "3 times, the custom split of main gave the call"),
        (
            plan({"A": "a", "B": "b"}, flow("BA", skills=(("fr", 1),)), agents=[agent("a", skills=(("fr", 1),))]),
            "Passed over 3 times: without fr 1.",
        ),
    ],
)
def test_an_account_says_why_another_got_three_calls_and_they_none(site, said):
    office = Recorded(site)
    assert office.talks(3) == "aaa"
    assert office.account("b").startswith("Of 3 rings in their flows, b had 0")
    assert said in office.account("b")


def test_a_story_says_why_each_earlier_group_was_left_out():
    french = [agent("c", skills=(("fr", 1),))]
    groups = {"A": "a", "B": GroupPlan("B", ("c",), hours="day"), "C": "c"}
    office = Recorded(
        plan(groups, flow("ABC", skills=(("fr", 1),)), agents=french, schedules={"day": Schedule(((),) * 7)})
    )
    office.tell(events.Decided(OverrideRecord("day", False, office.now)))
    told = office.story(office.call())
    assert "It rang c (Desk three) of C, because B is closed; C is the first group that can take the call" in told
    assert "A had nobody free: a without fr 1." in told


def test_a_call_that_is_turned_away_says_who_was_where():
    office = Recorded(plan({"A": "ab"}, flow("A", waiting=0)))
    office.busy("a")
    office.off("b")
    assert office.story(office.call()).endswith("A had nobody free: a on another call; b OFF.")


def test_asking_again_is_no_second_wait():
    office = Recorded(plan({"A": "a"}))
    office.busy("a")
    call = office.call()
    office.wait(40)
    call.ask()
    office.wait(20)
    office.idle("a")
    told = office.story(call)
    assert (told.count("It waited"), "It waited 1:00" in told) == (1, True)


moves = st.tuples(st.sampled_from(["busy", "idle", "on", "off", "unplug"]), st.sampled_from("abcde"))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["equal", "in_order"]), st.lists(st.lists(moves, max_size=4), min_size=3, max_size=6))
def test_those_said_to_be_passed_over_are_those_who_would_have_been_rung(strategy, script):
    """Each is found by asking a second engine, in which they alone have been made free."""
    site = plan({"A": GroupPlan("A", tuple("dbeac"), strategy, members={"b": MemberPlan(tier=2)}, tiers={1: 0, 2: 0})})

    def played(kind):
        office = kind(site)
        for changes in script:
            for call in office.calls.values():
                call.hang_up()
            for verb, name in changes:
                getattr(office, verb)(name)
            if changes is not script[-1]:
                office.call()
        return office

    office = played(Recorded)
    call, would = office.call(), set()
    for name in "abcde" if len(call.now) == 1 else ():
        other = played(Office)
        other.on(name)
        other.idle(name)
        would |= {other.call().now} - {call.now}
    passed = office.story(call).partition("Passed over: ")[2]
    assert {*re.findall(r"\b[a-e]\b", passed)} == would


def test_an_outside_call_is_replayed_as_busy_and_not_as_off():
    office = Recorded(plan({"A": "a"}))
    office.talk(office.call())
    office.busy("a")
    call = office.call()
    office.wait(120)
    office.idle("a")
    office.talk(call)
    simulated = office.simulated()
    assert (simulated["", "turned_away"], simulated["", "average_wait"]) == (0, 62)


def test_an_agent_who_was_off_in_a_group_is_so_again():
    office = Recorded(plan({"A": "ab"}))
    office.tell(events.Decided(MembershipRecord("b", "A", False)))
    for _ in range(4):
        office.talk(office.call())
    assert office.simulated()["a", "share"] == 100


def test_a_slow_answer_under_a_shorter_ring_goes_to_the_next_agent():
    office = Recorded(plan({"A": "abcd"}))
    for call in range(20):
        office.talk(office.call(), after=12 if call == 5 else 2)
    assert office.simulated(plan({"A": "abcd"}, flow("A", ring=10)))["", "turned_away"] == 0


def test_a_pause_for_missed_rings_is_replayed_as_an_empty_chair():
    office = Recorded(plan({"A": "ab"}, flow("A", pause_after=1, cooldown=0)))
    office.talk(office.call())
    office.talk(office.call())
    call = office.call()
    office.wait(20)
    office.talk(call.miss())
    for _ in range(30):
        office.talk(office.call())
    assert office.simulated()["", "average_wait"] <= 4
    assert office.simulated(plan({"A": "ab"}, flow("A", cooldown=0)))["", "average_wait"] > 15


def test_a_call_that_was_sent_on_is_one_call_under_another_file():
    flows, onward = (flow("A", waiting=0), flow("B", "backup")), {("main", "full"): "backup"}
    office = Recorded(plan({"A": "a", "B": "b"}, *flows))
    office.busy("a")
    assert office.call(uniqueid="1.1").now == "full"
    office.talk(office.call("backup", uniqueid="1.1"))
    assert office.simulated(onward=onward)["backup", "offered"] == 1
    assert "The caller came here from the flow main, as the call call0." in office.story(office.calls["call1"])
    roomier = office.simulated(plan({"A": "ac", "B": "b"}, *flows), onward)
    assert (roomier["", "offered"], roomier["c", "share"]) == (1, 100)


def test_a_story_from_the_journal_begins_with_the_call_and_names_no_unknown_destination():
    office = Recorded(plan({"A": "a"}))
    call = office.call()
    office.talk(call)
    for index, record in enumerate(office.records):
        if isinstance(record, CallRecord):  # The PBX's time of arrival may be a moment after the router's first ring.
            office.records[index] = record._replace(arrived_at=record.arrived_at + 0.01)
        elif isinstance(record, OfferRecord) and record.outcome:
            office.records[index] = record._replace(ending="blind||")
    story = office.story(call)
    assert story.index(" called ") < story.index("It rang")
    assert "transferred the caller, after" in story
