"""What follows from an agent's `dial`: what is watched, and whether they confirm."""

from asterisk_conf.channel import PHONE, Target
from callwheel.config.schema import Agent, Pbx

ANY_HOST = ("0.0.0.0", "::")


def phone_of(number: str) -> str:
    return f"PJSIP/{number}"


def is_phone(channel: str) -> bool:
    """A device of one person's own, unlike a trunk or a Local channel, whose states say nothing of them."""
    return bool(PHONE.fullmatch(channel))


def with_phone(agent: Agent, pbx: Pbx, desk: str | None = None) -> Agent:
    """With the PBX's own way to dial and watch a number, unless they have theirs."""
    if agent.dial:
        return agent
    dial, state = (text.replace("{number}", desk or agent.number) for text in (pbx.dial, pbx.state))
    return agent.model_copy(update={"dial": dial, "state": agent.state or tuple(filter(None, state.split("&")))})


def channels(agent: Agent) -> list[str]:
    """With each technology spelt as in Asterisk's events, though Dial takes it in any case."""
    parts = (channel.partition("/") for channel in (agent.dial or phone_of(agent.number)).split("&"))
    return [f"{'Local' if tech.lower() == 'local' else tech.upper()}/{rest}" for tech, _, rest in parts]


def watched(agent: Agent) -> tuple[str, ...]:
    return agent.state or tuple(filter(is_phone, channels(agent)))


def unwatched(agent: Agent) -> bool:
    return not agent.state and not all(map(is_phone, channels(agent)))


def target(agent: Agent) -> Target:
    dialled = channels(agent)
    dial = "&".join(dialled)
    trunk = any(not is_phone(channel) and not channel.startswith("Local/") for channel in dialled)
    confirm = trunk and agent.capacity == 1 if agent.confirm is None else agent.confirm
    return Target(
        dial,
        endpoint=is_phone(dial) and dial.startswith("PJSIP/"),
        confirm=confirm,
        mobile=trunk,
        counted=unwatched(agent) or agent.capacity > 1,
        devices=watched(agent),
        unwatched=unwatched(agent),
    )


def owners(agents: dict[str, Agent]) -> dict[str, str]:
    """Whose feature codes come from each phone: who rings there, or else is watched there, or has its number."""
    ringing = {phone: name for name, agent in agents.items() for phone in channels(agent)}
    watching = {phone: name for name, agent in agents.items() for phone in agent.state}
    numbered = {phone_of(agent.number): name for name, agent in agents.items() if not is_own(agent)}
    return {phone: name for phone, name in (numbered | watching | ringing).items() if is_phone(phone)}


def is_own(agent: Agent) -> bool:
    return any(map(is_phone, channels(agent)))
