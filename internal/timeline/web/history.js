// The clients' history as porcupine sees it: a bar for each operation, and a line
// through the longest order of them that the model allows.

import { seconds } from "timeline/words.js";
import { classes, fill, h, svg } from "view/dom.js";

/**
 * @typedef {import("timeline/run.js").Operation} Operation
 * @typedef {import("timeline/viewer.js").Viewer} Viewer
 */

const rowHeight = 34;
const barHeight = 22;
const letterWidth = 6.7;
const gap = 10;
const maxLetters = 48;

/**
 * @param {Viewer} viewer
 * @param {Operation[][]} parts
 */
export function historyView(viewer, parts) {
  const conflicted = parts.findIndex((part) => part.some(({ conflicts }) => conflicts));
  const chooser = h("select", { "aria-label": "Part of the history", onchange: draw }, parts.map((part, i) =>
    h("option", { selected: i === conflicted }, `${part.length} operations, from ${label({ ...part[0], conflicts: false })}`)));
  const said = h("output", {}, "Numbers give a legal order; an operation marked × is among those that cannot all be true.");
  const chart = h("div", { class: "chart" });
  const element = h("div", { id: "history" }, h("p", {}, chooser, said), chart);

  /** @param {Operation} operation */
  function pick({ text, calledAt, returnedAt, returned, place, state }) {
    said.value = `${text}: called at ${seconds(calledAt)}, ${returned ? `returned at ${seconds(returnedAt)}` : "never returned"}; ` +
      (place ? `the model then holds ${state}` : "it has no place in the longest legal order");
    viewer.select(viewer.run.find(({ at }) => at >= (returned ? returnedAt : calledAt)));
  }

  function draw() {
    const part = parts[chooser.selectedIndex];
    const clients = [...new Set(part.map(({ client }) => client))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    fill(chart, h("div", { class: "clients" }, clients.map((client) => h("b", { style: `height: ${rowHeight}px` }, client))), bars(part, clients, pick));
    showConflict();
  }

  function showConflict() {
    [...chart.querySelectorAll(".conflicts")].at(-1)?.scrollIntoView({ inline: "center", block: "nearest" });
  }

  new ResizeObserver(showConflict).observe(chart);
  draw();
  return element;
}

/** @param {Operation} operation */
function label({ text, conflicts }) {
  const half = maxLetters / 2;
  return (conflicts ? "× " : "") + (text.length > maxLetters ? `${text.slice(0, half)}…${text.slice(-half)}` : text);
}

/**
 * Places calls and returns in their order, and far enough apart for each bar to hold its text.
 * @param {Operation[]} part
 */
function layOut(part) {
  const moments = part.flatMap((operation) => [
    { order: operation.call, operation, returns: false },
    { order: operation.returned ? operation.return : Number.MAX_SAFE_INTEGER, operation, returns: true },
  ]).sort((a, b) => a.order - b.order);
  /** @type {Map<Operation, {from: number, to: number}>} */
  const spans = new Map();
  let x = 0;
  for (const { operation, returns } of moments) {
    x += gap;
    const from = spans.get(operation)?.from ?? x;
    if (returns) x = Math.max(x, from + label(operation).length * letterWidth + gap);
    spans.set(operation, { from, to: x });
  }
  return { spans, width: x + gap };
}

/**
 * @param {Operation[]} part
 * @param {string[]} clients
 * @param {(operation: Operation) => void} pick
 */
function bars(part, clients, pick) {
  const { spans, width } = layOut(part);
  const top = (/** @type {Operation} */ { client }) => (clients.indexOf(client) + 1) * rowHeight - barHeight - 1;
  let x = 0;
  const points = [...spans].filter(([{ place }]) => place > 0).sort(([a], [b]) => a.place - b.place).map(([operation, { from }]) => {
    x = Math.max(x + 1, from + 3);
    return { x, y: top(operation), place: operation.place };
  });
  return svg("svg", { width, height: clients.length * rowHeight },
    svg("polyline", { class: "order", points: points.map((point) => `${point.x},${point.y}`).join(" ") }),
    [...spans].map(([operation, { from, to }]) =>
      svg("g", { class: classes("operation", operation.conflicts && "conflicts", !operation.returned && "open"), tabindex: 0,
        onclick: () => pick(operation), onkeydown: ({ key }) => key === "Enter" && pick(operation) },
        svg("title", {}, operation.text),
        svg("rect", { x: from, y: top(operation), width: to - from, height: barHeight, rx: 4 }),
        svg("text", { x: from + 5, y: top(operation) + 15 }, label(operation)))),
    points.map((point) => svg("g", { class: "point" },
      svg("circle", { cx: point.x, cy: point.y, r: 3 }),
      svg("text", { x: point.x + 5, y: point.y - 2 }, point.place))));
}
