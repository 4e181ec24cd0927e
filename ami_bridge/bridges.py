"""Which channels are bridged with each other."""


class Bridges:
    """A channel counts as in its bridge until it enters another, is swapped out, or hangs up."""

    def __init__(self) -> None:
        self._bridge_of: dict[str, str] = {}
        self._members: dict[str, set[str]] = {}

    def of(self, channel: str) -> str | None:
        return self._bridge_of.get(channel)

    def enter(self, channel: str, bridge: str) -> None:
        self.leave(channel)
        self._bridge_of[channel] = bridge
        self._members.setdefault(bridge, set()).add(channel)

    def leave(self, channel: str) -> None:
        if bridge := self._bridge_of.pop(channel, None):
            self._members[bridge].remove(channel)
            if not self._members[bridge]:
                del self._members[bridge]

    def peer(self, channel: str) -> str | None:
        """The other channel in its bridge, if there are just the two."""
        members = self._members.get(self._bridge_of.get(channel, ""), ())
        return next(one for one in members if one != channel) if len(members) == 2 else None
