import os

import pytest
from hypothesis.internal.conjecture import providers

# The tests must never find an admin's real file.
os.environ.pop("CALLWHEEL_CONFIG", None)

# Hypothesis mixes in constants from whichever of our modules are loaded, so a seed alone would not fix its examples.
assert hasattr(providers, "_get_local_constants")
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.db"
