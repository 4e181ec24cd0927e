"""Commands that were typed on a standby's machine. They reach the leader through the store, which both can reach."""

import asyncio
import json
import secrets
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Double, Engine, Executable, cast, func, select, text
from sqlalchemy.dialects.postgresql import insert

from callwheel.access.scope import Role, Who
from callwheel.cluster.sealing import KeyPair, NotForUs, Seal
from callwheel.problem import Problem, Unavailable
from callwheel.store.engines import engine_of, reported
from callwheel.store.locks import CHANNEL
from callwheel.store.place import Postgres
from callwheel.store.tables import errands, leader

TAKEN_WITHIN = 5.0
DONE_WITHIN = 110.0
LOOK_EVERY = 0.02

NOW = cast(func.extract("epoch", func.clock_timestamp()), Double)

SEALED = "sealed"
"""A sealed command has the form of an operation of this name, which a leader of 0.1.0 refuses in words."""
WITHOUT_SECRETS = frozenset({"status", "switch", "reload", "digest", "flush", "recheck"})
"""Only these may go unsealed. That happens during an upgrade, while a router of 0.1.0 is at the other end."""
NO_LEADER = "no router leads just now, so nothing was done: try again in a few seconds"


def _key_row(epoch: int) -> str:
    """The id of the row in which a leader leaves its public key."""
    return f"key of {epoch}"


class Errand(NamedTuple):
    id: str
    who: Who
    operation: str
    arguments: dict[str, Any]
    seal: Seal | None


class Inbox:
    """The leader's side, for one term."""

    def __init__(self, epoch: int) -> None:
        self._keys, self._key_row = KeyPair(), _key_row(epoch)

    def take(self, connection: Connection) -> list[Errand]:
        """Each is taken once, and only while somebody waits for it."""
        key = insert(errands).values(id=self._key_row, is_answer=True, at=NOW, text=self._keys.public)
        connection.execute(key.on_conflict_do_nothing())
        age = NOW - errands.c.at
        due = (~errands.c.is_answer | (age > DONE_WITHIN)) & (errands.c.id != self._key_row)
        rows = connection.execute(errands.delete().where(due).returning(errands.c.id, errands.c.text, age))
        taken = []
        for name, said, seconds in rows.all():
            if seconds < TAKEN_WITHIN:
                try:
                    taken.append(self._read(name, said))
                except Problem as problem:
                    _leave_answer(connection, name, json.dumps({"error": str(problem)}))
        return taken

    def _read(self, name: str, said: str) -> Errand:
        user, source, operation, arguments = json.loads(said)
        seal = None
        if operation == SEALED:
            seal = self._keys.seal_with(arguments["key"])
            try:
                operation, arguments = json.loads(seal.open(arguments["text"]))
            except NotForUs:
                raise Problem("the leader has just changed, so nothing was done: try again") from None
        elif operation not in WITHOUT_SECRETS:
            raise Problem("this standby is older than the leader: upgrade it, or run this on the leader's machine")
        return Errand(name, Who(user, Role.ADMIN, source=source), operation, arguments, seal)


def _leave_answer(connection: Connection, name: str, outcome: str) -> None:
    connection.execute(errands.insert().values(id=name, is_answer=True, at=NOW, text=outcome))


def answer(connection: Connection, errand: Errand, outcome: str) -> None:
    _leave_answer(connection, errand.id, json.dumps({SEALED: errand.seal.close(outcome)}) if errand.seal else outcome)


class Sender:
    """The standby's side."""

    def __init__(self, store: Postgres) -> None:
        self._store = store
        self._engine: Engine = engine_of(store).execution_options(isolation_level="AUTOCOMMIT")

    async def _run(self, *statements: Executable) -> Any:
        def run() -> Any:
            with reported(self._store, "reached, so the leader cannot be asked"), self._engine.connect() as connection:
                return [connection.execute(statement) for statement in statements][-1].scalar()

        return await asyncio.to_thread(run)

    async def _leaders_key(self, operation: str) -> tuple[int, str | None]:
        """With its epoch. A new leader needs a moment to leave its key."""
        began = time.monotonic()
        while time.monotonic() - began < TAKEN_WITHIN:
            epoch = await self._run(select(leader.c.epoch))
            key = await self._run(select(errands.c.text).where(errands.c.id == _key_row(epoch)))
            if key or operation in WITHOUT_SECRETS:
                return epoch, key
            await asyncio.sleep(LOOK_EVERY)
        raise Unavailable(f"{NO_LEADER}. If an older Callwheel leads, run this on the leader's machine")

    async def ask(self, who: Who, operation: str, arguments: Mapping[str, object]) -> Any:
        epoch, leaders_key = await self._leaders_key(operation)
        seal = None
        if leaders_key:
            seal = (keys := KeyPair()).seal_with(leaders_key)
            sealed = seal.close(json.dumps([operation, arguments]))
            operation, arguments = SEALED, {"key": keys.public, "text": sealed}
        outcome = json.loads(await self._exchange(json.dumps([who.name, who.source, operation, arguments]), epoch))
        if seal and SEALED in outcome:
            outcome = json.loads(seal.open(outcome[SEALED]))
        if "error" in outcome:
            raise Problem(outcome["error"])
        return outcome["answer"]

    async def _exchange(self, said: str, epoch: int) -> str:
        name, began = secrets.token_hex(16), time.monotonic()
        asking = errands.insert().values(id=name, is_answer=False, at=NOW, text=said)
        await self._run(asking, select(func.pg_notify(text(f"'{CHANNEL}'"), "")))
        while (waited := time.monotonic() - began) < DONE_WITHIN:
            await asyncio.sleep(LOOK_EVERY)
            ours = errands.delete().where(errands.c.id == name, errands.c.is_answer | (waited > TAKEN_WITHIN))
            found: str | None = await self._run(ours.returning(errands.c.text))
            if found == said:
                raise Unavailable(NO_LEADER)
            if found:
                return found
            if waited > TAKEN_WITHIN and epoch != await self._run(select(leader.c.epoch)):
                break
        raise Unavailable("the leader did not answer, so this may or may not have been done")
