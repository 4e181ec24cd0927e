// Editing the file's agents, groups and flows.
import { address, id, send, toast, useGet } from "./api.js";
import { Field, USUAL } from "./fields.js";
import { live } from "./live.js";
import { Loaded, matches, useSome, words } from "./parts.js";
import { html, useEffect, useState } from "./preact.js";
import { Preview } from "./preview.js";

const NEW = "+";

function Form({ part, name, file }) {
  const [changes, setChanges] = useState({}), [error, setError] = useState(""), [isBusy, setBusy] = useState(false);
  const isNew = name === NEW, was = file.entries[name] ?? {}, entry = { ...was, ...changes };
  const changed = Object.entries(changes).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(was[key] ?? null));
  const attempt = async (method, url, body, next) => {
    setBusy(true);
    try {
      toast(["Saved, and in use.", ...(await send(method, url, body)).notes].join("\n"));
      dispatchEvent(new Event("changed"));
      location.hash = `settings/${part}/${next}`;
      document.querySelector(".editor input").focus();
      setError("");
    } catch (failure) {
      setError(failure.message);
    }
    setBusy(false);
  };
  const save = (event) => {
    event.preventDefault();
    const target = isNew ? event.target.elements.newId.value.trim() : name;
    if (isNew && target in file.entries) return setError(`There is a ${target} already.`);
    attempt("PATCH", address(`file/${part}/${id(target)}`), { version: file.version, changes: Object.fromEntries(changed) }, target);
  };
  const remove = () => confirm(`Remove ${name}?`) && attempt("DELETE", address(`file/${part}/${id(name)}`, { version: file.version }), undefined, "");
  const change = (key, value) => {
    const unshared = key === "distribution" && value !== "custom" && Array.isArray(entry.groups) && {
      groups: entry.groups.map((one) => (one.group ? (one.places ? { group: one.group, places: one.places } : one.group) : one)),
    };
    setChanges((all) => ({ ...all, ...unshared, [key]: value }));
  };
  useEffect(() => {
    const ask = (event) => event.target.closest("a, [aria-pressed]") && !confirm("Leave without saving?") && (event.preventDefault(), event.stopPropagation());
    if (changed.length) addEventListener("click", ask, true);
    return () => removeEventListener("click", ask, true);
  }, [changed.length > 0]);
  const fields = (keys) => html`
    <div class="form">${keys.map((key) => html`
      <${Field} key=${key} name=${key} choices=${file.choices} ...${{ part, entry }} onChange=${(value) => change(key, value)} />`)}
    </div>`;
  const usual = Object.keys(USUAL[part]).filter((key) => file.keys.includes(key)), rest = file.keys.filter((key) => !usual.includes(key));
  return html`
    <form class="card" onSubmit=${save}>
      ${isNew ? html`<label>Id <input name="newId" required maxlength="60" /></label>` : html`<h1>${name}</h1>`}
      ${fields(usual)}
      ${rest.length > 0 && html`<details><summary>More</summary>${fields(rest)}</details>`}
      <p class="error" role="alert">${error || null}</p>
      <div class="row">
        <button class="primary" disabled=${isBusy || !changed.length}>${isBusy ? "Saving…" : "Save"}</button>
        ${error && html`<button type="button" onClick=${() => dispatchEvent(new Event("changed"))}>Read the file again</button>`}
        <span class="grow" />
        ${!isNew && live.me.role === "admin" && html`<button type="button" class="danger" disabled=${isBusy} onClick=${remove}>Remove</button>`}
      </div>
      ${!isNew && changed.length > 0 && html`<${Preview} path="file/${part}/${id(name)}" changes=${Object.fromEntries(changed)} />`}
    </form>`;
}

function Section({ part, wanted, file }) {
  const [typed, setTyped] = useState(""), names = Object.keys(file.entries);
  const name = wanted === NEW || names.includes(wanted) ? wanted : names[0];
  const [shown, more] = useSome(names.filter((one) => matches(typed, one, file.entries[one].name, file.entries[one].number)), 200);
  return html`
    <div class="editor">
      <nav class="card" aria-label=${words(part)}>
        <input type="search" placeholder="Find" aria-label="Find" onInput=${(event) => setTyped(event.target.value)} />
        <ul>${shown.map((one) => html`
          <li><a class="clip" href="#settings/${part}/${one}" aria-current=${one === name && "page"}>${one} <span class="quiet">${file.entries[one].name}</span></a></li>`)}
        </ul>${more}
        ${live.me.role === "admin" && html`<a class="button" href="#settings/${part}/${NEW}">Add ${part === "agents" ? "an" : "a"} ${part.slice(0, -1)}</a>`}
      </nav>
      ${name ? html`<${Form} key="${name} ${file.version}" ...${{ part, name, file }} />` : html`<p class="empty">None of these is yours to edit.</p>`}
    </div>`;
}

export function Settings({ steps: [wantedPart, wanted] }) {
  const part = wantedPart in USUAL ? wantedPart : "groups";
  return html`
    <div class="row">${Object.keys(USUAL).map((one) => html`
      <button aria-pressed=${String(one === part)} onClick=${() => (location.hash = `settings/${one}`)}>${words(one)}</button>`)}
    </div>
    <${Loaded} got=${useGet(`file/${part}`)}>${(file) => html`<${Section} key=${part} ...${{ part, wanted, file }} />`}<//>`;
}
