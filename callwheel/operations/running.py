"""What an admin asks of the router itself."""

from contextlib import suppress

import structlog

from callwheel import config, shapes, views
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.config.site import Site
from callwheel.config.tls import context_of
from callwheel.operations.agents import list_agents
from callwheel.operations.callers import list_callbacks, list_waiting
from callwheel.operations.catalogue import Text, operation
from callwheel.operations.floor import list_flows, list_schedules
from callwheel.problem import Problem
from callwheel.store.database import StoreError
from engine.events import TimePassed

log = structlog.get_logger()


@operation("GET /status")
async def status(parts: Assembly, scope: Scope) -> shapes.Status:
    """Everything at once, as `callwheel status` shows it."""
    parts.router.tell(TimePassed())
    pbx = parts.pbx
    return {
        "ready": pbx.trouble is None,
        "pbx": [{"id": scope.site.wiring.pbx, "in_step": not pbx.bridge.trouble, "trouble": pbx.trouble}],
        "warnings": parts.warnings,
        "agents": await list_agents(parts, scope),
        "groups": [views.group(group) for group in parts.floor.groups.values()],
        "flows": await list_flows(parts, scope),
        "schedules": await list_schedules(parts, scope),
        "waiting": await list_waiting(parts, scope),
        "callbacks": await list_callbacks(parts, scope),
    }


@operation("GET")
async def recheck(parts: Assembly, _scope: Scope) -> str | None:
    """Have Asterisk connect to the AGI port now. Returns what is wrong, if anything is."""
    parts.pbx.publisher.doubt()
    await parts.pbx.publisher.caught_up()
    return parts.pbx.trouble


@operation("GET")
async def flush(parts: Assembly, scope: Scope) -> str:
    """Bring the store up to date if it can be: a backup matters most when the disk is in trouble."""
    with suppress(StoreError):
        await parts.store.flush()
    return str(scope.site.store)


@operation("POST /reload")
async def reload(parts: Assembly, _scope: Scope, why: Text = "") -> shapes.Done:
    """Apply the file. A bad one changes nothing. `why` is for the audit trail."""
    async with parts.reloading:
        try:
            site = await parts.file_worker.run(config.load_in_place_of, parts.site.fixed, parts.path)
        except Problem as problem:
            log.error("reload refused, and nothing changed", why=str(problem))
            raise Problem(f"{problem}\nNothing changed: the router runs on as it was.") from None
        return await take_up(parts, site)


async def take_up(parts: Assembly, site: Site) -> shapes.Done:
    """Its notes say what the admin still has to do."""
    old = parts.site
    parts.pbx.switches.welcome(site.plan.agents, site.new_agents_on)
    parts.router.replan(site)
    if site.tls:
        context_of(*site.tls, parts.tls)
    await parts.pbx.follow_site()
    notes = []
    if parts.pbx.trouble:
        notes.append(f"The plain hunt does not have the change yet: {parts.pbx.trouble}")
    if site.wiring != old.wiring:
        notes.append("Run `callwheel asterisk-conf` again, and reload Asterisk's dialplan and manager.")
    log.info("file reloaded", agents=len(site.plan.agents), flows=len(site.plan.flows), notes=notes)
    return {"notes": notes}
