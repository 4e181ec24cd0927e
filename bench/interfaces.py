"""Every other command, API route and page, at a usual size and at ten times that."""

import asyncio
import json
import shutil
import time
from collections.abc import AsyncIterator
from statistics import median

import aiohttp
from playwright.async_api import async_playwright

from bench.alone import Alone, alone
from bench.history import fill
from bench.rows import Row, say
from callwheel import config, control
from callwheel.operations import OPERATIONS

SIZES = (50, 20_000), (500, 200_000)
"""Agents, and calls in a week."""
PASSWORD = "for the bench alone"

COMMANDS = [
    *("--help", "check", "asterisk-conf --out conf", "reload", "status --json", "agent off 100002", "next main", "top"),
    *("sticky list", "user list", "token add bench", "audit", "calls", "calls --since yesterday --csv"),
    *("report --since 7d --by hour", "report --since 7d --by agent", "report --since 7d --unreached"),
    *("why 01134960001", "why --agent 100003 --since yesterday", "simulate", "simulate --staff-for 80/20 --since 2h"),
    *("agents export agents.csv", "agents import agents.csv", "erase 01134960002 --yes", "backup backup.db"),
    "store copy moved.db --from backup.db",
]
ONCE = ("simulate", "agents", "backup", "store")
VALUES = {"agent": "100003", "group": "team", "flow": "main", "part": "agents", "number": "main"}
PAGES = {
    "wallboard": ".tiles li",
    "floor": "tbody tr",
    "me": ".now",
    "calls": "tbody tr",
    "reports?by=hour&since=7d": ".chart",
    "reports?by=agent&since=7d": "tbody tr",
    "agents/100003": ".day",
    "settings/groups": "form",
    "audit": "tbody tr",
}

Timings = AsyncIterator[tuple[str, float]]


async def _commands(site: Alone) -> Timings:
    for words in COMMANDS:
        yield words, median([await site.command(words) for _ in range(1 if words.startswith(ONCE) else 3)])
    site.write(changed=True)
    yield "reload --dry-run", await site.command("reload --dry-run")


async def _routes(site: Alone, token: str) -> Timings:
    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(
        f"http://{site.layout.http}/api/v1/", headers=headers, raise_for_status=True
    ) as session:

        async def ask(method: str, path: str, body: object = None) -> tuple[float, bytes]:
            began = time.perf_counter()
            async with session.request(method, path, json=body) as response:
                said = await response.read()
            return 1000 * (time.perf_counter() - began), said

        values = VALUES | {"call": json.loads((await ask("GET", "calls"))[1])["rows"][0]["id"]}
        routes = [
            one.path[1:]
            for one in OPERATIONS.values()
            if one.method == "GET" and one.path and "preview" not in one.path
        ]
        for route in [*routes, "openapi.json", "/metrics"]:
            yield f"GET {route}", median([(await ask("GET", route.format_map(values)))[0] for _ in range(3)])
        yield "POST agents/{agent}/switch", (await ask("POST", "agents/100002/switch", {"on": True}))[0]
        edit = {"version": json.loads((await ask("GET", "file/agents"))[1])["version"], "changes": {"wrapup": "5s"}}
        yield "PATCH file/{part}/{name}", (await ask("PATCH", "file/agents/100002", edit))[0]


async def _pages(site: Alone) -> Timings:
    """From a fresh load to the page's main content."""
    async with async_playwright() as playwright:
        page = await (await playwright.chromium.launch(executable_path=shutil.which("chromium"))).new_context()
        await page.request.post(f"http://{site.layout.http}/login", data={"name": "bench", "password": PASSWORD})
        for where, content in PAGES.items():
            tab = await page.new_page()
            began = time.perf_counter()
            await tab.goto(f"http://{site.layout.http}/#{where}")
            await tab.wait_for_selector(content)
            yield f"page {where}", 1000 * (time.perf_counter() - began)
            await tab.close()


async def _timed(agents: int, calls: int) -> dict[str, float]:
    async with alone(agents, lambda file: fill(config.load(file), calls, days=7)) as site:
        file, user = site.folder / "callwheel.yaml", {"name": "bench", "role": "admin", "groups": [], "agent": "100003"}
        await asyncio.to_thread(control.ask, file, "add_user", **user, password=PASSWORD)
        token = await asyncio.to_thread(control.ask, file, "add_token", user="bench")
        return {
            what: took
            for timings in (_commands(site), _routes(site, token), _pages(site))
            async for what, took in timings
        }


async def measure() -> list[Row]:
    say("Commands, routes and pages")
    usual, large = [await _timed(*size) for size in SIZES]
    return [Row(what, f"{took:,.0f} ms", f"{large[what]:,.0f} ms") for what, took in usual.items()]
