// The panels that show the selected moment: the logs, the event, and one server's fields.

import { listFields } from "timeline/replay.js";
import { testLane } from "timeline/run.js";
import { headline, markOf, messageName, seconds } from "timeline/words.js";
import { fill, h } from "view/dom.js";
import { fieldTable } from "view/fields.js";
import { logGrid, logLegend } from "view/loggrid.js";

/**
 * @typedef {import("timeline/run.js").Event} Event
 * @typedef {import("timeline/viewer.js").Viewer} Viewer
 */

const maxSequels = 12;

/**
 * Returns a button that selects an event.
 * @param {Viewer} viewer
 * @param {Event} event
 */
function link(viewer, event) {
  return h("button", { class: "link", onclick: () => viewer.select(event) },
    `${seconds(event.at)} ${markOf(event)} ${event.node} ${headline(viewer.run, event)}`);
}

/**
 * Returns a command that one click selects whole.
 * @param {string} text
 */
export function command(text) {
  return h("code", { class: "command" }, text.split(" ").flatMap((word, i) => [i > 0 && " ", h("span", {}, word)]));
}

/**
 * @param {Viewer} viewer
 * @param {number} suspect the index that the failure names, or 0
 */
export function logsPanel(viewer, suspect) {
  const body = h("div", { class: "body" });
  let [shift, columns] = [0, 1];
  const page = (/** @type {number} */ pages, /** @type {string} */ label, /** @type {string} */ title) =>
    h("button", { title, "aria-label": title, onclick: () => draw(shift + pages * (columns - 1)) }, label);

  /** @param {number} by how far the reader has paged */
  function draw(by) {
    const { selected, filter } = viewer;
    const rows = viewer.run.servers.flatMap((name) => {
      const replay = viewer.replays.get(name);
      const log = replay?.after(replay.countAt(selected)).log;
      return log ? [{ name, log }] : [];
    });
    if (rows.length === 0) return fill(body, h("p", { class: "hint" }, "No field here is a slice of structs with a term and a command."));

    const last = Math.max(1, ...rows.map(({ log }) => log.first + log.entries.length - 1));
    const own = rows.find(({ name }) => name === viewer.server)?.log;
    const marked = filter.entry || selected.index || suspect;
    const focus = Math.min(last, marked || (own ? own.first + own.entries.length : last));
    columns = Math.max(4, Math.floor((body.clientWidth - 70) / 28));
    const centred = Math.max(1, Math.min(focus - (columns >> 1), last - columns + 1));
    const from = Math.max(1, Math.min(centred + by, last));
    shift = from - centred;
    const onSelect = (/** @type {number} */ index) => viewer.setFilter({ entry: index === filter.entry ? 0 : index });
    fill(body, logGrid(rows, { from, to: from + columns - 1, selected: marked, onSelect }), logLegend());
  }

  viewer.onChange(() => draw(0));
  return h("section", { id: "logs" },
    h("h2", {}, "Logs", h("small", {}, "by term; click an entry to follow it"), page(-1, "‹", "Earlier entries"), page(1, "›", "Later entries")),
    body);
}

/**
 * Tells a newcomer where to go from the run's end.
 * @param {Viewer} viewer
 */
function guide({ keyEvents }) {
  const key = (/** @type {string} */ name) => h("kbd", {}, name);
  return h("ul", { class: "guide" },
    keyEvents.length > 0 && h("li", {}, key("p"), key("n"), " go through the report's numbered events."),
    h("li", {}, key("←"), key("→"), " step; the logs and fields follow."),
    h("li", {}, "Click an arrow to open its message."));
}

/**
 * @param {Viewer} viewer
 * @param {string} debug the command that stops at an event, without its number
 */
export function eventPanel(viewer, debug) {
  const heading = h("h2");
  const body = h("div", { class: "body" });
  viewer.onChange(() => {
    const { run, selected } = viewer;
    const send = run.sendOf(selected);
    const request = run.sends.get(send?.request ?? 0);
    const related = [request, send, ...(run.sequels.get(send?.message ?? 0) ?? []).slice(0, maxSequels)];
    const message = (/** @type {Event} */ sent) =>
      h("div", {}, h("h3", {}, `${messageName(sent)}, ${sent.node} to ${sent.peer}`), fieldTable(sent.fields ?? []));
    fill(heading, `Event ${selected.n}`, h("small", {}, `${selected.node ?? testLane} at ${seconds(selected.at, 6)}`));
    fill(body,
      h("p", { class: `said ${selected.kind}` }, headline(run, selected)),
      selected === run.end && guide(viewer),
      selected.where && h("p", {}, h("code", {}, selected.where)),
      selected.kind === "apply" && fieldTable(selected.fields ?? []),
      send && h("div", { class: "messages" }, request && message(request), message(send)),
      related.map((event) => event && event !== selected && link(viewer, event)),
      h("h3", {}, "Stop here in the debugger"), command(`${debug} ${selected.n}`));
  });
  return h("section", { id: "event" }, heading, body);
}

/** @param {Viewer} viewer */
export function fieldsPanel(viewer) {
  const chooser = h("select", { "aria-label": "Server" },
    viewer.run.servers.map((node) => h("option", {}, node)));
  chooser.onchange = () => viewer.showServer(chooser.value);
  const since = h("small");
  const body = h("div", { class: "body" });
  viewer.onChange(() => {
    chooser.value = viewer.server;
    const replay = viewer.replays.get(viewer.server);
    const count = replay?.countAt(viewer.selected) ?? 0;
    if (!replay || count === 0) {
      fill(since);
      return fill(body, h("p", { class: "hint" }, "The trace holds no fields at this point."));
    }
    const change = replay.changes[count - 1];
    fill(since, change === viewer.selected ? "changed here" : `since ${seconds(change.at, 3)}`);
    const fields = listFields(replay.after(count));
    const constant = fields.filter(({ path }) => !replay.varying.has(path));
    fill(body,
      fieldTable(fields.filter(({ path }) => replay.varying.has(path)), count > 1 ? listFields(replay.after(count - 1)) : undefined),
      constant.length > 0 && [h("h3", {}, "The same throughout"), fieldTable(constant)]);
    body.querySelector(".changed")?.scrollIntoView({ block: "nearest" });
  });
  return h("section", { id: "fields" }, h("h2", {}, "Fields of", chooser, since), body);
}
