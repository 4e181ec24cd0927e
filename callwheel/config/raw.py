"""Reading the file's data before it is known to be sound. What is malformed reads as absent: the schema reports it."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, TypeVar

from callwheel.config import values
from callwheel.config.mistakes import Mistake, Where, suggest

MOST_SUGGESTIONS = 100
"""Looking for a near miss is slow, and after so many the cause is not spelling."""

Raw = dict[str, Any]
Value = TypeVar("Value")


def section(value: object) -> Raw:
    return value if isinstance(value, dict) else {}


def entries(data: Raw, key: str) -> Iterator[tuple[str, Raw]]:
    return ((name, section(entry)) for name, entry in section(data.get(key)).items())


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value and "," not in str(value) else []


def attempt(read: Callable[[str], Value], text: object) -> Value | None:
    """None for a value that is missing or malformed, which the schema reports."""
    try:
        return read(text.strip()) if isinstance(text, str) else None
    except ValueError:
        return None


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "y", "t", "1")


class References:
    def __init__(self, kind: str, data: Raw) -> None:
        self._kind = kind
        self._known = section(data.get(f"{kind}s"))
        self._misses = 0

    def check(self, where: Where, names: Iterable[object]) -> Iterator[Mistake]:
        seen = set()
        for index, name in enumerate(names):
            if not isinstance(name, str) or not attempt(values.identifier, name):
                continue
            if name in seen:
                yield Mistake((*where, index), f"{name} is listed twice: remove one", is_local=True)
            elif name not in self._known:
                self._misses += 1
                hint = suggest(name, self._known) if self._misses <= MOST_SUGGESTIONS else "add it"
                text = f"there is no {self._kind} {name} under {self._kind}s; {hint}"
                yield Mistake((*where, index), text, unknown=(self._kind, name))
            seen.add(name)


def without_services(data: object, dropped: Container[str]) -> Any:
    """The file without these keys, and with PBXs that are nowhere and have no secret."""
    if not isinstance(data, dict):
        return data
    pbxs = dict(entries(data, "pbx")) or {"lab": {}}
    nowhere = {
        name: {"secret": "none", "ami": f"nowhere:{port}", "trunks": pbx.get("trunks", {})}
        for port, (name, pbx) in enumerate(pbxs.items(), 1)
    }
    return {key: value for key, value in data.items() if key not in dropped} | {"pbx": nowhere}
