"""One lab in which all the scenes are played at once, while the router runs, stops or starts."""

import asyncio
import json
import signal
import time
from contextlib import asynccontextmanager
from itertools import count

from ami_bridge.link import Link
from asterisk_conf.channel import LAMP, LAMP_STATES, SWITCH, SWITCH_STATES
from asterisk_conf.render import EVENTS
from callwheel.config.document import Document
from callwheel.lab.install import find
from callwheel.lab.lab import Lab
from callwheel.lab.rehearsal import rehearse
from tests.handovers.scene import PATIENCE, Scene
from tests.handovers.table import CALL_BEGUN, HANDS_CHANGED

APART = 0.1
"""Seconds between one scene's steps and the next scene's, so that the PBX never has to do them all at once."""
SPARE = "spare"
"""An agent who takes no calls."""
QUEUE_EVENTS = ("QueueCallerJoin", "QueueCallerLeave", "AgentConnect", "AgentComplete")
ROUTER_MODES = {
    "up": {},
    "dies": {CALL_BEGUN: "stop"},
    "restarts": {CALL_BEGUN: "stop", HANDS_CHANGED: "start"},
    "returns": {None: "stop", HANDS_CHANGED: "start"},
}
"""What the router does at each cue, and at None before the first call. It always runs again after the last."""


class Tap:
    """Hears all the events that the router hears, and app_queue's too."""

    def __init__(self):
        self.events = []
        self.entered = set()
        self.locals_gone = set()
        self._expected = {}
        self.said = set()
        """Each event with the SIP account of its channel, and with its caller name."""

    @staticmethod
    def login(secret):
        names = "|".join([*EVENTS, *QUEUE_EVENTS])
        return (
            f"[tap]\nsecret = {secret}\nread = all\nwritetimeout = 30000\n"
            f"eventfilter = ^Event: ({names})[[:space:]]\neventfilter = Application: AGI[[:space:]]\n"
        )

    def expect(self, device, state):
        return self._expected.setdefault((device, state), asyncio.Event())

    def heard(self, event):
        if event["Event"] == "DeviceStateChange":
            if echo := self._expected.pop((event["Device"], event["State"]), None):
                echo.set()
            return
        self.events.append((time.time(), event))
        if event.get("Channel", "").startswith("PJSIP/"):
            account = event["Channel"].removeprefix("PJSIP/").rpartition("-")[0]
            self.said |= {(event["Event"], account), (event["Event"], event["CallerIDName"])}
        if event.get("UserEvent") == "entered":
            self.entered.add(event["Queue"])
        elif event["Event"] == "Hangup" and event["Channel"].startswith("Local/"):
            self.locals_gone.add(event["Channel"].removeprefix("Local/").partition("@")[0])


def site_file(scenes, ring_all, wrapup):
    agents, groups, flows = {SPARE: {"number": 999}}, {}, {}
    for scene in scenes:
        for queue in scene.queues:
            for name in queue.agents:
                number = 1000 + len(agents)
                agents[name] = {"number": number, "wrapup": wrapup}
                if scene.row.options.get("optimised") == "agent" and queue is scene.first:
                    agents[name] |= {"dial": f"Local/{number}@agents", "state": f"hint:{number}@phones"}
            if scene.system == "callwheel":
                groups[queue.name] = {"agents": queue.agents, "strategy": "ring_all" if ring_all else "in_order"}
                timing = {"ring": "2m", "cooldown": "1s", "max_wait": "10m"}
                flows[queue.name] = {"groups": [queue.name], "sticky": "1d", "dial_options": "tk"} | timing
    return {"country": "GB", "agents": agents, "groups": groups, "flows": flows}


def pbx_files(scenes, ring_all, agents):
    """A 9 before a queue's number reaches it through a Local channel. An 8 before an agent's rings their phone."""
    dialplan = ["[from-trunk](+)", "exten => _9[56]XXX,1,Dial(Local/${EXTEN:1}@from-trunk)"]
    dialplan.append("exten => _8XXXX,1,Dial(PJSIP/${EXTEN:1},,t)")
    queues = []
    for scene in scenes:
        for queue in scene.queues:
            step = f"Queue({queue.name},tk)" if scene.system == "queue" else f"Gosub(callwheel,s,1({queue.name}))"
            dialplan += f"exten => {queue.number},1,UserEvent(entered,Queue:{queue.name})", f" same => n,{step}"
            if scene.system == "queue":
                dialplan[-1:-1] = [" same => n,Ringing()"]
                queues += f"[{queue.name}]", f"strategy = {'ringall' if ring_all else 'linear'}"
                queues += "timeout = 120", "retry = 1", "ringinuse = no"
                queues += (
                    f"member = {agents[one]['dial']},0,{one},PJSIP/{agents[one]['number']}" for one in queue.agents
                )
    return {"extensions.conf": "\n".join([*dialplan, ""]), "queues.conf": "\n".join([*queues, ""])}


class Theatre:
    def __init__(self, folder, version, rows, ring_all, router, systems=("callwheel", "queue")):
        self.router = router
        self.scenes = [Scene(index, row, system, ring_all) for index, row in enumerate(rows) for system in systems]
        # With a long wrap-up, the agents' states at the end show who is known to have talked.
        site = site_file(self.scenes, ring_all, wrapup="10m" if router == "up" else "0s")
        (folder / "own.yaml").write_text(json.dumps(site))
        self.lab = Lab(rehearse(Document(folder / "own.yaml")), find(version), folder)
        self.tap = Tap()
        self.lab.add_to_pbx(pbx_files(self.scenes, ring_all, self.lab.rehearsal.data["agents"]))
        self.lab.add_to_pbx({"manager.conf": Tap.login(self.lab.layout.password("tap"))})
        self._cues = {cue: (set(), asyncio.Event()) for cue in ROUTER_MODES[router] if cue}
        self._probing, self._probes, self._probed_at, self._is_spare_on = asyncio.Lock(), count(), 0, True
        self._progress = asyncio.Condition()

    @property
    def was_watched(self):
        """Whether a router heard every event. On an overloaded machine it drops an AMI link that lags."""
        return self.router == "up" and "out of step" not in self.lab.router.log.read_text()

    @asynccontextmanager
    async def open(self):
        async with self.lab.running():
            link = await Link.open(self.lab.layout.pbx.console, watchful=False)
            link.on_event = self.tap.heard
            await link.log_in("tap", self.lab.layout.password("tap"))
            for habit in self.lab.phones.habits.values():
                habit.answer_after = None
            try:
                yield self
            finally:
                link.end("the play is over")

    async def play(self):
        """A script that could not be played to its end leaves the reason in its scene's `mishap`."""
        await self._run_router(ROUTER_MODES[self.router].get(None))
        await asyncio.gather(self._direct(), *map(self._play, self.scenes))
        if not self.lab.router.process:
            await self._run_router("start")

    async def _play(self, scene):
        scene.theatre = self
        await self._stagger(scene)
        try:
            await scene.row.script(scene, **scene.row.options)
        except Exception as mishap:
            scene.mishap = mishap
        for cue in self._cues:
            await self._arrive(scene, cue)

    async def _stagger(self, scene):
        await asyncio.sleep(APART * self.scenes.index(scene))

    async def catch_up(self):
        """Until the PBX has sent all the events that it has made so far, and the router has dealt with them.

        One probe serves all the scenes that were waiting when it began.
        """
        asked_at = time.monotonic()
        async with self._probing:
            if self._probed_at < asked_at:
                self._probed_at = time.monotonic()
                await asyncio.wait_for(self._probe(), PATIENCE)

    async def _probe(self):
        """Turn a spare agent's switch. The PBX reports that in its turn, and a router then turns the agent's lamp."""
        if self.lab.router.process:
            self._is_spare_on = not self._is_spare_on
            device, state = SWITCH + SPARE, SWITCH_STATES[self._is_spare_on]
            echo = self.tap.expect(LAMP + SPARE, LAMP_STATES[self._is_spare_on])
        else:
            device, state = f"Custom:probe-{next(self._probes)}", "INUSE"
            echo = self.tap.expect(device, state)
        await self.lab.console.ask("Setvar", Variable=f"DEVICE_STATE({device})", Value=state)
        await echo.wait()

    async def cue(self, scene, name):
        """Wait until every scene has got this far, and the router has done its part."""
        if name in self._cues:
            await self._arrive(scene, name)
            await self._cues[name][1].wait()
            await self._stagger(scene)

    async def _arrive(self, scene, cue):
        async with self._progress:
            self._cues[cue][0].add(scene)
            self._progress.notify_all()

    async def _direct(self):
        for cue, (arrived, done) in self._cues.items():
            async with self._progress:
                await self._progress.wait_for(lambda arrived=arrived: len(arrived) == len(self.scenes))
            await self._run_router(ROUTER_MODES[self.router][cue])
            done.set()

    async def _run_router(self, action):
        if action == "stop":
            await self.lab.router.stop(signal.SIGTERM)
        elif action == "start":
            await self.lab.start_router()
