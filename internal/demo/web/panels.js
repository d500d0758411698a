// The tables beside the ring: logs with stores, and clients.

import { h } from "view/dom.js";
import { logGrid, logLegend } from "view/loggrid.js";
import { lastIndex, nameOf, say, serversOf } from "demo/frame.js";
import { redraw } from "demo/redraw.js";

/** @import { App, Operation, Part, Server, Setup, State } from "demo/types.js" */

const columns = 6;

/**
 * @param {App} app
 * @returns {Part}
 */
export function logsPanel(app) {
  const element = h("section", { id: "logs", class: "panel" });
  return {
    element,
    draw() {
      const { frame, setup } = app.state;
      const servers = serversOf(frame);
      const selected = app.question?.about === "entry" ? app.question.index : undefined;
      const shown = servers.map(({ name, log, store, role }) => [name, log, store, role === "crashed"]);
      element.classList.toggle("crowded", servers.length > 5);
      element.classList.toggle("roomy", servers.length < 4);
      redraw(element, [shown, selected, setup], () => [
        h("header", {}, h("h2", {}, say(setup, "Logs")), setup.friends ? pencilAndInk() : logLegend()),
        grid(app, servers, selected),
      ]);
    },
  };
}

function pencilAndInk() {
  return h("span", { class: "log-legend" },
    h("span", {}, h("span", { class: "entry uncommitted" }), "pencil"), h("span", {}, h("span", { class: "entry applied" }), "ink"));
}

/**
 * Adds commands and stores to the shared grid.
 * @param {App} app @param {Server[]} servers @param {number | undefined} selected
 */
function grid(app, servers, selected) {
  const { setup } = app.state;
  const to = Math.max(columns, ...servers.map(({ log }) => lastIndex(log))), from = to - columns + 1;
  const table = logGrid(servers, {
    from, to, selected,
    onSelect: (index, { name }) => app.ask({ about: "entry", index, server: servers.find((server) => server.name === name)?.id ?? 0 }),
  });
  const [heading, ...rows] = table.rows;
  heading.append(h("th", { scope: "col", class: "store" }, say(setup, "Store")));
  servers.forEach((server, i) => {
    const { log } = server;
    rows[i].classList.toggle("crashed", server.role === "crashed");
    rows[i].append(h("td", { class: "store", id: `store-${server.id}` }, h("div", {}, storeOf(server, setup))));
    [...rows[i].cells].slice(1, -1).forEach((cell, column) => {
      const entry = log.entries[from + column - log.first];
      if (entry) cell.firstElementChild?.replaceChildren(h("i", {}, entry.term || "?"), h("b", {}, entry.command));
    });
    if (lastIndex(log) < from && from > 1) rows[i].cells[1].append(h("small", {}, `ends at ${lastIndex(log)}`));
  });
  table.classList.toggle("friends", Boolean(setup.friends));
  return table;
}

/** @param {Server} server @param {Setup} setup */
function storeOf({ store = [], role }, setup) {
  if (role === "crashed") return say(setup, role);
  return store.map(({ key, value }) => {
    const sum = value.match(/[+-]\d+/g)?.reduce((total, amount) => total + Number(amount), 0);
    return h("span", {}, setup.friends && sum !== undefined ? `${sum} ${key}` : `${key}=${value}`);
  });
}

/** @type {Record<string, string>} */
const outcomes = { waiting: "… waiting", done: "✓ done", refused: "✕ refused", lost: "✕ overwritten", unknown: "? no answer" };

/**
 * @param {App} app
 * @returns {Part}
 */
export function clientsPanel(app) {
  const element = h("section", { id: "clients", class: "panel" });
  return {
    element,
    draw() {
      const { frame, setup } = app.state;
      const operations = frame.operations ?? [];
      redraw(element, [operations, setup], () => [
        h("h2", {}, say(setup, "Clients")),
        operations.length > 0 ? h("ol", {}, operations.toReversed().map((operation) => operationLine(operation, app.state)))
          : h("p", { class: "empty" }, "No requests yet."),
      ]);
    },
  };
}

/** @param {Operation} operation @param {State} state */
function operationLine({ client, server, text, outcome, result }, { frame, setup }) {
  return h("li", { class: outcome },
    !setup.friends && h("span", { class: "who" }, `C${client}`),
    h("span", { class: "what" }, `${text} at ${nameOf(frame, server)}`),
    h("b", {}, result ? `${outcome === "wrong" ? "✕ wrong:" : "✓ got"} ${result}` : say(setup, outcomes[outcome])));
}
