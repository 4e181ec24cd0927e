// What an edit would change, and would have done to yesterday's calls.
import { address, send } from "./api.js";
import { Table, nameOf } from "./parts.js";
import { html, useEffect, useState } from "./preact.js";

const TYPING = 700, MOST_AGENTS = 10;
const FIGURES = { service_level: "Service level", average_wait: "Average wait", abandoned: "Abandoned", turned_away: "Turned away", share: "Share", occupancy: "Occupancy" };

const margin = (estimate) => estimate?.margin >= 0.05 && html` <small class="quiet">± ${estimate.margin.toFixed(1)}</small>`;
const spelt = (figure, estimate) => (estimate ? `${estimate.mean.toFixed(1)}${figure === "average_wait" ? " s" : "%"}` : "–");

function Compared({ title, before, after, figures, most, named = (name) => name }) {
  const moved = (name) => Math.abs((after[name]?.share?.mean ?? 0) - (before[name]?.share?.mean ?? 0));
  const rows = Object.keys({ ...before, ...after }).sort((one, other) => moved(other) - moved(one)).slice(0, most).map((id) => ({ id }));
  const cell = (figure) => ({ id }) => html`${spelt(figure, before[id]?.[figure])} → <b>${spelt(figure, after[id]?.[figure])}</b>${margin(after[id]?.[figure])}`;
  return rows.length > 0 && html`<${Table} rows=${rows} columns=${[[title, ({ id }) => named(id)], ...figures.map((figure) => [FIGURES[figure], cell(figure), "right"])]} />`;
}

function Yesterday({ outcomes: [before, after], assumed, runs }) {
  return html`
    <h2>On yesterday's calls, simulated</h2>
    <p class="quiet">${runs > 1 ? `The mean of ${runs} runs. A change within the ± may be chance.` : "One run, so a small change may be chance."}</p>
    <${Compared} title="Flow" before=${before.flows} after=${after.flows} figures=${["service_level", "average_wait", "abandoned", "turned_away"]} />
    <${Compared} title="Group" before=${before.groups} after=${after.groups} figures=${["share", "occupancy"]} />
    <${Compared} title="Agent" before=${before.agents} after=${after.agents} figures=${["share", "occupancy"]} most=${MOST_AGENTS} named=${nameOf} />
    ${assumed.length > 0 && html`<details><summary>What it assumed</summary>${assumed.map((line) => html`<p class="quiet">${line}</p>`)}</details>`}`;
}

/** One question at a time: the next waits until the last is answered, and is dropped if the form has moved on. */
let asking = Promise.resolve();

export function Preview({ path, changes }) {
  const [got, setGot] = useState({}), key = JSON.stringify([path, changes]);
  useEffect(() => {
    let isCurrent = true;
    const ask = () => isCurrent && send("POST", address(`${path}/preview`), { changes }).then((data) => ({ data }), (error) => ({ error: error.message }))
      .then((outcome) => isCurrent && setGot({ key, ...outcome }));
    const timer = setTimeout(() => (asking = asking.then(ask)), TYPING);
    return () => ((isCurrent = false), clearTimeout(timer));
  }, [key]);
  const { data, error } = got.key === key ? got : {};
  return html`
    <section class="stack preview" aria-label="Preview" aria-live="polite">
      <h2>If you save this</h2>
      ${!data && html`<p class=${error ? "error" : "quiet"}>${error ?? "Trying it on yesterday's calls…"}</p>`}
      ${data && html`
        <div>${data.changes.map((line) => html`<p>${line}</p>`)}</div>
        ${data.yesterday ? html`<${Yesterday} ...${data.yesterday} />` : html`<p class="quiet">${data.why_not}</p>`}`}
    </section>`;
}
