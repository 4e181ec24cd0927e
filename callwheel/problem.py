class Problem(Exception):
    """Something that the user can put right. Its text is the whole message, with no traceback."""


class Missing(Problem):
    """There is no such thing."""


class Forbidden(Problem):
    """Not for this user."""


class Conflict(Problem):
    """Things are no longer as the user saw them."""


class Unavailable(Problem):
    """Not now: the store or the PBX is in trouble."""
