import os

# The tests must never find an admin's real file.
os.environ.pop("CALLWHEEL_CONFIG", None)
