// The top of the page, and the dialogs that open from it.

import { classes, h } from "view/dom.js";
import { themeButton } from "view/theme.js";
import { redraw } from "demo/redraw.js";

/** @import { App, Live, Part, State } from "demo/types.js" */
/** @import { Remote } from "demo/remote.js" */

/**
 * @param {App} app
 * @param {{live: Live, remote: Remote, attempt: (work: Promise<unknown>) => Promise<void>} | undefined} session
 * @param {HTMLDialogElement} help
 * @returns {Part}
 */
export function topBar(app, session, help) {
  const title = h("h1"), verdict = h("span");
  const element = h("header", { id: "top" }, title, verdict,
    session && app.acts && sessionButtons(app, session.live, session.remote, session.attempt),
    !app.steers && h("span", { id: "watching" }, "You are watching"),
    themeButton(), h("button", { id: "show-help", "aria-label": "Help", title: "Help (?)", onclick: () => help.showModal() }, "?"), help);
  return {
    element,
    draw() {
      const { state } = app;
      const ruleOff = state.setup.ruleOff && (session?.live.switches?.find(({ name }) => name === state.setup.ruleOff)?.title ?? state.setup.ruleOff);
      redraw(title, [state.title, ruleOff], () => [h("span", {}, state.title ?? "Raftlab"), ruleOff && h("mark", {}, h("small", {}, "Rule off"), ruleOff)]);
      redraw(verdict, [state.frame.verdict, state.setup.friends], () => verdictButton(app, state));
    },
  };
}

/** @param {App} app @param {State} state */
function verdictButton(app, { frame: { verdict: { history, broken } }, setup }) {
  const good = !broken && history === "linearizable", open = !broken && history === "undecided";
  const text = broken ? `✕ ${broken} broken` : good ? `✓ ${setup.friends ? "it all adds up" : history}` : `${open ? "?" : "✕"} ${history}`;
  return history && h("button", { id: "verdict", class: classes(good ? "good" : open ? "open" : "bad"), onclick: () => app.ask({ about: "verdict" }) }, text);
}

/** @param {App} app @param {Live} live @param {Remote} remote @param {(work: Promise<unknown>) => Promise<void>} attempt */
function sessionButtons(app, live, remote, attempt) {
  const lessons = lessonsDialog(app, live), cluster = clusterDialog(app, live);
  const file = h("input", { id: "file", type: "file", accept: ".json", hidden: true });
  file.addEventListener("change", async () => {
    if (file.files?.[0]) await attempt(remote.open(file.files[0]));
    file.value = "";
  });
  const name = () => (app.state.title ?? "raftlab").toLowerCase().replace(/\W+/g, "-");
  return [
    h("button", { id: "show-lessons", title: "Lessons (L)", onclick: () => lessons.showModal() }, "Lessons"),
    h("button", { id: "show-cluster", title: "Start a new cluster", onclick: () => cluster.showModal() }, "New"),
    h("button", { id: "open", title: "Open a recording", onclick: () => file.click() }, "Open"),
    h("button", { id: "save", title: "Save the recording", onclick: () => attempt(remote.download("save", `${name()}.json`)) }, "Save"),
    h("button", { id: "export", title: "Export a page that plays offline", onclick: () => attempt(remote.download("export", `${name()}.html`)) }, "Export"),
    file, lessons, cluster,
  ];
}

/** @param {string} id @param {string} title @param {import("view/dom.js").Child[]} children */
export function dialog(id, title, ...children) {
  const element = h("dialog", { id, "aria-label": title });
  const close = h("button", { class: "close", "aria-label": "Close", onclick: () => element.close() }, "✕");
  element.append(h("div", {}, h("h2", {}, title), ...children, close));
  return element;
}

/** @param {App} app @param {Live} live */
function lessonsDialog(app, { lessons, switches }) {
  /** @param {string} id @param {string} title @param {{lesson?: string, ruleOff?: string}} choice */
  const item = (id, title, choice) => h("li", {}, h("button", {
    id,
    onclick() {
      element.close();
      app.send({ op: "lesson", ...choice });
    },
  }, title));
  const element = dialog("lessons", "Lessons",
    h("ol", {}, lessons.map(({ name, title }) => item(`lesson-${name}`, title, { lesson: name }))),
    switches && [
      h("h2", {}, "Switch a safety rule off"),
      h("ul", {}, switches.map(({ name, title }) => item(`rule-${name}`, title, { ruleOff: name }))),
    ]);
  return element;
}

/** @param {App} app @param {Live} live */
function clusterDialog(app, { switches }) {
  const servers = h("input", { id: "servers", type: "number", min: 1, max: 9, value: 5, required: true });
  const seed = h("input", { id: "seed", type: "number", min: 0, max: 2 ** 32 - 1, value: 1, required: true });
  const preVote = h("input", { id: "pre-vote", type: "checkbox" });
  const ruleOff = h("select", { id: "rule-off" }, h("option", { value: "" }, "None"), switches?.map(({ name, title }) => h("option", { value: name }, title)));
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    element.close();
    const setup = { servers: servers.valueAsNumber, seed: seed.valueAsNumber, delay: app.state.setup.delay, preVote: preVote.checked, ruleOff: ruleOff.value };
    app.send({ op: "new", setup });
  };
  const element = dialog("cluster", "A new cluster", h("form", { onsubmit },
    h("label", {}, "Servers", servers),
    h("label", {}, "Seed", seed),
    h("label", {}, "Pre-vote and check-quorum", preVote),
    switches && h("label", {}, "Safety rule off", ruleOff),
    h("button", { id: "start" }, "Start")));
  return element;
}
