"""An AGI session for code that awaits each reply."""

import asyncio

from agi.session import Session


class HungUp(Exception):
    pass


class Conversation:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._reply: asyncio.Future[str] | None = None
        session.on_broken = self._broken

    async def exchange(self, line: bytes) -> str:
        """Send a command, and return what follows the `200 ` of its reply."""
        if self._session.closed:
            raise HungUp
        reply = self._reply = asyncio.get_running_loop().create_future()
        self._session.send(line, lambda said: None if reply.done() else reply.set_result(said))
        said: str = await reply
        return said

    def _broken(self) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(HungUp())
