"""A read class or a filter hides events without a word, so cause each kind and see it arrive."""

import asyncio
from contextlib import suppress

from ami_bridge.link import Link, LinkError, Message, Refused
from asterisk_conf.channel import DIRECTORY_CONTEXT, NO_CDR

BOOT_TIME = 10.0
PROBE_TIME = 3.0
PROBE_DEVICE = "Custom:callwheel.probe"


def call_dialplan(link: Link, exten: str, **variables: str) -> asyncio.Future[list[Message]]:
    """Run one of our own extensions. It never answers, so the other half of the call is never made."""
    return link.ask(
        "Originate",
        Channel=f"Local/{exten}@{DIRECTORY_CONTEXT}/n",
        Variable=",".join([NO_CDR, *(f"{name}={value}" for name, value in variables.items())]),
        Context=DIRECTORY_CONTEXT,
        Exten=exten,
        Priority="1",
        Timeout="120000",
        Async="true",
    )


class Probe:
    """Make it before logging in, and tell it of every event."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._awaited = {"FullyBooted": asyncio.Event()}

    def heard(self, name: str) -> None:
        if awaited := self._awaited.pop(name, None):
            awaited.set()

    async def run(self) -> None:
        await self._expect(BOOT_TIME)
        self._awaited = {"DeviceStateChange": asyncio.Event()}
        for state in ("INUSE", "NOT_INUSE"):
            await self._link.ask("Setvar", Variable=f"DEVICE_STATE({PROBE_DEVICE})", Value=state)
        await self._expect(PROBE_TIME)
        self._awaited = {name: asyncio.Event() for name in ("UserEvent", "DialBegin", "DialEnd", "Hangup")}
        # It is refused while the dialplan is not included, and then no call can come either.
        with suppress(Refused):
            await call_dialplan(self._link, "probe")
            await self._expect(PROBE_TIME)
        self._awaited = {}

    async def _expect(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for awaited in list(self._awaited.values()):
                    await awaited.wait()
        if self._awaited:
            raise LinkError(
                f"Asterisk sends no {' or '.join(self._awaited)} events: the AMI user needs the read classes and "
                "the eventfilter of callwheel_manager.conf, and Asterisk needs res_manager_devicestate.so, "
                "func_devstate.so and app_userevent.so"
            )
