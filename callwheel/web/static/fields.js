// An input for each key of the file. A value is text, a list or a mapping, as it stands there; null is no line.
import { Select, Table, nameOf, useSome, words } from "./parts.js";
import { html, useState } from "./preact.js";

/** The keys that are shown first, each with what holds while it is left empty. */
export const USUAL = {
  agents: { name: "", number: "", wrapup: "0", ring: "the group's", skills: "spanish:2, billing", capacity: "1" },
  groups: { strategy: "equal", ring: "the flow's", hours: "always open", tier_after: "30s", agents: "" },
  flows: {
    distribution: "cascade", ring: "20s", cooldown: "5s", waiting: "100", max_wait: "5m", service_level: "20s",
    sticky: "none", priority: "0", hours: "always open", groups: "", numbers: "",
  },
};
const LISTS = ["tier_after", "supervisors", "messages", "exit_keys"];
const YES_OR_NO = ["confirm", "hotdesk", "sticky_only", "sticky_outgoing"];
const NESTED = ["priority_callers", "relax", "auto_pause", "announce", "callback", "then", "fallback"];
const TITLES = { wrapup: "Wrap-up", cooldown: "Cool-down", ring: "Ring for", waiting: "Callers in line", service_level: "Answer within" };

const split = (text) => text.split(",").map((part) => part.trim()).filter(Boolean);
const isText = (value) => typeof value === "string";

function Typed({ text, read, onChange, Tag = "input", ...rest }) {
  const [typed, setTyped] = useState(text);
  const input = ({ target }) => {
    setTyped(target.value);
    try {
      onChange(target.value.trim() ? read(target.value) : null);
      target.setCustomValidity("");
    } catch {
      target.setCustomValidity("This is not JSON.");
    }
  };
  return html`<${Tag} value=${typed} onInput=${input} ...${rest} />`;
}

/** For when the button that was pressed goes away. */
function keepFocus({ currentTarget }) {
  setTimeout(() => (document.activeElement === document.body || document.activeElement.disabled) && currentTarget.focus());
}

/** A group's agents, or a flow's groups or numbers. One with nothing but its name is written as that name. */
function Members({ title, kind, extras, choices, value, onChange }) {
  const [adding, setAdding] = useState("");
  const members = [value || []].flat().map((one) => (isText(one) ? { [kind]: one } : one));
  const save = (list) => onChange(list.map((one) => (Object.keys(one).length === 1 ? one[kind] : one)));
  const set = (index, key, text) => {
    const { [key]: _, ...rest } = members[index];
    save(members.with(index, text ? { ...members[index], [key]: text } : rest));
  };
  const taken = new Set(members.map((one) => one[kind])), others = choices?.filter((name) => !taken.has(name));
  const named = (name) => (kind === "agent" && nameOf(name) !== name ? `${nameOf(name)} (${name})` : name);
  const add = () => adding && (save([...members, { [kind]: adding }]), setAdding(""));
  const [rows, more] = useSome(members.map((one, index) => ({ id: one[kind], index, one })), 200);
  const columns = [
    [words(kind), ({ id }) => named(id)],
    ...extras.map((key) => [words(key), ({ id, index, one }) => html`
      <input aria-label="${words(key)} of ${id}" value=${one[key] ?? ""} onInput=${(event) => set(index, key, event.target.value)} />`]),
    ["", ({ id, index, one }) => html`
      <span class="row">
        <button type="button" aria-label="Move ${id} up" disabled=${!index} onClick=${() => save(members.toSpliced(index - 1, 2, one, members[index - 1]))}>↑</button>
        <button type="button" aria-label="Remove ${id}" onClick=${() => save(members.toSpliced(index, 1))}>Remove</button>
      </span>`],
  ];
  return html`
    <fieldset class="small" tabindex="-1" onClick=${keepFocus}>
      <legend>${title}</legend>
      <div class="members"><${Table} columns=${columns} rows=${rows} empty="None yet." />${more}</div>
      <div class="row">
        ${others
          ? html`<${Select} aria-label="${words(kind)} to add" choices=${[["", "Choose…"], ...others.map((name) => [name, named(name)])]} value=${adding} onPick=${setAdding} />`
          : html`<input aria-label="${words(kind)} to add" value=${adding} onInput=${(event) => setAdding(event.target.value)} onBlur=${add}
              onKeyDown=${(event) => event.key === "Enter" && (event.preventDefault(), add())} />`}
        <button type="button" disabled=${!adding} onClick=${add}>Add</button>
      </div>
    </fieldset>`;
}

export function Field({ part, name, entry, choices, onChange }) {
  const value = entry[name], title = TITLES[name] ?? words(name), placeholder = USUAL[part][name] ?? "";
  const typed = (text, read, rest) => html`<label>${title}<${Typed} ...${{ text, read, onChange, placeholder, ...rest }} /></label>`;
  const extras = { agents: ["tier", "weight"], groups: ["share", "places"], numbers: ["label"] }[name];
  if (extras) {
    return html`<${Members} kind=${name.slice(0, -1)} choices=${choices[name]} ...${{ title, extras, value, onChange }} />`;
  }
  const options = YES_OR_NO.includes(name) || (part === "agents" && name === "sticky") ? ["true", "false"] : choices[name];
  if (options) {
    const all = [["", placeholder ? `${placeholder} (default)` : "default"], ...new Set([...options, value].filter(Boolean))];
    return html`<label>${title}<${Select} aria-label=${title} choices=${all} value=${value ?? ""} onPick=${(one) => onChange(one || null)} /></label>`;
  }
  if (name === "skills") {
    const text = isText(value) || Array.isArray(value) ? [value].flat() : Object.entries(value ?? {}).map((pair) => pair.join(":"));
    const read = (all) => Object.fromEntries(split(all).map((one) => [...one.split(":").map((half) => half.trim()), "1"]));
    return typed(text.join(", "), read, { placeholder: "none; or spanish:2, billing" });
  }
  if (LISTS.includes(name) && [value ?? []].flat().every(isText)) return typed([value ?? []].flat().join(", "), split);
  if (NESTED.includes(name) || (value && !isText(value))) {
    return typed(value ? JSON.stringify(value, null, 1) : "", JSON.parse, { Tag: "textarea", rows: 3, placeholder: "as JSON" });
  }
  return typed(value ?? "", (text) => text.trim());
}
