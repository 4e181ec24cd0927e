"""Why an option of queues.conf has no key of its own. docs/moving.md says the same at leisure."""

VARIABLES = "CALLWHEEL_AGENT, CALLWHEEL_GROUP, CALLWHEEL_WAIT and CALLWHEEL_ID are always set instead"
CORE_SOUNDS = "Asterisk's own prompts are used: to change one, replace its sound file"
ON_TIME = "announcements come when the caller starts to wait and then at fixed times, and never delay an agent"

REMARKS = {
    "persistentmembers": "members are in this file, and their switches in the store",
    "autofill": "Callwheel always serves as many callers as there are free agents",
    "monitor-type": "recording always uses MixMonitor",
    "shared_lastcall": "wrap-up and tallies always belong to the agent, in all groups",
    "negative_penalty_invalid": "a member with a negative penalty is left out of the group",
    "log_membername_as_agent": "queue_log always has the agent's name, or else what is dialled",
    "log-caller-id-name": "ENTERQUEUE has no name; Callwheel's own history has",
    "log-restricted-caller-id": "ENTERQUEUE always has the number that Asterisk has",
    "force_longest_waiting_caller": "the caller of highest priority and longest wait is always first, in all flows",
    "log_unpause_on_reason_change": "a change of reason logs PAUSEALL alone",
    "queue-callerannounce": "nothing is played to the caller once an agent has answered",
    "context": "list its digits under exit_keys, and Goto(CONTEXT,${CALLWHEEL_KEY},1) when the result is key",
    "penaltymemberslimit": "tiers hold whatever the group's size",
    "timeoutpriority": "a ring in progress may always finish",
    "autopausedelay": "raise auto_pause.after instead",
    "autopausebusy": "a refused ring always counts as missed",
    "autopauseunavail": "an unreachable phone gets no calls anyway, and is not paused",
    "setinterfacevar": VARIABLES,
    "setqueueentryvar": VARIABLES,
    "setqueuevar": VARIABLES,
    "membermacro": "Macro is gone from Asterisk: make it a subroutine, and name it in on_connect",
    "min-announce-frequency": ON_TIME,
    "announce-to-first-user": ON_TIME,
    "announce-position-only-up": ON_TIME,
    "periodic-announce-startdelay": "the first message comes after messages_every; a greeting comes at once",
    "relative-periodic-announce": "times count from the caller's arrival",
    "random-periodic-announce": "messages are played in order",
    "announce-position-limit": "the position is told whatever it is",
    "announce-round-seconds": "the wait is told in whole minutes",
    "reportholdtime": "say ${CALLWHEEL_WAIT} in an on_connect subroutine",
    "memberdelay": "Wait() in an on_connect subroutine, or whisper a silence",
    "ringinuse": "a busy phone is never rung, unless the agent has a capacity above 1",
    "timeoutrestart": "each ring has its full time anyway",
    **dict.fromkeys(
        (
            f"queue-{name}"
            for name in (
                *("youarenext", "thereare", "callswaiting", "quantity1", "quantity2", "holdtime"),
                *("minute", "minutes", "seconds", "thankyou", "reporthold"),
            )
        ),
        CORE_SOUNDS,
    ),
}
