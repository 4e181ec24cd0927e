"""What a waiting caller hears, and what their keys do."""

import asyncio
from contextlib import suppress
from math import ceil
from weakref import WeakSet

from agi.request import Request
from agi.speaker import Speaker
from callwheel.config import schema
from callwheel.problem import Problem
from callwheel.routing.router import Router
from callwheel.waiting.callback_dialogue import Keypad, agree_number
from callwheel.waiting.callbacks import Callbacks
from engine.commands import Hold
from engine.events import KeyChosen
from engine.model import Call
from engine.plan import NEVER
from engine.words import CallState, Result

SOUNDS = (
    *("queue-youarenext", "queue-thereare", "queue-callswaiting", "queue-holdtime", "queue-minute", "queue-minutes"),
    *("vm-num-i-have", "vm-tocallnum", "vm-calldiffnum", "vm-star-cancel", "vm-enter-num-to-call", "privacy-incorrect"),
)
"""All that this and the callback's dialogue play, for `callwheel doctor`."""

Words = list[str | int]


def standing(call: Call, announce: schema.Announce) -> Words:
    """The wait is the flow's recent pace times the position, and is left out until there is a pace."""
    words: Words = []
    if announce.position:
        words += ["queue-youarenext"] if call.position == 1 else ["queue-thereare", call.position, "queue-callswaiting"]
    if announce.wait and call.flow.pace:
        minutes = ceil(call.flow.pace * call.position / 60)
        words += ["queue-holdtime", minutes, "queue-minute" if minutes == 1 else "queue-minutes"]
    return words


def _ignore_refusal(promising: asyncio.Task[None]) -> None:
    """A callback can be refused after its caller has moved on. Nobody is left to tell, and it is no fault to log."""
    with suppress(Problem, asyncio.CancelledError):
        promising.result()


class Lounge:
    def __init__(self, router: Router, callbacks: Callbacks) -> None:
        self._router = router
        self._callbacks = callbacks
        self._keypads: dict[str, Keypad] = {}
        self._asking: WeakSet[Call] = WeakSet()
        """Those who have pressed the callback key, and whose dialogue a ring has put off or cut short."""

    def seat(self, request: Request, hold: Hold) -> None:
        flow, speaker = self._router.flows[hold.ticket.flow], request.speaker
        call = self._router.engine.floor.calls[hold.call]
        if flow.callback and call in self._asking:
            speaker.run(self._offer_callback(speaker, call, flow, flow.callback))
        elif (flow.greeting and hold.first) or flow.announce or flow.messages:
            speaker.run(self._entertain(speaker, call, flow, hold.first))
        else:
            speaker.music(flow.music)

    async def _entertain(self, speaker: Speaker, call: Call, flow: schema.Flow, first: bool = False) -> None:
        """Times count from the caller's arrival, so that neither a ring nor a restart shifts them."""
        words: Words = [flow.greeting] if first and flow.greeting else []
        told, message = first, 0
        while True:
            if told and flow.announce:
                words += standing(call, flow.announce)
            if message:
                words.append(flow.messages[(message - 1) % len(flow.messages)])
            for word in words:
                await speaker.say(word)
            speaker.music(flow.music)
            waited = self._router.now() - call.arrived
            periods = flow.announce.every if flow.announce else NEVER, flow.messages_every if flow.messages else NEVER
            tell_at, message_at = ((waited // period + 1) * period for period in periods)
            due = min(tell_at, message_at)
            if due == NEVER:
                return
            await asyncio.sleep(due - waited + 0.01)
            words, told, message = [], tell_at == due, round(due / flow.messages_every) if message_at == due else 0

    def pressed(self, name: str, key: str) -> None:
        call, request = self._router.engine.floor.calls.get(name), self._router.requests.get(name)
        if keypad := self._keypads.get(name):
            keypad.press(key)
        elif call and not call.callback:
            flow = self._router.flows[call.flow.plan.id]
            if key in flow.exit_keys:
                self._router.tell(KeyChosen(name, key))
            elif flow.callback and key == flow.callback.key:
                self._asking.add(call)
                if request and call.state is CallState.WAITING:
                    request.speaker.run(self._offer_callback(request.speaker, call, flow, flow.callback))

    async def _offer_callback(self, speaker: Speaker, call: Call, flow: schema.Flow, rules: schema.Callback) -> None:
        """The caller stays in line throughout, and a free agent ends this like any announcement."""
        keypad = self._keypads[call.id] = Keypad(speaker)
        try:
            if number := await agree_number(keypad, self._callbacks, call, rules, self._router.site.country):
                # Shielded: once the request is being stored, it must be either confirmed or withdrawn.
                promising = asyncio.create_task(self._promise(call, number, rules))
                promising.add_done_callback(_ignore_refusal)
                await asyncio.shield(promising)
        except Problem:
            await speaker.say("privacy-incorrect")
        finally:
            if self._keypads.get(call.id) is keypad:
                del self._keypads[call.id]
        self._asking.discard(call)
        await self._entertain(speaker, call, flow)

    async def _promise(self, call: Call, number: str, rules: schema.Callback) -> None:
        request = await self._callbacks.accept(call, number, rules)
        if call.state is CallState.WAITING:
            self._router.tell(KeyChosen(call.id, rules.key, Result.CALLBACK))
        elif request and call.id in self._router.engine.floor.calls:  # An agent came free meanwhile.
            self._callbacks.close(request, "withdrawn")
