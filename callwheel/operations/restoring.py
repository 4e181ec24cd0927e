"""Bringing back an agent or a group that was removed from the file."""

import json
from functools import partial

from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.editing import entries
from callwheel.operations.catalogue import Text, operation
from callwheel.operations.deciding import commit
from callwheel.operations.editing import save_and_use
from callwheel.operations.running import take_up
from callwheel.problem import Problem
from callwheel.shapes import Done
from callwheel.store.holders import AGENT, GROUP
from callwheel.store.records import TenureRecord


def _not_in_the_file(earlier: TenureRecord) -> Problem:
    return Problem(f"add the {earlier.kind} {earlier.id} to the file again and reload, and then restore it")


async def _to_restore(parts: Assembly, kind: str, name: str) -> TenureRecord:
    """Its record is written again, to find out before anything changes whether the store can be written."""
    earlier = parts.tenures.to_restore(kind, name)
    await commit(parts, f"{name} was not restored", earlier)
    return earlier


@operation("POST /agents/{agent}/restore")
async def restore_agent(parts: Assembly, scope: Scope, agent: Text) -> Done:
    """Bring back the agent who last had this id, or an earlier one such as `101~1`, with all that was theirs.

    Their entry goes back into the file, unless the file has the id under the same name already.
    """
    async with parts.reloading:
        earlier = await _to_restore(parts, AGENT, agent)
        name_in_file = parts.site.names.get(earlier.id)
        if earlier.entry and name_in_file != earlier.name:
            edit = partial(entries.reinstate, earlier.id, json.loads(earlier.entry))
            return await save_and_use(parts, scope, edit, restoring=earlier)
        if name_in_file is None:
            raise _not_in_the_file(earlier)
        return await take_up(parts, scope, parts.site, restoring=earlier)


@operation("POST /groups/{group}/restore")
async def restore_group(parts: Assembly, scope: Scope, group: Text) -> Done:
    """Say that a group which was added again is the earlier one. Its supervisors and wallboards get it back."""
    async with parts.reloading:
        earlier = await _to_restore(parts, GROUP, group)
        if earlier.id not in parts.site.plan.groups:
            raise _not_in_the_file(earlier)
        return await take_up(parts, scope, parts.site, restoring=earlier)
