import os

import pytest
from hypothesis.internal.conjecture import providers

from callwheel.store.place import Postgres
from tests.postgres import Server

# The tests must never find an admin's real file.
os.environ.pop("CALLWHEEL_CONFIG", None)

# Hypothesis mixes in constants from whichever of our modules are loaded, so a seed alone would not fix its examples.
assert hasattr(providers, "_get_local_constants")
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def postgres():
    server = Server()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "store.db"
    return Postgres(request.getfixturevalue("postgres").new_database())
