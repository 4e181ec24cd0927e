"""An agent's or a desk's phone across the PBXs: where it is watched, and how each PBX rings it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from asterisk_conf.channel import Target
from callwheel.config import dialling, schema
from engine.plan import Device

LINK = ""
"""As a device's name, the PBX itself: reachable while it is in step. It stands in for a phone that only it can ring."""


class Phone(NamedTuple):
    homes: dict[str, schema.Agent]
    """The PBXs that ring it without another's help, each with its `dial` and `state` there."""
    targets: dict[str, Target]
    devices: tuple[Device, ...]
    unwatched: bool


def through(dial: str, number: str, own: Target) -> Target:
    """By way of another PBX, which leaves the confirm key to this one."""
    return Target(
        dial.replace("{number}", number), confirm=own.confirm, mobile=own.mobile, counted=True, unwatched=True
    )


def phone_of(agent: schema.Agent, pbxs: Mapping[str, schema.Pbx], desk: str | None = None) -> Phone:
    """Without `pbx`, it is at home wherever it can be watched, or else everywhere."""
    local = {name: dialling.with_phone(agent, pbxs[name], desk) for name in ([agent.pbx] if agent.pbx else pbxs)}
    watched = {name: one for name, one in local.items() if not dialling.unwatched(one)}
    homes = watched or local
    targets = {name: dialling.target(one) for name, one in homes.items()}
    for name in watched:
        trunks = (dial for other, dial in pbxs[name].trunks.items() if other in watched)
        targets[name] = replace(targets[name], trunks=tuple(dial.replace("{number}", agent.number) for dial in trunks))
    devices = tuple(Device(name, device) for name, target in targets.items() for device in target.devices)
    own = next(iter(targets.values()))
    for name in pbxs.keys() - homes.keys():
        dial = local[name].dial if name in local else pbxs[name].trunks[agent.pbx or ""]
        targets[name] = through(dial or "", agent.number, own)
    if watched or len(homes) == len(pbxs):
        return Phone(homes, targets, devices, not watched)
    return Phone(homes, targets, (*devices, Device(agent.pbx or "", LINK)), False)
