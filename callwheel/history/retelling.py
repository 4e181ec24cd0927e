"""A stored reason as one asker may read it: agents and groups under today's labels, and another team's unnamed."""

import re
from collections.abc import Callable

from callwheel.history.lens import Lens
from callwheel.store.holders import AGENT, GROUP
from engine.reasons import Rule

OF_GROUPS = {Rule.CASCADE, Rule.FIRST_THIS_HOUR, Rule.BELOW_SHARE, Rule.OWN_GROUP, Rule.CLOSED, Rule.TO_A_FLOW}
"""The first fact of each is a group or a flow, and any others are figures."""
OF_NOBODY = {Rule.TIER, Rule.SKILLED, Rule.NO_FLOW, Rule.KEY, Rule.MAX_WAIT, Rule.UNSTAFFED}
"""The facts of every other rule are taken for agents, so a new rule hides them until it is listed here."""

FACT = re.compile(r"\{[^}]*\}")
PATTERNS = {
    rule: re.compile("(.+?)".join(map(re.escape, FACT.split(rule)))) for rule in Rule if rule is not Rule.ON_RECORD
}


def _clause(words: str, agent: Callable[[str], str], place: Callable[[Rule, str], str]) -> str | None:
    """None if the words are of no rule that this release knows."""
    for rule, pattern in PATTERNS.items():
        if (found := pattern.fullmatch(words)) is None:
            continue
        if rule in OF_NOBODY:
            return words
        facts = list(found.groups())
        retold = [place(rule, facts[0]), *facts[1:]] if rule in OF_GROUPS else map(agent, facts)
        return FACT.sub("{}", rule).format(*retold)
    return None


def retold(lens: Lens, reason: str, at: float, agent: str | None = None, group: str | None = None) -> str:
    """`agent` and `group` are those of a ring that the asker may see, so these are always named."""
    if lens.groups is None and not lens.holders:
        return reason

    def an_agent(name: str) -> str:
        is_seen = name == agent or lens.sees_agent(name, at)
        return lens.holders.label(AGENT, name, at) if is_seen else "another agent"

    def a_place(rule: Rule, name: str) -> str:
        if rule is Rule.TO_A_FLOW:
            return name if lens.sees_flow(name) else "of another team"
        if name == group or lens.sees_group(name, at):
            return lens.holders.label(GROUP, name, at)
        is_no_group = rule is Rule.CLOSED and (name in lens.flows or " " in name)
        return name if is_no_group else "another group"

    clauses = ((words, _clause(words, an_agent, a_place)) for words in reason.split("; "))
    return "; ".join(new or old for old, new in clauses if new or lens.groups is None)
