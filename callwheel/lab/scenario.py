"""A scenario file: read and checked whole before any call is placed, then played step by step."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from callwheel.config import values
from callwheel.config.document import Document
from callwheel.config.mistakes import suggest
from callwheel.config.values import Section
from callwheel.lab.lab import Lab
from callwheel.lab.play import Play, Unexpected
from callwheel.lab.processes import NotSeen, until
from callwheel.lab.rehearsal import Rehearsal, rehearse
from callwheel.lab.steps import SENTENCES, Sentence, names
from callwheel.problem import Problem
from callwheel.spelling import digits
from engine.words import Result

GLANCES = ("expect COUNT", "expect the mark", "expect CALLER to wait")
"""These look only once, unless they are given time."""
STATES = ("free", "ringing", "talking", "busy", "wrapup", "cooldown", "unreachable", "off", "logged_out")


class Script(Section):
    site: str | dict[str, Any] | None = None
    steps: Annotated[list[str], Field(min_length=1)]


class Step(NamedTuple):
    line: int
    text: str
    sentence: Sentence
    slots: dict[str, str]
    within: float | None


@dataclass(frozen=True)
class Scenario:
    path: Path
    rehearsal: Rehearsal
    steps: list[Step]

    async def play(self, lab: Lab, passed: Callable[[Step], None] = lambda _: None) -> None:
        play = Play(lab)
        await lab.open_up()
        for number, step in enumerate(self.steps, 1):
            try:
                await play_step(play, step)
            except Problem as problem:
                raise Problem(f"{self.path}:{step.line}: step {number} failed: {step.text}\n  {problem}") from None
            passed(step)


async def play_step(play: Play, step: Step) -> None:
    async def holds() -> bool:
        with suppress(Unexpected):
            await step.sentence.play(play, **step.slots)
            return True
        return False

    play.within = step.within
    if step.within and step.sentence.wording.startswith(GLANCES):
        with suppress(NotSeen):
            await until(holds, step.text, step.within)
    await step.sentence.play(play, **step.slots)
    await play.settle()


def read(path: Path, default_site: Path) -> Scenario:
    document = Document(path)
    script = document.validate(Script, lambda _: ())
    if isinstance(script.site, dict):
        rehearsal = rehearse(document.part("site"))
    else:
        rehearsal = rehearse(Document(path.parent / script.site if script.site else default_site))
    steps, mistakes = [], []
    for index, text in enumerate(script.steps):
        line = document.line_of(("steps", index))
        try:
            steps.append(read_step(text, rehearsal, line))
        except ValueError as error:
            mistakes.append(f"{path}:{line}: {error}")
    if mistakes:
        raise Problem("\n".join(mistakes))
    return Scenario(path, rehearsal, steps)


def read_step(text: str, rehearsal: Rehearsal, line: int = 0) -> Step:
    text = " ".join(text.split())
    words, _, within = re.sub(r"^Expect", "expect", text.removesuffix(".")).partition(" within ")
    words = re.sub(r"^(\S+) (?:calls|rings) (?!to |for )", r"\1 dials ", words)
    for sentence in SENTENCES:
        if match := sentence.pattern.fullmatch(words):
            if mistake := next(_mistakes(match.groupdict(), rehearsal), None):
                raise ValueError(mistake)
            if within and not words.startswith("expect"):
                raise ValueError("only an expectation can end in `within`")
            return Step(line, text, sentence, match.groupdict(), values.duration(within) if within else None)
    wordings = {sentence.wording.lower(): sentence.wording for sentence in SENTENCES}
    nearest = get_close_matches(words.lower(), wordings, n=2, cutoff=0)
    raise ValueError(
        f"{text!r} is not a step; the nearest are `" + "` and `".join(map(wordings.__getitem__, nearest)) + "`"
    )


def _mistakes(slots: dict[str, str], rehearsal: Rehearsal) -> Iterator[str]:
    choices = {
        "agent": rehearsal.agents,
        "desk": rehearsal.data.get("desks", ()),
        "schedule": rehearsal.data.get("schedules", ()),
        "group": rehearsal.data["groups"],
        "flow": rehearsal.data["flows"],
        "result": [result.value for result in Result if result.returns and result is not Result.CALLBACK],
        "state": STATES,
    }
    who, number = slots.get("who", ""), slots.get("number", "")
    if number.startswith(("*", "#")):
        if who not in rehearsal.agents:
            yield f"only an agent can dial a feature code; {suggest(who, rehearsal.agents)}"
    elif number and not digits(number) and number not in choices["flow"]:
        yield f"{number} is no phone number, and no flow's id; {suggest(number, choices['flow'])}"
    for slot, text in slots.items():
        kind = slot.removesuffix("s")
        if kind == "duration":
            values.duration(text)
        for name in names(text) if kind in choices else ():
            if name not in choices[kind]:
                yield f"there is no {kind} {name}; {suggest(name, choices[kind])}"
