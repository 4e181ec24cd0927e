"""A router's parts in the test's own process, with no PBX: the test tells the engine what the phones do."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count

from aiohttp import DummyCookieJar
from aiohttp.test_utils import TestClient, TestServer

from callwheel import config
from callwheel.access.scope import Role, Who
from callwheel.assembly import Assembly
from callwheel.history.reading import disconnect
from callwheel.lab.processes import until
from callwheel.operations import perform
from callwheel.routing.term import Term
from callwheel.store.database import Database
from callwheel.web.app import public_app
from engine import events
from engine.claims import Claim, Origin
from engine.words import DeviceState, Outcome
from tests.web.conftest import PASSWORD, events_of

ADMIN = Who("boss", Role.ADMIN, source="command line")


class Call:
    def __init__(self, parts, claim):
        self.id, self._claim, self._tell, self._floor = claim.call, claim, parts.router.tell, parts.floor
        self._tell(events.CallAsked(claim))

    @property
    def _offer(self):
        return self._floor.calls[self.id].offers[0].id

    @property
    def rings(self):
        return self._offer.agent

    def refuse(self):
        call = self._floor.calls[self.id]
        self._tell(events.OfferEnded(self._offer, Outcome.REFUSED))
        self._tell(events.CallAsked(replace(self._claim, ticket=call.ticket, rings=call.rings)))
        return self

    def answer(self):
        self._tell(events.OfferAnswered(self._offer))
        return self

    def hang_up(self):
        self._tell(events.OfferEnded(self._offer, Outcome.TALKED, "caller"))
        return self

    def talk(self):
        return self.answer().hang_up()

    def give_up(self):
        self._tell(events.CallerLeft(self.id))
        return self


class Centre:
    def __init__(self, folder, store):
        self.file, self.tokens, self.parts = folder / "callwheel.yaml", {}, None
        self._store, self._serial = getattr(store, "url", str(store)), count(1)

    @classmethod
    def for_test(cls, folder, request):
        """On SQLite; or on each kind of store in turn, if the test has the fixture `store`."""
        return cls(folder, request.getfixturevalue("store") if "store" in request.fixturenames else folder / "store.db")

    def write(self, data):
        """JSON is YAML too."""
        common = {"country": "GB", "store": self._store, "pbx": {"main": {"secret": "never-shown"}}}
        self.file.write_text(json.dumps(common | data, indent=1))

    async def start(self, data=None):
        if data:
            self.write(data)
        site = config.load(self.file)
        self.database = Database(site.store)
        self.parts = Assembly(self.file, site, self.database, self.database.read(), Term(), None)
        self.parts.file_worker.run = self.parts.trial_worker.run = asyncio.to_thread  # A process is slow to start.
        self.parts.ask_history = self.parts.look_up
        self.http = TestClient(TestServer(public_app(self.parts)), cookie_jar=DummyCookieJar())
        await self.http.start_server()
        self.plug_in()

    async def stop(self):
        if parts := self.parts:
            self.parts = None
            await self.http.close()
            await parts.close()
            self.database.close()
            disconnect(parts.site.store)

    async def restart(self, data=None):
        await self.stop()
        await self.start(data)

    async def reload(self, data):
        """Returns its notes."""
        self.write(data)
        notes = (await self.do("reload"))["notes"]
        self.plug_in()
        return " ".join(notes)

    def plug_in(self):
        for device in set(self.parts.floor.watchers) - set(self.parts.floor.devices):
            self.parts.router.tell(events.DeviceChanged(device, DeviceState.IDLE))

    def call(self, caller, flow="main", name=""):
        identity, serial = f"+44{caller[1:]}", next(self._serial)
        origin = Origin(flow, identity, pbx="main", uniqueid=f"1.{serial}", caller=caller, caller_name=name)
        return Call(self.parts, Claim(f"call{serial}-{name.lower()}".rstrip("-"), origin))

    async def do(self, operation, by=None, /, **arguments):
        await self.parts.store.flush()
        who = self.parts.accounts.holder(self.tokens[by]) if by else ADMIN
        return await perform(self.parts, who, operation, arguments)

    async def rows(self, operation, by=None, /, **arguments):
        return (await self.do(operation, by, **arguments))["rows"]

    async def story(self, call, by=None):
        steps = (await self.do("why_call", by, call=call.id))["steps"]
        return " ".join(sentence for step in steps for sentence in (step["text"], *step["details"]))

    async def add_user(self, name, role, groups=(), agent=None, password=None):
        await self.do("add_user", name=name, role=role, groups=groups, agent=agent, password=password)
        self.tokens[name] = await self.do("add_token", user=name)

    async def edit(self, by, part, name, /, **changes):
        version = (await self.do("read_entries", by, part=part))["version"]
        return await self.do("edit", by, part=part, name=name, version=version, changes=changes)

    def get(self, user, path):
        return self.http.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {self.tokens[user]}"})

    async def status(self, user, path="me"):
        async with self.get(user, path) as response:
            return response.status

    async def log_in(self, name, password=PASSWORD, headers=None):
        async with self.http.post("/login", json={"name": name, "password": password}, headers=headers) as response:
            return response

    @asynccontextmanager
    async def stream(self, user, query=""):
        """Gives the list that fills with its events, and the task that reads them."""
        self.parts.router.spread_news()
        async with self.get(user, f"events?{query}") as response:
            reading = asyncio.create_task(events_of(response, heard := []))
            yield heard, reading
            reading.cancel()

    async def past_events(self, user, query=""):
        """All that this router has kept, as the user gets them."""
        first = self.parts.feed.latest.partition("-")[0] + "-0"
        async with self.stream(user, f"after={first}&{query}") as (heard, _):
            await until(lambda: any(one["type"] in ("beat", "board") for one in heard), "the stream to catch up")
            return heard
