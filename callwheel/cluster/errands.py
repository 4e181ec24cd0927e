"""Commands that were typed on a standby's machine. They reach the leader through the store, which both can reach."""

import asyncio
import json
import secrets
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Double, Engine, Executable, cast, func, select, text

from callwheel.access.scope import Role, Who
from callwheel.problem import Problem, Unavailable
from callwheel.store.engines import engine_of, reported
from callwheel.store.locks import CHANNEL
from callwheel.store.place import Postgres
from callwheel.store.tables import errands, leader

TAKEN_WITHIN = 5.0
DONE_WITHIN = 110.0
LOOK_EVERY = 0.02

NOW = cast(func.extract("epoch", func.clock_timestamp()), Double)


class Errand(NamedTuple):
    id: str
    who: Who
    operation: str
    arguments: dict[str, Any]


def take(connection: Connection) -> list[Errand]:
    """Each is taken once, and only while somebody waits for it."""
    age = NOW - errands.c.at
    due = ~errands.c.is_answer | (age > DONE_WITHIN)
    rows = connection.execute(errands.delete().where(due).returning(errands.c.id, errands.c.text, age))
    taken = []
    for name, said, seconds in rows:
        if seconds < TAKEN_WITHIN:
            user, source, operation, arguments = json.loads(said)
            taken.append(Errand(name, Who(user, Role.ADMIN, source=source), operation, arguments))
    return taken


def answer(connection: Connection, name: str, outcome: str) -> None:
    connection.execute(errands.insert().values(id=name, is_answer=True, at=NOW, text=outcome))


class Sender:
    def __init__(self, store: Postgres) -> None:
        self._store = store
        self._engine: Engine = engine_of(store).execution_options(isolation_level="AUTOCOMMIT")

    def _run(self, *statements: Executable) -> Any:
        with reported(self._store, "reached, so the leader cannot be asked"), self._engine.connect() as connection:
            return [connection.execute(statement) for statement in statements][-1].scalar()

    async def ask(self, who: Who, operation: str, arguments: Mapping[str, object]) -> Any:
        name, began = secrets.token_hex(16), time.monotonic()
        said = json.dumps([who.name, who.source, operation, arguments])
        asking = errands.insert().values(id=name, is_answer=False, at=NOW, text=said)
        epoch = await asyncio.to_thread(self._run, select(leader.c.epoch))
        await asyncio.to_thread(self._run, asking, select(func.pg_notify(text(f"'{CHANNEL}'"), "")))
        while (waited := time.monotonic() - began) < DONE_WITHIN:
            await asyncio.sleep(LOOK_EVERY)
            ours = errands.delete().where(errands.c.id == name, errands.c.is_answer | (waited > TAKEN_WITHIN))
            found = await asyncio.to_thread(self._run, ours.returning(errands.c.text))
            if found == said:
                raise Unavailable("no router leads just now, so nothing was done: try again in a few seconds")
            if found:
                outcome = json.loads(found)
                if "error" in outcome:
                    raise Problem(outcome["error"])
                return outcome["answer"]
            if waited > TAKEN_WITHIN and epoch != await asyncio.to_thread(self._run, select(leader.c.epoch)):
                break
        raise Unavailable("the leader did not answer, so this may or may not have been done")
