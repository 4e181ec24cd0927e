"""Plays things to a waiting caller, and cuts them short when an agent is free.

AGI takes no command while one is playing, so whatever cannot wait goes round by AMI.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Protocol

from agi.session import Session, command
from asterisk_conf.hooks import RINGING

STOP_AGAIN = 0.005
"""A stop ends one file, and a number is several. One that comes just before its file has begun is lost."""


class Remote(Protocol):
    def stop_playback(self, channel: str) -> None: ...

    def set_timeout(self, channel: str, seconds: float) -> None: ...

    def request_broke_off(self, channel: str, if_redirected: Callable[[], None]) -> None: ...


class Speaker:
    def __init__(self, session: Session, channel: str, remote: Remote) -> None:
        self._session = session
        self._channel = channel
        self._remote = remote
        self._script: asyncio.Task[None] | None = None
        self._playing: asyncio.Event | None = None

    def run(self, script: Coroutine[Any, Any, None]) -> None:
        """In place of any that is running."""
        self.stop()
        self._script = asyncio.create_task(script)

    def stop(self) -> None:
        if self._script:
            self._script.cancel()
        self.interrupt()

    def interrupt(self) -> None:
        if self._playing:
            self._stop_until(self._playing)

    def _stop_until(self, over: asyncio.Event) -> None:
        if not over.is_set() and not self._session.closed:
            self._remote.stop_playback(self._channel)
            asyncio.get_running_loop().call_later(STOP_AGAIN, self._stop_until, over)

    def set_watchdog(self, seconds: float) -> None:
        if self._playing and not self._playing.is_set():
            self._remote.set_timeout(self._channel, seconds)
        else:
            self._session.send(command("SET AUTOHANGUP", f"{seconds:.3f}"))

    def music(self, music: str) -> None:
        line = command("EXEC Ringing") if music == RINGING else command("SET MUSIC ON", *filter(None, [music]))
        self._session.send(line)

    async def say(self, item: str | int) -> None:
        """A sound's name, a number, or digits after a `#`; in the channel's language."""
        if isinstance(item, int):
            line = command("SAY NUMBER", str(item), "")
        else:
            line = command("SAY DIGITS", item[1:], "") if item.startswith("#") else command("STREAM FILE", item, "")
        over = self._playing = asyncio.Event()
        self._session.send(line, lambda _: over.set())
        await over.wait()
