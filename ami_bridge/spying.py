"""Rings a supervisor's phone, and joins it to an agent's channel."""

from ami_bridge.link import Link
from asterisk_conf.channel import SPY_CONTEXT, Variable


async def spy(link: Link, dial: str, leg: str, options: str) -> None:
    await link.ask(
        "Originate",
        Channel=dial.partition("&")[0],
        CallerID="Listening in",
        Variable=f"{Variable.DIAL}={leg},{Variable.OPTIONS}={options}",
        Context=SPY_CONTEXT,
        Exten="s",
        Priority="1",
        Async="true",
    )
