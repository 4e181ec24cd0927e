// Talking to the router.
import { useEffect, useState } from "./preact.js";

const CSRF = document.querySelector("meta[name=csrf-token]").content;

export const id = encodeURIComponent;

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== "" && value != null);
  return `api/v1/${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export async function send(method, url, body) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": CSRF };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => null);
  if (response?.status === 401) location.reload();
  const answer = await response?.json().catch(() => null);
  if (!answer) throw new Error("The router cannot be reached.");
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (path, query) => send("GET", address(path, query));

export const toast = (text, bad) => dispatchEvent(new CustomEvent("toast", { detail: { text, bad } }));

/** Make a change, and say how it went. */
export async function act(method, path, body) {
  try {
    toast((await send(method, address(path), body)).notes.join("\n"));
    dispatchEvent(new Event("changed"));
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  }
}

/** The answer to a GET, asked again after each change of ours and whenever `key` is another. */
export function useGet(path, query, key) {
  const url = path && address(path, query);
  const [got, setGot] = useState({});
  useEffect(() => {
    let latest = 0;
    const ask = async () => {
      const turn = ++latest;
      const outcome = await send("GET", url).then((data) => ({ data }), (error) => ({ error: error.message }));
      if (turn === latest) setGot({ url, ...outcome });
    };
    if (!url) return;
    ask();
    addEventListener("changed", ask);
    return () => (latest++, removeEventListener("changed", ask));
  }, [url, key]);
  return got.url === url ? got : {};
}
