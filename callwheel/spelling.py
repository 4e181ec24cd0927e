"""One spelling for each phone number."""

import re
from contextlib import suppress
from functools import lru_cache

import phonenumbers

SEPARATORS = re.compile(r"[\s.()\-\u2010-\u2015\u2212\u200e\u200f\u202a-\u202e]")
"""What people put between digits, and the invisible marks that come with a number copied from a web page."""
NUMBER = re.compile(r"\+?[0-9]{1,32}")
TRUNK_PREFIX = re.compile(r"^(\s*\+[0-9]{1,3}\s*)\(0\)")
"""As in +44 (0)20 7946 0000."""
LONGEST_EXTENSION = 6


def digits(text: str) -> str | None:
    """The number with its + and leading zeros but nothing between its digits, or None if it is no number."""
    bare = SEPARATORS.sub("", TRUNK_PREFIX.sub(r"\1", text))
    return bare if NUMBER.fullmatch(bare) else None


@lru_cache(maxsize=2048)
def spell(country: str | None, text: str) -> str | None:
    """E.164 where the number could be a public one, allocated or not. An extension stays as it is."""
    number = digits(text)
    if number is None or len(number) <= LONGEST_EXTENSION:
        return number
    try:
        parsed = phonenumbers.parse(number, country)
    except phonenumbers.NumberParseException:
        return number
    if phonenumbers.is_possible_number_with_reason(parsed) != phonenumbers.ValidationResult.IS_POSSIBLE:
        return number
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)


def spellings(country: str | None, number: str) -> list[str]:
    """The ways in which a trunk may send a number that is in its one spelling, for the dialplan to look up."""
    candidates = [number]
    if number.startswith("+"):
        candidates += [prefix + number[1:] for prefix in ("", "00", "011", "0011", "010", "810")]
        with suppress(phonenumbers.NumberParseException):
            parsed = phonenumbers.parse(number)
            national = phonenumbers.national_significant_number(parsed)
            dialled = (phonenumbers.ndd_prefix_for_region(country or "ZZ", True) or "") + national
            candidates += [national, dialled, *(f"{out}{parsed.country_code}{dialled}" for out in ("+", "00"))]
    return [text for text in dict.fromkeys(candidates) if spell(country, text) == number]
