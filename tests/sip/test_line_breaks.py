"""Callers whose name or number holds line breaks, as a broken trunk or a look-up in the dialplan can give them."""

from urllib.parse import quote

from ami_bridge.framing import unescape_name
from callwheel.lab.processes import until
from tests.sip.conftest import NUMBER, on_both

ODD_CALLER = """
[from-trunk](+)
exten => _55X,1,Set(CALLERID(name)=${URIDECODE(${ODD_NAME})})
 same => n,Set(CALLERID(num)=${URIDECODE(${ODD_NUMBER})})
 same => n,GotoIf($[${EXTEN} = 556]?elsewhere)
 same => n,Gosub(callwheel,s,1(main))
 same => n,Hangup()
 same => n(elsewhere),Set(CONNECTEDLINE(name,i)=${CALLERID(name)})
 same => n,Answer()
 same => n,Wait(60)
"""


async def dial_as(site, name, number, dialled="555"):
    await site.stage.console.ask("Setvar", Variable="ODD_NAME", Value=quote(name))
    await site.stage.console.ask("Setvar", Variable="ODD_NUMBER", Value=quote(number))
    return site.phones.dial(dialled, "07700900001")


@on_both
async def test_the_router_connects_and_records_a_caller_with_line_breaks(start):
    site = await start("a", dialplan=ODD_CALLER)
    callers = [
        ("Ann\n\nLee", "07700900001"),
        ("Ann\r\n\r\nLee", "0770\r\n\r\n0900002"),
        ("Ann\nagi_callerid: 07700900999\nagi_uniqueid: 1.1", "07700900003"),
    ]
    query = "SELECT caller_name, result FROM calls WHERE result IS NOT NULL ORDER BY arrived_at"
    for count, (name, number) in enumerate(callers, 1):
        call = await dial_as(site, name, number)
        await site.stage.until_state("a", "talking")
        assert site.line("a").shown[0] == name.replace("\r", " ").replace("\n", " ")
        await call.hang_up()
        await until(lambda count=count: len(site.stage.history(query)) == count, "the record")
    assert site.stage.history(query) == [(ring.shown[0], "answered") for ring in site.phones.rings]


@on_both
async def test_such_a_caller_elsewhere_on_the_pbx_forges_no_event_and_keeps_no_router_out(start):
    site = await start("a", dialplan=ODD_CALLER)
    busy = "1\r\n\r\nEvent: DeviceStateChange\r\nDevice: PJSIP/101\r\nState: INUSE\r\n\r\n1"
    staying = await dial_as(site, "Ann\r\n\r\nLee", busy, dialled="556")
    await until(lambda: staying.answered, "the call to be answered")
    await site.stage.restart_router()
    await staying.hang_up()
    call = await site.stage.place(NUMBER, "07700900002")
    assert ([ring.agent for ring in call.rings], call.hunted) == (["a"], [])


@on_both
async def test_with_no_router_such_a_caller_is_connected_and_noted_by_their_name(start):
    site = await start("a", dialplan=ODD_CALLER)
    await site.stage.router.stop()
    await dial_as(site, "Karen\r\n\r\nO'Brien", "07700900002")
    await until(lambda: site.phones.rings and site.phones.rings[0].answered, "the fallback to connect the caller")
    assert unescape_name(site.line("a").shown[0]) == "Karen    O'Brien"
    assert "07700900002,Karen    O'Brien" in await site.stage.console.command("database show")


async def test_a_returning_router_reads_the_name_from_ami_without_its_escapes(start):
    site = await start("a", dialplan=ODD_CALLER)
    site.set_habit("a", answer_after=None)
    await site.stage.router.stop()
    await dial_as(site, "Karen\nO'Brien?", "07700900002")
    await until(lambda: site.phones.rings, "the fallback to ring")
    await site.stage.start_router()
    query = "SELECT caller_name FROM calls"
    assert await until(lambda: site.stage.history(query), "the record") == [("Karen O'Brien?",)]
