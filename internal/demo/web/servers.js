import { classes, svg } from "view/dom.js";
import { termColor } from "view/theme.js";
import { nameOf, say, serversOf } from "demo/frame.js";
import { serverRadius } from "demo/geometry.js";
import { keyed, redraw } from "demo/redraw.js";

/** @import { App, Config, Server, State } from "demo/types.js" */
/** @import { Layout } from "demo/geometry.js" */

const timerRadius = serverRadius + 9;
const haloReach = timerRadius + 8;
const crown = "M-22 0l-5-24 15 11 12-17 12 17 15-11-5 24z";
const snowflake = "M0-10V10M-8.7-5 8.7 5M8.7-5-8.7 5";

/**
 * The ring's layer of servers.
 * @param {App} app
 */
export function serverLayer(app) {
  const element = svg("g");
  const viewsOf = keyed(element, (/** @type {Server} */ { id }) => {
    const timer = svg("circle", { r: timerRadius, pathLength: 1, transform: "rotate(-90)" });
    const face = svg("g"), halo = svg("rect", { class: "halo", x: -haloReach, y: -haloReach, width: 2 * haloReach, height: 2 * haloReach, rx: 22 });
    const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && pick(app, id, event.shiftKey);
    return { timer, face, element: svg("g", { id: `server-${id}`, "data-server": id, role: "button", tabindex: 0, onkeydown }, halo, timer, face) };
  });
  /** @type {ReturnType<typeof viewsOf>} */
  let views = [];

  return {
    element,
    /** @param {Layout} layout */
    draw({ places, scale }) {
      views = viewsOf(serversOf(app.state.frame));
      for (const [server, view] of views) {
        const { x, y } = places.get(server.id) ?? { x: 0, y: 0 };
        const selected = app.selected.includes(server.id);
        const look = lookOf(server, app.state, selected);
        view.element.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
        view.element.setAttribute("class", classes("server", server.role, server.paused && "paused", selected && "selected"));
        view.element.setAttribute("aria-pressed", String(selected));
        view.element.setAttribute("aria-label", [look.name, look.role, look.termText, look.votes, look.seat, look.frozen && "frozen"].filter(Boolean).join(", "));
        view.timer.setAttribute("class", classes("timer", server.timer?.guessed && "guessed", server.timer?.frozen && "frozen"));
        redraw(view.face, look, () => face(look));
      }
    },
    /** @param {number} time */
    animate(time) {
      for (const [{ timer }, view] of views) {
        const left = timer ? (timer.left - (timer.frozen ? 0 : time - app.state.frame.time)) / timer.full : 0;
        view.timer.setAttribute("stroke-dasharray", `${Math.min(Math.max(left, 0), 1).toFixed(3)} 1`);
      }
    },
  };
}

/**
 * Selects a server, alone or as one more, or lets go of it.
 * @param {App} app @param {number} id @param {boolean} adding
 */
export function pick(app, id, adding) {
  const others = adding ? app.selected.filter((other) => other !== id) : [];
  const again = app.selected.includes(id) && (adding || app.selected.length === 1);
  app.select(again ? others : [...others, id]);
}

/**
 * A vote shows until its election is over for the voter, and after that on a click.
 * @param {Server} server @param {State} state @param {boolean} selected
 */
function lookOf(server, { frame, setup }, selected) {
  const { name, role, term, votedFor, votes = [] } = server;
  let ballot = "";
  if (role === "candidate") {
    ballot = `${votes.length} of ${new Set([...frame.config.voters, ...frame.config.joint ? frame.config.next ?? [] : []]).size} votes`;
  } else if (role === "follower" && votedFor && votedFor !== server.id && (selected || !server.led)) {
    ballot = `voted ${nameOf(frame, votedFor)}`;
  }
  return {
    name, term, leads: role === "leader", down: role === "crashed",
    role: server.paused ? "paused" : say(setup, role),
    termText: `${say(setup, "term")} ${term}`,
    votes: ballot,
    seat: seatOf(server.id, frame.config),
    frozen: server.timer?.frozen && !setup.friends,
  };
}

/**
 * Says which set of voters a server is in, while there is more to say than "the" set.
 * @param {number} id @param {Config} config
 */
function seatOf(id, { voters, next, joint }) {
  const old = voters.includes(id), coming = next?.includes(id);
  if (!old && !coming) return "removed";
  if (!next) return "";
  if (!joint) return old ? "" : "learner";
  return old && coming ? "old + new" : old ? "old" : "new";
}

/** @param {ReturnType<typeof lookOf>} look */
function face(look) {
  return [
    svg("circle", { class: "body", r: serverRadius, style: !look.down && `fill: ${termColor(look.term)}` }),
    look.down && svg("path", { class: "cross", d: "M-15-15 15 15M15-15-15 15", transform: `translate(0 ${-serverRadius})` }),
    look.leads && svg("path", { class: "crown", d: crown, transform: `translate(0 ${6 - serverRadius})` }),
    svg("text", { class: "name", y: -19 }, look.name),
    svg("text", { class: "role", y: 6 }, look.role),
    svg("text", { class: "term", y: 27 }, look.termText),
    look.frozen && svg("g", { class: "frost", transform: `rotate(45) translate(0 ${-timerRadius})` }, svg("circle", { r: 15 }), svg("path", { d: snowflake })),
    look.votes && tag(look.votes, timerRadius, "ballot"),
    look.seat && tag(look.seat, look.leads || look.down ? timerRadius + 4 : -timerRadius, "seat"),
  ];
}

/** @param {string} text @param {number} y @param {string} kind */
function tag(text, y, kind) {
  const width = 10.5 * text.length + 14;
  return svg("g", { class: `tag ${kind}`, transform: `translate(0 ${y})` },
    svg("rect", { x: -width / 2, y: -13, width, height: 26, rx: 13 }), svg("text", {}, text));
}
