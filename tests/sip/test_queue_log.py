"""Each entry reaches queue_log once, and routing never waits for it. Asterisk logs to a real database here."""

import random
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from ami_bridge.queue_log import BOOKMARK
from callwheel.lab.processes import until
from callwheel.news.queue_log_writer import BATCH_ABOVE
from tests.proxy import Proxy
from tests.sip.conftest import NUMBER, on_both
from tests.sip.test_cluster import cluster  # noqa: F401

ANSWERED = ["ENTERQUEUE", "CONNECT", "COMPLETECALLER"]
CALLER = "07700900001"


class Realtime:
    """queue_log in a SQLite database, for which Asterisk waits as long as it is locked."""

    def __init__(self, folder):
        self.path = folder / "queue_log.db"

    async def prepare(self, lab, _stack=None):
        self.run("CREATE TABLE queue_log (time, callid, queuename, agent, event, data)")
        self.run("PRAGMA journal_mode = WAL")  # So that the test can read it while it is locked.
        lab.add_to_pbx(
            {
                "modules.conf": "preload = res_config_sqlite3.so\n",
                "res_config_sqlite3.conf": f"[log]\ndbfile = {self.path}\nbatch = 0\nbusy_timeout = 120000\n",
                "extconfig.conf": "[settings]\nqueue_log = sqlite3,log\n",
            }
        )

    def run(self, query):
        with closing(sqlite3.connect(self.path, timeout=30)) as database:
            return database.execute(query).fetchall()

    def entries(self):
        """In the order in which Asterisk was given them."""
        return self.run("SELECT callid, event, data FROM queue_log WHERE event != 'QUEUESTART' ORDER BY time")

    def events(self):
        return [event for _, event, _ in self.entries()]


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, timeout=30)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
def realtime(tmp_path):
    return Realtime(tmp_path)


async def talk(site, caller=CALLER, lasting="0s"):
    call = await site.stage.place(NUMBER, caller)
    await until(lambda: call.rings and call.rings[-1].answered, "an agent to answer")
    await site.stage.until_state(call.rings[-1].agent, "talking")
    await site.do(f"wait {lasting}")
    await call.hang_up()
    assert (await site.ended(call))["result"] == "answered"
    assert not call.hunted


async def until_all_sent(site):
    await site.stage.ask("flush")
    await until(lambda: not site.stage.history("SELECT 1 FROM queue_log_backlog"), "the backlog to be empty", 30)


async def until_warned(site, words):
    async def warned():
        return words in str((await site.stage.ask("status"))["warnings"])

    await until(warned, f"status to say {words}")


async def until_bookmark(console, serial):
    async def reached():
        return (await console.read(BOOKMARK)).endswith(f":{serial}")

    await until(reached, f"Asterisk to be given entry {serial}")


@on_both
async def test_a_locked_database_holds_up_no_call_and_a_killed_router_loses_no_entry(start, realtime):
    async def prepare(lab, _stack):
        await realtime.prepare(lab)
        lab.add_to_pbx({"manager.conf": "[general](+)\nallowmultiplelogin = no\n"})  # Our user has its own setting.

    site = await start(prepare=prepare)
    with locked(realtime.path):
        for lasting in ("2s", "0s", "0s", "0s"):  # The first is longer than the routing link may be silent.
            await talk(site, lasting=lasting)
        assert "out of step" not in site.stage.router.log.read_text()
        await until_warned(site, "12 entries wait: Asterisk is slow to write them")
        await site.stage.restart_router(signal.SIGKILL)
        await until_bookmark(site.stage.console, 2)  # While the dead router's login still waits with the first.
        await talk(site, "07700900002")
        await site.stage.ask("erase", erased="07700900002")
        assert "7700900" not in str(site.stage.history("SELECT * FROM queue_log_backlog"))
        assert realtime.entries() == []
    await until_all_sent(site)
    await until(lambda: len(realtime.entries()) >= 15, "the dead router's entry")
    assert realtime.events() == ANSWERED * 5
    entered = [data for _, event, data in realtime.entries() if event == "ENTERQUEUE"]
    assert entered == [f"|{CALLER}|1"] * 4 + ["||1"]
    assert (await site.stage.ask("status"))["warnings"] == []


async def test_entries_outlast_a_cut_link_and_a_killed_asterisk(start, realtime):
    async def prepare(lab, stack):
        await realtime.prepare(lab)
        lab.proxy = await stack.enter_async_context(Proxy(lab))

    site = await start(prepare=prepare)
    lab, proxy = site.stage, site.stage.proxy

    with locked(realtime.path):  # Asterisk has the entry, and its reply is lost.
        await lab.ask("switch", agent="a", on=False, reason="cut")
        await until_bookmark(lab.console, 1)
        proxy.cut()
    await until(realtime.entries, "the first entry")
    proxy.mend()
    await lab.until_ready()
    await lab.ask("switch", agent="a", on=True)
    await until_all_sent(site)

    proxy.stall()  # The entry itself is lost on its way.
    await lab.ask("switch", agent="b", on=False, reason="stalled")
    proxy.cut()
    proxy.mend()
    await lab.until_ready()
    await until_all_sent(site)

    with locked(realtime.path):  # Asterisk has the entry, and dies before it has written it.
        await lab.ask("switch", agent="c", on=False, reason="killed")
        await until_bookmark(lab.console, 4)
        await lab.pbx.stop()
    await lab.start_pbx()
    await lab.until_ready()
    await until_all_sent(site)
    assert [data for _, _, data in realtime.entries()] == ["cut", "", "stalled", "killed"]


async def test_no_entry_is_sent_before_the_store_has_it(start):
    site = await start()
    with locked(site.stage.folder / "callwheel.db"):
        await site.do("alice dials; expect a to be talking")
        await until_warned(site, "2 entries wait: the store has to save them first")
        assert site.queue_log() == []
    await until_all_sent(site)
    assert [line[3] for line in site.queue_log()] == ANSWERED[:2]


async def test_entries_wait_for_app_queue(start):
    async def without(lab, _stack):
        modules = lab.folder / "pbx/etc/modules.conf"
        modules.write_text(modules.read_text().replace("load = app_queue.so", ""))

    site = await start(prepare=without)
    await talk(site)
    await until_warned(site, "3 entries wait: is app_queue.so loaded?")
    await site.stage.router.stop(signal.SIGTERM)
    assert await site.stage.console.read(BOOKMARK) == ""
    await site.stage.pbx.stop()
    site.stage.add_to_pbx({"modules.conf": "load = app_queue.so\n"})
    await site.stage.start_pbx()
    await site.stage.start_router()
    await until_all_sent(site)
    assert [line[3] for line in site.queue_log()] == ANSWERED


@pytest.mark.parametrize(
    ("kills", "count"), [(3, 3000), (0, BATCH_ABOVE + 1000), pytest.param(20, BATCH_ABOVE, marks=pytest.mark.thorough)]
)
async def test_a_backlog_is_sent_once_and_in_order_though_the_router_is_killed_meanwhile(start, kills, count):
    site, chance = await start("a"), random.Random(kills)
    await site.stage.router.stop(signal.SIGTERM)
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        query = "INSERT INTO queue_log_backlog VALUES ('lab', ?1, 'earlier', '', 'NONE', 'NONE', 'a', 'PAUSEALL', ?1)"
        store.executemany(query, [(serial,) for serial in range(1, count + 1)])
    for _ in range(kills):
        goal = len(site.queue_log()) + chance.randint(1, 50)
        site.stage.router.start()
        await until(lambda goal=goal: len(site.queue_log()) >= goal, "some entries", 60)
        await site.stage.router.stop(signal.SIGKILL)
    assert len(site.queue_log()) < count
    await site.stage.start_router()
    await until_all_sent(site)
    assert [int(line[4]) for line in site.queue_log()] == [*range(1, count + 1)]


async def test_an_entry_that_is_too_long_for_ami_is_cut_and_holds_up_no_other(start):
    site = await start("a")
    await site.stage.router.stop(signal.SIGTERM)
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        query = "INSERT INTO queue_log_backlog VALUES ('removed', ?, 'earlier', '', 'NONE', 'NONE', 'a', 'PAUSEALL', ?)"
        store.executemany(query, [(1, "x" + "é" * 1000), (2, "next")])
    await site.stage.start_router()
    await until_all_sent(site)
    assert [line[4] for line in site.queue_log()] == ["x" + "é" * 449, "next"]


@pytest.mark.thorough
async def test_entries_are_sent_anyway_when_the_store_stays_locked(start):
    site = await start()
    with locked(site.stage.folder / "callwheel.db"):
        await site.do("alice dials; expect a to be talking")
        await until(lambda: len(site.queue_log()) == 2, "the entries", 60)
    await until_all_sent(site)
    await site.stage.restart_router(signal.SIGKILL)
    await site.do("alice hangs up")
    await site.ended("alice")
    await until_all_sent(site)
    assert [line[3] for line in site.queue_log()] == ANSWERED


async def test_a_new_leader_goes_on_with_the_backlog_and_the_old_one_leaves_it(cluster, realtime):  # noqa: F811
    site = await cluster("ab", prepare=realtime.prepare)
    lab = site.stage
    with locked(realtime.path):
        for reason in "123456":
            await lab.ask("switch", agent="a", on=False, reason=reason)
        await until_bookmark(lab.console, 1)
        led = lab.standby.said("leading")
        lab.router.signal(signal.SIGSTOP)
        await lab.until_taken_over(led)
        await until_bookmark(lab.console, 2)
    await until_all_sent(site)
    lab.standby.signal(signal.SIGCONT)  # It still has all six entries, and the reply to the first.
    await lab.until_standing_by()
    await lab.ask("switch", agent="a", on=False, reason="7")
    await until_all_sent(site)
    assert [data for _, _, data in realtime.entries()] == list("1234567")
