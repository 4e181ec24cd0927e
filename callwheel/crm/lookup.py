"""Asks a CRM about a new call before it is routed. Whatever goes wrong, the call is routed as usual."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated
from weakref import WeakSet

import structlog
from pydantic import BaseModel, Field, ValidationError

from agi.request import Request
from callwheel.config import schema
from callwheel.config.values import ID
from callwheel.crm.client import Client, Failed
from callwheel.news import views
from callwheel.routing.router import Router
from engine.claims import Origin
from engine.commands import CallRecord
from engine.events import CallReturned
from engine.words import Result

log = structlog.get_logger()

Name = Annotated[str, Field(pattern=f"^{ID.pattern}$")]


class Advice(BaseModel, coerce_numbers_to_str=True):
    agent: Name | None = None
    priority: Annotated[int, Field(ge=-1000, le=1000)] | None = None
    skills: Annotated[dict[Name, Annotated[int, Field(ge=0, le=100)]], Field(max_length=20)] | None = None

    def applied_to(self, origin: Origin) -> Origin:
        levels = dict(origin.skills) | {skill.lower(): level for skill, level in (self.skills or {}).items()}
        return origin._replace(
            named=self.agent,
            priority=origin.priority if self.priority is None else self.priority,
            skills=tuple(sorted((skill, level) for skill, level in levels.items() if level)),
            amended=True,
        )


class Lookup:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._client = Client(connections=200)
        self._consulted: WeakSet[Request] = WeakSet()
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: str | None = None

    @property
    def trouble(self) -> str | None:
        return self._failure if self._router.site.lookup else None

    def consult(self, request: Request, then: Callable[[Request], None]) -> bool:
        """Whether the request has been taken, to be handed to `then` within the time limit."""
        rules, claim = self._router.site.lookup, request.asked.claim
        if rules is None or claim.ticket or claim.rings or not claim.origin.identity or request in self._consulted:
            return False
        flow = self._router.site.plan.flow_of(claim.hop or claim.origin.number)
        if flow is None or (rules.flows and flow not in rules.flows):
            return False
        self._consulted.add(request)
        self._tasks.add(task := asyncio.create_task(self._ask(rules, request, flow)))

        def route(_: object) -> None:
            self._tasks.discard(task)
            if request.closed:  # If it was the link that went, the call is revived when it asks again.
                self._router.tell(CallReturned(request.asked.claim, Result.ABANDONED))
            elif not task.cancelled():
                then(request)

        task.add_done_callback(route)
        return True

    async def _ask(self, rules: schema.Lookup, request: Request, flow: str) -> None:
        claim, began = request.asked.claim, time.monotonic()
        question = views.live_call(CallRecord(claim.call, claim.origin, flow, None, self._router.now() - claim.age))
        origin, failure = claim.origin, None
        try:
            answer = await self._client.post(rules, json.dumps(question), rules.within)
            origin = Advice.model_validate_json(answer.strip() or b"{}").applied_to(origin)
            if origin.named and origin.named not in self._router.site.plan.agents:
                failure = f"the look-up named {origin.named}, who is no agent"
        except Failed as error:
            failure = f"the look-up is failing: {error}"
        except ValidationError as error:
            detail = error.errors()[0]
            failure = f"the look-up's answer cannot be used: {'.'.join(map(str, detail['loc'][:1]))} {detail['msg']}"
        if failure and not self._failure:
            log.warning("calls are routed without the look-up", why=failure)
        self._failure = failure
        age = claim.age + time.monotonic() - began
        request.asked = replace(request.asked, claim=replace(claim, origin=origin, age=age))

    async def close(self) -> None:
        for task in list(self._tasks):
            task.cancel()
        await self._client.close()
