"""Everything that a person or a program can ask of the router, each written once.

The pages, the API, the command line and the phones' menus all come through `perform`.
"""

from callwheel.operations import (
    accounts,
    agents,
    callers,
    editing,
    erasing,
    explaining,
    floor,
    past,
    restoring,
    running,
    sticky,
)
from callwheel.operations.catalogue import OPERATIONS, Operation, perform

__all__ = [
    "OPERATIONS",
    "Operation",
    "accounts",
    "agents",
    "callers",
    "editing",
    "erasing",
    "explaining",
    "floor",
    "past",
    "perform",
    "restoring",
    "running",
    "sticky",
]
