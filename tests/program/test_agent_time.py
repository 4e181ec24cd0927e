"""A talk that the engine missed counts in full in its agent's time."""

from contextlib import closing

from callwheel.history import reports
from callwheel.recovery.agent_time import MissedTalk, corrected_states
from callwheel.store.database import Database
from engine.commands import StateRecord
from engine.words import AgentState
from tests.program.test_reports import NINE, ask


def test_a_missed_talk_counts_past_the_end_of_an_hour_and_over_states_that_were_recorded_wrongly(store):
    beginning = StateRecord(NINE + 3000, "a", AgentState.TALKING)
    talk = MissedTalk(beginning, NINE + 4000, StateRecord(NINE + 4000, "a", AgentState.FREE))
    with closing(Database(store)) as database:
        wrap_up, its_end = (
            StateRecord(NINE + 2990, "a", AgentState.WRAPUP),
            StateRecord(NINE + 3020, "a", AgentState.FREE),
        )
        database.write([wrap_up, its_end, StateRecord(NINE + 3020, "b", AgentState.FREE)])
        database.write(database.change(corrected_states, [talk], NINE + 7200))
        rows = ask(store, reports.of_agents, ["a", "b"], {})["rows"]
    assert [(row["wrapup"], row["talking"], row["free"]) for row in rows] == [(10, 1000, 3200), (0, 0, 580)]
