import { classes, svg } from "view/dom.js";
import { nameOf } from "demo/frame.js";
import { between, lane } from "demo/geometry.js";
import { keyed, redraw } from "demo/redraw.js";

/** @import { App, Frame, Message } from "demo/types.js" */
/** @import { Layout, Point } from "demo/geometry.js" */

/** Beyond this rate a message lives for less than a screen refresh, and would only flicker. */
const fastestShown = 1;

/**
 * The ring's layer of messages.
 * @param {App} app
 */
export function messageLayer(app) {
  const element = svg("g");
  const viewsOf = keyed(element, (/** @type {Message} */ { id }) => {
    const trail = svg("line", { class: "trail" });
    const body = svg("g");
    return { trail, body, element: svg("g", { "data-message": id, role: "button" }, trail, body) };
  });
  /** @type {{message: Message, view: ReturnType<typeof viewsOf>[0][1], ends: [Point, Point]}[]} */
  let flights = [];

  return {
    element,
    /** @param {Layout} layout */
    draw(layout) {
      const { frame, rate } = app.state;
      const asked = app.question?.about === "message" && app.question.message.id;
      flights = viewsOf(rate > fastestShown ? [] : frame.messages ?? []).map(([message, view]) => {
        const { kind, reply, refuses, held, lost, id } = message;
        const label = labelOf(message) + (held ? " held" : "");
        view.element.setAttribute("class",
          classes("message", kind, reply ? "reply" : "request", refuses && "refuses", held && "held", lost && "lost", id === asked && "selected"));
        view.element.setAttribute("aria-label", describe(message, frame));
        redraw(view.body, [label, lost], () => shape(label, message));
        return { message, view, ends: lane(layout, message.from, message.to, 15) };
      });
    },
    /** @param {number} time */
    animate(time) {
      for (const { message, view, ends: [start, end] } of flights) {
        const gone = ((message.held ? app.state.frame.time : time) - message.sent) / (message.arrives - message.sent);
        const progress = Math.min(Math.max(gone, 0), 1);
        const { x, y } = between(start, end, progress);
        view.body.setAttribute("transform", `translate(${x.toFixed(1)} ${y.toFixed(1)})`);
        for (const [name, value] of Object.entries({ x1: start.x, y1: start.y, x2: x, y2: y })) {
          view.trail.setAttribute(name, value.toFixed(1));
        }
        view.element.style.opacity = message.lost ? String(Math.max(1.7 - 2.4 * progress, 0)) : "";
      }
    },
  };
}

/**
 * Names a message in a line.
 * @param {Message} message @param {Frame} frame
 */
export function describe({ from, to, method, reply }, frame) {
  return `${nameOf(frame, from)} → ${nameOf(frame, to)}: ${method.replace(/^.*\./, "")}${reply ? " reply" : ""}`;
}

/** @param {Message} message */
function labelOf({ kind, reply, refuses, entries = 0, method }) {
  const ballot = kind === "vote" || kind === "pre-vote";
  if (reply && ballot) return refuses ? "no" : "yes";
  if (reply) return refuses ? "✕" : "✓";
  return {
    "vote": "vote?", "pre-vote": "pre-vote?", "heartbeat": "♥\uFE0E", "snapshot": "snapshot",
    "entries": entries === 1 ? "entry" : `${entries} entries`, "other": method.replace(/^.*\./, "").slice(0, 12),
  }[kind];
}

/** @param {string} label @param {Message} message */
function shape(label, { kind, reply, lost }) {
  const small = /^\W+$/.test(label);
  const height = small ? 30 : 32, width = small ? height : 11 * label.length + 16;
  const square = !reply && (kind === "entries" || kind === "snapshot");
  return [
    svg("circle", { class: "target", r: 24 }),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: square ? 3 : height / 2 }),
    svg("text", {}, label),
    lost && svg("text", { class: "fate", y: -height / 2 - 11 }, "lost"),
  ];
}
