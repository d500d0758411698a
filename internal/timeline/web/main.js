// Puts the page together, open at the run's end.

import { historyView } from "timeline/history.js";
import { Lanes } from "timeline/lanes.js";
import { eventList } from "timeline/list.js";
import { overview } from "timeline/overview.js";
import { eventPanel, fieldsPanel, logsPanel } from "timeline/panels.js";
import { keyEvents, report } from "timeline/report.js";
import { Run, unpack } from "timeline/run.js";
import { toolbar } from "timeline/toolbar.js";
import { Viewer } from "timeline/viewer.js";
import { h, pageData } from "view/dom.js";
import { themeButton } from "view/theme.js";

/** @typedef {import("timeline/report.js").Timeline} Timeline */

/**
 * Returns a section that shows one of its panes at a time.
 * @param {string} id
 * @param {Record<string, HTMLElement>} panes by title
 * @param {string} first
 * @param {HTMLElement} beside goes next to the titles
 */
function tabs(id, panes, first, beside) {
  const buttons = Object.keys(panes).map((title) => h("button", { role: "tab", "data-tab": title, onclick: () => show(title) }, title));
  /** @param {string} chosen */
  function show(chosen) {
    for (const [title, pane] of Object.entries(panes)) pane.hidden = title !== chosen;
    for (const button of buttons) button.setAttribute("aria-selected", String(button.dataset.tab === chosen));
  }
  show(first);
  return { show, element: h("section", { id }, h("h2", {}, h("span", { role: "tablist" }, buttons), beside), Object.values(panes)) };
}

/** @param {Timeline} timeline */
function header({ Run: name, Verdict, Property, Advice }) {
  return h("header", {},
    h("h1", { class: Property ? "failed" : "passed" }, Property ? `✗ ${Property}` : `✓ ${Verdict}`),
    h("p", {}, Advice.Rule), h("small", {}, name), themeButton());
}

/**
 * @param {Timeline} timeline
 * @param {Run} run
 */
function show(timeline, run) {
  const viewer = new Viewer(run, keyEvents(timeline));
  const lanes = new Lanes(viewer);
  const history = run.trace.history ?? [];
  const chart = tabs("chart", { Lanes: lanes.element, ...(history.length > 0 && { History: historyView(viewer, history) }) },
    history.flat().some(({ conflicts }) => conflicts) ? "History" : "Lanes", overview(viewer));
  const count = h("small", { id: "count" });
  const story = tabs("story", { Report: report(viewer, timeline), Events: eventList(viewer) }, timeline.Property ? "Report" : "Events", count);

  let { shown } = viewer;
  viewer.onChange(() => {
    count.textContent = `${viewer.shown.length.toLocaleString("en")} of ${run.events.length.toLocaleString("en")} events shown`;
    if (shown !== viewer.shown) story.show("Events"); // a filter has changed
    shown = viewer.shown;
  });
  const suspect = Number(/\bindex (\d+)/.exec(timeline.Message.split("\n")[0])?.[1] ?? 0);
  document.body.append(toolbar(viewer, lanes), chart.element, h("main", {},
    story.element,
    h("div", { class: "column" }, logsPanel(viewer, suspect), eventPanel(viewer, timeline.Debug)),
    fieldsPanel(viewer)));
  viewer.notify();
}

const timeline = /** @type {Timeline} */ (pageData());
document.body.append(header(timeline));
try {
  show(timeline, new Run(await unpack(timeline.Trace)));
} catch (error) {
  document.body.append(h("p", { id: "broken", role: "alert" }, `The run's trace cannot be read: ${error}`));
}
