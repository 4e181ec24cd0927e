// The frame around the pages.
import { Agent } from "./agent.js";
import { get, send } from "./api.js";
import { Audit, Calls } from "./calls.js";
import { Floor } from "./floor.js";
import { live, useLive } from "./live.js";
import { html, render, useEffect, useState } from "./preact.js";
import { Reports } from "./reports.js";
import { Settings } from "./settings.js";
import { Wallboard } from "./wallboard.js";
import { Account } from "./why.js";

const supervises = (me) => ["admin", "supervisor"].includes(me.role);

const PAGES = [
  ["wallboard", "Wallboard", Wallboard, (me) => me.role !== "agent"],
  ["me", "My calls", Agent, (me) => me.agent],
  ["floor", "Floor", Floor, supervises],
  ["calls", "Calls", Calls, supervises],
  ["reports", "Reports", Reports, supervises],
  ["settings", "Settings", Settings, supervises],
  ["audit", "Audit", Audit, (me) => me.role === "admin"],
  ["agents", "Why", Account, (me) => me.role !== "wallboard"],
];

function useEvent(type, read, initial) {
  const [value, setValue] = useState(initial);
  useEffect(() => addEventListener(type, (event) => setValue(read(event))), []);
  return [value, setValue];
}

function Toast() {
  const [said, setSaid] = useEvent("toast", (event) => event.detail, {});
  useEffect(() => {
    const timer = said.text && setTimeout(() => setSaid({}), Math.max(8000, 80 * said.text.length));  // Time to read it.
    return () => clearTimeout(timer);
  }, [said]);
  return html`<div class="toast ${said.bad ? "bad" : ""}" role="status">${said.text || null}</div>`;
}

function turnTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.theme = isDark ? "light" : "dark";
}

function App() {
  useLive();
  const [hash] = useEvent("hashchange", () => location.hash, location.hash);
  const [path, search] = hash.slice(1).split("?"), [wanted, ...steps] = path.split("/");
  const pages = PAGES.filter(([, , , isFor]) => isFor(live.me));
  const [name, title, Page] = pages.find(([one]) => one === wanted) ?? pages[0];
  const trouble = live.lost
    ? "Lost the router. What you see is out of date; trying again…"
    : !live.routing && "The router is out of step with the PBX, which is handing out calls by itself.";
  document.title = `${title} · Callwheel`;
  return html`
    <header>
      <span class="brand"><img src="public/icon.svg" alt="" />Callwheel</span>
      <nav>${pages.filter(([one]) => one !== "agents").map(([one, text]) => html`<a href="#${one}" aria-current=${one === name && "page"}>${text}</a>`)}</nav>
      <div class="row small">
        <span class="quiet">${live.me.name}</span>
        <button onClick=${turnTheme} aria-label="Light or dark">◐</button>
        <button onClick=${() => send("POST", "logout").then(() => location.reload())}>Log out</button>
      </div>
    </header>
    ${trouble && html`<p class="banner" role="alert">${trouble}</p>`}
    <main class=${live.lost ? "stale" : ""}>
      <${Page} steps=${steps} query=${Object.fromEntries(new URLSearchParams(search))} />
    </main>
    <${Toast} />`;
}

document.documentElement.dataset.theme = localStorage.theme ?? "";
live.me = await get("me");
render(html`<${App} />`, document.body);
