"""The screen of `callwheel status`."""

import time
from typing import Any

from callwheel.show import table


def _link(pbx: dict[str, Any]) -> str:
    stale = "" if pbx["in_step"] else "\nThe phones' states below may be out of date."
    return f"{pbx['trouble'] or 'in step, routing'}{stale}"


def screen(data: dict[str, Any]) -> str:
    links = [f"PBX {pbx['id']}: {_link(pbx)}" for pbx in data["pbx"]]
    links += [
        f"Router {one['name']}: "
        + (f"leads, in epoch {data['epoch']}" if one["leads"] else "stands by")
        + ("" if one["same_file"] else ", but its file differs from the leader's")
        for one in data["routers"]
    ]
    links += [
        f"Hours {one['id']}: {'open' if one['open'] else 'closed'}{', by override' * one['overridden']}"
        + (time.strftime(" until %F %R", time.localtime(one["until"])) if one["until"] else "")
        for one in data["schedules"]
    ]
    agents = [
        (
            one["id"],
            one["name"],
            f"{one['number']} at {one['desk']}" if one["desk"] else one["number"],
            "ON" if one["on"] else f"OFF {one['reason']}".rstrip(),
            one["state"],
            " ".join(one["groups"] + [f"(OFF in {group})" for group in one["off_in"]]),
        )
        for one in data["agents"]
    ]
    groups = [
        (one["id"], one["strategy"], one["agents"], one["present"], one["free"], one["waiting"])
        for one in data["groups"]
    ]
    stakes = [
        (
            flow["id"],
            flow["distribution"],
            stake["group"],
            stake["calls_this_hour"],
            None if stake["share"] is None else f"{stake['share']:.4g}%",
            stake["mark"],
        )
        for flow in data["flows"]
        for stake in flow["groups"]
    ]
    waiting = [
        (
            one["caller"],
            one["caller_name"],
            one["flow"],
            one["sticky_agent"] or one["group"],
            f"{one['waited']:.0f}s",
            one["call"],
        )
        for one in data["waiting"]
    ]
    callbacks = [
        (one["caller"], one["flow"], one["attempts"], f"{one['waited']:.0f}s", one["id"]) for one in data["callbacks"]
    ]
    return "\n\n".join(
        [
            "\n".join(links + [f"Warning: {warning}" for warning in data["warnings"]]),
            table(("AGENT", "NAME", "NUMBER", "SWITCH", "STATE", "GROUPS"), agents),
            table(("GROUP", "STRATEGY", "AGENTS", "PRESENT", "FREE", "WAITING"), groups),
            table(("FLOW", "DISTRIBUTION", "GROUP", "THIS HOUR", "TARGET", "MARK"), stakes),
            table(("WAITING", "NAME", "FLOW", "FOR", "WAITED", "ID"), waiting) if waiting else "Nobody is waiting.",
            *([table(("CALLBACK", "FLOW", "ATTEMPTS", "WAITED", "ID"), callbacks)] if callbacks else []),
        ]
    )
