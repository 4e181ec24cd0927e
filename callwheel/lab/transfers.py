"""The ways in which a call changes hands, as the lab's phones make them.

A `line` is the call on the phone of the agent who is talking. The feature keys work only in a flow whose
`dial_options` has `t`, and `k` for parking.
"""

from urllib.parse import quote

from ami_bridge.link import Message, Refused
from callwheel.lab.asterisk import Console
from callwheel.lab.phones import Call, Line, Phones
from callwheel.lab.processes import until

BLIND_KEYS = "#1"
ATTENDED_KEYS = "*2"
PARKING_KEYS = "#7"


async def blind(line: Line, number: str) -> None:
    """With the phone's own transfer button, which sends a SIP REFER."""
    line.transfer(number)
    await until(lambda: line.ended, "the transfer to complete")


def consult(line: Line, number: str) -> Call:
    """Begin an attended transfer: the agent makes a second call from the same phone."""
    return line.phones.dial(number, agent=line.agent)


async def complete(line: Line, consultation: Call) -> None:
    """Put the caller in the agent's place in the second call, which may be waiting, ringing or talking."""

    async def dialog() -> list[str] | None:
        """The second call can be named once the PBX has sent any reply to it."""
        items = ("call-id", "remote_tag", "local_tag")
        try:
            values = [await line.phones.console.read(f"CHANNEL(pjsip,{item})", consultation.id) for item in items]
        except Refused:  # The phone has not made the call yet.
            return None
        return values if all(values) else None

    replaces = "{};to-tag={};from-tag={}".format(*await until(dialog, "the PBX to reply to the second call"))
    line.transfer(consultation.number, "?Replaces=" + quote(replaces, safe=""))
    # To hang up the second call before the PBX has put the caller in its place would cut the caller off.
    await until(lambda: line.ended and consultation.ended, "the transfer to complete")


async def blind_by_keys(line: Line, number: str) -> None:
    line.press(f"{BLIND_KEYS}w{number}#")
    await until(lambda: line.ended, "the transfer to complete")


def consult_by_keys(line: Line, number: str) -> None:
    """Begin an attended transfer. The PBX makes the second call, and the agent completes it by hanging up."""
    line.press(f"{ATTENDED_KEYS}w{number}#")


async def park(line: Line) -> None:
    await blind(line, "park")


async def park_by_keys(line: Line) -> None:
    line.press(PARKING_KEYS)
    await until(lambda: line.ended, "the caller to be parked")


async def unpark(pbx: Console, caller: Call, agent: str) -> Call:
    """The agent dials the space in which the caller is parked. Returns the agent's call."""
    linkedid = (await channel_at(pbx, caller))["Linkedid"]

    async def space() -> str | None:
        parked = await pbx.ask("ParkedCalls")
        return next((one["ParkingSpace"] for one in parked if one.get("ParkeeLinkedid") == linkedid), None)

    async def taken() -> bool:
        return call.answered and not await space()

    call = caller.phones.dial(f"unpark-{await until(space, 'the caller to be parked')}", agent=agent)
    await until(taken, f"{agent} to take the parked call")
    return call


async def pick_up(phones: Phones, ringing_agent: str, agent: str) -> Call:
    """The agent answers a call that is ringing a colleague's phone. Returns the agent's call."""
    call = phones.dial(f"pickup-{phones.accounts[ringing_agent]}", agent=agent)
    await until(lambda: call.answered, f"{agent} to pick up the call")
    return call


async def redirect(pbx: Console, caller: Call, number: str) -> None:
    """Send the caller elsewhere over AMI, as an operator's panel does."""
    channel = await channel_at(pbx, caller)
    await pbx.ask("Redirect", Channel=channel["Channel"], Context="phones", Exten=number, Priority="1")


async def channel_at(pbx: Console, call: Call) -> Message:
    """The PBX's channel for a call that a phone placed. The call's id is its caller name."""

    async def find() -> Message | None:
        channels = await pbx.ask("CoreShowChannels")
        named = (one for one in channels if one.get("CallerIDName") == call.id)
        return next((one for one in named if one["Channel"].startswith("PJSIP/")), None)

    found: Message = await until(find, "the PBX to have the call")
    return found
