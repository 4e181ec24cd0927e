"""The Local channels that wait in the place of callers who asked to be called back. See callback.j2."""

import asyncio
import secrets
from typing import NamedTuple

from ami_bridge.link import Link, LinkError, Message, Refused
from ami_bridge.probe import call_dialplan
from asterisk_conf.channel import CALLBACK_CONTEXT, NO_CDR

ANSWER_TIME = 3.0


class StandIn(NamedTuple):
    request: str
    number: str
    ticket: str
    caller: str
    dial: str
    shown: str
    attempt: int
    ring: float
    lifetime: float
    priority: int
    skills: str
    waited: float
    """Seconds since the customer first called. Unlike the ticket's time, this needs no router's clock to read."""


def uniqueid(request: str) -> str:
    """Of the half that dials the customer. The half that waits is a new call each time, with a new id."""
    return f"callback-{request}-out"


class StandIns:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._asked: dict[str, asyncio.Future[str]] = {}

    async def exists(self, request: str) -> bool:
        try:
            await self._link.ask("Getvar", Channel=uniqueid(request), Variable="UNIQUEID")
        except Refused:
            return False
        return True

    async def progress(self, request: str) -> str:
        """The number of the latest attempt that dialled the customer, REACHED, or nothing."""
        self._asked[request] = asyncio.get_running_loop().create_future()
        try:
            await call_dialplan(self._link, "progress", CALLWHEEL_REQUEST=request)
            return await asyncio.wait_for(self._asked[request], ANSWER_TIME)
        except TimeoutError:
            raise LinkError("the dialplan did not say how far a callback has got") from None
        finally:
            del self._asked[request]

    def told(self, message: Message) -> None:
        if (asked := self._asked.get(message["Request"])) and not asked.done():
            asked.set_result(message.get("Progress", ""))

    async def place(self, stand_in: StandIn) -> None:
        variables = {
            "REQUEST": stand_in.request,
            "NUMBER": stand_in.number,
            "TURN": stand_in.ticket,
            "CUSTOMER": stand_in.dial,
            "TO": stand_in.caller,
            "FROM": stand_in.shown,
            "ATTEMPT": stand_in.attempt,
            "PRIORITY": stand_in.priority,
            "SKILLS": stand_in.skills,
            "WAITED_BEFORE": f"{stand_in.waited:.3f}",
            "PATIENCE": f"{stand_in.ring:.0f}",
        }
        await self._link.ask(
            "Originate",
            Channel=f"Local/wait@{CALLBACK_CONTEXT}/n",
            ChannelId=uniqueid(stand_in.request),
            OtherChannelId=f"callback-{secrets.token_hex(8)}",
            CallerID=f"Callback <{stand_in.caller}>",
            Variable=",".join([NO_CDR, *(f"CALLWHEEL_{name}={value}" for name, value in variables.items())]),
            Context=CALLBACK_CONTEXT,
            Exten="dial",
            Priority="1",
            Timeout=f"{1000 * stand_in.lifetime + 1:.0f}",
            Async="true",
        )

    async def withdraw(self, request: str) -> None:
        await self._link.ask("Hangup", Channel=uniqueid(request))

    async def forget(self, request: str) -> None:
        await call_dialplan(self._link, "forget", CALLWHEEL_REQUEST=request)
