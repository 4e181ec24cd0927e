"""The kinds of value in the file. Each is read from text, and says how to write it when it cannot be."""

import os
import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from fractions import Fraction
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

import phonenumbers
from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, model_validator
from pydantic_core import PydanticCustomError

from callwheel.config.mistake_limit import count_mistake
from callwheel.config.mistakes import suggest
from callwheel.spelling import digits
from callwheel.store.place import Place, Postgres, is_postgres
from engine.plan import NEVER
from engine.routing import MOST_WAITING

UNITS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
DECIMAL = r"[0-9]{1,9}(?:\.[0-9]{1,6})?"
SPAN = re.compile(rf"({DECIMAL})\s*([a-z]+)\s*")
NO_LIMIT = ("unlimited", "never")
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")
ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]+)):([0-9]{1,5})")
CHANNEL = re.compile(r"[A-Za-z][A-Za-z0-9]*/[\w+*#@:;=./%!?-]+", re.ASCII)
DEVICE = re.compile(r"hint:[\w+*#.-]+@[\w.-]+|(?!hint:)[A-Za-z][A-Za-z0-9]*[/:][\w+*#@:./-]+", re.ASCII)
LONGEST_DIAL = 400
LONGEST_NUMBER = 15

Value = TypeVar("Value")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_by(read: Callable[[str], Any]) -> PlainValidator:
    def checked(value: object) -> Any:
        if not isinstance(value, str):
            raise ValueError("this must be a single value")
        if not value.strip():
            raise ValueError("this has no value: give one, or remove the line")
        return read(value.strip())

    def validate(value: object) -> Any:
        try:
            return checked(value)
        except ValueError as error:  # Pydantic would keep each one with its traceback, and a file may have a million.
            count_mistake()
            raise PydanticCustomError("value_error", "{error}", {"error": str(error)}) from None

    return PlainValidator(validate)


def duration(text: str) -> float:
    text = text.lower()
    if re.fullmatch(DECIMAL, text):
        if float(text):
            raise ValueError(f"{text} has no unit: write {text}s for seconds, or {text}m for minutes")
        return 0
    spans = SPAN.findall(text)
    if SPAN.sub("", text) or any(unit not in UNITS for _, unit in spans):
        raise ValueError(f"{text!r} is not a duration: write one such as 20s, 5m, 1h30m or 30d")
    return sum(float(amount) * UNITS[unit] for amount, unit in spans)


def ring_time(text: str) -> float:
    seconds = duration(text)
    if not 1 <= seconds <= 3600 or seconds % 1:
        raise ValueError("a ring lasts a whole number of seconds, from 1s to 1h")
    return seconds


def at_least(least: str, most: str = "9999w") -> Callable[[str], float]:
    def read(text: str) -> float:
        if duration(text) < duration(least):
            raise ValueError(f"{text} is too short: write {least} or more, or remove the line")
        if duration(text) > duration(most):
            raise ValueError(f"{text} is too long: write {most} or less")
        return duration(text)

    return read


def network(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(from_environment(text), strict=False)
    except ValueError:
        raise ValueError(f"{text!r} is not an IP address or network, such as 127.0.0.1 or 192.0.2.0/24") from None


def ip(text: str) -> str:
    try:
        return str(ip_address(from_environment(text)))
    except ValueError:
        raise ValueError(f"{text!r} is not an IP address, such as 192.0.2.20") from None


def whole(least: int, most: int, others: str = "") -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch(r"-?[0-9]{1,9}", text) or not least <= int(text) <= most:
            raise ValueError(f"{text!r} will not do: write a whole number from {least} to {most}{others}")
        return int(text)

    return read


def or_no_limit(read: Callable[[str], float]) -> Callable[[str], float]:
    return lambda text: NEVER if text.lower() in NO_LIMIT else read(text)


def sticky_time(text: str) -> float:
    return 0 if text.lower() in ("none", "never", "no", "off", "false") else duration(text)


def share(text: str) -> Fraction:
    number = text.removesuffix("%").rstrip()
    if not re.fullmatch(DECIMAL, number) or Fraction(number) > 100:
        raise ValueError(f"{text!r} is not a share: write a percentage from 0 to 100, such as 70 or 33.5")
    return Fraction(number)


def identifier(text: str) -> str:
    if not ID.fullmatch(text):
        raise ValueError(f"{text!r} cannot be an id: use up to 60 of a-z, A-Z, 0-9, and _ . - after the first")
    return text


def number(text: str) -> str:
    bare = digits(text)
    if bare is None:
        raise ValueError(f"{text!r} is not a phone number: write digits, with a + in front or spaces if you like")
    if len(bare.lstrip("+0")) > LONGEST_NUMBER:
        raise ValueError(f"{text!r} has too many digits for one phone number: is a comma missing?")
    return bare


def agents_number(text: str) -> str:
    if ID.fullmatch(text) and text[0].isalpha():
        raise ValueError(
            f"{text!r} is not a number: give any, for their place in the ring, and add `dial: PJSIP/{text}`"
        )
    return number(text)


def path(text: str) -> Path:
    value = from_environment(text)
    if "://" in value or not value.isprintable():
        raise ValueError("this must be the path of a file")
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError(f"there is no such home folder as {value.partition('/')[0]}") from None


def store(text: str) -> Place:
    value = from_environment(text)
    if re.search(r"://|\w=|:.*@|^postgres(ql)?[:/]", value) and not is_postgres(value):  # It may hold a password.
        raise ValueError("this must be the path of a file, or postgresql://user:password@host/database")
    return Postgres(value) if is_postgres(value) else path(text)


def one_of(choices: Collection[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{text!r} is not known; {suggest(text, choices)}")
        return text.lower()

    return read


def zone(text: str) -> ZoneInfo:
    names = {name.lower(): name for name in sorted(available_timezones())}
    if text.lower() not in names:
        cities = [name for name in names.values() if name.lower().endswith("/" + text.lower().replace(" ", "_"))]
        close = cities or [names[name] for name in get_close_matches(text.lower(), names)] or ["Europe/London"]
        raise ValueError(f"{text!r} is not a time zone: write one such as {close[0]}")
    return ZoneInfo(names[text.lower()])


def country(text: str) -> str:
    if text.upper() not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError(f"{text!r} is not a country code: write ISO's two letters, such as GB, US or IN")
    return text.upper()


def from_environment(text: str) -> str:
    def look_up(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise ValueError(
                f"{match[0]} is not set in the environment: set it here and for the router, or write its value"
            )
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", look_up, text)


def address(text: str) -> Address:
    match = ADDRESS.fullmatch(from_environment(text))
    labels = (match[2] or "v6").removesuffix(".").split(".") if match else []
    if not match or not 0 < int(match[3]) < 65536 or not all(0 < len(label) < 64 for label in labels):
        raise ValueError(f"{text!r} is not an address: write host:port, such as 127.0.0.1:5038")
    return Address(match[1] or match[2], int(match[3]))


def url(text: str) -> str:
    value = from_environment(text)
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not value.isprintable():
        raise ValueError("write a whole address, such as https://crm.example/callwheel")
    return value


def username(text: str) -> str:
    name = identifier(from_environment(text))
    if name.lower() == "general":
        raise ValueError("manager.conf keeps the name general for itself: choose another")
    return name


def secret(text: str) -> str:
    value = from_environment(text)
    if not value.isprintable() or value != value.strip() or "\\;" in value or len(value) > 200:
        raise ValueError(r"manager.conf cannot hold this secret: use up to 200 printable characters, and no \;")
    return value


def dial(text: str) -> str:
    parts = [part.strip() for part in text.split("&")]
    if len(text) > LONGEST_DIAL or not all(map(CHANNEL.fullmatch, parts)):
        raise ValueError(
            f"{text[:80]!r} cannot be dialled: write a channel such as PJSIP/101 or PJSIP/07700900123@trunk, "
            "with no spaces, commas, brackets or variables"
        )
    return "&".join(parts)


def devices(text: str) -> tuple[str, ...]:
    parts = tuple(part.strip() for part in text.split("&"))
    if len(text) > LONGEST_DIAL or not all(map(DEVICE.fullmatch, parts)):
        raise ValueError(f"{text[:80]!r} cannot be watched: write one such as PJSIP/101 or hint:101@phones")
    return parts


def code(text: str) -> str:
    if not re.fullmatch(r"[0-9*#]{1,20}", text):
        raise ValueError(f'{text!r} cannot be dialled from a phone: write digits, * and #, such as "*61"')
    return text


def matching(pattern: str, advice: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if len(text) > 120 or not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text[:80]!r} will not do: {advice}")
        return text

    return read


def route(text: str) -> str:
    if "{number}" not in text and "{e164}" not in text:
        raise ValueError("say where the number goes, as in PJSIP/{number}@trunk or PJSIP/{e164}@trunk")
    dial(text.replace("{number}", "0").replace("{e164}", "0"))
    return text


def template(read: Callable[[str], object]) -> Callable[[str], str]:
    def check(text: str) -> str:
        if "{number}" not in text:
            raise ValueError("say where the agent's number goes, with {number}")
        read(text.replace("{number}", "0"))
        return text

    return check


def trunk(text: str) -> str:
    if re.fullmatch(r"\w+/\{number\}", text):
        raise ValueError(f"this would ring a phone of the same PBX: name the trunk, as in {text}@south")
    return template(dial)(text)


def shown_to_mobiles(text: str) -> str:
    words = {"caller": "", "dialled": "dialled", "dialed": "dialled"}
    if text.lower() not in words and not digits(text):
        raise ValueError(f"{text!r} will not do: write caller, dialled, or a number")
    return words.get(text.lower(), digits(text) or "")


def label(text: object) -> str:
    if not isinstance(text, str) or not text.isprintable() or len(text.encode()) > 40:
        raise ValueError("write one line of up to 40 characters")
    return text


def name(text: object) -> str:
    if not isinstance(text, str) or len(text) > 120 or re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", text.strip()):
        raise ValueError("write one line of up to 120 characters, with no control characters")
    return text.strip()


def as_levels(value: object) -> object:
    """A list of skills, or one, stands for level 1 in each."""
    listed = as_list(value)
    return (
        dict.fromkeys(listed, "1")
        if isinstance(listed, list) and all(isinstance(one, str) for one in listed)
        else value
    )


def as_list(value: object) -> object:
    """One value may stand for a list of one."""
    if isinstance(value, str) and "," in value:
        raise ValueError(f"put a list in brackets: [{value}]")
    return ([value] if value else []) if isinstance(value, str) else value


Listed = Annotated[list[Value], BeforeValidator(as_list)]
Id = Annotated[str, read_by(identifier)]
Number = Annotated[str, read_by(number)]
Duration = Annotated[float, read_by(duration)]
Patience = Annotated[float, read_by(or_no_limit(duration))]
RingTime = Annotated[float, read_by(ring_time)]
Room = Annotated[float, read_by(or_no_limit(whole(0, MOST_WAITING, ", or unlimited")))]
HostPort = Annotated[Address, read_by(address)]
Sound = Annotated[str, read_by(matching(r"[\w./-]+", "name a sound as Playback does, such as custom/welcome"))]
Key = Annotated[str, read_by(matching(r"[0-9*#]", 'write one key: a digit, "*" or "#"'))]
Label = Annotated[str, PlainValidator(label)]
Priority = Annotated[int, read_by(whole(-1000, 1000))]
Period = Annotated[float, read_by(at_least("1s"))]
Levels = Annotated[dict[Id, Annotated[int, read_by(whole(0, 100))]], BeforeValidator(as_levels)]
Code = Annotated[str, read_by(code)]
Digit = Annotated[str, read_by(matching("[0-9]", "write one digit"))]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    @model_validator(mode="wrap")
    @classmethod
    def _count_if_wrong(cls, value: object, validate: Callable[[object], Self]) -> Self:
        try:
            return validate(value)
        except ValueError:
            count_mistake()
            raise
