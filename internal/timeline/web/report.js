// The terminal's report, with each line of its story a link to the event. The
// decisive ones are numbered, here and above the lanes.

import { command } from "timeline/panels.js";
import { seconds } from "timeline/words.js";
import { classes, h } from "view/dom.js";

/**
 * A sim.Event.
 * @typedef {{At: number, Text: string, Number: number, Weight: number}} Line
 *
 * A timeline.Timeline.
 * @typedef {object} Timeline
 * @property {string} Run
 * @property {string} Verdict
 * @property {string} Property
 * @property {string} Message
 * @property {{Rule: string, Causes: string[] | null, Source: string}} Advice
 * @property {Line[] | null} Story
 * @property {string[] | null} Notes
 * @property {string} Replay
 * @property {string} Debug
 * @property {string} Trace
 */

const decisive = 5; // as in sim/trace

/**
 * Returns the numbers of the events that a story calls decisive.
 * @param {Timeline} timeline
 */
export function keyEvents({ Story }) {
  return (Story ?? []).filter(isKey).map(({ Number }) => Number);
}

/** @param {Line} line */
function isKey({ Number, Weight }) {
  return Number > 0 && Weight === decisive;
}

/**
 * @param {import("timeline/viewer.js").Viewer} viewer
 * @param {Line} line
 */
function storyLine(viewer, line) {
  const { At, Text, Number, Weight } = line;
  const event = viewer.run.find(({ n }) => n >= (Number || Infinity));
  const isDetail = Text.startsWith(" ");
  const site = event.where && Text.endsWith(`(${event.where})`) ? `(${event.where})` : "";
  const button = h("button", { class: classes("line", isDetail && "detail", Weight === decisive && "key"), onclick: () => viewer.select(event) },
    h("time", {}, !isDetail && seconds(At, 3)),
    h("span", { class: "pin" }, isKey(line) && viewer.keyEvents.indexOf(Number) + 1),
    h("span", {}, Text.slice(0, Text.length - site.length), h("small", { class: "site" }, site)));
  viewer.onChange(() => {
    if (button.classList.toggle("chosen", Number === viewer.selected.n) && !isDetail) button.scrollIntoView({ block: "nearest" });
  });
  return button;
}

/**
 * @param {import("timeline/viewer.js").Viewer} viewer
 * @param {Timeline} timeline
 */
export function report(viewer, { Message, Advice, Story, Notes, Replay }) {
  const { detailFrom, printsFrom } = viewer.run.trace;
  const lines = (Story ?? []).map((line) => storyLine(viewer, line));
  const notes = [
    ...(Notes ?? []),
    detailFrom > 0 && `This run is long: messages and fields are kept from ${seconds(detailFrom, 3)} on.`,
    printsFrom > 0 && `This run prints much: print-outs are kept from ${seconds(printsFrom, 3)} on.`,
  ];
  return h("div", { id: "report", class: "body" },
    Message && h("pre", {}, Message),
    notes.map((note) => note && h("p", { class: "note" }, note)),
    lines.length > 0 && [h("h3", {}, "What led there"), ...lines],
    Advice.Causes && [h("h3", {}, `Usual causes (${Advice.Source})`), h("ul", {}, Advice.Causes.map((cause) => h("li", {}, cause)))],
    h("h3", {}, "Replay"), command(Replay));
}
