"""Posts live events to those who asked for them. One that is being tried again holds up no later one.

A delivery is in the store until it is done, so the next router goes on with it.
"""

import asyncio
import json
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable
from hashlib import blake2b
from urllib.parse import urlsplit

import structlog

from callwheel.config.schema import Webhook
from callwheel.crm.client import Client, Failed
from callwheel.news.feed import Event
from callwheel.news.views import NOBODY
from callwheel.routing.router import Router
from callwheel.store.records import DeliveryDone, DeliveryRecord, Storable

log = structlog.get_logger()

PAUSES = (0.005, 1, 5, 30, 120, 600)
"""Before each attempt. Even the first lets the ring that it tells of go ahead."""
ANSWER_TIME = 5.0
"""From when the post begins. A delivery's wait for its turn is not the receiver's fault."""
AT_ONCE = 20
MOST_PENDING = 10_000
"""Both are for each webhook. Past the second, the oldest delivery is given up."""
FINISH_TIME = 2.5
"""How long a stopping router waits for the posts that are under way, so that they need not be sent twice."""
LOSS_SHOWN_FOR = 24 * 3600.0


def name_of(hook: Webhook) -> str:
    """What the store knows a webhook by. Its address may have a key in it."""
    return blake2b(hook.url.encode(), digest_size=8).hexdigest()


class Receiver:
    def __init__(self) -> None:
        self.pending: OrderedDict[str, DeliveryRecord] = OrderedDict()
        self.tasks: dict[str, asyncio.Task[None]] = {}
        """Both are by the event's id."""
        self.turns = asyncio.Semaphore(AT_ONCE)
        self.failure: str | None = None
        self.given_up = 0
        self.last_given_up_at = 0.0


class Webhooks:
    def __init__(self, router: Router, keep: Callable[[Storable], None], saved: Iterable[DeliveryRecord]) -> None:
        self._router, self._keep = router, keep
        self._client = Client(connections=0)  # No limit of its own: a wait there would count against ANSWER_TIME.
        self._receivers: dict[str, Receiver] = {}
        self._posting: set[asyncio.Task[None]] = set()
        self._closing = False
        for delivery in saved:
            self._start(delivery)

    @property
    def troubles(self) -> list[str]:
        troubles = []
        for number, hook in enumerate(self._router.site.webhooks, 1):
            receiver = self._receivers.get(name_of(hook)) or Receiver()
            which = f"webhook {number}, at {urlsplit(hook.url).hostname},"
            if receiver.failure:
                troubles.append(f"{which} is failing: {receiver.failure}")
            if receiver.given_up and time.monotonic() - receiver.last_given_up_at < LOSS_SHOWN_FOR:
                troubles.append(f"{which} has missed events that will not be sent again: {receiver.given_up:,}")
        return troubles

    def send(self, event: Event) -> None:
        for webhook in {name_of(hook) for hook in self._router.site.webhooks if event.kind in hook.events}:
            origin = event.call and event.call.origin
            caller = (origin.identity or origin.caller) if origin else ""
            delivery = DeliveryRecord(webhook, event.id, event.text(), caller, self._router.now() + PAUSES[0])
            self._keep(delivery)
            self._start(delivery)

    def erase(self, spellings: Collection[str]) -> None:
        """The events are still delivered, with no number or name."""
        for receiver in self._receivers.values():
            for delivery in [one for one in receiver.pending.values() if one.caller in spellings]:
                event = json.loads(delivery.body)
                event["data"] |= NOBODY
                self._update(receiver, delivery._replace(body=json.dumps(event), caller=""))

    def _start(self, delivery: DeliveryRecord) -> None:
        if (receiver := self._receivers.get(delivery.webhook)) is None:
            receiver = self._receivers[delivery.webhook] = Receiver()
        if len(receiver.pending) >= MOST_PENDING:
            oldest = next(iter(receiver.pending.values()))
            receiver.tasks[oldest.event].cancel()
            self._give_up(receiver, oldest)
        receiver.pending[delivery.event] = delivery
        receiver.tasks[delivery.event] = asyncio.create_task(self._deliver(receiver, delivery.event))

    def _update(self, receiver: Receiver, delivery: DeliveryRecord) -> None:
        receiver.pending[delivery.event] = delivery
        self._keep(delivery)

    def _finish(self, receiver: Receiver, delivery: DeliveryRecord) -> None:
        del receiver.pending[delivery.event], receiver.tasks[delivery.event]
        self._keep(DeliveryDone(delivery.webhook, delivery.event))

    def _give_up(self, receiver: Receiver, delivery: DeliveryRecord) -> None:
        receiver.given_up += 1
        receiver.last_given_up_at = time.monotonic()
        self._finish(receiver, delivery)

    async def _deliver(self, receiver: Receiver, event: str) -> None:
        task = receiver.tasks[event]
        while delivery := receiver.pending.get(event):
            # The clock may have been set back since this was stored.
            longest = max(PAUSES[: delivery.attempts + 1])
            await asyncio.sleep(min(delivery.due_at - self._router.now(), longest))
            async with receiver.turns:
                if self._closing:
                    return
                self._posting.add(task)
                try:
                    await self._attempt(receiver, receiver.pending[event])
                finally:
                    self._posting.discard(task)
            if self._closing:
                return

    async def _attempt(self, receiver: Receiver, delivery: DeliveryRecord) -> None:
        hook = next((one for one in self._router.site.webhooks if name_of(one) == delivery.webhook), None)
        try:
            if hook:  # Otherwise it has been taken out of the file.
                await self._client.post(hook, delivery.body, ANSWER_TIME)
        except Failed as failure:
            was_failing, receiver.failure = receiver.failure, str(failure)
            if not was_failing:
                log.warning("a webhook will be tried again", why="; ".join(self.troubles))
            delivery = receiver.pending[delivery.event]  # Its caller may have been erased meanwhile.
            if (attempts := delivery.attempts + 1) < len(PAUSES):
                due_at = self._router.now() + PAUSES[attempts]
                self._update(receiver, delivery._replace(attempts=attempts, due_at=due_at))
            else:
                self._give_up(receiver, delivery)
        else:
            receiver.failure = None
            self._finish(receiver, delivery)

    async def close(self) -> None:
        self._closing = True
        if self._posting:
            await asyncio.wait(self._posting, timeout=FINISH_TIME)
        for receiver in self._receivers.values():
            for task in receiver.tasks.values():
                task.cancel()
        await self._client.close()
