"""The router's port, as a program and as Chromium see it. A missing Chromium fails the test."""

import asyncio
import json
import shutil
import sys
from contextlib import AsyncExitStack

import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from callwheel import control
from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child, until
from tests.sip.conftest import start, version

__all__ = ["start", "version"]

PASSWORD = "correct horse battery"
expect.set_options(timeout=20_000)


class Port:
    def __init__(self, file, address, session):
        self.file, self.url, self.session = file, f"http://{address}", session
        self.tokens = {}

    async def ask(self, operation, **arguments):
        return await asyncio.to_thread(control.ask, self.file, operation, **arguments)

    async def add(self, name, role, groups=(), agent=None, password=None):
        await self.ask("add_user", name=name, role=role, groups=groups, agent=agent, password=password)
        self.tokens[name] = await self.ask("add_token", user=name)

    def request(self, user, method, path, headers=(), **options):
        """A path with no leading slash is the API's."""
        headers = ({"Authorization": f"Bearer {self.tokens[user]}"} if user else {}) | dict(headers)
        url = self.url + (path if path.startswith("/") else f"/api/v1/{path}")
        return self.session.request(method, url, headers=headers, **options)

    async def status(self, user, method, path, body=None, **options):
        async with self.request(user, method, path, json=body, **options) as response:
            return response.status

    async def call(self, user, method, path, body=None, expecting=200):
        async with self.request(user, method, path, json=body) as response:
            assert response.status == expecting, await response.text()
            return await (response.json() if response.content_type == "application/json" else response.text())

    async def get(self, path, user="boss"):
        return await self.call(user, "GET", path)

    async def edit(self, user, part, name, expecting=200, /, **changes):
        body = {"version": (await self.get(f"file/{part}"))["version"], "changes": changes}
        return await self.call(user, "PATCH", f"file/{part}/{name}", body, expecting)


async def events_of(response, into):
    """Appends each event of a stream, with its id."""
    fields = {}
    async for line in response.content:
        if line.strip():
            name, _, value = line.decode().rstrip("\n").partition(": ")
            fields[name] = value
        else:
            into.append(json.loads(fields["data"]) | {"type": fields["event"], "id": fields.get("id")})
            fields = {}


@pytest.fixture
async def port_of():
    """Gives a site's port, with an admin named boss."""
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session:

        async def port_of(stage):
            port = Port(stage.file, stage.layout.http, session)
            await port.add("boss", "admin", password=PASSWORD)
            return port

        yield port_of


class Alone:
    """A router whose PBX is away."""

    def __init__(self, folder, text):
        self.layout, self.file = Layout.on_loopback(), folder / "callwheel.yaml"
        addresses = {"AGI": self.layout.agi, "HTTP": self.layout.http, "AMI": self.layout.pbx.console}
        for name, address in addresses.items():
            text = text.replace(name, str(address))
        self.file.write_text(text)
        self.router = Child("the router", [sys.executable, "-m", "callwheel", "serve"], folder / "router.log")

    async def start(self):
        self.router.log.unlink(missing_ok=True)
        self.router.start()
        await until(lambda: self.router.check_alive() or "router started" in self.router.log.read_text(), "", 60)


@pytest.fixture
async def alone(tmp_path):
    async with AsyncExitStack() as stack:

        async def alone(text):
            site = Alone(tmp_path, text)
            stack.push_async_callback(site.router.stop)
            await site.start()
            return site

        yield alone
    assert "Traceback" not in (tmp_path / "router.log").read_text()


@pytest.fixture
async def open_page():
    """Logs in, in a browser of its own. An error in a page, or a breach of its CSP, fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Chromium is missing: run `make test`"
    errors = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])

        async def open_page(port, user, at=""):
            page = await browser.new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
            await page.goto(f"{port.url}/#{at}")
            await page.get_by_label("Name").fill(user)
            await page.get_by_label("Password").fill(PASSWORD)
            await page.keyboard.press("Enter")
            await expect(page.get_by_role("button", name="Log out", exact=True)).to_be_visible()
            return page

        yield open_page
        await browser.close()
    assert errors == []
