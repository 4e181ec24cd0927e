import asyncio
import signal

from callwheel.lab.processes import until
from tests.program.command import callwheel
from tests.sip.test_while_waiting import CALLBACK, CUSTOMER, ask_for_a_callback, outcome, stands_in


async def backed_up_with_a_callback(start, tmp_path):
    site = await start("a", callback=CALLBACK)
    played = await site.listen()
    await site.do("alice dials")
    await ask_for_a_callback(site, played)
    await stands_in(site)
    await asyncio.to_thread(callwheel, "backup", "copy.db", cwd=tmp_path)
    return site


async def test_a_customer_who_was_reached_after_the_backup_is_not_called_again(start, tmp_path):
    site = await backed_up_with_a_callback(start, tmp_path)
    await site.line("a").hang_up()
    await until(lambda: any(line.answered for line in site.phones.lines_of(CUSTOMER)), "the customer to answer")
    await site.line(CUSTOMER).hang_up()
    assert await outcome(site) == ("reached", 1)

    await site.stage.router.stop(signal.SIGTERM)
    assert (await asyncio.to_thread(callwheel, "restore", "copy.db", cwd=tmp_path)).returncode == 0
    await site.stage.start_router()
    assert (await site.stage.ask("status"))["callbacks"] == []
    assert await outcome(site) == ("reached", 1)
    assert [ring.agent for ring in site.phones.rings].count(CUSTOMER) == 1


async def test_a_restore_without_the_old_store_tells_truly_who_is_still_called(start, tmp_path):
    site = await backed_up_with_a_callback(start, tmp_path)
    await site.stage.router.stop(signal.SIGTERM)
    (tmp_path / "callwheel.db").unlink()
    said = (await asyncio.to_thread(callwheel, "restore", "copy.db", cwd=tmp_path)).stdout
    assert "calls only those who are still in line on the PBX" in said

    await site.stage.start_router()
    await stands_in(site)
    await site.line("a").hang_up()
    await until(lambda: any(line.answered for line in site.phones.lines_of(CUSTOMER)), "the customer to answer")
