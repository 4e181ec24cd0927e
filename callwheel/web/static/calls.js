// The lists from the history.
import { act, address, id, useGet } from "./api.js";
import { live } from "./live.js";
import { Card, Filters, Loaded, PERIOD, Paged, Result, callerOf, clock, dialled, flowFilter, groupFilter, moment, nameOf, words } from "./parts.js";
import { html } from "./preact.js";

const RESULTS = ["answered", "abandoned", "timeout", "full", "no_answer", "unstaffed", "closed", "key", "callback", "unavailable", "lost"];

export const ARRIVED = ["Arrived", (call) => html`<a href="#calls/${call.id}">${moment(call.arrived_at)}</a>`];

const COLUMNS = [
  ARRIVED,
  ["Caller", callerOf],
  ["Number", dialled],
  ["Flow", (call) => call.flow],
  ["Group", (call) => call.group],
  ["Agent", (call) => call.agent && nameOf(call.agent)],
  ["Result", (call) => html`<${Result} of=${call.result} />`],
  ["Wait", (call) => clock(call.wait), "right"],
  ["Talk", (call) => (call.agent ? clock(call.talk) : ""), "right"],
];

export const Download = ({ path, query }) => html`<a class="button" href=${address(path, { ...query, format: "csv" })} download>Download CSV</a>`;

export function List({ title, path, query, columns, empty }) {
  return html`
    <${Card} title=${title}>
      <${Loaded} got=${useGet(path, query)}>${(first) => html`<${Paged} ...${{ first, path, query, columns, empty }} />`}<//>
    <//>`;
}

function Call({ name }) {
  const erase = (call) => confirm(`Erase ${call.caller} from every call? This cannot be undone.`) && act("DELETE", `callers/${id(call.caller)}`);
  return html`
    <${Loaded} got=${useGet(`calls/${id(name)}`)}>${(call) => html`
      <div class="row">
        <h1>${callerOf(call)}</h1>
        ${call.caller && html`<a class="button" href="#calls?caller=${id(call.caller)}">Their calls</a>`}
        ${call.caller && live.me.role === "admin" && html`<button class="danger" onClick=${() => erase(call)}>Erase this caller</button>`}
      </div>
      <${Card} title="Rings">
        <ol class="timeline">${call.offers.map((ring) => html`
          <li><time>${ring.at.slice(11, 19)}</time><span>${nameOf(ring.agent)}: ${ring.outcome}. ${ring.why}</span></li>`)}
        </ol>
      <//>`}
    <//>`;
}

export function Calls({ steps, query }) {
  if (steps[0]) return html`<${Call} name=${steps[0]} />`;
  const result = ["result", "Result", [["", "All"], ...RESULTS.map((one) => [one, words(one)])]];
  return html`
    <${Filters} query=${query} fields=${[...PERIOD, flowFilter(), groupFilter(), result, ["agent", "Agent's id", "search"], ["caller", "Caller's number", "search"]]}>
      <${Download} path="calls" query=${query} />
    <//>
    <${List} title="Calls" path="calls" query=${query} columns=${COLUMNS} empty="No call matches." />`;
}

export function Audit({ query }) {
  const details = (entry) => Object.entries(entry.details).map(([key, value]) => `${key}: ${typeof value === "object" ? JSON.stringify(value) : value}`).join(", ");
  const columns = [
    ["When", (entry) => moment(entry.at)],
    ["Who", (entry) => entry.who],
    ["From", (entry) => entry.source],
    ["Did", (entry) => words(entry.action)],
    ["Details", details, "wide"],
  ];
  return html`
    <${Filters} query=${query} fields=${[...PERIOD, ["who", "User", "search"]]}><${Download} path="audit" query=${query} /><//>
    <${List} title="Who changed what" path="audit" query=${query} columns=${columns} empty="Nothing was changed then." />`;
}
