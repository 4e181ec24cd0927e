import { useGet } from "./api.js";
import { ARRIVED, Download, List } from "./calls.js";
import { Card, Figures, Filters, Loaded, PERIOD, STATES, Table, callerOf, clock, count, dialled, flowFilter, groupFilter, percent, today, useSome, words } from "./parts.js";
import { html } from "./preact.js";

const KINDS = [...["hour", "day", "flow", "number", "group", "agent"].map((by) => [by, `By ${by}`]), ["unreached", "Still to be reached"]];
const ENDS = { answered: "Answered", abandoned: "Abandoned", other: "Other", closed: "Closed" };
const MOST_TICKS = 12, MOST_COLUMNS = 800;

const figure = (key, shown, head = words(key)) => [head, (row) => shown(row[key]), "right"];
const Legend = ({ of }) => Object.entries(of).map(([key, text]) => html`<span class="dot quiet ${key}">${text}</span>`);

/** With the hours or days in which no call came, so that the chart's time runs evenly. */
function unbroken({ rows, by }) {
  const step = { hour: 3600e3, day: 86400e3 }[by], time = (row) => Date.parse(row.key);
  if (!step) return rows;
  return rows.flatMap((row, index) => {
    const missing = Math.min(MOST_COLUMNS, Math.max(0, index ? (time(row) - time(rows[index - 1])) / step - 1 : 0));
    const wall = (back) => new Date(Date.parse(`${row.key.slice(0, 19)}Z`) - back * step).toISOString();
    return [...Array.from({ length: missing }, (_, at) => ({ key: wall(missing - at), offered: 0 })), row];
  });
}

function Chart({ report, label }) {
  const rows = unbroken(report).slice(-MOST_COLUMNS), most = Math.max(1, ...rows.map((row) => row.offered));
  const every = Math.ceil(rows.length / (innerWidth < 800 ? 4 : MOST_TICKS));
  const ticks = rows.filter((_, index) => index % every === 0), oneDay = rows[0].key.slice(0, 10) === rows.at(-1).key.slice(0, 10);
  const tick = (row) => (report.by === "hour" ? label(row).slice(oneDay ? 11 : 5) : label(row));
  return html`
    <div class="chart" role="img" aria-label="The calls of the table below, as columns">
      <div class="scale"><span>${count(most)}</span><span>0</span></div>
      <div class="columns">${rows.map((row) => html`
        <div title="${label(row)}: ${row.offered}">${Object.keys(ENDS).map((end) => html`<i class=${end} style=${{ height: `${(100 * (row[end] ?? 0)) / most}%` }} />`)}</div>`)}
      </div>
      <div class="ticks ${every > 1 ? "sparse" : ""}">
        ${ticks.map((row, index) => html`<span class="clip" style=${{ flex: Math.min(every, rows.length - index * every) }}>${tick(row)}</span>`)}
      </div>
    </div>`;
}

function OfCalls({ report }) {
  const { total, by } = report, [rows, more] = useSome(report.rows, 100);
  const label = (row) =>
    row === total ? "Total" : by === "hour" ? row.key.slice(0, 16).replace("T", " ") : by === "day" ? row.key.slice(0, 10) : row.key || "No group";
  const columns = [
    [words(by), label],
    ...["offered", ...Object.keys(ENDS)].map((key) => figure(key, count)),
    figure("service_level", percent),
    ...["average_wait", "longest_wait", "average_talk"].map((key) => figure(key, clock)),
    figure("missed_rings", count),
    figure("share", percent),
    ...(report.rows.some((row) => row.evenness != null) ? [figure("evenness", percent)] : []),
  ];
  return html`
    <${Figures} of=${[
      ["Offered", count(total.offered)], ["Answered", count(total.answered)], ["Abandoned", count(total.abandoned)],
      ["Service level", percent(total.service_level)], ["Average wait", clock(total.average_wait)], ["Average talk", clock(total.average_talk)],
    ]} />
    <${Card} title="Calls by ${by}" tools=${html`<${Legend} of=${ENDS} />`}>
      ${rows.length > 0 && html`<${Chart} report=${report} label=${label} />`}
      <${Table} columns=${columns} rows=${rows} total=${total} empty="No call came in this period." />${more}
    <//>`;
}

function OfAgents({ report }) {
  const { total } = report, [rows, more] = useSome(report.rows, 100);
  const states = Object.keys(STATES).filter((state) => total[state]);
  const time = (row) => html`
    <span class="meter">${states.map((state) => html`<i class=${state} title="${STATES[state]} ${clock(row[state])}" style=${{ flex: row[state] }} />`)}</span>`;
  const columns = [
    ["Agent", (row) => (row === total ? "Total" : html`<a href="#agents/${row.agent}?since=${report.since.slice(0, 10)}">${row.name || row.agent}</a>`)],
    ...["offered", "answered"].map((key) => figure(key, count)),
    figure("missed_rings", count, "Missed"),
    figure("share", percent),
    figure("average_talk", clock),
    ["Time", time],
    ...states.map((state) => figure(state, clock, STATES[state])),
  ];
  return html`
    <${Figures} of=${[
      ["Rings", count(total.offered)], ["Answered", count(total.answered)], ["Missed rings", count(total.missed_rings)],
      ["Average talk", clock(total.average_talk)], ["Evenness", percent(report.evenness)],
    ]} />
    <${Card} title="Agents" tools=${html`<${Legend} of=${Object.fromEntries(states.map((state) => [state, STATES[state]]))} />`}>
      <${Table} columns=${columns} rows=${rows} total=${total} empty="There are no agents." />${more}
    <//>`;
}

const UNREACHED = [
  ARRIVED,
  ["Caller", callerOf],
  ["Number", dialled],
  ["Flow", (call) => call.flow],
  figure("wait", clock, "Waited"),
  figure("tries", count),
];

export function Reports({ query: given }) {
  const shown = { by: "hour", since: today(), ...given }, { by, flow, ...common } = shown;
  const [path, query] = { agent: ["reports/agents", common], unreached: ["reports/unreached", { flow, ...common }] }[by] ?? ["reports/calls", shown];
  const got = useGet(by !== "unreached" && path, query);
  return html`
    <${Filters} query=${shown} fields=${[["by", "Report", KINDS], ...PERIOD, ...(by === "agent" ? [] : [flowFilter()]), groupFilter()]}>
      <${Download} path=${path} query=${query} />
    <//>
    ${by === "unreached"
      ? html`<${List} title="Gave up or cut off, and not talked to since" path=${path} query=${query} columns=${UNREACHED} empty="Nobody." />`
      : html`<${Loaded} got=${got}>${(report) => html`<${by === "agent" ? OfAgents : OfCalls} report=${report} />`}<//>`}`;
}
