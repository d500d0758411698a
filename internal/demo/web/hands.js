// What a lecturer can do to the cluster. Buttons and keys share one list of hands.

import { h } from "view/dom.js";
import { isCut, islandsOf, leaderOf, serverOf, serversOf } from "demo/frame.js";
import { redraw } from "demo/redraw.js";
import { splitOff } from "demo/ring.js";

/** @import { Action, App, Frame, Part, Server } from "demo/types.js" */

/**
 * A hand takes its actions in turn, unless it has a reason why it cannot.
 * @typedef {{id: string, label: string, key: string, actions: Action[], cannot?: string | false}} Hand
 */

const maxServers = 9;
const keyInput = h("input", { id: "key", value: "x", maxlength: 8, "aria-label": "Key", autocomplete: "off" });
const valueInput = h("input", { id: "value", value: "1", maxlength: 12, "aria-label": "Value", autocomplete: "off" });

/**
 * @param {App} app
 * @returns {Hand[]}
 */
export function allHands(app) {
  return app.acts ? [...serverHands(app), ...networkHands(app), ...clientHands(app), ...messageHands(app)] : [];
}

/**
 * @param {App} app
 * @returns {Hand[]}
 */
function serverHands({ selected, state: { frame } }) {
  const first = serverOf(frame, selected[0]);
  const none = !first && "Select a server first.";
  const down = none || first?.role === "crashed" && `${first.name} has crashed.`;
  const timerless = down || first?.role === "leader" && "A leader has no election timer.";
  /** @param {string} verb */
  const each = (verb) => selected.map((server) => ({ do: verb, server }));
  /** @param {string} id @param {string} key @param {string} label @param {string | false} cannot */
  const hand = (id, key, label, cannot) => ({ id, key, label, cannot, actions: each(label.toLowerCase().replace(" ", "")) });
  const staying = frame.config.voters.filter((id) => !selected.includes(id));
  return [
    hand("crash", "c", first?.role === "crashed" ? "Restart" : "Crash", none),
    hand("pause", "z", first?.paused ? "Resume" : "Pause", down),
    hand("timeout", "t", "Time out", timerless),
    hand("freeze", "f", first?.timer?.frozen ? "Thaw" : "Freeze", timerless),
    hand("snapshot", "s", "Snapshot", down),
    { id: "transfer", key: "g", label: "Give lead", actions: each("transfer").slice(0, 1), cannot: lacks(frame, "transfer") || down },
    {
      id: "remove", key: "delete", label: "Remove", actions: [{ do: "members", voters: staying }],
      cannot: lacks(frame, "members") || none || staying.length === 0 && "A cluster needs at least one server.",
    },
  ];
}

/** @param {Frame} frame @param {string} verb */
function lacks(frame, verb) {
  return frame.lacks?.includes(verb) && `This Raft has no ${verb === "members" ? "ChangeMembership" : "TransferLeadership"} yet.`;
}

/**
 * @param {App} app
 * @returns {Hand[]}
 */
function networkHands({ selected, state: { frame } }) {
  const [server, to] = selected;
  const noPair = selected.length !== 2 && "Select two servers first: Shift adds one.";
  const islands = islandsOf(frame), groups = splitOff(islands, selected);
  const mends = !noPair && (isCut(frame, server, to) || isCut(frame, to, server));
  const free = Array.from({ length: maxServers }, (_, i) => i + 1).find((id) => !frame.config.voters.includes(id));
  return [
    {
      id: "partition", key: "p", label: "Split off", actions: [{ do: "partition", groups }],
      cannot: groups.length === islands.length && "Select the servers to split off, or drag a line across the ring.",
    },
    { id: "cut", key: "x", label: mends ? "Mend" : "Cut", actions: [{ do: mends ? "mend" : "cut", server, to }], cannot: noPair },
    { id: "one-way", key: "o", label: "Cut one way", actions: [{ do: "cut", server, to, oneWay: true }], cannot: noPair },
    { id: "heal", key: "h", label: "Heal", actions: [{ do: "heal" }], cannot: !frame.cuts && "No link is cut." },
    {
      id: "add", key: "n", label: "Add server", actions: [{ do: "members", voters: [...frame.config.voters, free ?? 0] }],
      cannot: lacks(frame, "members") || !free && `A cluster has at most ${maxServers} servers.`,
    },
  ];
}

/**
 * Clients go to the selected server, or else to the leader.
 * @param {App} app
 * @returns {Server | undefined}
 */
function clientsServer({ selected, state: { frame } }) {
  return serverOf(frame, selected[0]) ?? leaderOf(frame) ?? serversOf(frame).find(({ role }) => role !== "crashed");
}

/**
 * @param {App} app
 * @returns {Hand[]}
 */
function clientHands(app) {
  const server = clientsServer(app)?.id, key = keyInput.value.trim(), value = valueInput.value.trim();
  const cannotRead = !server ? "No server is running." : !key && "Type a key.";
  const cannotWrite = cannotRead || !value && "Type a value.";
  return [
    { id: "write", key: "w", label: "Write", actions: [{ do: "write", server, key, value }], cannot: cannotWrite },
    { id: "append", key: "a", label: "Append", actions: [{ do: "append", server, key, value }], cannot: cannotWrite },
    { id: "read", key: "r", label: "Read", actions: [{ do: "read", server, key }], cannot: cannotRead },
    { id: "peek", key: "u", label: "Unsafe read", actions: [{ do: "peek", server, key }], cannot: cannotRead },
  ];
}

/**
 * @param {App} app
 * @returns {Hand[]}
 */
export function messageHands({ acts, question, state: { frame } }) {
  const message = frame.messages?.find(({ id }) => question?.about === "message" && id === question.message.id);
  if (!acts || !message || message.lost) return [];
  return [
    { id: "drop", key: "d", label: "Drop", actions: [{ do: "drop", message: message.id }] },
    { id: "hold", key: "k", label: message.held ? "Release" : "Hold", actions: [{ do: message.held ? "release" : "hold", message: message.id }] },
  ];
}

/** @param {App} app @param {Hand | undefined} hand */
export async function use(app, hand) {
  if (!hand) return;
  if (hand.cannot) return app.warn(hand.cannot);
  // Counting up makes each write tell itself apart from the last.
  if (hand.id === "write" && /^\d{1,9}$/.test(valueInput.value)) valueInput.value = String(Number(valueInput.value) + 1);
  await Promise.all(hand.actions.map(app.act));
}

/**
 * A hand that cannot be used still takes a click, to say why.
 * @param {App} app @param {Hand} hand
 */
export function handButton(app, { id, label, key, cannot }) {
  return h("button", {
    id, title: cannot || `${label} (${key.toUpperCase()})`, "aria-keyshortcuts": key, "aria-disabled": String(Boolean(cannot)),
    onclick: () => use(app, allHands(app).find((hand) => hand.id === id)),
  }, label);
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function handsPanel(app) {
  const servers = h("div"), network = h("div"), clients = h("div"), note = h("p", { id: "refusal" });
  const conditions = h("div"), target = h("b");
  const element = h("section", { id: "hands", "aria-label": "Act on the cluster" },
    note, servers, h("div", {}, network, conditions), h("div", {}, target, keyInput, "=", valueInput, clients));
  for (const input of [keyInput, valueInput]) {
    input.addEventListener("keydown", ({ key }) => key === "Enter" && use(app, clientHands(app)[0]));
    input.addEventListener("input", draw);
  }

  /** @param {Element} row @param {Hand[]} hands @param {string} [title] */
  function drawRow(row, hands, title) {
    redraw(row, [title, hands.map(({ label, cannot }) => [label, cannot])],
      () => [title && h("b", {}, title), ...hands.map((hand) => handButton(app, hand))]);
  }

  function draw() {
    const { frame, caption } = app.state;
    const answer = serverOf(frame, app.selected[0])?.refusal;
    note.hidden = !answer;
    redraw(note, answer, () => answer);
    // A lesson keeps the screen clear until the presenter picks a server.
    element.classList.toggle("folded", !app.acts || Boolean(caption) && app.selected.length === 0);
    drawRow(servers, serverHands(app), app.selected.length > 1 ? `${app.selected.length}×` : serverOf(frame, app.selected[0])?.name);
    drawRow(network, networkHands(app));
    drawRow(clients, clientHands(app));
    redraw(target, clientsServer(app)?.name, () => `At ${clientsServer(app)?.name ?? "–"}`);
    redraw(conditions, [frame.loss, frame.delay], () => [
      amountMenu(app, "loss", frame.loss, [0, 10, 25, 50, 75, 100], (n) => `${n}% loss`),
      amountMenu(app, "delay", frame.delay, [5, 10, 20, 50, 100, 200, 500], (n) => `${n} ms`),
    ]);
  }
  return { element, draw };
}

/** @param {App} app @param {string} verb @param {number} now @param {number[]} amounts @param {(n: number) => string} label */
function amountMenu(app, verb, now, amounts, label) {
  const options = [...new Set([...amounts, now])].sort((a, b) => a - b).map((n) => h("option", { value: n, selected: n === now }, label(n)));
  const menu = h("select", { id: verb, "aria-label": `Message ${verb}`, title: `Message ${verb}` }, options);
  menu.addEventListener("change", () => app.act({ do: verb, amount: Number(menu.value) }));
  return menu;
}
