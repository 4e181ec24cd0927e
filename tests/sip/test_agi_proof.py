"""Only Asterisk itself may use the AGI port, and nothing that it writes or is given holds a secret for that."""

import asyncio
import time

from callwheel.lab.processes import until
from tests.adapters.test_agi import HEADERS
from tests.program.command import callwheel
from tests.sip.conftest import NUMBER, on_both

KEY = "CALLWHEEL_AGI_KEY"


async def pretend(site, script, *arguments, channel="1.1", says="guess"):
    """Another account on the PBX's machine plays Asterisk's part. Returns the commands that it is given."""
    common = HEADERS.decode().partition("agi_arg_1")[0].replace(": route", f": {script}").replace("1.1", channel)
    own = "".join(f"agi_arg_{number}: {argument}\n" for number, argument in enumerate(["lab", *arguments], 1))
    reader, writer = await asyncio.open_connection(*site.stage.layout.agi)
    writer.write(f"{common}{own}\n".encode())
    commands = []
    while line := await asyncio.wait_for(reader.readline(), 15):
        commands.append(line.decode())
        writer.write(f"200 result=1 ({says})\n".encode())
    writer.close()
    return commands


@on_both
async def test_a_local_account_cannot_pass_for_a_phone_or_a_caller(start):
    schedules = {"schedules": {"office": {"weekly": {"mon-sun": "00:00-24:00"}, "digit": "1"}}}
    site = await start("ab", top=schedules, hours="office")
    await site.do("alice dials; expect alice to talk to a")
    live = (await until(lambda: site.stage.history("SELECT uniqueid FROM calls"), "the call's record"))[0][0]
    logged_key = await site.stage.console.read(KEY)  # As Asterisk's verbose log shows it.

    commands = await pretend(site, "menu", "hours", "PJSIP/101", "1")
    commands += await pretend(site, "menu", "hours", "PJSIP/101", "1", channel=live, says=logged_key)
    for script in ("directory", "journal"):
        commands += await pretend(site, script, channel=live, says=logged_key)
    now = time.time()
    commands += await pretend(site, "route", f"1.1~{now}~0~{NUMBER}~~||0|", "", now, 0, "1.1")
    assert [one["open"] for one in (await site.stage.ask("status"))["schedules"]] == [True]
    assert {command.split('"')[0] for command in commands} == {"GET VARIABLE "}
    assert "it is not the Asterisk" in site.stage.router.log.read_text()

    await site.do("bob dials; expect bob to talk to b; bob hangs up")
    site.phones.dial("*581", agent="b")

    async def closed():
        return not (await site.stage.ask("status"))["schedules"][0]["open"]

    await until(closed, "a real phone to close the schedule")


async def test_calls_are_routed_after_asterisk_has_forgotten_its_global_variables(start):
    site = await start()
    await site.stage.console.ask("Setvar", Variable=KEY, Value="")
    await site.do("alice dials; expect alice to talk to a")
    assert not site.call_of("alice").hunted
    await until(lambda: site.stage.console.read(KEY), "the key to be set again")


def test_a_remote_routers_dialplan_holds_nothing_that_comes_of_a_secret(tmp_path):
    def dialplan(secret):
        (tmp_path / "callwheel.yaml").write_text(
            f"listen: {{agi: '192.0.2.10:4573'}}\npbx: {{main: {{ami: '192.0.2.20:5038', secret: {secret}}}}}\n"
            "agents: {}\ngroups: {}\nflows: {}\n"
        )
        assert callwheel("asterisk-conf", "--out", "etc", cwd=tmp_path).returncode == 0
        return (tmp_path / "etc/callwheel_extensions.conf").read_text()

    assert dialplan("one") == dialplan("another")
