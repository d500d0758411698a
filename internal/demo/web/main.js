import { h, pageData } from "view/dom.js";
import { card } from "demo/card.js";
import { serverOf } from "demo/frame.js";
import { handsPanel } from "demo/hands.js";
import { helpDialog, listenToKeys } from "demo/keys.js";
import { topBar } from "demo/menus.js";
import { clientsPanel, logsPanel } from "demo/panels.js";
import { projector } from "demo/projector.js";
import { redraw } from "demo/redraw.js";
import { remote, takeKey } from "demo/remote.js";
import { ring } from "demo/ring.js";
import { story, timebar } from "demo/timebar.js";

/** @import { App, Film, Live, Part, State } from "demo/types.js" */

const warningTime = 5000;
/** How long a command may take before the page says that it is busy. */
const patience = 400;

const { live, film } = /** @type {{live?: Live, film?: Film}} */ (pageData());
const key = live?.guarded ? takeKey() : null;
const line = live && remote(key, show, setTrouble);
const source = line ?? projector(/** @type {Film} */ (film), show);

const warning = h("p", { id: "warning", role: "alert", hidden: true });
const trouble = h("p", { id: "trouble", role: "alert", hidden: true });
const busy = h("p", { id: "busy", role: "status", hidden: true }, "Building or replaying…");
const notice = h("p", { id: "notice", role: "status" });
const failure = h("section", { id: "failure", role: "alert" });

/** @type {App} */
let app;
/** @type {Part[]} */
let parts = [];
let warningTimer = 0;

/** The picture runs on from the last frame, by ahead milliseconds as of the real time at. */
const motion = { ahead: 0, at: 0, request: 0 };

/** @param {State} state */
function show(state) {
  if (!app) start(state);
  motion.ahead = state.frame.time === app.state.frame.time ? aheadNow() : 0;
  motion.at = performance.now();
  if (state.title !== app.state.title || state.scene !== app.state.scene) [app.selected, app.question] = [[], null];
  app.state = state;
  app.selected = app.selected.filter((id) => serverOf(state.frame, id));
  draw();
}

/** A live page is never more than a frame behind. A film has frames only where something happens. */
function aheadNow() {
  const { rate } = app.state;
  const ahead = motion.ahead + (performance.now() - motion.at) * rate;
  return live && rate ? Math.min(ahead, Math.max(5, 40 * rate)) : ahead;
}

function draw() {
  const { state } = app;
  for (const part of parts) part.draw();
  notice.hidden = !state.notice;
  redraw(notice, state.notice, () => state.notice);
  failure.hidden = !state.failure;
  redraw(failure, state.failure, () => [
    h("pre", {}, state.failure),
    app.acts && h("p", {}, "Scrub back to take another path, or start a new cluster. After changing the code, start the demo again."),
  ]);
  animate();
}

/** Asks for screen refreshes only while time runs, so that a still page costs nothing. */
function animate() {
  cancelAnimationFrame(motion.request);
  const time = app.state.frame.time + aheadNow();
  for (const part of parts) part.animate?.(time);
  if (app.state.rate && trouble.hidden) motion.request = requestAnimationFrame(animate);
}

/** @param {string} text */
function setTrouble(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
}

/** @param {string} text */
function warn(text) {
  warning.textContent = text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.?]$/, "$&.");
  warning.hidden = false;
  clearTimeout(warningTimer);
  warningTimer = setTimeout(() => warning.hidden = true, warningTime + 30 * text.length);
}

/**
 * Waits for a request, and shows why if it is refused.
 * @param {Promise<unknown>} work
 */
async function attempt(work) {
  const timer = setTimeout(() => busy.hidden = false, patience);
  warning.hidden = true;
  await work.catch((/** @type {Error} */ error) => warn(error.message));
  clearTimeout(timer);
  busy.hidden = true;
}

/** The clicker goes through the scenes, and from the end of one lesson to the next. */
function next() {
  const { scene, scenes, frame, end, caption, title, setup } = app.state;
  const lessons = live?.lessons ?? [];
  const current = lessons.findIndex((lesson) => lesson.title === title);
  const over = caption && scene === scenes && frame.time === end;
  if (over && current >= 0 && lessons[current + 1] && !setup.ruleOff) app.send({ op: "lesson", lesson: lessons[current + 1].name });
  else app.send({ op: scenes ? "next" : "step" });
}

/** @param {State} state */
function start(state) {
  const steers = !live?.guarded || key !== null;
  app = {
    state, steers, acts: steers && Boolean(live), selected: [], question: null, warn,
    send: (command) => attempt(source.send(command)),
    act: (action) => app.send({ op: "act", action }),
    select(ids) {
      [app.selected, app.question] = [ids, null];
      draw();
    },
    ask(question) {
      app.question = question;
      if (question?.about === "message" && steers && app.state.rate) app.send({ op: "pause" });
      draw();
    },
  };
  const [top, picture, logs, clients, hands, answer, words, time] = parts = [
    topBar(app, live && line && { live, remote: line, attempt }, helpDialog(app)), ring(app),
    logsPanel(app), clientsPanel(app), handsPanel(app), card(app), story(app, next), timebar(app),
  ];
  document.body.append(
    top.element,
    h("main", {}, picture.element, h("aside", {}, logs.element, clients.element, hands.element, answer.element), failure),
    words.element, time.element);
  listenToKeys(app, next);
}

document.body.append(h("div", { id: "alerts" }, trouble, warning, busy, notice));
notice.hidden = true;
addEventListener("hashchange", () => location.reload());
