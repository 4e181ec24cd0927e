// The lists from the history.
import { address, useGet } from "./api.js";
import { Card, Filters, Loaded, PERIOD, Paged, Result, callerOf, clock, dialled, flowFilter, groupFilter, moment, words } from "./parts.js";
import { html } from "./preact.js";
import { Story } from "./why.js";

const RESULTS = ["answered", "abandoned", "timeout", "full", "no_answer", "unstaffed", "closed", "key", "callback", "unavailable", "lost"];

export const ARRIVED = ["Arrived", (call) => html`<a href="#calls/${call.id}">${moment(call.arrived_at)}</a>`];

const COLUMNS = [
  ARRIVED,
  ["Caller", callerOf],
  ["Number", dialled],
  ["Flow", (call) => call.flow],
  ["Group", (call) => call.group],
  ["Agent", (call) => call.agent_name || call.agent],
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

export function Calls({ steps, query }) {
  if (steps[0]) return html`<${Story} name=${steps[0]} />`;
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
    ["What changed", (entry) => (entry.what ? [entry.what, entry.details.caller].filter(Boolean).join(" Caller: ") : details(entry)), "wide"],
  ];
  return html`
    <${Filters} query=${query} fields=${[...PERIOD, ["who", "User", "search"]]}><${Download} path="audit" query=${query} /><//>
    <${List} title="Who changed what" path="audit" query=${query} columns=${columns} empty="Nothing was changed then." />`;
}
