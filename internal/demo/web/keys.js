import { h } from "view/dom.js";
import { lastIndex, serverOf, serversOf } from "demo/frame.js";
import { allHands, use } from "demo/hands.js";
import { dialog } from "demo/menus.js";
import { pick } from "demo/servers.js";
import { changeSpeed, playOrPause } from "demo/timebar.js";

/** @import { App } from "demo/types.js" */

const timeKeys = [
  ["→ ←", "next and previous scene"], ["Space", "play or pause"], ["] [", "step on and back"], ["+ −", "faster and slower"],
];
const lookKeys = [
  ["1 … 9", "select a server; Shift adds one"], ["M", "open the next message"], ["Y", "why is this entry not committed?"], ["Esc", "let go"],
];
const handKeys = [
  ["C Z", "crash or restart; pause or resume"], ["T F", "force a timeout; freeze the timer"], ["P H", "split the selection off; heal"],
  ["X O", "cut or mend a link; cut one way"], ["W A", "write; append"], ["R U", "read; unsafe read"], ["D K", "drop or hold the open message"],
  ["N Del", "add a server; remove one"], ["G S", "give it the lead; snapshot"], ["L", "lessons"],
];
const gestures = "Drag a line across the ring to partition it. Drag a server away to cut it off, or onto another to cut or mend their link; " +
  "with Shift, only that direction. ";

/** @param {App} app */
export function helpDialog(app) {
  const keys = [...app.steers ? timeKeys : [], ...lookKeys, ...app.acts ? handKeys : []];
  return dialog("help", "Hands and keys",
    h("p", {}, app.acts && gestures, "Click a message, an entry or a server to ask about it."),
    h("dl", {}, keys.map(([names, meaning]) => h("div", {}, h("dt", {}, names), h("dd", {}, meaning)))));
}

/**
 * @param {App} app
 * @param {() => void} next what the clicker's forward button does
 */
export function listenToKeys(app, next) {
  const previous = () => app.send({ op: app.state.scenes ? "previous" : "back" });
  /** @param {string} id */
  const press = (id) => () => document.getElementById(id)?.click();
  /** @type {Record<string, () => void>} */
  const bindings = {
    "m": () => openNextMessage(app), "y": () => askWhy(app), "?": press("show-help"), "l": press("show-lessons"),
    "escape": () => app.question ? app.ask(null) : app.select([]),
    ...app.steers && {
      "arrowright": next, "arrowdown": next, "pagedown": next, "arrowleft": previous, "arrowup": previous, "pageup": previous,
      " ": () => playOrPause(app), "]": press("step"), "[": press("back"),
      "+": () => changeSpeed(app, 1), "=": () => changeSpeed(app, 1), "-": () => changeSpeed(app, -1),
    },
  };

  addEventListener("keydown", (event) => {
    const key = event.key === "Backspace" ? "delete" : event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || belongsToControl(key, event.target)) return;
    const digit = Number(/^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]);
    const hand = allHands(app).find((other) => other.key === key);
    if (bindings[key]) bindings[key]();
    else if (serverOf(app.state.frame, digit)) pick(app, digit, event.shiftKey);
    else if (hand) use(app, hand);
    else return;
    event.preventDefault();
  });
  // After a click, Space and the arrows should steer time again, not the control.
  addEventListener("click", ({ detail }) => {
    const focused = document.activeElement;
    if (detail > 0 && focused instanceof HTMLButtonElement && !focused.closest("dialog[open]")) focused.blur();
  });
  addEventListener("pointerup", ({ target }) => target instanceof HTMLInputElement && target.type === "range" && target.blur());
}

/**
 * Reports whether the focused control needs the key for itself. None gets a clicker's.
 * @param {string} key @param {EventTarget | null} target
 */
function belongsToControl(key, target) {
  if (key.startsWith("page")) return false;
  if (key === "escape" && target instanceof HTMLElement) target.blur();
  if (target instanceof HTMLInputElement && target.type === "text") return true;
  if (target instanceof HTMLSelectElement) return key.startsWith("arrow") || key === " ";
  if (target instanceof HTMLInputElement) return key.startsWith("arrow");
  return target instanceof HTMLButtonElement && key === " ";
}

/** @param {App} app */
function openNextMessage(app) {
  const messages = app.state.frame.messages ?? [];
  const open = app.question?.about === "message" ? app.question.message.id : 0;
  const message = messages.find(({ id }) => id > open) ?? messages[0];
  if (message) app.ask({ about: "message", message });
  else app.warn("No message is on its way.");
}

/**
 * Asks about the first uncommitted entry of the selected server, or of any.
 * @param {App} app
 */
function askWhy(app) {
  const server = serversOf(app.state.frame)
    .find(({ id, log }) => lastIndex(log) > log.commit && (app.selected.length === 0 || app.selected.includes(id)));
  if (server) app.ask({ about: "entry", server: server.id, index: Math.max(server.log.commit + 1, server.log.first) });
  else app.warn("Every entry is committed.");
}
