"""The imported site as YAML, with each note above what it is about."""

import secrets
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from callwheel.importing.queues import Entry, Importer
from callwheel.show import plain

HEAD = """\
# Imported from {source}. Fill in the country and each flow's numbers, and then run `callwheel check`.
# In the dialplan, Queue(NAME) becomes Gosub(callwheel,s,1(NAME)), and its timeout becomes the flow's max_wait.
# Unlike app_queue's default, a busy phone is never rung.
{notes}
# country: GB

pbx:
  main:
    ami: 127.0.0.1:5038
    username: callwheel
    secret: {secret}
"""


class TextDumper(yaml.BaseDumper, yaml.representer.SafeRepresenter):
    """Every value is text to Callwheel, so 0101 and `no` need no quotes."""

    yaml_representers = yaml.representer.SafeRepresenter.yaml_representers


def inline(value: Any) -> str:
    text: str = yaml.dump(
        [value], Dumper=TextDumper, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    )
    return text.strip()[1:-1]


def comments(notes: Iterable[str], indent: str) -> Iterator[str]:
    return (f"{indent}# {plain(note)}" for note in dict.fromkeys(notes))


def section(title: str, entries: dict[str, Entry], one_line: bool) -> Iterator[str]:
    yield f"\n{title}:" + ("" if entries else " {}")
    for name, entry in entries.items():
        yield from comments(entry.notes, "  ")
        if one_line:
            yield f"  {name}: {inline(entry.data)}"
        else:
            yield f"  {name}:"
            yield from (f"    {key}: {inline(value)}" for key, value in entry.data.items())


def write(site: Importer, source: str) -> str:
    notes = "".join(f"{line}\n" for line in comments(site.notes, ""))
    head = HEAD.format(source=plain(source), notes=notes, secret=secrets.token_hex(16))
    parts = (
        section("agents", site.agents, True),
        section("groups", site.groups, False),
        section("flows", site.flows, False),
    )
    return head + "".join(f"{line}\n" for part in parts for line in part)
