"""What a ring's reason says of who came before its agent, in a form that can be read back."""

from functools import lru_cache
from typing import Any, NamedTuple

from asterisk_conf.claim import read_skills, write_skills
from engine.plan import Skills
from engine.reasons import Reason, Rule
from engine.strategies import STRATEGIES

IN_TURN = (Rule.AFTER_MARK, *{strategy.rule for strategy in STRATEGIES.values()})


class Basis(NamedTuple):
    in_turn: bool
    """Whether the group's strategy chose."""
    mark: tuple[int, str] | None
    needs: Skills


def write_basis(reason: Reason) -> str:
    facts: dict[Rule, tuple[Any, ...]] = dict(reason)
    if Rule.ON_RECORD in facts:
        return str(facts[Rule.ON_RECORD][1])
    if not reason or reason[-1].rule not in IN_TURN:
        return ""
    _, agent, number = facts.get(Rule.AFTER_MARK, ("", "", ""))
    return f"{number}|{agent}|{write_skills(facts.get(Rule.SKILLED, ('', ()))[1])}"


@lru_cache(maxsize=10_000)
def read_basis(text: str) -> Basis:
    number, agent, needs = (text or "||").split("|")
    return Basis(bool(text), (int(number), agent) if agent else None, read_skills(needs))
