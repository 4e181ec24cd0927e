"""Erasing one caller."""

from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.history import forgetting
from callwheel.operations.catalogue import Text, operation
from callwheel.operations.deciding import decide
from callwheel.problem import Conflict, Unavailable
from callwheel.shapes import Done
from callwheel.spelling import spellings
from engine.commands import StickyExpired


@operation("DELETE /callers/{erased}")
async def erase(parts: Assembly, scope: Scope, erased: Text) -> Done:
    """Erase a caller's number and name from the store. Their calls still count in reports."""
    number = scope.number(erased)
    spelt = {number, *spellings(scope.site.country, number)}
    if any(call.origin.is_from(spelt) for call in parts.floor.calls.values()):
        raise Conflict("this caller is on a call, or waiting for a callback: try again when that is over")
    if any(request.caller == number for request in parts.callbacks.pending):
        raise Conflict("this caller is waiting for a callback: cancel that first")
    pairs = parts.floor.memory.pairs(None, number)
    await decide(parts, "nothing was erased", *(StickyExpired(pair.flow, pair.caller) for pair in pairs))
    parts.webhooks.erase(spelt)
    await parts.store.flush()
    calls = await parts.store.change(forgetting.erase, spelt)
    parts.feed.erase(spelt)
    parts.queue_log.erase(spelt)
    scope.changes.append(f"A caller's number and name are erased from {calls:,} call{'s' * (calls != 1)}")
    if not await parts.store.shred():
        raise Unavailable(
            "they are erased, but a running report keeps the old rows on disk: do this again when it is over"
        )
    return {"notes": [f"The number and name are gone from {calls:,} call{'s' * (calls != 1)}."]}
