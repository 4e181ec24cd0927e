"""The length of a wait or a talk. Its end is not known if Asterisk was killed during it."""


def seconds_between(began_at: float, ended_at: float | None, digits: int) -> float | None:
    return None if ended_at is None else round(ended_at - began_at, digits)
