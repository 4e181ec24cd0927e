import os
import subprocess
import sys


def callwheel(*words, cwd=None, env=None, timeout=60, input=None):
    """Run the command as a user would."""
    environment = os.environ | (env or {})
    command = [sys.executable, "-m", "callwheel", *map(str, words)]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment, timeout=timeout, input=input
    )
