"""Agreeing with a caller on the number to call back."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from agi.speaker import Speaker
from callwheel.config import schema
from callwheel.waiting.callback_numbers import national
from callwheel.waiting.callbacks import Callbacks
from engine.model import Call

KEY_TIME = 8.0
TRIES = 3


class Keypad:
    """A caller's keys during a dialogue. Any of them cuts a prompt short."""

    def __init__(self, speaker: Speaker) -> None:
        self.speaker = speaker
        self._keys: asyncio.Queue[str] = asyncio.Queue()

    def press(self, key: str) -> None:
        self._keys.put_nowait(key)
        self.speaker.interrupt()

    async def ask(self, words: Iterable[str | int] = ()) -> str:
        """The next key, or "" if none comes."""
        for word in words:
            if self._keys.empty():
                await self.speaker.say(word)
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._keys.get(), KEY_TIME)
        return ""

    async def ask_number(self) -> str:
        typed, key = "", await self.ask(["vm-enter-num-to-call"])
        while key.isdecimal() and len(typed) < 20:
            typed, key = typed + key, await self.ask()
        return typed


async def agree_number(
    keypad: Keypad, callbacks: Callbacks, call: Call, rules: schema.Callback, country: str | None
) -> str | None:
    number = callbacks.may_dial(call.flow.plan.id, call.origin.identity, rules)
    for _ in range(TRIES):
        if number is None and rules.typed:
            number = callbacks.may_dial(call.flow.plan.id, await keypad.ask_number(), rules)
        if number is None:
            await keypad.speaker.say("privacy-incorrect")
            if rules.typed:
                continue
            return None
        choices = ["vm-tocallnum", *["vm-calldiffnum"] * rules.typed, "vm-star-cancel"]
        key = await keypad.ask(["vm-num-i-have", f"#{national(country, number)}", *choices])
        if key != "2" or not rules.typed:
            return number if key == "1" else None
        number = None
    return None
