"""How a person's change takes effect: it is committed first, and they are told once the PBX has it too."""

from contextlib import suppress

from callwheel.assembly import Assembly
from callwheel.config.values import duration
from callwheel.problem import Problem, Unavailable
from callwheel.shapes import Done
from callwheel.store.engines import StoreError
from callwheel.store.records import Storable
from engine.events import Decided, Decision

NOT_MIRRORED = "The PBX cannot be told now, so its plain hunt goes by the old setting until it can."


async def commit(parts: Assembly, undone: str, *records: Storable) -> None:
    try:
        await parts.store.commit(*records)
    except StoreError as error:
        raise Unavailable(f"{undone}, because {error}") from None


async def decide(parts: Assembly, undone: str, *decisions: Decision) -> None:
    async with parts.deciding:
        await commit(parts, undone, *decisions)
        for decision in decisions:
            parts.router.tell(Decided(decision))
    with suppress(StoreError):  # The change itself is safe. This is for its queue_log entry, which will be retried.
        await parts.store.commit()


async def mirrored(parts: Assembly, *notes: str) -> Done:
    return {"notes": [*notes] if await parts.exchange.mirrored() else [*notes, NOT_MIRRORED]}


def seconds(text: str) -> float:
    try:
        return duration(text)
    except ValueError as error:
        raise Problem(str(error)) from None
