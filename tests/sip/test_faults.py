"""AMI, the store and Asterisk itself going wrong under a live router."""

import asyncio
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
import yaml

from callwheel.lab.processes import until
from callwheel.problem import Problem
from tests.proxy import Proxy
from tests.sip.conftest import NUMBER
from tests.sip.test_router import get, run


@pytest.fixture
def proxied(start):
    async def proxied(*names, **options):
        proxies = []

        async def prepare(lab, stack):
            proxies.append(await stack.enter_async_context(Proxy(lab)))

        return await start(*names, prepare=prepare, **options), proxies[0]

    return proxied


async def not_ready(site, why):
    async def explained():
        status, text = await get(site, "/readyz")
        return status == 503 and why in text

    await until(explained, f"/readyz to say {why!r}", 30)


@pytest.mark.parametrize(("fault", "why"), [("cut", "AMI connection"), ("stall", "AMI has been silent")])
async def test_without_ami_new_calls_are_hunted_and_waiting_ones_keep_their_turn(proxied, fault, why):
    site, proxy = await proxied("a")
    await site.do("alice dials; bob dials; carol dials")
    getattr(proxy, fault)()
    await not_ready(site, why)
    assert why in (await site.stage.ask("status"))["pbx"][0]["trouble"]
    await site.call_of("alice").hang_up()
    newcomer = await site.stage.place(NUMBER, "07700900009")
    await until(lambda: newcomer.rings, "the hunt to ring a")
    await until(lambda: newcomer.hunted, "the hunt to say so")
    proxy.mend()
    await site.stage.until_ready()
    await site.do("expect 2 waiting; a hangs up; expect bob to talk to a; a hangs up; expect carol to talk to a")


async def test_a_switch_made_on_either_side_while_ami_is_down_holds(proxied):
    site, proxy = await proxied()
    proxy.cut()
    await not_ready(site, "AMI")
    await site.stage.ask("switch", agent="a", on=False)
    await site.stage.console.ask("Setvar", Variable="DEVICE_STATE(Custom:callwheel-b)", Value="UNAVAILABLE")
    proxy.mend()
    await site.stage.until_ready()
    assert await site.stage.states("abc") == {"a": "off", "b": "off", "c": "free"}
    assert await site.stage.console.read("DEVICE_STATE(Custom:callwheel-a)") == "UNAVAILABLE"


async def test_a_switch_that_a_killed_asterisk_forgot_holds(start):
    site = await start()
    await site.do("a is OFF")
    await site.stage.pbx.stop()
    await site.stage.router.stop(signal.SIGTERM)
    with closing(sqlite3.connect(site.stage.folder / "pbx/db/astdb.sqlite3")) as astdb, astdb:
        astdb.execute("REPLACE INTO astdb VALUES ('/CustomDevstate/callwheel-a', 'NOT_INUSE')")
    await site.stage.start_pbx()
    await site.stage.start_router()
    assert await site.stage.states("a") == {"a": "off"}


@pytest.mark.parametrize("lost", [rb"Event: Hangup", rb"State: NOT_INUSE", rb"Event: (?!Status)"])
async def test_reconciling_makes_up_for_lost_events(proxied, lost):
    site, proxy = await proxied("a")
    await site.do("alice dials; bob dials")
    dropped = []
    proxy.rewrite = lambda message: dropped.append(message) or b"" if re.search(lost, message) else message
    await site.call_of("alice").hang_up()
    await until(lambda: site.call_of("bob").rings, "the agent to be freed", 30)
    assert dropped
    assert (await site.ended("alice"))["result"] == "answered"


@pytest.mark.parametrize("how", ["refused", "cut short"])
async def test_a_list_that_fails_is_explained_and_tried_again(proxied, how):
    site, proxy = await proxied("a")
    await site.do("alice dials")

    def spoil(message):
        if b"Channel status will follow" in message and how == "refused":
            return message.replace(b"Success", b"Error").replace(b"Channel status will follow", b"Permission denied")
        if b"Event: Status\r" in message and how == "cut short":
            proxy.cut()
            proxy.mend()
        return message

    proxy.rewrite = spoil
    proxy.cut()
    proxy.mend()
    await not_ready(site, "Status: Permission denied" if how == "refused" else "closed the AMI connection")
    assert await site.stage.states("a") == {"a": "talking"}
    proxy.rewrite = bytes
    await site.stage.until_ready()
    assert await site.stage.states("a") == {"a": "talking"}


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("read = call,", "read = ", "no DeviceStateChange events"),
        (",user,", ",", "no UserEvent events"),
        ("DeviceStateChange|", "", "no DeviceStateChange events"),
        ("|Hangup|", "|", "no Hangup events"),
        ("write = agent,call,reporting,", "write = ", "Setvar: Permission denied"),
    ],
)
async def test_a_missing_right_or_a_filter_is_named_and_calls_are_hunted(start, old, new, named):
    site = await start()
    await site.stage.router.stop()
    included = site.stage.folder / "pbx/etc/callwheel_manager.conf"
    included.write_text(included.read_text().replace(old, new))
    await site.stage.console.command("manager reload")
    site.stage.router.start()
    await until(lambda: named in site.stage.router.log.read_text(), "the cause to be logged")
    assert (await get(site, "/readyz"))[0] == 503
    call = await site.stage.place(NUMBER, "07700900001")
    await until(lambda: call.hunted, "the hunt")


async def test_a_locked_store_delays_no_call_refuses_switches_and_catches_up(start):
    site = await start()
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db", isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        await site.do("5 short calls to main; expect a, b, c, a, b to ring")
        with pytest.raises(Problem, match=r"c was not switched, because .* locked"):
            await site.stage.ask("switch", agent="c", on=False)
        assert "locked" in (await run(site, "status")).stdout
        await site.do("alice dials; expect c to ring; alice hangs up")
    assert not any(call.hunted for call in site.phones.calls.values())
    await site.ended("alice")
    assert len(site.stage.history("SELECT 1 FROM calls WHERE result = 'answered'")) == 6
    await site.do("the router restarts; expect c to be free; expect the mark at c")


async def test_a_full_disk_delays_no_call(start):
    site = await start()
    limit = ["prlimit", f"--pid={site.stage.router.process.pid}"]
    # Past this limit a write fails as on a full disk. The log is still below it.
    subprocess.run([*limit, "--fsize=20000:"], check=True)
    await site.do("3 short calls to main; expect a, b, c to ring")
    refused = await run(site, "agent", "off", "a")
    assert (refused.returncode, refused.stderr[:26]) == (1, "a was not switched, becaus")
    subprocess.run([*limit, "--fsize=unlimited:"], check=True)
    await until(lambda: len(site.stage.history("SELECT 1 FROM calls WHERE result = 'answered'")) == 3, "the history")


async def test_a_malformed_event_in_a_burst_costs_only_itself(proxied):
    site, proxy = await proxied("a")
    proxy.rewrite = lambda message: (
        b"Event: DialEnd\r\n\r\n\xff\xfe\r\n\r\n" + message
        if b"Event:" in message and b"ActionID" not in message
        else message
    )
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db", isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        await site.do("3 short calls to main; expect a to be free")
    log = site.stage.router.log
    assert "AMI message skipped" in log.read_text()
    assert "out of step" not in log.read_text().rpartition("in step with the PBX")[2]
    await site.stage.router.stop()
    log.unlink()  # Its tracebacks are the expected ones.


async def test_a_backup_of_a_running_router_can_take_the_stores_place(start, tmp_path):
    site = await start(sticky="1d")
    await site.do("1 short call to main; alice dials; alice hangs up; expect a, b to ring; c is OFF")
    assert (await run(site, "backup", tmp_path / "copy.db")).returncode == 0
    assert "exists already" in (await run(site, "backup", tmp_path / "copy.db")).stderr
    await site.stage.router.stop(signal.SIGTERM)
    assert (await run(site, "backup", tmp_path / "pbx")).returncode == 0
    (tmp_path / "copy.db").replace(tmp_path / "callwheel.db")
    await site.do("the router returns; expect c to be off; expect the mark at b; alice dials; expect b to ring")


async def test_history_is_kept_until_there_is_a_retention(start):
    site = await start()
    await site.do("1 short call to main; alice dials; alice hangs up")
    await site.stage.router.stop(signal.SIGTERM)
    with closing(sqlite3.connect(site.stage.folder / "callwheel.db")) as store, store:
        store.execute("UPDATE calls SET arrived_at = arrived_at - 1e7, ended_at = ended_at - 1e7 WHERE agent = 'a'")

    def kept():
        return [row[0] for row in site.stage.history("SELECT agent FROM calls UNION ALL SELECT agent FROM offers")]

    await site.do("the router returns")
    assert sorted(kept()) == ["a", "a", "b", "b"]
    site.stage.rehearsal.data["retention"] = "90d"
    site.stage.write_site()
    await site.do("the router restarts")
    await until(lambda: kept() == ["b", "b"], "the old call to go")


async def test_the_agi_port_is_for_the_pbx_alone(start):
    site = await start()
    reader, _writer = await asyncio.open_connection(*site.stage.layout.agi, local_addr=("127.0.0.2", 0))
    assert await reader.read() == b""
    await until(lambda: any(line.get("peer") == "127.0.0.2" for line in site.stage.router_log()), "the warning")


async def test_ami_over_tls(start, tmp_path):
    port = None

    async def with_tls(lab, _stack):
        nonlocal port
        host, port = lab.layout.spare_address()
        subject = ["-subj", "/CN=pbx", "-addext", f"subjectAltName=IP:{host}"]
        files = ["-keyout", tmp_path / "key.pem", "-out", tmp_path / "pbx.pem"]
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files], check=True)
        tls = f"tlsenable = yes\ntlsbindaddr = {host}:{port}\ntlscertfile = {files[3]}\ntlsprivatekey = {files[1]}\n"
        lab.add_to_pbx({"manager.conf": f"[general](+)\n{tls}"})

    site = await start(prepare=with_tls)
    data = yaml.safe_load(site.stage.file.read_text())
    data["pbx"]["lab"] |= {"ami": f"{site.stage.layout.pbx.host}:{port}", "tls": True}
    site.stage.file.write_text(yaml.safe_dump(data))
    await site.stage.ask("reload")
    await not_ready(site, "self-signed certificate")
    data["pbx"]["lab"]["tls_ca"] = "pbx.pem"
    site.stage.file.write_text(yaml.safe_dump(data))
    await site.stage.ask("reload")
    await site.stage.until_ready()
    await site.do("alice dials; expect a to be talking")
    assert not site.call_of("alice").hunted


async def test_a_dialplan_that_stops_reaching_the_router_shows_in_readyz(start):
    site = await start()
    included = site.stage.folder / "pbx/etc/callwheel_extensions.conf"
    included.write_text(included.read_text().replace(",lab,", ",other,").replace(",lab)", ",other)"))
    await site.stage.console.command("dialplan reload")
    assert (await site.stage.place(NUMBER, "07700900001")).rings
    await not_ready(site, "calls cannot reach the router")
