"""A conversation with somebody who has dialled one of the codes that need the router. See menu.j2."""

from agi.conversation import Conversation
from agi.request import assignment
from agi.session import Session, command
from asterisk_conf.channel import Variable

TIME_ALLOWED = 90
KEY_TIME_MS = 8000


class Dialogue:
    def __init__(self, session: Session, pbx: str) -> None:
        self.pbx = pbx
        headers = session.headers
        self.wish, self.phone, self.digits = (headers.get(f"agi_arg_{n}", "") for n in (2, 3, 4))
        self.caller = headers.get("agi_callerid", "")
        self._session = session
        self._exchange = Conversation(session).exchange

    async def begin(self) -> None:
        await self._exchange(command("SET AUTOHANGUP", str(TIME_ALLOWED)))
        await self._exchange(assignment({Variable.NEXT: "done"}))
        await self._exchange(command("ANSWER"))

    async def say(self, sound: str) -> None:
        await self._exchange(command("STREAM FILE", sound, ""))

    async def ask(self, sound: str, most: int = 20) -> str:
        """The digits up to a #."""
        reply = await self._exchange(command("GET DATA", sound, str(KEY_TIME_MS), str(most)))
        typed = reply.removeprefix("result=").partition(" ")[0]
        return typed if typed.isdecimal() else ""

    async def spy(self, channel: str, options: str) -> None:
        await self._exchange(assignment({Variable.DIAL: channel, Variable.OPTIONS: options, Variable.NEXT: "spy"}))

    def close(self) -> None:
        self._session.close()
