"""Writes the directory to Asterisk's database, which AMI allows only to users who may do anything."""

from collections.abc import Callable, Iterator, Mapping

from agi.session import Session, command
from asterisk_conf.directory import EDITION, FAMILY, digest

FEW = 8
"""So few changes, as at a login, are made in place: a large site's whole directory takes seconds to write."""


def publish(
    session: Session, entries: Mapping[str, str], earlier: Mapping[str, str], on_done: Callable[[], None]
) -> None:
    """`earlier` is what was last published, as far as we know."""
    version = digest(entries)

    def compare(reply: str) -> None:
        current = reply.partition("(")[2].removesuffix(")")
        if current[2:] == version:
            session.close()
            on_done()
            return
        changes = [(key, entries.get(key, "")) for key in {key for key, _ in entries.items() ^ earlier.items()}]
        if len(changes) <= FEW and current[2:] == digest(earlier):
            # Until they are all made, the slot is of no version.
            marked = command("DATABASE PUT", FAMILY, EDITION, f"{current[0]}-")
            session.send(marked, lambda said: put_next(current[0], iter(changes), said))
        else:
            slot = "b" if current.startswith("a") else "a"
            session.send(command("DATABASE DELTREE", FAMILY, slot), lambda _: put_next(slot, iter(entries.items())))

    def put_next(slot: str, pending: Iterator[tuple[str, str]], reply: str = "result=1") -> None:
        if reply != "result=1":
            session.close()
        elif entry := next(pending, None):
            line = command("DATABASE PUT", f"{FAMILY}/{slot}", *entry)
            session.send(line, lambda said: put_next(slot, pending, said))
        else:
            session.conclude(command("DATABASE PUT", FAMILY, EDITION, f"{slot}-{version}"), lambda _: on_done())

    session.send(command("DATABASE GET", FAMILY, EDITION), compare)
