"""One Asterisk in a folder of its own, and the lab's AMI connection to it."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

from ami_bridge.link import Link, LinkError, Message
from callwheel.config.values import Address
from callwheel.lab.install import Install
from callwheel.lab.processes import Child, until


class Console:
    """The lab's own AMI login, with every right."""

    def __init__(self, address: Address, secret: str, on_event: Callable[[Message], None]) -> None:
        self._address = address
        self._secret = secret
        self._on_event = on_event
        self._link: Link | None = None
        self._booted = False

    async def connect(self, check_alive: Callable[[], None] = lambda: None) -> None:
        async def logged_in() -> bool:
            check_alive()
            self.close()
            try:
                self._link = await Link.open(self._address, watchful=False)
                self._link.on_event = self._heard
                await self._link.log_in("lab", self._secret)
            except LinkError:
                return False
            return True

        await until(logged_in, f"Asterisk to answer at {self._address}", 60)
        await until(lambda: self._booted, "Asterisk to finish starting", 60)

    def _heard(self, event: Message) -> None:
        self._booted |= event["Event"] == "FullyBooted"
        self._on_event(event)

    def ask(self, name: str, /, **headers: str) -> asyncio.Future[list[Message]]:
        assert self._link, "connect first"
        return self._link.ask(name, **headers)

    async def command(self, line: str) -> str:
        output = (await self.ask("Command", Command=line))[0].get("Output", "")
        return output if isinstance(output, str) else "\n".join(output)

    async def read(self, variable: str, channel: str = "") -> str:
        return str((await self.ask("Getvar", Variable=variable, Channel=channel))[0].get("Value", ""))

    def close(self) -> None:
        self._booted = False
        if self._link:
            self._link.end("the lab closed the connection")


def prepare(name: str, install: Install, folder: Path, files: Mapping[str, str]) -> Child:
    """Write its configuration. It is the caller who starts it."""
    for part in ("etc", "db", "run", "log/cdr-custom", "spool", "keys/keys"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    directories = {
        "astetcdir": folder / "etc",
        "astmoddir": install.modules,
        "astdatadir": install.data,
        "astvarlibdir": folder / "db",
        "astdbdir": folder / "db",
        "astkeydir": folder / "keys",
        "astagidir": folder / "db",
        "astcachedir": folder / "db",
        "astspooldir": folder / "spool",
        "astrundir": folder / "run",
        "astlogdir": folder / "log",
    }
    main = "[directories]\n" + "".join(f"{key} = {path}\n" for key, path in directories.items())
    for file, text in {"asterisk.conf": main, **files}.items():
        (folder / "etc" / file).write_text(text, encoding="utf-8")
    command = [*install.command, "-f", "-n", "-C", str(folder / "etc/asterisk.conf")]
    return Child(name, command, folder / "log/console")
