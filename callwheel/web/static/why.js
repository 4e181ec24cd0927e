// The timelines: one call's story, and one agent's period.
import { act, id, useGet } from "./api.js";
import { live } from "./live.js";
import { Card, Filters, Loaded, PERIOD, STATES, Table, callerOf, clock, moment, nameOf, today, words } from "./parts.js";
import { html } from "./preact.js";

export function Story({ name }) {
  const erase = (story) => confirm(`Erase ${story.caller} from every call? This cannot be undone.`) && act("DELETE", `callers/${id(story.caller)}`);
  return html`
    <${Loaded} got=${useGet(`why/${id(name)}`)}>${(story) => html`
      <div class="row">
        <h1>${callerOf(story)}</h1>
        ${story.caller && html`<a class="button" href="#calls?caller=${id(story.caller)}">Their calls</a>`}
        ${story.caller && live.me.role === "admin" && html`<button class="danger" onClick=${() => erase(story)}>Erase this caller</button>`}
      </div>
      <${Card} title="What happened, on ${story.steps[0].at.slice(0, 10)}">
        <ol class="timeline">${story.steps.map((step) => html`
          <li class=${step.kind}>
            <time>${step.at.slice(11, 19)}</time>
            <div>${step.text}${step.details.map((detail) => html`<p class="quiet">${detail}</p>`)}</div>
          </li>`)}
        </ol>
      <//>`}
    <//>`;
}

function Day({ account }) {
  const { spells, rings } = account, [start, end] = [spells[0].at, account.until].map(Date.parse);
  const along = (at) => `${(100 * (Date.parse(at) - start)) / (end - start || 1)}%`;
  const legend = Object.keys(STATES).filter((state) => spells.some((spell) => spell.state === state));
  return html`
    <${Card} title="Their states, with a tick at each ring" tools=${legend.map((state) => html`<span class="dot quiet ${state}">${STATES[state]}</span>`)}>
      <div class="day" role="img" aria-label="Timeline">
        ${spells.map((spell) => html`
          <i class=${spell.state} title="${moment(spell.at)}: ${spell.text} for ${clock(spell.seconds)}"
            style=${{ left: along(spell.at), width: `${(1e5 * spell.seconds) / (end - start || 1)}%` }} />`)}
        ${rings.filter((ring) => Date.parse(ring.at) >= start).map((ring) => html`<b style=${{ left: along(ring.at) }} />`)}
      </div>
      <div class="row quiet"><span class="grow">${moment(spells[0].at)}</span>${moment(account.until)}</div>
    <//>`;
}

export function Account({ steps: [agent], query: given }) {
  const query = { since: today(), ...given }, mayFollow = live.me.role !== "agent";
  const columns = [
    ["When", (ring) => (mayFollow ? html`<a href="#calls/${ring.call}">${moment(ring.at)}</a>` : moment(ring.at))],
    ["Outcome", (ring) => words(ring.outcome ?? "not over")],
    ["Why they were rung", (ring) => ring.why, "wide"],
  ];
  return html`
    <h1>${nameOf(agent)}</h1>
    <${Filters} query=${query} fields=${PERIOD} />
    <${Loaded} got=${useGet(`agents/${id(agent)}/why`, query)}>${(account) => html`
      <${Card} title="Why these calls">${account.summary.map((line) => html`<p>${line}</p>`)}<//>
      ${account.spells.length > 0 && html`<${Day} account=${account} />`}
      <${Card} title="Their latest rings"><${Table} columns=${columns} rows=${account.rings.toReversed()} empty="None." /><//>`}
    <//>`;
}
