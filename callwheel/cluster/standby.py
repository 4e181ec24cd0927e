"""What a router does with commands while another leads."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from callwheel import config
from callwheel.access.scope import Who
from callwheel.cluster.election import Election
from callwheel.cluster.errands import Sender
from callwheel.problem import Problem, Unavailable
from callwheel.store.place import Postgres
from callwheel.worker import Worker

DIFFERS = "this router's file differs from the leader's: copy one over the other, and reload"


class Standby:
    def __init__(self, path: Path, store: Postgres, election: Election) -> None:
        self._path = path
        self._election = election
        self._sender = Sender(store)
        self._worker = Worker()

    @property
    def trouble(self) -> str:
        election = self._election
        leads = f"{election.leader['name']} leads" if election.leader else "no router leads"
        return f"standby: {election.store_trouble or leads}" + (f"; {DIFFERS}" if election.file_differs else "")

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
        if election.store_trouble:
            raise Unavailable(f"this router stands by, and cannot ask the leader: {election.store_trouble}")
        answer = await self._sender.ask(who._replace(source=f"{who.source} of a standby"), operation, arguments)
        if operation == "reload" and (await self._sender.ask(who, "digest", {})) != election.site.digest:
            answer["notes"].append(f"But {DIFFERS}.")
        return answer
