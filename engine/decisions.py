"""Carries out what a person has decided, whether just now or before a restart."""

from engine import opening, staffing
from engine.commands import (
    LoginRecord,
    MembershipRecord,
    OverrideRecord,
    StickyExpired,
    StickyRecord,
    SwitchRecord,
    TallyRecord,
)
from engine.events import Decision
from engine.floor import Floor


def apply_decision(floor: Floor, decision: Decision) -> None:
    match decision:
        case SwitchRecord():
            floor.switch(decision)
        case MembershipRecord():
            staffing.switch_membership(floor, decision)
        case LoginRecord():
            allowed = staffing.may_log_in(floor, decision.agent, decision.desk)
            staffing.log_in(floor, decision if allowed else decision._replace(desk=None))
        case OverrideRecord():
            opening.override(floor, decision)
        case TallyRecord():
            floor.retally(floor.agent(decision.agent), decision)
        case StickyRecord():
            floor.remember(decision)
        case StickyExpired():
            floor.memory.forget(decision)
            floor.out.append(decision)
