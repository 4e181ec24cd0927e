"""`callwheel doctor`: checks a live PBX against the file. It places no call to any phone."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from pathlib import Path

import click

from ami_bridge.link import Link, LinkError, Message, Refused
from ami_bridge.phones import query_state
from ami_bridge.probe import Probe, call_dialplan
from asterisk_conf.channel import DIRECTORY_CONTEXT
from asterisk_conf.render import EXTENSIONS, render, version_of
from callwheel import config, control
from callwheel.config.pbx_site import PbxSite
from callwheel.config.site import Site
from callwheel.history.reading import read
from callwheel.problem import Problem
from callwheel.running import phone_menu
from callwheel.store.formats import read_format
from callwheel.store.sqlite_files import lock_file
from callwheel.waiting import lounge
from engine.plan import Device

RERUN = "run `callwheel asterisk-conf --out /etc/asterisk`"
SOUND_TIME = 5.0

MODULES = """
    res_agi res_manager_devicestate res_musiconhold app_dial app_exec app_playback app_read app_stack app_userevent
    func_callerid func_cdr func_channel func_cut func_db func_devstate func_dialplan func_extstate func_groupcount
    func_logic func_strings func_timeout
""".split()  # noqa: SIM905
ACTIONS = {"Getvar": "reporting", "Status": "reporting", "Setvar": "call", "Originate": "originate"}

Faults = AsyncIterator[str]


def examine(path: Path, language: str, pbx: str | None) -> None:
    """Each PBX, unless one is named."""
    site, faults, lacking = config.load(path), 0, set[Device]()
    if trouble := _store_trouble(site, path):
        faults += 1
    click.echo(f"FAILED  store: {trouble}" if trouble else "ok      store")
    for name in [pbx] if pbx else site.pbxs:
        if len(site.pbxs) > 1:
            click.echo(f"PBX {name}")
        faults += asyncio.run(Doctor(site, site.pbx(name), path, language, lacking).examine())
    if faults:
        raise Problem(f"Not ready: {faults} to mend.")
    click.echo("Ready.")


def _store_trouble(site: Site, path: Path) -> str | None:
    try:
        if control.is_running(path):
            trouble: str | None = control.ask(path, "check_store")
            return trouble
        if not isinstance(site.store, Path) or site.store.exists():
            read(site.store, read_format)
        elif lock_file(site.store).exists():
            return f"{site.store} has been deleted: run `callwheel restore BACKUP`, or the router will start a new one"
    except Problem as problem:
        return str(problem)
    return None


class Doctor:
    _link: Link

    def __init__(self, site: Site, pbx: PbxSite, path: Path, language: str, lacking: set[Device]) -> None:
        self._lacking = lacking
        if not re.fullmatch(r"[\w-]+", language):
            raise Problem(f"{language!r} is not a language, such as en or en_GB")
        self._site = site
        self._pbx = pbx
        self._path = path
        self._language = language
        self._sounds: dict[str, bool] = {}

    async def examine(self) -> int:
        """Returns the number of faults. The checks after a failed login or missing rights would only repeat it."""
        checks = {
            "login": self._login,
            "rights": self._rights,
            "modules": self._modules,
            "dialplan": self._dialplan,
            "events": self._events,
            "router": self._router,
            "devices": self._devices,
            "sounds": self._all_sounds,
        }
        total = 0
        for name, check in checks.items():
            faults = []
            try:
                async for fault in check():
                    faults.append(fault)
            except LinkError as error:
                faults.append(str(error))
            for line in [f"FAILED  {name}: {fault}" for fault in faults] or [f"ok      {name}"]:
                click.echo(line)
            total += len(faults)
            if faults and name in ("login", "rights"):
                break
        return total

    def _heard(self, event: Message) -> None:
        self._probe.heard(event["Event"])
        if event.get("Sound"):
            self._sounds[event["Sound"]] = event["Found"] == "SUCCESS"

    async def _read(self, variable: str) -> str:
        return str((await self._link.ask("Getvar", Variable=variable))[0].get("Value", ""))

    async def _login(self) -> Faults:
        login = self._pbx.login
        try:
            self._link = await Link.open(login.address, watchful=False, tls=login.context())
            self._probe = Probe(self._link)
            self._link.on_event = self._heard
            await self._link.log_in(login.username, login.secret)
        except LinkError as error:
            yield str(error)

    async def _rights(self) -> Faults:
        self._allowed = (await self._link.ask("ListCommands"))[0]
        if missing := sorted({right for action, right in ACTIONS.items() if action not in self._allowed}):
            yield f"the AMI user may not write {' or '.join(missing)}: {RERUN}, then `manager reload`"

    async def _modules(self) -> Faults:
        flows = self._site.flows.values()
        wanted = {
            **dict.fromkeys(MODULES, True),
            "app_queue": self._site.queue_log,
            "app_controlplayback": any(one.greeting or one.announce or one.messages or one.callback for one in flows),
            "app_mixmonitor": any(one.record for one in flows),
            "res_pjsip_rfc3326": any(group.strategy == "ring_all" for group in self._site.plan.groups.values()),
            "func_uri": any(one.prefix or any(number.label for number in one.numbers) for one in flows),
            "app_voicemail": any(to.mailbox for one in flows for to in one.then.values()),
            "app_chanspy": any(self._site.supervisors.values()),
        }
        if await self._read("IFMODULE(func_module.so)") != "1":
            yield "they cannot be checked without func_module.so: load it in modules.conf"
            return
        for module in (name for name, needed in wanted.items() if needed):
            if await self._read(f"IFMODULE({module}.so)") != "1":
                otherwise = ", or set `queue_log: false`" if module == "app_queue" else ""
                yield f"{module}.so is not loaded: load it in modules.conf{otherwise}"
            elif module == "app_queue" and "QueueLog" not in self._allowed:
                yield f"queue_log cannot be written: app_queue.so needs a queues.conf; or {RERUN}"

    async def _dialplan(self) -> Faults:
        try:
            shown = await self._link.ask("ShowDialPlan", Context=DIRECTORY_CONTEXT)
        except Refused:
            yield f"it is not included: {RERUN}, add `#include {EXTENSIONS}` to extensions.conf, then `dialplan reload`"
            return
        if version_of(self._pbx.wiring) not in (line.get("AppData") for line in shown):
            yield f"the included one is out of date: {RERUN}, then `dialplan reload`"
        for name, flow in self._site.flows.items():
            for place in filter(None, (to.goto for to in flow.then.values())):
                if await self._read(f"DIALPLAN_EXISTS({place.replace(' ', '')})") != "1":
                    yield f"{name} sends callers to {place}, which is not in the dialplan"
            if flow.on_connect and await self._read(f"DIALPLAN_EXISTS({flow.on_connect},s,1)") != "1":
                yield f"the on_connect of {name} leads nowhere: add the extension s to the context {flow.on_connect}"

    async def _events(self) -> Faults:
        try:
            await self._probe.run()
        except LinkError as error:
            yield str(error)

    async def _router(self) -> Faults:
        if not control.is_running(self._path):
            yield "it is not running, so Asterisk cannot reach it: start it with `callwheel serve`"
        elif trouble := (await asyncio.to_thread(control.ask, self._path, "recheck", pbx=self._pbx.wiring.pbx)):
            yield trouble

    async def _devices(self) -> Faults:
        """A phone that is merely switched off is no fault."""
        for name, target in self._pbx.targets.items():
            for device in target.devices:
                if await self._is_nowhere(device, self._site.plan.agents[name].devices):
                    yield f"Asterisk has no {device}, which is {name}'s: mend their `number`, `dial`, `state` or `pbx`"
            for channel in target.dial.split("&"):
                if fault := await self._undiallable(channel):
                    yield f"{name}'s {channel} cannot be dialled: {fault}"
        for name, target in self._pbx.desks.items():
            for device in target.devices:
                if await self._is_nowhere(device, self._site.plan.desks[name]):
                    yield f"Asterisk has no {device}, which is the desk {name}: mend `desks`"
        for name, flow in self._site.flows.items():
            if flow.callback and (
                fault := await self._undiallable(re.sub(r"\{\w+\}", "0", flow.callback.route), False)
            ):
                yield f"the callback route of {name} cannot be dialled: {fault}"

    async def _is_nowhere(self, device: str, watched: Iterable[Device]) -> bool:
        """One that is watched on several PBXs need be on only one, which is known once the last has been asked."""
        if await query_state(self._link, device) == "INVALID":
            self._lacking.add(Device(self._pbx.wiring.pbx, device))
        return self._lacking.issuperset(one for one in watched if one.name == device or one.pbx != self._pbx.wiring.pbx)

    async def _undiallable(self, channel: str, whole: bool = True) -> str | None:
        if (local := re.fullmatch(r"Local/([^@]+)@([^/]+).*", channel)) and whole:
            found = await self._read(f"DIALPLAN_EXISTS({local[2]},{local[1]},1)") == "1"
            return None if found else f"the context {local[2]} has no such extension"
        if trunk := re.fullmatch(r"PJSIP/[^/@]+@([\w.-]+)", channel):
            found = await self._read(f"DEVICE_STATE(PJSIP/{trunk[1]})") != "INVALID"
            return None if found else f"pjsip.conf has no endpoint {trunk[1]}"
        return None

    async def _all_sounds(self) -> Faults:
        if await self._read(f"DIALPLAN_EXISTS({DIRECTORY_CONTEXT})") != "1":
            yield "they cannot be checked until the dialplan is included"
            return
        dialplan = render(self._pbx.wiring, {})[EXTENSIONS]
        prompts = re.findall(r"(?:Playback\(|Read\(\w+,)([a-z][\w/&-]+)", dialplan)
        wanted = {sound for prompt in prompts for sound in prompt.split("&")}
        wanted |= set(phone_menu.SOUNDS)
        for flow in self._site.flows.values():
            wanted |= set(
                filter(None, [flow.greeting, flow.whisper, *flow.messages, *(to.message for to in flow.then.values())])
            )
            if flow.announce or flow.callback:
                wanted |= {*lounge.SOUNDS, "digits/1"}
        for sound in wanted:
            await call_dialplan(self._link, "sound", CALLWHEEL_SOUND=sound, CALLWHEEL_LANGUAGE=self._language)
        with suppress(TimeoutError):
            async with asyncio.timeout(SOUND_TIME):
                while self._sounds.keys() < wanted:
                    await asyncio.sleep(0.02)
        if missing := sorted(sound for sound in wanted if not self._sounds.get(sound)):
            yield f"{', '.join(missing)} cannot be played: install Asterisk's core sounds, and put your own beside them"
