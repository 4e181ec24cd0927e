"""The fallback's opening hours. Asterisk runs with TZ set to a zone that is neither the machine's nor the site's."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from asterisk_conf.opening_times import week_of
from callwheel.lab.processes import until
from tests.faketime import FakeClock
from tests.sip.conftest import always_on_both, on_both

SITES_ZONE = "America/Chicago"
ALL_WEEK = {"weekly": {"mon-sun": "00:00-24:00"}}
DAY = 86400


def local_time(**later):
    return datetime.fromtimestamp(time.time() + timedelta(**later).total_seconds(), ZoneInfo(SITES_ZONE))


def schedules_for_now():
    """Only `by_date` and `about_now` are open. Two hours either side allow for a change of the clocks."""
    these_days = f"{local_time(days=-1).date()}..{local_time(days=1).date()}"
    about_now = f"{local_time(hours=-2):%H:%M}-{local_time(hours=2):%H:%M}"
    later = {"weekly": {"mon-sun": f"{local_time(hours=2):%H:%M}-{local_time(hours=-2):%H:%M}"}}
    return {
        "closed_by_date": ALL_WEEK | {"dates": {these_days: "closed"}},
        "by_date": later | {"dates": {these_days: about_now}},
        "about_now": {"weekly": {"mon-sun": about_now}},
        "later": later,
    }


def site_with(schedules):
    """Each schedule has a flow of its name. `by_group` is kept to the first schedule by its group alone."""
    flows = {name: {"groups": ["team"], "hours": name} for name in schedules} | {"by_group": {"groups": ["shift"]}}
    groups = {"team": {"agents": ["a"]}, "shift": {"agents": ["a"], "hours": next(iter(schedules))}}
    return {"timezone": SITES_ZONE, "schedules": schedules, "groups": groups, "flows": flows}


async def in_auckland(lab, _stack):
    lab.pbx.command = ["env", "TZ=Pacific/Auckland", *lab.pbx.command]


async def is_open(site, flow):
    call = site.phones.dial(f"flow-{flow}", "07700900001")
    await until(lambda: call.result or (call.hunted and site.talk_of(call)), f"the fallback to decide for {flow}")
    await call.hang_up()
    await until(lambda: not site.phones.lines, "the call to end")
    assert call.result in (None, "closed")
    return call.result is None


async def open_flows(site):
    return {flow for flow in site.stage.rehearsal.data["flows"] if await is_open(site, flow)}


@always_on_both
async def test_hours_and_dates_are_kept_by_the_routers_lists_and_by_the_generated_file(start):
    site = await start("a", top=site_with(schedules_for_now()), prepare=in_auckland)
    await site.stage.router.stop()
    assert await open_flows(site) == {"by_date", "about_now"}
    await site.stage.console.command("database deltree callwheel")
    assert await open_flows(site) == {"by_date", "about_now"}


async def test_a_public_holiday_is_kept(start, tmp_path):
    """Not on Asterisk 16, whose own C library is too old for libfaketime."""
    year = local_time(days=7).year
    clock = FakeClock(tmp_path, "pbx")
    clock.set(datetime(year, 12, 25, 11, tzinfo=ZoneInfo(SITES_ZONE)).timestamp() - time.time())

    async def at_christmas(lab, stack):
        await in_auckland(lab, stack)
        clock.control(lab.pbx)

    schedules = {"office": ALL_WEEK | {"holidays": "US"}, "emergencies": ALL_WEEK}
    site = await start("a", top=site_with(schedules), prepare=at_christmas)
    await site.stage.router.stop()
    assert await open_flows(site) == {"emergencies"}


@on_both
async def test_past_the_published_year_the_weekly_hours_hold_until_the_router_publishes_more(start, tmp_path):
    routers_clock = FakeClock(tmp_path)
    routers_clock.set(-400 * DAY)

    async def long_ago(lab, stack):
        await in_auckland(lab, stack)
        routers_clock.control(lab.router)

    site = await start("a", top=site_with(schedules_for_now()), prepare=long_ago)
    await site.stage.router.stop()
    assert await open_flows(site) == {"closed_by_date", "by_group", "about_now"}

    async def published():
        edition = await site.stage.console.command("database get callwheel edition")
        key = f"{edition.removeprefix('Value: ')[0]}/open/later/{week_of(time.time())}"
        return "Value" in await site.stage.console.command(f"database get callwheel {key}")

    await site.stage.start_router()
    assert not await published()
    routers_clock.set(-300 * DAY)
    await until(published, "the router to notice that the weeks have passed")
    await site.stage.router.stop()
    assert await open_flows(site) == {"by_date", "about_now"}


@on_both
async def test_an_override_is_kept_until_its_end_and_no_longer(start):
    never = {"weekly": {"mon-sun": "closed"}}
    schedules = {"paused": ALL_WEEK, "extra": never, "shut": ALL_WEEK, "usual": ALL_WEEK}
    site = await start("a", top=site_with(schedules), prepare=in_auckland)
    await site.stage.ask("override", schedule="shut", is_open=False)
    await site.stage.ask("override", schedule="extra", is_open=True, lasting="6s")
    await site.stage.ask("override", schedule="paused", is_open=False, lasting="6s")
    ended_by = time.time() + 6 + 1  # The fallback counts in whole seconds.
    await site.stage.router.stop()
    assert [await is_open(site, flow) for flow in ("paused", "by_group", "extra")] == [False, False, True]
    await until(lambda: time.time() > ended_by, "the overrides to end")
    assert await open_flows(site) == {"paused", "by_group", "usual"}


async def test_an_override_that_closes_does_not_strand_a_caller_who_was_already_waiting(start, monkeypatch):
    monkeypatch.setattr("asterisk_conf.channel.GRACE", 0)
    site = await start("a", top=site_with({"day": ALL_WEEK}), prepare=in_auckland)
    await site.do("a is busy; alice dials by_group; expect alice to wait")
    await site.stage.ask("override", schedule="day", is_open=False)
    await site.do("the router dies; bob dials by_group; expect bob to get closed")
    await site.do("a hangs up; expect alice to talk to a")
