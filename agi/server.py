"""Listens for the PBX, turns everyone else away, and hands each connection to whoever serves its script."""

import asyncio
import socket
from collections.abc import Mapping
from functools import partial
from typing import Protocol

import structlog

from agi.dialogue import Dialogue
from agi.journal import Journal
from agi.proof import Proof
from agi.request import Request
from agi.session import Session
from agi.speaker import Remote
from asterisk_conf.claim import ClaimReader

log = structlog.get_logger()

MAX_CONNECTIONS = 25_000
MAX_SILENT = 2_000
"""Connections that have yet to prove themselves. Past this the oldest goes, so idlers cannot shut calls out."""
WARN_EVERY = 60.0

RERUN = "run `callwheel asterisk-conf`, and reload the dialplan"


class Desk(Remote, Protocol):
    """The router's side of one PBX."""

    @property
    def claims(self) -> ClaimReader: ...

    @property
    def proof(self) -> Proof: ...

    def is_at(self, peer: str, local: str) -> bool | None:
        """Whether a connection between these addresses is from the PBX. None while that cannot be told."""

    def asked(self, request: Request) -> None: ...

    def directory_wanted(self, session: Session) -> None: ...

    def journal_offered(self, journal: Journal) -> None: ...

    def menu_wanted(self, dialogue: Dialogue) -> None: ...


class Door:
    def __init__(self, desks: Mapping[str, Desk]) -> None:
        self._desks = desks
        self._connections = 0
        self._silent: dict[Session, None] = {}
        self._warned: dict[str, float] = {}

    def opened(self, session: Session) -> None:
        self._connections += 1
        known = [desk.is_at(session.peer, session.local) for desk in self._desks.values()]
        if not any(known) and (None in known or not known):
            session.close()
        elif not any(known):
            self._refuse(session, "it is not from the PBX's address", "if it is, list that under the PBX's `addresses`")
        elif self._connections > MAX_CONNECTIONS:
            self._refuse(session, f"{MAX_CONNECTIONS:,} are open already", "the plain hunt takes these calls")
        else:
            self._silent[session] = None
            if len(self._silent) > MAX_SILENT:
                next(iter(self._silent)).close()

    def closed(self, session: Session) -> None:
        self._connections -= 1
        self._silent.pop(session, None)

    def introduced(self, session: Session) -> None:
        script = session.headers.get("agi_network_script", "")
        # The dialplan of 0.1.0 adds a secret after a ~. It is in CDRs, and so proves nothing.
        pbx = session.headers.get("agi_arg_1", "").partition("~")[0]
        desk = self._desks.get(pbx)
        is_there = desk and desk.is_at(session.peer, session.local)
        if not self._desks or (desk and is_there is None):
            session.close()
        elif desk is None or not is_there or script not in ("route", "directory", "journal", "menu"):
            self._refuse(session, "it is not from this PBX's dialplan", RERUN)
        else:
            prove = desk.proof.by_key if script == "route" else desk.proof.by_challenge
            prove(session, partial(self._judged, session, pbx, desk, script))

    def _judged(self, session: Session, pbx: str, desk: Desk, script: str, is_asterisk: bool) -> None:
        if not is_asterisk:
            self._refuse(session, "it is not the Asterisk that the router is logged in to", "find out what connects")
        elif self._desks.get(pbx) is not desk:  # The router has stopped leading meanwhile.
            session.close()
        else:
            del self._silent[session]
            session.admit()
            self._hand_over(session, pbx, desk, script)

    def _hand_over(self, session: Session, pbx: str, desk: Desk, script: str) -> None:
        if script == "directory":
            desk.directory_wanted(session)
        elif script == "menu":
            desk.menu_wanted(Dialogue(session, pbx))
        else:
            try:
                asking = Journal(session) if script == "journal" else Request(session, desk.claims, desk)
            except (KeyError, ValueError):
                self._refuse(session, "its arguments cannot be read", RERUN)
                return
            if isinstance(asking, Journal):
                desk.journal_offered(asking)
            else:
                desk.asked(asking)

    def _refuse(self, session: Session, why: str, fix: str) -> None:
        now = asyncio.get_running_loop().time()
        if now >= self._warned.get(why, now):
            self._warned[why] = now + WARN_EVERY
            log.warning("AGI connection refused", peer=session.peer, why=why, fix=fix)
        session.close()


async def listen(server: socket.socket, desks: Mapping[str, Desk]) -> asyncio.Server:
    """`desks` is by the PBX's name, and may change."""
    door = Door(desks)
    return await asyncio.get_running_loop().create_server(lambda: Session(door), sock=server, backlog=4096)
