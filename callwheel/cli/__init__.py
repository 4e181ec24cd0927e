"""The commands. Each imports what it needs as it runs, so that `status` and `agent` start quickly."""

from callwheel.cli import admin, explaining, history, people, roster, stores, users
from callwheel.cli.base import main

__all__ = ["admin", "explaining", "history", "main", "people", "roster", "stores", "users"]
