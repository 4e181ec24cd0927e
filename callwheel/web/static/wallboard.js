import { live, now } from "./live.js";
import { Card, Figures, Select, STATES, Table, callerOf, clock, count, dialled, nameOf, percent, since, stateOf, useSome } from "./parts.js";
import { html, useState } from "./preact.js";
import { Wheel } from "./wheel.js";

const ROOMY = 48, FIRST_SHOWN = 5;

function WheelCard({ flows, chosen }) {
  const wheels = flows.flatMap((flow) =>
    flow.groups.map((stake) => ({ name: `${flow.id} · ${stake.group}`, stake, group: live.groups.find((one) => one.id === stake.group) })),
  ).filter(({ group }) => group);
  const wheel = wheels.find(({ name }) => name === chosen) ?? wheels[0];
  const pick = (name) => (location.hash = `wallboard?${new URLSearchParams({ wheel: name })}`);
  return wheel && html`
    <${Card} title="The wheel" tools=${html`<${Select} aria-label="Flow and group" choices=${wheels.map(({ name }) => name)} value=${wheel.name} onPick=${pick} />`}>
      <${Wheel} ...${wheel} />
    <//>`;
}

function Shares({ flow, today }) {
  const calls = flow.groups.reduce((sum, stake) => sum + stake.calls_this_hour, 0);
  return html`
    <div class="row"><b class="grow clip">${flow.id}</b>
      <span class="quiet">${flow.distribution} · ${flow.waiting} waiting · service ${percent(today?.service_level)}</span>
    </div>
    ${flow.groups.map((stake) => {
      const share = calls ? (100 * stake.calls_this_hour) / calls : 0;
      return html`
        <div class="share">
          <span class="clip">${stake.group}</span>
          <span class="meter"><i style=${{ width: `${share}%` }} />${stake.share != null && html`<b style=${{ left: `${stake.share}%` }} />`}</span>
          <span><b>${Math.round(share)}%</b><span class="quiet">${stake.share != null && ` of ${Math.round(stake.share)}%`} · ${count(stake.calls_this_hour)}</span></span>
        </div>`;
    })}`;
}

function Agents({ agents }) {
  const [only, setOnly] = useState(null);
  const counts = Object.keys(STATES).map((state) => [state, agents.filter((agent) => agent.state === state).length]);
  const chosen = agents.filter((agent) => !only || agent.state === only), [shown, more] = useSome(chosen, 600);
  const tools = counts.filter(([state, many]) => many || state === only).map(([state, many]) => html`
    <button key=${state} class="dot ${state}" aria-pressed=${String(only === state)} onClick=${() => setOnly(only === state ? null : state)}>${STATES[state]} ${count(many)}</button>`);
  return html`
    <${Card} title="Agents" tools=${tools}>
      <ul class="tiles ${chosen.length > ROOMY ? "dense" : ""}">${shown.map((agent) => html`
        <li key=${agent.id} class=${agent.state}>
          <b class="clip">${nameOf(agent.id)}</b>
          <div><span class="clip">${stateOf(agent)}</span><span>${since(agent.since)}</span></div>
        </li>`)}
      </ul>${more}
    <//>`;
}

export function Wallboard({ query }) {
  const { board } = live, agents = [...live.agents.values()];
  if (!board) return html`<p class="empty wallboard">Loading…</p>`;
  const free = agents.filter((agent) => agent.state === "free").length, level = board.total.service_level;
  const longest = board.waiting ? board.longest_wait + now() - board.now : 0;
  const columns = [
    live.me.role === "wallboard" ? ["Number", dialled] : ["Caller", callerOf, "wide"],
    ["Flow", (call) => call.flow],
    ["Waited", (call) => since(call.arrived_at), "right"],
  ];
  const wheel = html`<${WheelCard} flows=${board.flows} chosen=${query.wheel} />`, tiles = html`<${Agents} agents=${agents} />`;
  const line = html`
    <${Card} title="In line">
      <${Table} columns=${columns} rows=${board.first.slice(0, FIRST_SHOWN)} empty="Nobody is waiting." />
      ${board.waiting > FIRST_SHOWN && html`<p class="quiet">and ${count(board.waiting - FIRST_SHOWN)} more</p>`}
    <//>`;
  const shares = html`
    <${Card} title="Shares this hour">
      ${board.flows.map((flow) => html`<${Shares} flow=${flow} today=${board.today.find((row) => row.key === flow.id)} />`)}
    <//>`;
  return html`
    <div class="stack wallboard">
      <${Figures} of=${[
        ["Waiting", count(board.waiting), board.waiting && "warn"],
        ["Longest wait", clock(longest), longest >= 60 ? "bad" : board.waiting && "warn"],
        ["Free", count(free), free ? "good" : "warn"],
        ["Service level", percent(level && Math.round(level)), level != null && (level >= 80 ? "good" : "bad")],
        ["Answered today", count(board.total.answered)],
        ["Abandoned today", count(board.total.abandoned)],
      ]} />
      ${board.now - board.figures_at > 15 && html`<p class="warn" role="alert">Today's figures are out of date: the store cannot be read.</p>`}
      ${agents.length > ROOMY
        ? html`<div class="board crowded"><div class="stack">${wheel}${shares}${line}</div>${tiles}</div>`
        : html`<div class="board">${wheel}<div class="stack"><div class="pair">${line}${shares}</div>${tiles}</div></div>`}
    </div>`;
}
