"""A PBX with no Asterisk: it replays one call's AGI request and AMI events, as Asterisk 22 words them, at any rate."""

import asyncio
import re
import time
from collections.abc import Callable
from itertools import count
from typing import cast

from callwheel.config.values import Address

STAGE = 0.1
"""Between ring, answer and hang-up: long enough for each to be written to the store by itself, as in life."""

REQUEST = (
    "agi_network: yes\nagi_network_script: {script}\nagi_request: agi://router/{script}\n"
    "agi_channel: PJSIP/trunk-{n:08x}\n"
    "agi_language: en\nagi_type: PJSIP\nagi_uniqueid: {id}\nagi_version: 22.10.0\nagi_callerid: {caller}\n"
    "agi_calleridname: unknown\nagi_callingpres: 0\nagi_callingani2: 0\nagi_callington: 0\nagi_callingtns: 0\n"
    "agi_dnid: 02079460000\nagi_rdnis: unknown\nagi_context: callwheel\nagi_extension: s\nagi_priority: 3\n"
    "agi_enhanced: 0.0\nagi_accountcode: \nagi_threadid: 140000000000000\nagi_arg_1: main\nagi_arg_2: {call}||0|\n"
    "agi_arg_3: \nagi_arg_4: {now}\nagi_arg_5: 0\nagi_arg_6: {id}\n\n"
)
SNAPSHOT = (
    "Channel: {channel}|ChannelState: 6|ChannelStateDesc: Up|CallerIDNum: {caller}|CallerIDName: <unknown>|"
    "ConnectedLineNum: <unknown>|ConnectedLineName: <unknown>|Language: en|AccountCode: |Context: callwheel|Exten: s|"
    "Priority: 10|Uniqueid: {unique}|Linkedid: {id}"
)
BRIDGE = (
    "BridgeUniqueid: 5a0c1f0e-0000-4000-8000-000000000000|BridgeType: basic|BridgeTechnology: simple_bridge|"
    "BridgeCreator: <unknown>|BridgeName: <unknown>|BridgeVideoSourceMode: none|BridgeNumChannels"
)
CALLER = SNAPSHOT.replace("{channel}", "PJSIP/trunk-{n:08x}").replace("{unique}", "{id}")
AGENT = SNAPSHOT.replace("{channel}", "PJSIP/{agent}-{n:08x}").replace("{unique}", "{id}1")
DIAL = f"{CALLER}|Dest{AGENT.replace('|', '|Dest')}"


def events(*listed: str) -> str:
    return "".join(f"Event: {one.replace('|', '|Privilege: call,all|', 1)}||" for one in listed).replace("|", "\r\n")


RINGS = events(
    "DeviceStateChange|Device: PJSIP/trunk|State: INUSE",
    f"UserEvent|{CALLER}|UserEvent: callwheel|Claim: {{claim}}",
    f"DialBegin|{DIAL}|DialString: {{agent}}/sip:{{agent}}@192.0.2.50",
    "DeviceStateChange|Device: PJSIP/{agent}|State: RINGING",
)
ANSWERS = events(
    "DeviceStateChange|Device: PJSIP/{agent}|State: INUSE",
    f"DialEnd|{DIAL}|DialStatus: ANSWER",
    f"BridgeEnter|{BRIDGE}: 1|{AGENT}",
    f"BridgeEnter|{BRIDGE}: 2|{CALLER}",
)
HANGS_UP = events(
    f"HangupRequest|{AGENT}|Cause: 16",
    f"Hangup|{AGENT}|Cause: 16|Cause-txt: Normal Clearing",
    "DeviceStateChange|Device: PJSIP/{agent}|State: NOT_INUSE",
    f"Hangup|{CALLER}|Cause: 16|Cause-txt: Normal Clearing",
)
PROBED = events(
    *(
        one.format(n=0, id="probe", caller="", agent="probe")
        for one in (
            f"UserEvent|{CALLER}|UserEvent: callwheel",
            f"DialBegin|{DIAL}|DialString: probe",
            f"DialEnd|{DIAL}|DialStatus: BUSY",
            f"Hangup|{CALLER}",
        )
    )
)
ANSWER = re.compile(r'"ARRAY\((.*)\)" "(.*)"')


class Manager(asyncio.Protocol):
    def __init__(self, pbx: "StandIn") -> None:
        self._pbx = pbx
        self._rest = ""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(b"Asterisk Call Manager/11.0.0\r\n")

    def data_received(self, data: bytes) -> None:
        *actions, self._rest = (self._rest + data.decode()).split("\r\n\r\n")
        replies = [self._reply(dict(re.findall(r"(\w+): ([^\r]*)", action))) for action in actions]
        self._transport.write("".join(replies).encode())

    def _reply(self, action: dict[str, str]) -> str:
        if "ActionID" not in action:
            return "Response: Success\r\nMessage: Variable Set\r\n\r\n"
        done, verb = f"Response: Success\r\nActionID: {action['ActionID']}\r\n", action["Action"]
        if verb == "Login" and action["Events"] == "off":  # The login that writes queue_log.
            return f"{done}\r\n"
        if verb == "Login":
            self._pbx.manager = self._transport
        if verb == "Ping":
            return f"{done}Timestamp: {time.time()}\r\n\r\n"
        if action.get("Exten") == "journal":  # It runs no dialplan, and so keeps no journal.
            return f"Response: Error\r\nActionID: {action['ActionID']}\r\nMessage: Extension does not exist.\r\n\r\n"
        if verb == "Getvar":
            return f"{done}Value: NOT_INUSE\r\n\r\n"
        if verb == "Status":
            return f"{done}EventList: start\r\n\r\nEvent: StatusComplete\r\n{done}EventList: Complete\r\n\r\n"
        if verb == "Setvar" and action["Variable"].startswith("DEVICE_STATE"):
            return f"{done}\r\n" + events(
                f"DeviceStateChange|Device: {action['Variable'][13:-1]}|State: {action['Value']}"
            )
        if verb == "Setvar":
            self._pbx.variables[action["Variable"]] = action["Value"]
        if action.get("Exten") == "s":
            self._pbx.tasks.add(asyncio.create_task(self._pbx.take_directory()))
        return f"{done}\r\n" + {"Login": events("FullyBooted|Uptime: 100")}.get(
            verb, PROBED * (action.get("Exten") == "probe")
        )


class Asker(asyncio.Protocol):
    def __init__(self, request: str, variables: dict[str, str], answered: Callable[[bytes], None]) -> None:
        self._request, self._variables, self._answered = request, variables, answered

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(self._request.encode())

    def data_received(self, data: bytes) -> None:
        if data.startswith(b"GET VARIABLE"):
            name = data.decode().split('"')[1]
            self._transport.write(f"200 result=1 ({self._variables.get(name, '')})\n".encode())
        else:
            self._transport.write(b"200 result=1\n")
            self._answered(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._answered(b"")


class StandIn:
    manager: asyncio.Transport

    def __init__(self, router: Address) -> None:
        self._router = router
        self._serial = count(1)
        self.variables: dict[str, str] = {}
        self.tasks: set[asyncio.Task[None]] = set()

    def send(self, text: str) -> None:
        self.manager.write(text.encode())

    async def take_directory(self) -> None:
        request = REQUEST.format(script="directory", n=0, id=0, caller="", call="", now=0)
        await asyncio.get_running_loop().create_connection(
            lambda: Asker(request, self.variables, lambda _: None), *self._router
        )

    async def call(self) -> float:
        """Returns how long the router took to answer. An agent's id must be their number."""
        loop, n, began = asyncio.get_running_loop(), next(self._serial), time.time()
        facts = {"n": n, "id": f"{began:.0f}.{n}0", "caller": f"0{113 + n // 1000 % 6}4960{n % 1000:03}", "now": began}
        facts["call"] = f"{facts['id']}~{began}~0~02079460000@~~"
        answer: asyncio.Future[bytes] = loop.create_future()
        asker = Asker(
            REQUEST.format(script="route", **facts),
            self.variables,
            lambda said: None if answer.done() else answer.set_result(said),
        )
        await loop.create_connection(lambda: asker, *self._router)
        if not (found := ANSWER.search((await answer).decode())):
            raise RuntimeError("the router turned a call away")
        took, said = time.time() - began, dict(zip(found[1].split(","), found[2].split(","), strict=True))
        facts["agent"] = agent = said["CALLWHEEL_AGENT"]
        facts["claim"] = f"{facts['call']}|{said['CALLWHEEL_TICKET']}|1|{agent}"
        for stage in (RINGS, ANSWERS):
            self.send(stage.format_map(facts))
            await asyncio.sleep(STAGE)
        self.send(HANGS_UP.format_map(facts))
        return took
