class Problem(Exception):
    """Something that the user can put right. Its text is shown to them as it is, with no traceback."""
