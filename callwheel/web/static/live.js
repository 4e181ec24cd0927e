// The floor as it stands, kept up from the stream of events.
import { address, get } from "./api.js";
import { useEffect, useReducer } from "./preact.js";

const SILENCE = 4000;

export const live = { me: null, agents: new Map(), groups: [], board: null, routing: true, lost: false, turns: 0 };

let skew = 0;
/** By the router's clock. It stands still while the router is lost. */
export const now = () => (live.lost ? heardAt : Date.now()) / 1000 + skew;

let source, heardAt = Date.now(), triedAt = 0, lastId = "", held = null, isFresh = false, redraw = () => {};

const APPLY = {
  "agent.state": (agent, { state, reason }, at) => Object.assign(agent, { state, since: at }, state === "off" && { reason }),
  "agent.login": (agent, { desk }) => Object.assign(agent, { desk }),
  "agent.switched": (agent, { on, reason, group }) => {
    if (!group) return Object.assign(agent, { on, reason });
    for (const list of ["groups", "off_in"]) agent[list] = agent[list].filter((name) => name !== group);
    agent[on ? "groups" : "off_in"].push(group);
  },
};

function apply(event) {
  const agent = live.agents.get(event.data.agent);
  if (agent) APPLY[event.type]?.(agent, event.data, event.at);
  if (event.data.agent === live.me.agent) live.turns++;
}

/** Events that come meanwhile are applied on top. */
async function fetchAfresh() {
  const mine = (held = []);
  isFresh = true;
  try {
    const [me, agents, groups] = await Promise.all([get("me"), get("agents"), live.me.role === "agent" ? [] : get("groups")]);
    if (held !== mine) return;
    Object.assign(live, { me, groups, agents: new Map(agents.map((agent) => [agent.id, agent])), turns: live.turns + 1 });
    mine.forEach(apply);
  } catch {
    isFresh = false;
  }
  if (held === mine) held = null;
  redraw();
}

function connect() {
  source?.close();
  triedAt = Date.now();
  source = new EventSource(address("events", { board: live.me.role !== "agent", after: lastId }));
  const on = (type, then) =>
    source.addEventListener(type, (message) => {
      [heardAt, lastId, live.lost] = [Date.now(), message.lastEventId || lastId, false];
      then(JSON.parse(message.data));
      redraw();
    });
  const beat = (data) => {
    [skew, live.routing] = [data.now - Date.now() / 1000, data.routing];
    if (!isFresh) fetchAfresh();
  };
  // A reload resets every wallboard at once, so large ones spread out their questions.
  on("reset", () => setTimeout(fetchAfresh, Math.random() * Math.min(5000, 2 * live.agents.size)));
  on("beat", beat);
  on("board", (board) => beat((live.board = board)));
  for (const type of [...Object.keys(APPLY), "call.ringing", "call.missed", "call.ended"]) {
    on(type, (event) => (held ? held.push(event) : apply(event)));
  }
  source.onerror = () => {
    source.close();
    get("me").then((me) => (live.me = me), () => {}); // Which leads to the login page, if that is the trouble.
  };
}

export function useLive() {
  [, redraw] = useReducer((count) => count + 1, 0);
  useEffect(() => {
    connect();
    setInterval(() => {
      live.lost = Date.now() - heardAt > SILENCE;
      if (source.readyState === EventSource.CLOSED || (live.lost && Date.now() - triedAt > 2 * SILENCE)) connect();
      redraw();
    }, 1000);
  }, []);
}
