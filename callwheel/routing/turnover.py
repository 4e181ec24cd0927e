"""Agents and groups that leave the file, and ids that come back.

Every start and reload compares the file with the tenures in the store, so it does not matter how the file was
changed. Nothing of a leaver's is deleted. Their users and sticky callers point at their key instead of the id, and
their `Belongings` are put aside in their tenure when the id is used again.
"""

import asyncio
import json
from datetime import datetime

from callwheel.access.accounts import Accounts
from callwheel.access.scope import Role
from callwheel.access.tenures import Tenures
from callwheel.config.site import Site
from callwheel.routing.belongings import Belongings
from callwheel.routing.router import Router
from callwheel.routing.switchboard import Switchboard
from callwheel.store.holders import AGENT, GROUP, id_of, key_of
from callwheel.store.records import TenureRecord, UserRecord
from callwheel.store.store import Store
from engine.commands import CallRecord, Entered, Record
from engine.events import Decided, WrapupChanged

SAME_MOMENT = 1.0
"""A call's record and what the engine noted as it ended are at most so many seconds apart."""


def _titled(tenure: TenureRecord) -> str:
    return f"{tenure.id} ({tenure.name})" if tenure.name else tenure.id


def _told_of_user(user: UserRecord, tenure: TenureRecord) -> str:
    if tenure.kind == GROUP:
        return f"The {user.role} account {user.name} remains, but no longer has the group {tenure.id}."
    if user.role == Role.AGENT:
        return f"The login {user.name} and its tokens are suspended."
    return (
        f"The {user.role} account {user.name} remains, but is no longer linked to {tenure.id}. "
        f"If that person has left, run `callwheel user remove {user.name}`."
    )


def end_tenures(kind: str, absent: list[TenureRecord], now: float, tenures: Tenures, accounts: Accounts) -> list[str]:
    """End the tenures of ids that are not in the file, and return what to tell whoever removed them.

    This needs no running router. A tenure that has ended already can have a new user, if its id came and went again
    while no router ran.
    """
    users = accounts.relink(kind, {tenure.id: key_of(tenure) for tenure in absent})
    suspended = " Their PIN, switch and sticky callers are suspended." if kind == AGENT else ""
    first = "" if kind == AGENT else "add it to the file again, reload, and "
    notes = []
    for tenure in absent:
        if tenure.until is None:
            tenures.put(tenure._replace(until=now))
            undo = f"Nothing is deleted: to undo this, {first}run `callwheel {kind} restore {tenure.id}`."
            notes.append(f"The {kind} {_titled(tenure)} is removed.{suspended} {undo}")
        notes += [_told_of_user(user, tenure) for user in users[tenure.id]]
    return notes


class Turnover:
    def __init__(
        self,
        router: Router,
        tenures: Tenures,
        accounts: Accounts,
        belongings: Belongings,
        switches: Switchboard,
        store: Store,
    ) -> None:
        self._router = router
        self._floor = router.engine.floor
        self._tenures = tenures
        self._accounts = accounts
        self._belongings = belongings
        self._switches = switches
        self._store = store
        self._is_starting = True
        self._handed_over: dict[str, str] = {}
        """The ids that have just passed to another person, each with the key of the one who had it."""

    def follow(self, site: Site, restoring: TenureRecord | None = None) -> list[str]:
        """Call it just before the site is used. Returns what to tell whoever changed the file."""
        now, before = self._router.now(), self._tenures.holders
        notes = self._restore(restoring, site, now) if restoring else []
        for kind, present in ((GROUP, site.plan.groups), (AGENT, site.plan.agents)):
            latest = self._tenures.every_latest(kind)
            absent = [tenure for tenure in latest if tenure.id not in present]
            notes += end_tenures(kind, absent, now, self._tenures, self._accounts)
            for tenure in latest:
                if tenure.id in present and tenure.until is not None:
                    notes += self._begin_anew(tenure, site, now)
        notes += self._note_entries(site)
        if self._is_starting or (notes and self._tenures.holders is not before):
            self._reassign_sticky_callers()
        self._is_starting = False
        return notes

    def _note_entries(self, site: Site) -> list[str]:
        notes = []
        for group in site.plan.groups:
            if self._tenures.latest(GROUP, group) is None:
                self._tenures.put(TenureRecord(GROUP, group, 0, 1))
        for agent, name in site.names.items():
            was = self._tenures.latest(AGENT, agent) or TenureRecord(AGENT, agent, 0, 1)
            if (tenure := was._replace(name=name, entry=site.agents_as_written[agent])) != was:
                self._tenures.put(tenure)
            if was.name and name and name != was.name:
                notes.append(
                    f"{_titled(was)} is now named {name}, and keeps their login and history. If this is another "
                    f"person, put the old name back, remove {agent}, and then add the new person."
                )
        return notes

    def _begin_anew(self, earlier: TenureRecord, site: Site, now: float) -> list[str]:
        kind, name = earlier.kind, earlier.id
        self._put_aside(earlier)
        self._give(self._tenures.hand_over(earlier, now, to=None), "", site)
        if kind == AGENT:
            self._part_from(earlier)
        return [
            f"{name} is a new {'person' if kind == AGENT else 'group'}, with nothing of the earlier "
            f"{_titled(earlier)}, whose history is now under {key_of(earlier)}. If it is the same {kind}, "
            f"run `callwheel {kind} restore {name}`."
        ]

    def _restore(self, earlier: TenureRecord, site: Site, now: float) -> list[str]:
        kind, name = earlier.kind, earlier.id
        latest = self._tenures.latest(kind, name) or earlier
        notes = [f"The {kind} {_titled(earlier)} is restored."]
        is_displaced = latest.until is None
        if is_displaced:
            latest = latest._replace(until=now)
        latest = self._put_aside(latest)
        kept = self._tenures.last_of(earlier).kept
        is_same_person = is_displaced and bool(earlier.name) and latest.name == earlier.name
        if is_same_person:
            self._tenures.merge(latest, into=earlier)
            belongings = json.loads(kept)
            kept = json.dumps(belongings | {"pin": belongings["pin"] or json.loads(latest.kept)["pin"]})
            notes.append(f"The name is the same, so the calls of {name} since the id was added again are theirs too.")
        elif is_displaced:
            users = self._accounts.relink(kind, {name: key_of(latest)})[name]
            notes.append(f"The later {_titled(latest)} is suspended in turn, and kept as {key_of(latest)}.")
            notes += [_told_of_user(user, latest) for user in users]
        self._give(self._tenures.hand_over(latest, now, to=earlier), kept, site)
        if kind == AGENT and not is_same_person:
            self._part_from(latest)
        users = self._accounts.relink(kind, {key_of(earlier): name})[key_of(earlier)]
        return notes + [f"The {user.role} account {user.name} is linked to {name} again." for user in users]

    def _part_from(self, leaver: TenureRecord) -> None:
        self._belongings.clear_desk(leaver.id)
        self._handed_over[leaver.id] = key_of(leaver)

    def _put_aside(self, tenure: TenureRecord) -> TenureRecord:
        read = self._belongings.of_agent if tenure.kind == AGENT else self._belongings.of_group
        return self._tenures.put(tenure._replace(kept=json.dumps(read(tenure.id))))

    def _give(self, tenure: TenureRecord, kept: str, site: Site) -> None:
        name, belongings = tenure.id, json.loads(kept or "{}")
        if tenure.kind == GROUP:
            self._belongings.give_group(name, belongings)
            return
        if self._is_starting or name not in self._floor.plan.agents:
            for pbx in site.pbxs:  # Each may still show the leaver's switch, which must not win when it is read.
                self._switches.confirm(pbx, name, None)
        self._belongings.give_agent(name, belongings, site.new_agents_on)
        agent = self._floor.agents[name]
        if agent.listed and agent.shown and agent.shown.at < tenure.since:
            self._store.keep(agent.shown._replace(at=tenure.since))  # This ends the leaver's last state.

    def _reassign_sticky_callers(self) -> None:
        """The pairs of an agent who is not in the file have that agent's key, which the engine does not know."""
        holders, handed_over = self._tenures.holders, self._handed_over
        if not holders:
            return
        self._router.spread_news()
        memory = self._floor.memory
        for pair in memory.reassign(lambda pair: holders.as_link(AGENT, handed_over.get(pair.agent, pair.agent))):
            self._store.keep(pair)
        handed_over.clear()

    def note(self, news: Record | Entered) -> None:
        if isinstance(news, CallRecord) and news.result and news.agent and news.answered_at:
            holder = self._tenures.holders.link(AGENT, news.agent, news.answered_at)
            if holder != news.agent:
                asyncio.get_running_loop().call_soon(self._return_talk, news, holder, news.answered_at)

    def _return_talk(self, call: CallRecord, leaver: str, began: float) -> None:
        """A talk has outlasted its agent's removal, or has been recovered after it.

        The engine knows only the id, and has credited the talk to that.
        """
        floor, tell, name, ended = self._floor, self._router.tell, id_of(leaver), call.ended_at or began
        for pair in floor.memory.pairs(None, call.origin.identity or ""):
            if pair.agent == name and began <= pair.talked_at <= ended + SAME_MOMENT:
                tell(Decided(pair._replace(agent=leaver)))
        if self._tenures.holders.label(AGENT, name, began) == name:  # Nobody else has had the id since.
            return
        tally = floor.agent(name).tally
        if tally.calls and datetime.fromtimestamp(ended, floor.plan.timezone).toordinal() == tally.day:
            tell(Decided(tally._replace(calls=tally.calls - 1, talk=max(0, tally.talk - (ended - began)))))
        if abs(tally.last_at - ended) <= SAME_MOMENT:
            tell(WrapupChanged(name, None))
