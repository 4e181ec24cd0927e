"""The commands. Each imports what it needs as it runs, so that `status` and `agent` start quickly."""

from callwheel.cli import admin, people
from callwheel.cli.base import main

__all__ = ["admin", "main", "people"]
