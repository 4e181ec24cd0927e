"""A live call survives a reload of a regenerated dialplan, and the upgrade from the released one."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from asterisk_conf.render import EXTENSIONS, Wiring, render
from callwheel.config import load
from callwheel.config.schema import Codes
from callwheel.lab.processes import until
from tests.sip.conftest import on_both

RELEASED = Path(__file__).with_name("released")
BLOCKING = re.compile(r"\b(AGI|Answer|ChanSpy|Dial|Playback|Read|VoiceMail|Wait)\(|Gosub(If)?\(.*(callwheel,|ARG4)")


def steps(dialplan):
    """The application at each context, extension and priority."""
    found = {}
    for line in dialplan.splitlines():
        if line.startswith("["):
            context = line.strip("[]")
        elif first := re.match(r"exten => ([^,]+),(\d+)[^,]*,(.*)", line):
            extension, priority = first[1], int(first[2])
            found[context, extension, priority] = first[3]
        elif line.startswith(" same"):
            priority += 1
            found[context, extension, priority] = line.partition(",")[2]
    return found


def generated(routers, elected):
    wiring = Wiring("lab", routers, "user", "secret", [], dict(Codes()), elected=elected)
    return steps(render(wiring, {})[EXTENSIONS])


def test_no_priority_number_depends_on_the_routers_or_the_store():
    assert generated(["a:1"], False).keys() == generated(["a:1", "b:1", "c:1"], True).keys()


def test_the_steps_in_which_a_call_can_stay_keep_their_numbers():
    """A later version may add to this list, and must go on correctly from the step after each of these."""
    blocking = {place for place, step in generated(["a:1"], False).items() if BLOCKING.search(step)}
    assert {priority for context, _, priority in blocking if context == "callwheel"} == {
        *(201, 306, 401, 404, 700, 702, 902)
    }
    assert blocking >= {
        *(("callwheel-connect", "s", priority) for priority in (3, 6, 16)),
        ("callwheel-leg", "_to-.", 8),
        ("callwheel-leg", "_to-.", 102),
        ("callwheel-trunk", "_[+0-9]!", 7),
        ("callwheel-trunk", "_[+0-9]!", 202),
        ("callwheel-callback", "in_line", 2),
        ("callwheel-callback", "_[+0-9].", 1),
    }


@pytest.mark.parametrize("released", ["one-router", "two-routers"])
def test_a_call_in_any_blocking_step_of_the_released_dialplan_finds_the_right_next_step(released):
    old, new = steps((RELEASED / f"{released}.conf").read_text()), generated(["a:1"], False)
    for (context, extension, priority), step in old.items():
        if BLOCKING.search(step) and context not in ("callwheel-directory", "callwheel-freepbx"):
            following = context, extension, priority + 1
            if context == "callwheel":
                assert new[following] == "Goto(upgraded)"
            elif context == "callwheel-menu" and "AGI(" in step:
                assert new[following] == "Goto(T,1)" or new[following].endswith("?router)")
            elif context != "callwheel-connect":
                assert new[following] == old[following]


async def reload_with(site, dialplan):
    (site.stage.folder / "pbx/etc" / EXTENSIONS).write_text(dialplan)
    assert "reloaded" in await site.stage.console.command("dialplan reload")


def current(site, **changes):
    pbx = load(site.stage.file).pbx("lab")
    return render(replace(pbx.wiring, **changes), pbx.directory)[EXTENSIONS]


def earlier(site, which):
    if which == "on PostgreSQL":
        return current(site, elected=True, routers=[str(site.stage.layout.agi)] * 2)
    return (RELEASED / f"{which}.conf").read_text().replace("AGI_ADDRESS", str(site.stage.layout.agi))


@on_both
@pytest.mark.parametrize(
    "which", ["one-router", pytest.param("two-routers", marks=pytest.mark.thorough), "on PostgreSQL"]
)
async def test_talking_ringing_and_waiting_calls_go_on_after_a_reload(start, which):
    site = await start("ab", ring="1m", cooldown="1m")
    await reload_with(site, earlier(site, which))
    await site.do("b does not answer; alice dials; bob dials; carol dials; expect carol to wait")
    await reload_with(site, current(site))
    site.line("b").drop("17")
    await site.do("expect b to be cooldown; expect bob to wait; a hangs up; expect bob to talk to a")
    await until(lambda: site.call_of("alice").ended, "alice to be hung up")
    await site.do("a hangs up; expect carol to talk to a; carol hangs up")
    assert [len(site.call_of(name).rings) for name in ("alice", "bob", "carol")] == [1, 2, 1]
    assert [(await site.ended(name))["agent"] for name in ("alice", "bob", "carol")] == ["a"] * 3


@on_both
async def test_calls_in_the_released_fallback_go_on_after_the_upgrade(start):
    site = await start("a")
    await reload_with(site, earlier(site, "one-router"))
    await site.do("the router dies; alice dials; bob dials; expect bob to wait")
    await reload_with(site, current(site))
    await site.do("a hangs up; expect bob to talk to a")
    assert site.call_of("alice").ended
    assert len(site.call_of("alice").rings) == 1
