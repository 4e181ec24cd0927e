"""Which phone is whose just now, and how a PBX reaches it."""

from asterisk_conf.channel import Target
from callwheel.config.phones import through
from callwheel.config.site import Site
from engine.floor import Floor
from engine.words import DeviceState

REACHABLE = DeviceState.IDLE, DeviceState.BUSY


def agent_at(site: Site, floor: Floor, pbx: str, phone: str) -> str | None:
    there = site.pbxs[pbx]
    sitting = floor.sitting.get(there.desk_of.get(phone, ""))
    return sitting.plan.id if sitting else there.owners.get(phone)


def target_of(site: Site, floor: Floor, pbx: str, agent: str, desk: str | None) -> Target | None:
    """How this PBX rings them now: by a trunk, if their phone can be reached only on another."""
    there = site.pbxs[pbx]
    own = there.desks.get(desk) if desk else there.targets.get(agent)
    if own and own.devices and there.trunks:
        one = floor.agents[agent]
        reachable = [device.pbx for device in one.devices if floor.devices.get(device) in REACHABLE]
        if pbx not in reachable and (other := next(filter(there.trunks.__contains__, reachable), None)):
            return through(there.trunks[other], desk or one.plan.number, own)
    return own
