"""Makes a YAML text say something else by changing as little of it as possible, and loses no comment.

A round-trip library would lay the whole file out anew, and takes seconds over a large one.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

PLAIN = re.compile(r"[\w+][\w.+@/-]*( [\w.+@/-]+)*")
COMMENT = re.compile(r"(?<!\S)#.*")
WIDTH = 100


class Node(NamedTuple):
    start: int
    end: int
    kind: type = str
    is_block: bool = False
    items: tuple["Item", ...] = ()


class Item(NamedTuple):
    start: int
    key: str | None
    value: Node


def written(value: Any, indent: str = "") -> str:
    """In flow style. Text is quoted unless it can mean nothing but itself."""
    if isinstance(value, dict):
        return "{" + _joined([_pair(key, item, indent) for key, item in value.items()], indent) + "}"
    if isinstance(value, list):
        return "[" + _joined([written(item, indent) for item in value], indent) + "]"
    return value if PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def _pair(key: str, value: Any, indent: str) -> str:
    return f"{written(key)}: {written(value, indent)}"


def _joined(parts: list[str], indent: str) -> str:
    lines = [""]
    for part in parts:
        if lines[-1] and len(lines[-1]) + len(part) > WIDTH:
            lines.append("")
        lines[-1] += f", {part}" if lines[-1] else part
    return f",\n{indent}    ".join(lines)


class Splicer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._bare = list(text)
        """The text with no # that is part of a value."""
        self._cuts: list[tuple[int, int, str]] = []
        events = yaml.parse(text, yaml.CBaseLoader)
        self.root = self._node(next(event for event in events if isinstance(event, yaml.NodeEvent)), events)

    def _node(self, event: Any, events: Iterator[Any]) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if not isinstance(event, yaml.CollectionStartEvent):
            self._bare[start:end] = self._text[start:end].replace("#", "_")
            return Node(start, end)
        items, is_mapping, is_block = [], isinstance(event, yaml.MappingStartEvent), not event.flow_style
        while isinstance(first := next(events), yaml.NodeEvent):
            node = self._node(first, events)
            if is_mapping:
                items.append(Item(node.start, getattr(first, "value", None), self._node(next(events), events)))
            else:
                items.append(Item(self._text.rindex("-", 0, node.start) if is_block else node.start, None, node))
        start, end = (items[0].start, items[-1].value.end) if is_block else (start, first.end_mark.index)
        return Node(start, end, dict if is_mapping else list, is_block, tuple(items))

    def _line_start(self, at: int) -> int:
        return self._text.rfind("\n", 0, at) + 1

    def _next_line(self, after: int) -> int:
        return self._text.index("\n", after - 1) + 1

    def _indent(self, at: int) -> str:
        lead = self._text[self._line_start(at) : at]
        return " " * (len(lead) - len(lead.lstrip(" -")))

    def _cut(self, start: int, end: int, new: str, indent: str) -> None:
        """Comments in what is cut move to lines of their own, above it."""
        if comments := COMMENT.findall("".join(self._bare[start:end])):
            above = self._line_start(start)
            self._cuts.append((above, above, "".join(f"{indent}{comment}\n" for comment in comments)))
        self._cuts.append((start, end, new))

    def change(self, node: Node, old: Any, new: Any, is_section: bool = False) -> None:
        if old == new:
            return
        indent = self._indent(node.start)
        own_lines = not node.is_block or not self._text[self._line_start(node.start) : node.start].strip()
        if node.items and new and isinstance(new, node.kind) and own_lines:
            (self._change_mapping if node.kind is dict else self._change_list)(node, old, new, indent)
        elif is_section and isinstance(new, dict) and new and not node.items:
            below = self._next_line(node.end)
            self._cut(len(self._text[: node.start].rstrip(" ")), node.end, "", indent)
            self._cuts.append((below, below, "".join(f"  {_pair(*pair, '  ')}\n" for pair in new.items())))
        else:
            lead = " " if node.start == node.end or (node.is_block and own_lines) else ""
            self._cut(node.start, node.end, lead + written(new, indent), indent)

    def _change_mapping(self, node: Node, old: Any, new: Any, indent: str) -> None:
        own = [item.key for item in node.items]
        kept = [key for key in own if key in new or key == "<<"]
        added = new.keys() - own
        keys = kept + [key for key in new if key in added and old.get(key) != new[key]]
        for item in node.items:
            if item.key in new:
                self.change(item.value, old[item.key], new[item.key], node is self.root and node.is_block)
        for first, last, fresh in _differences(own, keys):
            self._swap(node, first, last, [_pair(str(keys[at]), new[keys[at]], indent) for at in fresh], indent)

    def _change_list(self, node: Node, old: Any, new: Any, indent: str) -> None:
        if node.is_block:
            indent = self._text[self._line_start(node.start) : node.start]
        for first, last, fresh in _differences([*map(json.dumps, old)], [*map(json.dumps, new)]):
            if last - first == len(fresh) and all(isinstance(one, dict) for one in old[first:last]):
                for was, at in zip(range(first, last), fresh, strict=True):
                    self.change(node.items[was].value, old[was], new[at])
            else:
                self._swap(node, first, last, ["- " * node.is_block + written(new[at], indent) for at in fresh], indent)

    def _swap(self, node: Node, first: int, last: int, fresh: list[str], indent: str) -> None:
        """Put these in the place of the items from `first` up to `last`."""
        items, joined = node.items, _joined(fresh, indent)
        if node.is_block:
            start = self._next_line(items[first - 1].value.end) if first else self._line_start(node.start)
            if first < last:
                start = self._line_start(items[first].start)
            end = self._next_line(items[last - 1].value.end) if first < last else start
            self._cut(start, end, "".join(f"{indent}{line}\n" for line in fresh), indent)
        elif last < len(items):
            self._cut(items[first].start, items[last].start, f"{joined}, " if fresh else "", indent)
        elif first:
            self._cut(items[first - 1].value.end, items[-1].value.end, f", {joined}" if fresh else "", indent)
        else:
            self._cut(items[0].start, items[-1].value.end, joined, indent)

    def result(self) -> str:
        pieces, done = list[str](), 0
        for start, end, new in sorted(self._cuts, key=lambda cut: cut[:2]):
            pieces += self._text[done:start], new
            done = max(done, end)
        return "".join(pieces) + self._text[done:]


def _differences(old: list[Any], new: list[Any]) -> Iterator[tuple[int, int, range]]:
    for verb, first, last, *fresh in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if verb != "equal":
            yield first, last, range(*fresh)


def splice(content: bytes, old: Any, new: Any) -> bytes:
    """`old` is what the content says now. Anchors can make the result say more than `new`: read it back."""
    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    splicer = Splicer(text if text.endswith("\n") else text + "\n")
    splicer.change(splicer.root, old, new)
    result = splicer.result().replace("\n", "\r\n" if b"\r\n" in content else "\n")
    return result.encode("utf-8-sig" if content.startswith(BOM_UTF8) else "utf-8")
