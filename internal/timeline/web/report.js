// The terminal's report, with each line of its story a link to the event.

import { command } from "timeline/panels.js";
import { seconds } from "timeline/words.js";
import { classes, h } from "view/dom.js";

/**
 * A timeline.Timeline.
 * @typedef {object} Timeline
 * @property {string} Run
 * @property {string} Verdict
 * @property {string} Property
 * @property {string} Message
 * @property {{Rule: string, Causes: string[] | null, Source: string}} Advice
 * @property {{At: number, Text: string, Number: number, Weight: number}[] | null} Story
 * @property {string[] | null} Notes
 * @property {string} Replay
 * @property {string} Debug
 * @property {string} Trace
 */

/**
 * @param {import("timeline/viewer.js").Viewer} viewer
 * @param {Timeline} timeline
 */
export function report(viewer, { Message, Advice, Story, Notes, Replay }) {
  const { run } = viewer;
  const { detailFrom, printsFrom } = run.trace;
  const heaviest = Math.max(...(Story ?? []).map(({ Weight }) => Weight));
  const lines = (Story ?? []).map(({ At, Text, Number, Weight }) => {
    const event = run.find(({ n }) => n >= (Number || Infinity));
    const line = h("button", { class: classes("line", Weight === heaviest && "key"), onclick: () => viewer.select(event) },
      h("time", {}, seconds(At, 3)), h("span", {}, Text));
    viewer.onChange(() => {
      if (line.classList.toggle("chosen", Number === viewer.selected.n)) line.scrollIntoView({ block: "nearest" });
    });
    return line;
  });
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
