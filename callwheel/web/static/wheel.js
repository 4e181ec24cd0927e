// A group's ring, clockwise from the top: each seat in its state's colour, the mark outside, and a pointer at who is next.
import { live } from "./live.js";
import { nameOf, STATES } from "./parts.js";
import { html } from "./preact.js";

const RADIUS = 138, MOST_LABELLED = 24;

const point = (turns, radius) => [Math.sin(turns * 2 * Math.PI) * radius, -Math.cos(turns * 2 * Math.PI) * radius];
const short = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function arc(from, to) {
  const [start, middle, end] = [from, (from + to) / 2, to].map((turns) => point(turns, RADIUS));
  return `M${start}A${RADIUS},${RADIUS} 0 0 1 ${middle}A${RADIUS},${RADIUS} 0 0 1 ${end}`;
}

export function Wheel({ group, stake }) {
  const { ring } = group, step = 1 / ring.length, isLabelled = ring.length <= MOST_LABELLED;
  const gap = ring.length > 120 ? -step * 0.25 : Math.min(0.003, step * 0.1);
  const at = (id) => `rotate(${360 * step * (ring.indexOf(id) + 0.5)})`;
  const seats = ring.map((id, index) => {
    const agent = live.agents.get(id), [x, y] = point((index + 0.5) * step, RADIUS);
    return html`
      <path class="seat ${agent?.state}" stroke-width="52" d=${arc(index * step + gap, (index + 1) * step - gap)}>
        <title>${nameOf(id)}: ${STATES[agent?.state]}</title>
      </path>
      ${isLabelled && html`<text class="label" x=${x} y=${y}>${short(agent?.number ?? id, ring.length > 16 ? 4 : 6)}</text>`}`;
  });
  const next = stake.next ? nameOf(stake.next) : "Nobody is free";
  const mark = stake.mark ? `Mark: ${short(nameOf(stake.mark), 16)}` : group.strategy.replace("_", " ");
  return html`
    <svg class="wheel" viewBox="-190 -190 380 380" role="img" aria-label="Next: ${next}. ${mark}">
      ${seats}
      ${ring.includes(stake.mark) && html`<circle class="pin" cy="-176" r="7" transform=${at(stake.mark)} />`}
      ${ring.includes(stake.next) && html`<path class="pointer" d="M0,-109l10,17h-20z" transform=${at(stake.next)} />`}
      <text class="caption" y="-30">▲ NEXT</text>
      <text class="next">${short(next, 14)}</text>
      <text class="caption" y="32">${stake.mark && "○ "}${mark}</text>
    </svg>`;
}
