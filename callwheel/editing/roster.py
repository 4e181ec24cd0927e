"""Agents as the rows of a spreadsheet: id, name, number and groups."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import phonenumbers

from callwheel.config import values
from callwheel.config.mistakes import suggest
from callwheel.config.raw import Raw, attempt, entries, items, section
from callwheel.editing.entries import member_id
from callwheel.problem import Problem
from callwheel.sheets import Row
from callwheel.spelling import LONGEST_EXTENSION, digits, spell

COLUMNS = ("id", "name", "number", "groups")
MOST_SHOWN = 50
ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?e\+?[0-9]+", re.IGNORECASE)
TOTAL = re.compile(r"(grand |sub[ -]?)?(totals?|sum|count):?", re.IGNORECASE)


def _groups_of(data: Raw) -> dict[object, list[str]]:
    groups: dict[object, list[str]] = {}
    for name, group in entries(data, "groups"):
        for member in items(group.get("agents")):
            groups.setdefault(member_id(member), []).append(name)
    return groups


def rows_of(data: Raw) -> list[dict[str, str]]:
    groups = _groups_of(data)
    return [
        {
            "id": name,
            "name": one.get("name", ""),
            "number": one.get("number", ""),
            "groups": ", ".join(groups.get(name, ())),
        }
        for name, one in entries(data, "agents")
    ]


def read_number(text: str, country: str | None, known: str | None) -> str:
    """A spreadsheet drops a leading zero or +. `known` is the agent's number so far, which stays if it is the same."""
    if ROUNDED.fullmatch(text):
        raise ValueError(
            f"the spreadsheet has rounded the number to {text}: format the column as text, and type it again"
        )
    if re.fullmatch(r"[0-9]+[.,]0?[1-9][0-9]?", text):
        raise ValueError(f"{text} is a fraction, not a phone number")
    number = values.number(re.sub(r"^([0-9]+)[.,]0+$", r"\1", text).replace(",", ""))
    if known and number in (digits(known), (digits(known) or "").lstrip("+0")):
        return known
    if number[0] not in "+0" and len(number) > LONGEST_EXTENSION:
        number = _with_lost_prefix(number, country)
    return known if known and spell(country, known) == spell(country, number) else number


def _with_lost_prefix(number: str, country: str | None) -> str:
    if country is None:
        raise ValueError(f"{number} may have lost a leading zero or +: add `country` to the file, or write it with a +")
    readings: list[tuple[bool, int, str]] = []
    for text in (f"0{number}", number, f"+{number}"):
        try:
            parsed = phonenumbers.parse(text, country)
        except phonenumbers.NumberParseException:
            continue
        at_home = digits(phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL))
        whole = phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE
        if whole and text in (at_home, f"+{parsed.country_code}{phonenumbers.national_significant_number(parsed)}"):
            readings.append((not phonenumbers.is_valid_number(parsed), len(readings), text))
    if not readings:
        raise ValueError(f"{number} is no number of {country}, even with a leading zero: write it in full, as text")
    return min(readings)[2]


@dataclass
class Import:
    """An edit. A cell that is empty, or a column that is not there, changes nothing."""

    source: str
    rows: Sequence[Row]
    said: list[str] = field(default_factory=list)
    """What it changed, once it has been applied."""
    added: list[str] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)
    """The numbers of the rows that it left out, because they hold the spreadsheet's totals."""

    def __call__(self, data: Raw) -> Raw:
        self.said, self.totals = [], []
        country, groups_of = attempt(values.country, data.get("country")), _groups_of(data)
        agents = dict(entries(data, "agents"))
        ids, known_groups = ({name.lower(): name for name in section(data.get(part))} for part in ("agents", "groups"))
        unpadded = {name.lstrip("0"): name for name in agents}
        mistakes: list[str] = []
        seen: dict[str, int] = {}
        memberships: dict[str, list[str]] = {}
        for line, cells in self.rows:
            if _is_total(cells) and cells["id"].lower() not in ids:
                self.totals.append(line)
                continue
            try:
                if not cells.get("id"):
                    raise ValueError("the id is missing")
                if cells["id"].isdecimal() and cells["id"] not in ids and cells["id"] in unpadded:
                    raise ValueError(f"is {cells['id']} the agent {unpadded[cells['id']]}? Format the column as text")
                name = ids.setdefault(cells["id"].lower(), values.identifier(cells["id"]))
                if seen.setdefault(name, line) != line:
                    raise ValueError(f"{name} is in row {seen[name]} already")
                was = agents.get(name)
                agents[name] = _updated(was or {}, cells, country)
                if cells.get("groups"):
                    memberships[name] = _read_groups(cells["groups"], known_groups)
                self.said += _changes(name, was, agents[name], groups_of.get(name, []), memberships.get(name))
            except ValueError as error:
                mistakes.append(f"{self.source}, row {line}: {error}")
        if mistakes:
            more = [f"… and {len(mistakes) - MOST_SHOWN:,} more"] * (len(mistakes) > MOST_SHOWN)
            raise Problem("\n".join([*mistakes[:MOST_SHOWN], *more]))
        self.added = [name for name in agents if name not in section(data.get("agents"))]
        groups = {name: _with_members(name, group, memberships) for name, group in entries(data, "groups")}
        return data | {"agents": agents, "groups": groups}


def _is_total(cells: dict[str, str]) -> bool:
    """Such a row has a word like "Total" for an id, and no text for a name."""
    has_name = any(character.isalpha() for character in cells.get("name", ""))
    return bool(TOTAL.fullmatch(cells.get("id", ""))) and not has_name


def _updated(agent: Raw, cells: dict[str, str], country: str | None) -> Raw:
    if not cells.get("number") and "number" not in agent:
        raise ValueError("a new agent needs a number")
    number = {"number": read_number(cells["number"], country, agent.get("number"))} if cells.get("number") else {}
    return agent | number | ({"name": values.name(cells["name"])} if cells.get("name") else {})


def _read_groups(text: str, known: dict[str, str]) -> list[str]:
    names = re.findall(r"[^\s,;|/]+", text)
    for name in names:
        if name.lower() not in known:
            raise ValueError(f"there is no group {name} in the file; {suggest(name, known.values())}")
    return list(dict.fromkeys(known[name.lower()] for name in names))


def _with_members(name: str, group: Raw, memberships: dict[str, list[str]]) -> Raw:
    """Those who stay keep their place, tier and weight."""
    listed = items(group.get("agents"))
    kept = [one for one in listed if name in memberships.get(str(member_id(one)), [name])]
    staying = set(map(member_id, kept))
    members = kept + [agent for agent, groups in memberships.items() if name in groups and agent not in staying]
    return group if members == listed else group | {"agents": members}


def _changes(name: str, was: Raw | None, now: Raw, groups: list[str], wanted: list[str] | None) -> Iterator[str]:
    old = was or {}
    changes = [
        f"{key} {now[key]}" + (f" (was {old[key]})" if old.get(key) else "")
        for key in ("name", "number")
        if now.get(key) != old.get(key)
    ]
    if wanted is not None:
        changes += [f"joins {group}" for group in wanted if group not in groups]
        changes += [f"leaves {group}" for group in groups if group not in wanted]
    if changes:
        outside = was is None and len(now["number"]) > LONGEST_EXTENSION
        note = " (an outside number needs a `dial` through a trunk)" if outside else ""
        yield f"{'add' if was is None else 'change'} {name}: {', '.join(changes)}{note}"
