"""What an admin asks of the router itself."""

from contextlib import suppress
from pathlib import Path

import structlog

from callwheel import config, shapes
from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.config.site import Site
from callwheel.config.tls import context_of
from callwheel.editing import differences
from callwheel.news import views
from callwheel.operations.agents import list_agents
from callwheel.operations.callers import list_callbacks, list_waiting
from callwheel.operations.catalogue import Text, operation
from callwheel.operations.floor import list_flows, list_schedules
from callwheel.problem import Problem
from callwheel.store.engines import StoreError
from callwheel.store.formats import read_format
from callwheel.store.records import TenureRecord
from engine.events import TimePassed

log = structlog.get_logger()


@operation("GET /status")
async def status(parts: Assembly, scope: Scope) -> shapes.Status:
    """Everything at once, as `callwheel status` shows it."""
    parts.router.tell(TimePassed())
    pbxs = parts.exchange.pbxs
    return {
        "ready": parts.exchange.trouble is None,
        "epoch": parts.term.epoch,
        "routers": parts.term.routers,
        "pbx": [{"id": name, "in_step": not pbx.bridge.trouble, "trouble": pbx.trouble} for name, pbx in pbxs.items()],
        "warnings": parts.warnings,
        "agents": await list_agents(parts, scope),
        "groups": [views.group(group) for group in parts.floor.groups.values()],
        "flows": await list_flows(parts, scope),
        "schedules": await list_schedules(parts, scope),
        "waiting": await list_waiting(parts, scope),
        "callbacks": await list_callbacks(parts, scope),
    }


@operation("GET")
async def recheck(parts: Assembly, _scope: Scope, pbx: Text) -> str | None:
    """Have Asterisk connect to the AGI port now. Returns what is wrong, if anything is."""
    if (one := parts.exchange.pbxs.get(pbx)) is None:
        return "the running router does not have this PBX: restart it"
    one.publisher.doubt()
    await one.publisher.caught_up()
    return one.trouble


@operation("GET")
async def digest(_parts: Assembly, scope: Scope) -> str:
    return scope.site.digest


@operation("GET")
async def flush(parts: Assembly, scope: Scope) -> str | None:
    """Bring the store up to date if it can be: a backup matters most when the disk is in trouble.

    Returns its file, if it is one.
    """
    await parts.store.check_file()
    with suppress(StoreError):
        await parts.store.flush()
    return str(scope.site.store) if isinstance(scope.site.store, Path) else None


@operation("GET")
async def check_store(parts: Assembly, _scope: Scope) -> str | None:
    """Returns what is wrong with the store, if anything is."""
    await parts.store.check_file()
    try:
        await parts.store.flush()
        await parts.store.change(read_format)
    except StoreError as error:
        return str(error)
    return parts.store.trouble


@operation("GET")
async def unloaded_changes(parts: Assembly, scope: Scope) -> list[str]:
    """How the file on disk differs from the one in use."""
    return await parts.file_worker.run(differences.between, parts.path, scope.site.content, None)


@operation("POST /reload")
async def reload(parts: Assembly, scope: Scope) -> shapes.Done:
    """Apply the file. A bad one changes nothing."""
    async with parts.reloading:
        try:
            site = await parts.file_worker.run(config.load_in_place_of, parts.site.fixed, parts.path)
        except Problem as problem:
            log.error("reload refused, and nothing changed", why=str(problem))
            raise Problem(f"{problem}\nNothing changed: the router runs on as it was.") from None
        shared = site.digest != parts.site.digest and len(parts.term.routers) > 1
        changes = await parts.file_worker.run(differences.between, parts.path, parts.site.content, site.content, True)
        scope.changes += changes or ["The file is reloaded, and no setting in it has changed"]
        notes = (await take_up(parts, scope, site))["notes"]
        return {"notes": notes + ["Each standby needs the same file, and a reload of its own."] * shared}


async def take_up(parts: Assembly, scope: Scope, site: Site, restoring: TenureRecord | None = None) -> shapes.Done:
    """Its notes say who has left or come back, and what the admin still has to do."""
    old = parts.site
    async with parts.accounts.turn, parts.deciding:  # No change to a leaver may be half made.
        turnover = parts.welcome(site, restoring)
        parts.router.replan(site)
    scope.changes += turnover
    if site.tls:
        context_of(*site.tls, parts.tls)
    await parts.exchange.follow_site()
    pbxs = parts.exchange.pbxs
    notes = turnover + [
        f"The plain hunt of {name} does not have the change yet: {pbx.trouble}"
        for name, pbx in pbxs.items()
        if pbx.trouble
    ]
    if any(pbx.wiring != old.pbxs[name].wiring for name, pbx in site.pbxs.items()):
        notes.append("Run `callwheel asterisk-conf` again, and reload Asterisk's dialplan and manager.")
    log.info("file reloaded", agents=len(site.plan.agents), flows=len(site.plan.flows), notes=notes)
    return {"notes": notes}
