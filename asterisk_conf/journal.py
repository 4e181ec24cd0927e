"""The notes that the dialplan keeps of every call in Asterisk's database, until a router has stored the call.

    callwheel/journal/<call>-wait     no router answered the call
    callwheel/journal/<call>-ring<n>  its nth ring was not answered
    callwheel/journal/<call>-talk     an agent answered
    callwheel/journal/<call>-left     that agent's channel hung up
    callwheel/journal/<call>-end      the call ended, with its result

`<call>` begins with the time at which the call entered, so the oldest call is listed first. Each note is
`time,detail,about`, and notes.j2 writes it. All times are by the PBX's clock.
"""

from asterisk_conf import directory

FAMILY = f"{directory.FAMILY}/journal"
SIZE = f"{directory.FAMILY}/journal-size"
"""About how many notes there are. Calls add to it without a lock, and the router corrects it."""
OVERFLOW = f"{directory.FAMILY}/journal-overflow"
"""It exists once a note has had to be left out."""
MOST_NOTES = 100_000
