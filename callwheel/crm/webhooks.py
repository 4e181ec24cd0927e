"""Posts live events to those who asked for them. One that is being tried again holds up no later one."""

import asyncio
from collections import defaultdict
from urllib.parse import urlsplit

import structlog

from callwheel.config.schema import Webhook
from callwheel.crm.client import Client, Failed
from callwheel.news.feed import Event
from callwheel.routing.router import Router

log = structlog.get_logger()

PAUSES = (0.005, 1, 5, 30, 120, 600)
"""Before each attempt. Even the first lets the ring that it tells of go ahead."""
ANSWER_TIME = 5.0
MOST_PENDING = 1000
"""For each webhook. Past this the oldest is given up."""


class Webhooks:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._client = Client(connections=20)
        self._pending: defaultdict[str, dict[asyncio.Task[None], None]] = defaultdict(dict)
        self._failing: dict[str, str] = {}

    @property
    def troubles(self) -> list[str]:
        return [self._failing[hook.url] for hook in self._router.site.webhooks if hook.url in self._failing]

    def send(self, event: Event) -> None:
        for hook in self._router.site.webhooks:
            if event.kind in hook.events:
                self._start(hook, event)

    def _start(self, hook: Webhook, event: Event) -> None:
        pending = self._pending[hook.url]
        if len(pending) >= MOST_PENDING:
            del pending[oldest := next(iter(pending))]
            oldest.cancel()
        pending[task := asyncio.create_task(self._deliver(hook, event))] = None
        task.add_done_callback(lambda done: pending.pop(done, None))

    def _number(self, hook: Webhook) -> int:
        return next((at for at, one in enumerate(self._router.site.webhooks, 1) if one.url == hook.url), 0)

    async def _deliver(self, hook: Webhook, event: Event) -> None:
        for pause in PAUSES:
            await asyncio.sleep(pause)
            current = next((one for one in self._router.site.webhooks if one.url == hook.url), None)
            if current is None:
                return
            try:
                await self._client.post(current, event.text(), ANSWER_TIME)
            except Failed as failure:
                trouble = f"webhook {self._number(hook)}, at {urlsplit(hook.url).hostname}, is failing: {failure}"
                if hook.url not in self._failing:
                    log.warning("a webhook will be tried again", why=trouble)
                self._failing[hook.url] = trouble
            else:
                self._failing.pop(hook.url, None)
                return

    async def close(self) -> None:
        for task in [task for pending in self._pending.values() for task in pending]:
            task.cancel()
        await self._client.close()
