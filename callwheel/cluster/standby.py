"""What a router does with commands and with its file while another leads."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import structlog

from callwheel import config
from callwheel.access.scope import Who
from callwheel.cluster.election import Election
from callwheel.cluster.errands import Sender
from callwheel.config.site import Site
from callwheel.editing import edits, in_use
from callwheel.history.reading import read
from callwheel.problem import Problem
from callwheel.store.place import Postgres
from callwheel.worker import Worker

log = structlog.get_logger()

DIFFERS = "this router's file differs from the leader's: copy one over the other, and reload"


class Standby:
    def __init__(self, path: Path, store: Postgres, election: Election) -> None:
        self._path = path
        self._election = election
        self._sender = Sender(store)
        self._worker = Worker()
        self._tried = "", ""
        self._made: Site | None = None

    @property
    def trouble(self) -> str:
        election = self._election
        leads = f"{election.leader['name']} leads" if election.leader else "no router leads"
        return f"standby: {election.store_trouble or leads}" + (f"; {DIFFERS}" if election.file_differs else "")

    async def catch_up(self) -> None:
        """With what has been edited through the leader."""
        site = self._election.site
        try:
            edit = await asyncio.to_thread(read, site.store, edits.due, self._path, site.digest, site is self._made)
            if edit and self._tried != (site.digest, repr(edit)):
                self._tried = site.digest, repr(edit)
                saved = await self._worker.run(in_use.save, self._path, site.content, edit, None, site.fixed)
                self._election.site = self._made = saved.site
                log.info("the leader's edits are in this router's file too")
        except (Problem, OSError) as problem:
            log.warning("the leader's edits could not be taken up", why=str(problem))

    async def perform(self, who: Who, operation: str, arguments: Mapping[str, object]) -> Any:
        """A reload is of both routers' own files. Everything else is the leader's to do."""
        election = self._election
        if operation == "reload":
            try:
                election.site = await self._worker.run(config.load_in_place_of, election.site.fixed, self._path)
            except Problem as problem:
                raise Problem(f"{problem}\nNothing changed: the router runs on as it was.") from None
            finally:
                self._worker.stop()
        try:
            answer = await self._sender.ask(who._replace(source=f"{who.source} of a standby"), operation, arguments)
        except Problem as problem:
            if operation != "reload":
                raise
            raise Problem(f"This standby has reloaded its file, but the leader has not: {problem}") from None
        if operation == "reload" and (await self._sender.ask(who, "digest", {})) != election.site.digest:
            answer["notes"].append(f"But {DIFFERS}.")
        return answer
