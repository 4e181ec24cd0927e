"""The pages in Chromium, while SIP calls go through a real Asterisk."""

import signal

from playwright.async_api import expect

from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER
from tests.web.conftest import PASSWORD
from tests.web.test_access import SITE

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def tile(page, agent):
    return region(page, "Agents").get_by_role("listitem").filter(has_text=agent)


async def go(page, name):
    await page.get_by_role("link", name=name, exact=True).click()


async def test_a_supervisor_follows_calls_switches_an_agent_and_edits_a_group(start, port_of, open_page):
    site = await start(agents={name: {"name": f"Desk {name}"} for name in "abc"}, group={"agents": ["a", "b"]})
    port = await port_of(site.stage)
    await port.add("lead", "supervisor", ["team"], password=PASSWORD)
    site.stage.file.write_text("# Kept.\n" + site.stage.file.read_text())
    page = await open_page(port, "lead")
    await expect(page.get_by_role("img", name="Next: Desk a")).to_be_visible()
    await expect(tile(page, "Desk c")).to_have_count(0)

    await site.do("alice dials; expect alice to talk to a")
    await expect(tile(page, "Desk a")).to_contain_text("Talking")
    await expect(page.get_by_role("img", name="Next: Desk b. Mark: Desk a")).to_be_visible()

    await go(page, "Floor")
    await page.get_by_role("button", name="Switch Desk b OFF").press("Enter")
    await site.do("expect b to be off")
    waiter = await site.stage.place(NUMBER, "07700900001", name=MARKUP)
    assert waiter.rings == []
    shown = (await port.get("waiting"))[0]["caller_name"]
    assert "<b>" in shown
    await expect(region(page, "Waiting")).to_contain_text(shown)
    await go(page, "Wallboard")
    await expect(region(page, "In line")).to_contain_text(shown)
    await expect(region(page, "Waiting").locator("strong")).to_have_text("1")
    await expect(page.locator("main img, main td b")).to_have_count(0)

    await go(page, "Settings")
    await page.get_by_label("Agent to add").select_option("c")
    await page.get_by_role("button", name="Add", exact=True).click()
    await page.get_by_label("Ring for").fill("7")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("7 has no unit")
    await page.get_by_label("Ring for").fill("7s")
    await expect(region(page, "Preview")).to_contain_text("groups.team.agents gains c")
    await page.get_by_role("button", name="Save").click()
    await until(lambda: site.phones.lines_of("c"), "the waiting caller to reach the new member")
    assert site.stage.file.read_text().startswith("# Kept.\n")

    await waiter.hang_up()
    await site.do("alice hangs up")
    await go(page, "Wallboard")
    await expect(region(page, "Answered today").locator("strong")).to_have_text("2")
    await go(page, "Reports")
    await expect(region(page, "Offered").locator("strong")).to_have_text("2")
    await go(page, "Calls")
    await expect(region(page, "Calls")).to_contain_text(shown)
    await region(page, "Calls").get_by_role("link").first.click()
    await expect(page.get_by_role("main")).to_contain_text("team had nobody free: a talking; b OFF.")
    await expect(page.locator("main img")).to_have_count(0)
    await go(page, "Floor")
    await go(page, "Desk b")
    await expect(region(page, "Why these calls")).to_contain_text("Passed over once: OFF")


async def test_an_agent_sees_who_calls_and_the_wall_says_when_it_has_lost_the_router(start, port_of, open_page):
    site = await start("a", agents={"a": {"wrapup": "10m"}}, top={"reasons": {"1": "lunch"}})
    port = await port_of(site.stage)
    await port.add("a", "agent", password=PASSWORD)
    await port.add("wall", "wallboard", password=PASSWORD)
    page, wall = await open_page(port, "a"), await open_page(port, "wall")

    await site.do("07700900123 dials; expect 07700900123 to talk to a; 07700900124 dials")
    await expect(region(page, "Now")).to_contain_text("+447700900123")
    await expect(region(page, "Now")).to_contain_text("+442079460000")
    await expect(region(wall, "In line")).to_contain_text("+442079460000")
    assert "7700900" not in await wall.content()
    await site.do("07700900123 hangs up")
    await expect(region(page, "Today's calls")).to_contain_text("+447700900123")
    await page.get_by_role("button", name="End wrap-up").click()
    await site.do("expect 07700900124 to talk to a; 07700900124 hangs up")
    await page.get_by_role("button", name="OFF · lunch").click()
    await expect(tile(wall, "a")).to_contain_text("OFF · lunch")

    site.stage.router.signal(signal.SIGSTOP)
    await expect(wall.get_by_role("alert")).to_contain_text("Lost the router")
    await site.stage.restart_router(signal.SIGKILL)
    await page.get_by_role("button", name="Switch ON").click()
    await expect(tile(wall, "a")).to_contain_text("Wrap-up")
    await expect(wall.get_by_role("alert")).to_have_count(0)
    await page.get_by_role("button", name="Log out", exact=True).click()
    await expect(page.get_by_label("Password")).to_be_visible()


async def test_an_admin_who_removes_an_agent_is_told_of_their_accounts_and_finds_it_in_the_audit(
    alone, port_of, open_page
):
    port = await port_of(await alone(SITE))
    await port.add("a", "agent", password=PASSWORD)
    await port.add("lead", "supervisor", ["ours"], agent="a")
    leaver, page = await open_page(port, "a"), await open_page(port, "boss", "settings/agents/a")
    page.on("dialog", lambda dialog: dialog.accept())
    await page.get_by_role("button", name="Remove", exact=True).click()
    await expect(page.locator(".toast")).to_contain_text("The supervisor account lead remains")
    await expect(leaver.get_by_label("Password")).to_be_visible()
    await go(page, "Audit")
    await expect(region(page, "Who changed what")).to_contain_text("agents.a is removed, and was {number: 101}.")
