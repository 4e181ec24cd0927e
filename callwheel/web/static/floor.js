// What a supervisor changes as the day goes on.
import { act, id, useGet } from "./api.js";
import { live, now } from "./live.js";
import { Card, Loaded, Select, Table, callerOf, clock, dialled, local, matches, nameOf, since, stateOf, useSome } from "./parts.js";
import { html, useState } from "./preact.js";

const MOST_CHOICES = 50;

/** A choice and a button, so that arrow keys can go through the choices without acting on each. */
function Choose({ label, verb, choices, onGo }) {
  const [picked, setPicked] = useState(null);
  return html`
    <span class="row small">
      <${Select} aria-label=${label} choices=${choices} value=${picked} onPick=${setPicked} />
      <button onClick=${(event) => onGo(event.target.previousElementSibling.value)}>${verb}</button>
    </span>`;
}

function Waiting({ tick }) {
  const got = useGet("waiting", {}, tick), [shown, more] = useSome(got.data ?? [], 20);
  const free = [...live.agents.values()].filter((agent) => agent.state === "free");
  const takers = (call) => {
    const groups = live.board?.flows.find((flow) => flow.id === call.flow)?.groups.map((stake) => stake.group) ?? [];
    return free.filter((agent) => agent.groups.some((group) => groups.includes(group))).slice(0, MOST_CHOICES);
  };
  const choices = (call) => [
    ["{}", "to the front"],
    ...(live.board?.flows ?? []).filter((flow) => flow.id !== call.flow).map((flow) => [JSON.stringify({ flow: flow.id }), `to the flow ${flow.id}`]),
    ...takers(call).map((agent) => [JSON.stringify({ agent: agent.id }), `to ${nameOf(agent.id)}`]),
  ];
  const move = (call) => (where) => act("POST", `waiting/${id(call.call)}/move`, JSON.parse(where));
  const columns = [
    ["Caller", (call) => html`<a href="#calls/${call.call}">${callerOf(call)}</a>`],
    ["Number", dialled],
    ["Flow", (call) => call.flow],
    ["Priority", (call) => call.priority, "right"],
    ["Waited", (call) => since(call.arrived_at), "right"],
    ["", (call) => html`<${Choose} label="Where to" verb="Move" choices=${choices(call)} onGo=${move(call)} />`],
  ];
  return html`<${Card} title="Waiting"><${Loaded} got=${got}>${() => html`<${Table} columns=${columns} rows=${shown} empty="Nobody is waiting." />`}<//>${more}<//>`;
}

function Agents() {
  const [typed, setTyped] = useState("");
  const found = [...live.agents.values()].filter((one) => matches(typed, one.id, one.name, one.number, stateOf(one), ...one.groups));
  const [shown, more] = useSome(found, 50);
  const post = (agent, verb, body) => act("POST", `agents/${id(agent.id)}/${verb}`, body);
  const groups = (agent) => [...agent.groups, ...agent.off_in].sort().map((group) => html`
    <button class="small" title="Whether they take this group's calls" aria-pressed=${String(agent.groups.includes(group))}
      disabled=${!live.groups.some((one) => one.id === group)}
      onClick=${() => post(agent, "switch", { on: agent.off_in.includes(group), group })}>${group}</button>${" "}`);
  const actions = (agent) => html`
    <span class="row small">
      ${agent.state === "talking" && ["listen", "whisper", "barge"].map((mode) => html`
        <button onClick=${() => post(agent, "listen", { mode })}>${mode[0].toUpperCase()}${mode.slice(1)}</button>`)}
      ${agent.state === "wrapup" && html`<button onClick=${() => post(agent, "wrapup", {})}>End wrap-up</button>`}
      ${agent.desk && html`<button onClick=${() => post(agent, "desk", { desk: null })}>Log out of ${agent.desk}</button>`}
      <button key="switch" class=${agent.on ? "" : "primary"} aria-label="Switch ${nameOf(agent.id)} ${agent.on ? "OFF" : "ON"}"
        onClick=${() => post(agent, "switch", { on: !agent.on })}>Switch ${agent.on ? "OFF" : "ON"}</button>
    </span>`;
  const columns = [
    ["Agent", (agent) => html`<a href="#agents/${agent.id}">${nameOf(agent.id)}</a>`],
    ["Number", (agent) => agent.number],
    ["State", (agent) => html`<span class="dot ${agent.state}">${stateOf(agent)}</span>`],
    ["For", (agent) => since(agent.since), "right"],
    ["Groups", groups],
    ["", actions],
  ];
  const search = html`<input type="search" placeholder="Find" aria-label="Find an agent" onInput=${(event) => setTyped(event.target.value)} />`;
  return html`<${Card} title="Agents" tools=${search}><${Table} columns=${columns} rows=${shown} empty="No agent matches." />${more}<//>`;
}

const HOLDS = [
  ...[[false, "closed"], [true, "open"]].flatMap(([is_open, word]) =>
    [["1h", "for an hour"], ["4h", "for 4 hours"], ["24h", "for 24 hours"], [null, "until lifted"]].map(([lasting, text]) => [JSON.stringify({ is_open, lasting }), `${word} ${text}`])),
];

function Hours({ tick }) {
  const rows = useGet("overrides", {}, tick).data ?? [];
  const hold = (one, body) => act("PUT", `overrides/${id(one.id)}`, body);
  const columns = [
    ["Schedule", (one) => one.id],
    ["Now", (one) => html`<span class="dot ${one.open ? "free" : "off"}">${one.open ? "Open" : "Closed"}${one.overridden && ", by override"}${one.until && ` until ${local(one.until).slice(0, 16)}`}</span>`],
    ["", (one) => html`
      <span class="row small">
        ${one.overridden && html`<button onClick=${() => hold(one, { is_open: null })}>Go by its hours</button>`}
        <${Choose} label="How to hold ${one.id}" verb="Hold" choices=${HOLDS} onGo=${(how) => hold(one, JSON.parse(how))} />
      </span>`],
  ];
  return rows.length > 0 && html`<${Card} title="Opening hours"><${Table} columns=${columns} rows=${rows} /><//>`;
}

function Callbacks({ tick }) {
  const rows = useGet("callbacks", {}, tick).data ?? [];
  const columns = [
    ["Caller", (one) => one.caller],
    ["Flow", (one) => one.flow],
    ["Attempts", (one) => one.attempts, "right"],
    ["Waited", (one) => clock(one.waited), "right"],
    ["", (one) => html`<span class="row small"><button onClick=${() => act("DELETE", `callbacks/${id(one.id)}`)}>Cancel</button></span>`],
  ];
  return rows.length > 0 && html`<${Card} title="Callbacks"><${Table} columns=${columns} rows=${rows} /><//>`;
}

export function Floor() {
  const line = `${live.board?.waiting} ${live.board?.first.map((call) => call.call + call.flow)}`, slowly = Math.floor(now() / 10);
  return html`<${Waiting} tick=${line + slowly} /><${Hours} tick=${slowly} /><${Callbacks} tick=${slowly} /><${Agents} />`;
}
