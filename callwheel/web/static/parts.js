// What the pages share. Preact puts every value in as text, never as markup.
import { get, toast } from "./api.js";
import { live, now } from "./live.js";
import { html, useState } from "./preact.js";

export const STATES = {
  free: "Free", ringing: "Ringing", talking: "Talking", busy: "Other call", wrapup: "Wrap-up", cooldown: "Cool-down",
  unreachable: "Unreachable", off: "OFF", logged_out: "Logged out",
};

const two = (number) => String(number).padStart(2, "0");

export function clock(seconds) {
  if (seconds == null) return "–";
  const whole = Math.max(0, Math.round(seconds)), minutes = Math.floor(whole / 60);
  return `${minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes}:${two(whole % 60)}`;
}

export const since = (at) => clock(now() - at);
export const percent = (value) => (value == null ? "–" : `${Math.round(value * 10) / 10}%`);
export const count = (value) => value.toLocaleString("en");
export const moment = (iso) => iso.slice(0, 19).replace("T", " ");
export const local = (at) => new Date(at * 1000).toLocaleString("sv", { timeZone: live.me.timezone });
export const words = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
export const nameOf = (id) => live.agents.get(id)?.name || id;
export const stateOf = (agent) => (agent.state === "off" && agent.reason ? `OFF · ${agent.reason}` : STATES[agent.state]);
export const callerOf = (call) => [call.caller_name, call.caller].filter(Boolean).join(" · ") || "Withheld";
export const dialled = (call) => call.label || call.number;
export const matches = (typed, ...texts) => texts.join(" ").toLowerCase().includes(typed.trim().toLowerCase());

export const Card = ({ title, tools, children }) => html`
  <section class="card" aria-label=${title}><div class="row small"><h2>${title}</h2>${tools}</div>${children}</section>`;

export const Figures = ({ of }) => html`
  <div class="figures">${of.map(([title, value, tone]) => html`
    <section class="card" aria-label=${title}><h2>${title}</h2><strong class=${tone} style="--length: ${value.length}">${value}</strong></section>`)}
  </div>`;

export const Result = ({ of }) => html`<span class="dot ${of}">${words(of)}</span>`;

/** A column is [heading, what a row shows, class]. */
export function Table({ columns, rows, total, empty }) {
  if (!rows.length) return html`<p class="empty">${empty}</p>`;
  const cells = (row) => columns.map(([, shown, kind]) => html`<td class=${kind}>${shown(row)}</td>`);
  return html`
    <div class="scroll" tabindex="0"><table>
      <thead><tr>${columns.map(([head, , kind]) => html`<th scope="col" class=${kind}>${head}</th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr key=${row.call ?? row.id}>${cells(row)}</tr>`)}</tbody>
      ${total && html`<tfoot><tr>${cells(total)}</tr></tfoot>`}
    </table></div>`;
}

/** What `useGet` has got, or why there is nothing yet. */
export const Loaded = ({ got, children }) =>
  got.data ? children(got.data) : html`<p class=${got.error ? "error" : "empty"} role="status">${got.error ?? "Loading…"}</p>`;

/** The first so many, and a button for more. */
export function useSome(rows, step) {
  const [most, setMost] = useState(step);
  const more = rows.length > most && html`
    <button type="button" class="small" onClick=${() => setMost(most + step)}>Show more of the other ${count(rows.length - most)}</button>`;
  return [rows.slice(0, most), more];
}

export function Paged({ first, path, query, ...table }) {
  const [later, setLater] = useState({});
  const page = later.first === first ? later : first;
  const more = () =>
    get(path, { ...query, after: page.next }).then(
      ({ rows, next }) => setLater({ first, rows: [...page.rows, ...rows], next }),
      (error) => toast(error.message, true),
    );
  return html`<${Table} rows=${page.rows} ...${table} />${page.next && html`<button class="small" onClick=${more}>Earlier</button>`}`;
}

/** A choice is a value, or [value, its words]. */
export const Select = ({ choices, value, onPick, ...rest }) => html`
  <select ...${rest} onChange=${(event) => onPick(event.target.value, event.target)}>
    ${choices.map((choice) => [choice].flat()).map(([one, text]) => html`<option value=${one} selected=${one === value}>${text ?? one}</option>`)}
  </select>`;

/** Filters, which live in the address so that a view can be linked to. */
export function Filters({ query, fields, children }) {
  const set = (key, value) => {
    const given = Object.entries({ ...query, [key]: value }).filter(([, one]) => one);
    location.hash = `${location.hash.split("?")[0]}?${new URLSearchParams(given)}`;
  };
  return html`
    <div class="card"><div class="row fields">
      ${fields.map(([key, title, kind]) => html`
        <label>${title}${Array.isArray(kind)
          ? html`<${Select} aria-label=${title} choices=${kind} value=${query[key] ?? ""} onPick=${(value) => set(key, value)} />`
          : html`<input key=${query[key]} type=${kind} size="14" defaultValue=${query[key]} onChange=${(event) => set(key, event.target.value)} />`}
        </label>`)}
      <span class="grow" />${children}
    </div></div>`;
}

export const today = () => local(now()).slice(0, 10);
export const PERIOD = [["since", "From", "date"], ["until", "Until", "date"]];
export const flowFilter = () => ["flow", "Flow", [["", "All"], ...(live.board?.flows ?? []).map((flow) => flow.id)]];
export const groupFilter = () => ["group", "Group", [["", "All"], ...live.groups.map((group) => group.id)]];
