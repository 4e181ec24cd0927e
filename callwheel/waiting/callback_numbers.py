"""Which numbers a callback may dial, and how."""

import phonenumbers
from phonenumbers import PhoneNumberType

from callwheel.config import schema
from callwheel.spelling import spell

ORDINARY = (PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)


def _written(country: str | None, number: str) -> str:
    return phonenumbers.format_out_of_country_calling_number(phonenumbers.parse(number), country or "ZZ")


def national(country: str | None, number: str) -> str:
    """As it is dialled, and read out, in the site's country."""
    return phonenumbers.normalize_digits_only(_written(country, number))


def allowed(country: str | None, text: str | None, rules: schema.Callback) -> str | None:
    """In E.164. A country with no single prefix for calls abroad cannot dial them as {number}."""
    number = spell(country, text or "")
    if not number or not number.startswith("+"):
        return None
    try:
        parsed = phonenumbers.parse(number)
    except phonenumbers.NumberParseException:
        return None
    if "{number}" in rules.route and _written(country, number).startswith("+"):
        return None
    ordinary = phonenumbers.region_code_for_number(parsed) == country and phonenumbers.number_type(parsed) in ORDINARY
    return number if ordinary or number.startswith(tuple(rules.allow)) else None
