// An agent's own page.
import { act, id, useGet } from "./api.js";
import { live, now } from "./live.js";
import { Card, Figures, Loaded, Paged, callerOf, clock, count, dialled, since, stateOf } from "./parts.js";
import { html } from "./preact.js";

const STORE_LAG = 2;

function Switch({ agent }) {
  const turn = (on, reason = "") => act("POST", `agents/${id(agent.id)}/switch`, { on, reason });
  const pause = (event) => {
    event.preventDefault();
    turn(false, event.target.reason.value).then(() => event.target.reset());
  };
  return html`
    <form class="row" onSubmit=${pause}>
      ${!agent.on && html`<button type="button" class="primary" onClick=${() => turn(true)}>Switch ON</button>`}
      ${live.me.reasons.map((reason) => html`
        <button type="button" aria-pressed=${String(!agent.on && agent.reason === reason)} onClick=${() => turn(false, reason)}>OFF · ${reason}</button>`)}
      <span class="grow" />
      <input name="reason" maxlength="80" size="16" placeholder="Reason, if any" aria-label="Reason" />
      <button>Switch OFF</button>
    </form>`;
}

function Now({ agent }) {
  const wrapup = (extend) => act("POST", `agents/${id(agent.id)}/wrapup`, { extend });
  const groups = [...agent.groups, ...agent.off_in].sort();
  const join = (group) => act("POST", `agents/${id(agent.id)}/switch`, { on: agent.off_in.includes(group), group });
  return html`
    <section class="card now ${agent.state}" aria-label="Now">
      <p class="quiet">${agent.name || agent.id} · ${agent.desk ? `desk ${agent.desk}` : agent.number}</p>
      <div class="row"><strong class="grow">${stateOf(agent)}</strong><strong>${since(agent.since)}</strong></div>
      ${!agent.on && agent.state !== "off" && html`<p class="warn">You are OFF, and will get no further call.</p>`}
      <div class="stack" aria-live="polite">${agent.callers.map((call) => html`
        <p class="pop"><b>${callerOf(call)}</b>${call.callback ? "asked to be called back, on" : "called"} ${call.label && `${call.label}, `}${call.number} · ${call.flow}</p>`)}
      </div>
      ${agent.wrapup_until && html`
        <div class="row">
          <span class="grow">Wrap-up ends in <b>${clock(agent.wrapup_until - now())}</b></span>
          <button onClick=${() => wrapup("30s")}>30 s more</button>
          <button class="primary" onClick=${() => wrapup(null)}>End wrap-up</button>
        </div>`}
      <${Switch} agent=${agent} />
    </section>
    ${(groups.length > 1 || agent.off_in.length > 0) && html`
      <${Card} title="Taking calls for">
        <div class="row">${groups.map((group) => html`<button aria-pressed=${String(agent.groups.includes(group))} onClick=${() => join(group)}>${group}</button>`)}</div>
      <//>`}`;
}

export function Agent() {
  const { agent } = live.me, got = useGet(`agents/${id(agent)}`, {}, live.turns);
  // Once more a moment after each change, by when the store has it.
  const settled = `${live.turns} ${now() - got.data?.since > STORE_LAG}`, query = { agent, since: "today" };
  const calls = useGet("calls", query, settled);
  const day = useGet("reports/agents", {}, settled).data?.rows.find((row) => row.agent === agent);
  const columns = [
    ["Time", (call) => call.arrived_at.slice(11, 16)],
    ["Caller", callerOf],
    ["Number", dialled],
    ["Talk", (call) => clock(call.talk), "right"],
  ];
  return html`
    <div class="stack own">
      <${Loaded} got=${got}>${(one) => html`<${Now} agent=${one} />`}<//>
      ${day && html`<${Figures} of=${[["Answered", count(day.answered)], ["Missed", count(day.missed_rings)], ["Talking", clock(day.talking)], ["OFF", clock(day.off)]]} />`}
      <${Card} title="Today's calls" tools=${html`<a href="#agents/${agent}">Why these?</a>`}>
        <${Loaded} got=${calls}>${(first) => html`<${Paged} ...${{ first, query, columns }} path="calls" empty="None yet." />`}<//>
      <//>
    </div>`;
}
