"""The operations that need no router, for when none is running: users, tokens and the history."""

import asyncio
import json
import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import click

from callwheel import config, control
from callwheel.access.accounts import Accounts
from callwheel.access.tenures import Tenures
from callwheel.history.reading import read
from callwheel.operations import OPERATIONS, perform
from callwheel.store.contents import Contents
from callwheel.store.database import Database
from callwheel.store.holders import Holders, read_tenures
from callwheel.store.store import Store
from callwheel.web.commands import local_admin

Value = TypeVar("Value")


class Offline:
    """Only a change takes the store's lock, so a long report never keeps a router from starting."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stack = ExitStack()
        self.site = config.load_without_services(path)
        self.now = time.time

    @cached_property
    def _database(self) -> Database:
        database = self._stack.enter_context(closing(Database(self.site.store)))
        if database.notice:
            click.echo(f"Warning: {database.notice}", err=True)
        return database

    @cached_property
    def store(self) -> Store:
        return Store(self._database)

    @cached_property
    def _contents(self) -> Contents:
        return self._database.read()

    @cached_property
    def accounts(self) -> Accounts:
        return Accounts(self._contents.users, self._contents.tokens, self.store, self.now)

    @cached_property
    def tenures(self) -> Tenures:
        return Tenures(self._contents, self.store.keep)

    @cached_property
    def holders(self) -> Holders:
        return Holders(read(self.site.store, read_tenures))

    async def ask_history(self, question: Callable[..., Value], *arguments: object) -> Value:
        return read(self.site.store, question, *arguments)

    look_up = ask_history

    def ask(self, name: str, arguments: Mapping[str, object]) -> Any:
        if OPERATIONS[name].needs_router:
            raise control.no_router(self._path)
        who = local_admin(os.geteuid(), os.environ.get("SUDO_USER", ""))
        with self._stack:
            return json.loads(json.dumps(asyncio.run(perform(self, who, name, arguments))))
