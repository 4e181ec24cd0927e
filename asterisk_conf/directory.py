"""What the dialplan must know without a router, as the entries that are kept in Asterisk's database.

    callwheel/edition                  a-<digest>: which of the two slots, a or b, is current
    callwheel/<slot>/phone/PJSIP/101   the agent whose feature codes come from that endpoint

The router fills the other slot and then turns `edition` over, so a call never reads half an update.
"""

from collections.abc import Mapping
from hashlib import blake2b

FAMILY = "callwheel"
EDITION = "edition"


def entries(phones: Mapping[str, str]) -> dict[str, str]:
    return {f"phone/{phone}": agent for phone, agent in phones.items()}


def digest(listed: Mapping[str, str]) -> str:
    return blake2b(repr(listed).encode(), digest_size=8).hexdigest()
