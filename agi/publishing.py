"""Writes the directory to Asterisk's database, which AMI allows only to users who may do anything."""

from collections.abc import Callable, Mapping

from agi.session import Session, command
from asterisk_conf.directory import EDITION, FAMILY, digest


def publish(session: Session, entries: Mapping[str, str], on_done: Callable[[], None]) -> None:
    version = digest(entries)
    pending = iter(entries.items())

    def compare(reply: str) -> None:
        current = reply.partition("(")[2].removesuffix(")")
        if current[2:] == version:
            session.close()
            on_done()
        else:
            slot = "b" if current.startswith("a") else "a"
            session.send(command("DATABASE DELTREE", FAMILY, slot), lambda _: put_next(slot))

    def put_next(slot: str, reply: str = "result=1") -> None:
        if reply != "result=1":
            session.close()
        elif entry := next(pending, None):
            session.send(command("DATABASE PUT", f"{FAMILY}/{slot}", *entry), lambda said: put_next(slot, said))
        else:
            session.conclude(command("DATABASE PUT", FAMILY, EDITION, f"{slot}-{version}"), lambda _: on_done())

    session.send(command("DATABASE GET", FAMILY, EDITION), compare)
