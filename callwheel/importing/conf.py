"""Asterisk's configuration syntax: comments, #include, templates and (+)."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from callwheel.problem import Problem

MAX_BYTES = 8 << 20
MAX_DEPTH = 10
MAX_LINES = 500_000
MAX_INCLUDES = 10_000

COMMENT = re.compile(r"\\;|;--(?!-)(?s:.*?)(?:--;|\Z)|;.*")
HEADER = re.compile(r"\[([^\]]+)\]\s*(?:\(([^)]*)\))?\s*")
DIRECTIVE = re.compile(r"#(\w+)\s*[\"<]?(.*?)[\">]?")
SETTING = re.compile(r"([^=]+?)\s*(\+?)=>?\s*(.*)")


class Setting(NamedTuple):
    key: str
    value: str


Sections = dict[str, list[Setting]]


def text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise Problem(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise Problem(f"{path} is not text")
    return "\n".join(str(decoded).splitlines())


def _lines(
    path: Path, folder: Path, notes: list[str], included: list[str], depth: int = 0
) -> Iterator[tuple[str, str]]:
    """Each with where it is. Includes are relative to the first file's folder, as Asterisk has it."""
    text = COMMENT.sub(lambda found: ";" if found[0] == "\\;" else "\n" * found[0].count("\n"), text_of(path))
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        where = f"{path}:{number}"
        if (directive := DIRECTIVE.fullmatch(line)) and directive[1].lower() in ("include", "tryinclude"):
            if depth >= MAX_DEPTH:
                raise Problem(f"{where}: includes are nested more than {MAX_DEPTH} deep: does one include itself?")
            found = sorted(glob.glob(directive[2], root_dir=folder))  # noqa: PTH207
            if not found and directive[1].lower() == "include" and not glob.has_magic(directive[2]):
                raise Problem(f"{where}: {directive[2]} does not exist: copy it beside {path.name}")
            if not found:
                notes.append(f"{where}: nothing matches {directive[2]}. If the PBX has it, copy it and import again.")
            for name in found:
                included.append(name)
                if len(included) > MAX_INCLUDES:
                    raise Problem(f"{where}: files are included more than the limit of {MAX_INCLUDES:,} times")
                yield from _lines(folder / name, folder, notes, included, depth + 1)
        elif directive:
            notes.append(f"{where}: #{directive[1]} was not run. Save what it prints, and include that.")
        elif line:
            yield where, line


def read(path: Path, notes: list[str]) -> Sections:
    """The sections that are not templates. Like Asterisk, it takes names in any case."""
    known: dict[str, list[Setting]] = {}
    sections: Sections = {}
    current: list[Setting] | None = None
    inherited = 0
    for count, (where, line) in enumerate(_lines(path, path.parent, notes, [])):
        if count > MAX_LINES:
            raise Problem(f"{where}: there are more than the limit of {MAX_LINES:,} lines")
        if header := HEADER.fullmatch(line):
            name, options = header[1].strip(), [option.strip() for option in (header[2] or "").split(",")]
            for wanted in [name if option.startswith("+") else option for option in options if option not in ("", "!")]:
                if wanted.lower() not in known:
                    raise Problem(f"{where}: there is no earlier section {wanted} to add to or inherit from")
            if any(option.startswith("+") for option in options):
                current = known[name.lower()]
            elif name.lower() in known and "!" not in options:
                notes.append(f"{where}: [{name}] comes again without (+). app_queue ignores that, and so does this.")
                current = []
            else:
                current = known[name.lower()] = []
                if "!" not in options:
                    sections[name] = current
            templates = [known[option.lower()] for option in options if option[:1] not in "!+"]
            if (inherited := inherited + sum(map(len, templates))) > MAX_LINES:
                raise Problem(f"{where}: templates add more than the limit of {MAX_LINES:,} lines")
            current += [one for template in templates for one in template]
        elif (setting := SETTING.fullmatch(line)) and current is not None:
            key = setting[1].lower()
            earlier = [one for one in current if one.key == key][-1:] if setting[2] else []
            for one in earlier:
                current.remove(one)
            current.append(Setting(key, "".join(one.value for one in earlier) + setting[3]))
        elif current is None:
            raise Problem(f"{where}: this stands before any [section]: is it a queues.conf? Comments start with ;")
        else:
            notes.append(f"{where}: this line is neither a setting nor a section, and was left out: {line}")
    return sections
