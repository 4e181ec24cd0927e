"""Listens for Asterisk, and hands each connection to whoever serves its script."""

import asyncio
from typing import Protocol

import structlog

from agi.request import Request
from agi.session import Session
from asterisk_conf.channel import ClaimReader

log = structlog.get_logger()


class Desk(Protocol):
    """The router's side of one PBX."""

    @property
    def claims(self) -> ClaimReader: ...

    def asked(self, request: Request) -> None: ...

    def directory_wanted(self, session: Session) -> None: ...


async def listen(host: str, port: int, desk: Desk) -> asyncio.Server:
    def serve(session: Session) -> None:
        script, pbx = session.headers.get("agi_network_script"), session.headers.get("agi_arg_1")
        try:
            if pbx != desk.claims.pbx or script not in ("route", "directory"):
                raise ValueError(f"it asks for {script!r} on the PBX {pbx!r}")
            request = Request(session, desk.claims) if script == "route" else None
        except (KeyError, ValueError) as error:
            log.warning("AGI request refused", why=repr(error), fix="run `callwheel asterisk-conf` again")
            session.close()
            return
        if request:
            desk.asked(request)
        else:
            desk.directory_wanted(session)

    return await asyncio.get_running_loop().create_server(lambda: Session(serve), host, port, backlog=4096)
