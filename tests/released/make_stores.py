"""Makes the stores in this folder, by running the released commit with real SIP calls and commands.

    python tests/released/make_stores.py

It needs that commit in the clone. For each database it writes a dump, and a JSON file with the site and with what the
released program showed its users. tests/program/test_upgrading.py and tests/sip/test_released_store.py read them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASED = "2713fba"
HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as source:
        archive = subprocess.check_output(["git", "archive", RELEASED], cwd=HERE.parents[1])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        subprocess.run([sys.executable, HERE / "working_day.py"], env=os.environ | {"PYTHONPATH": source}, check=True)
