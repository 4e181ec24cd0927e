"""The kinds of live event, as the stream and webhooks name them."""

from enum import StrEnum


class Kind(StrEnum):
    ENTERED = "call.entered"
    RINGING = "call.ringing"
    MISSED = "call.missed"
    ANSWERED = "call.answered"
    ENDED = "call.ended"
    STATE = "agent.state"
    SWITCHED = "agent.switched"
    LOGIN = "agent.login"
