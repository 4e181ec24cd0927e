"""One spelling for each phone number."""

import re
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
