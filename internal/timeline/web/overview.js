// The whole run in true time, with its leaders, faults and key events. A click goes there.

import { seconds } from "timeline/words.js";
import { h, svg } from "view/dom.js";
import { termColor } from "view/theme.js";

const maxFaultsDrawn = 1000;

/**
 * Returns what the names of one Raft group's servers share. The strip has room for the
 * leaders of one group: that of the server whose fields are shown.
 * @param {string} node
 */
function groupOf(node) {
  return node.replace(/\d+$/, "");
}

/** @param {import("timeline/viewer.js").Viewer} viewer */
export function overview(viewer) {
  const { run } = viewer;
  const percent = (/** @type {number} */ at) => `${(100 * at) / Math.max(run.end.at, 1)}%`;
  /** @param {import("timeline/run.js").Standing[]} all */
  const roles = (all) => all.filter(({ leads, term }, i) => leads !== all[i - 1]?.leads || term !== all[i - 1].term);
  const reigns = [...run.standings].map(([node, all]) => svg("g", { "data-group": groupOf(node) }, roles(all).map(({ at, leads, term }, i, standings) => {
    const length = (standings[i + 1]?.at ?? run.end.at) - at;
    return leads && svg("svg", { x: percent(at), width: percent(length), y: 6, height: 14 },
      svg("rect", { width: "100%", height: "100%", style: `fill: ${termColor(term)}` }),
      length > run.end.at / 16 && svg("text", { x: 3, y: 11 }, `★ ${node}, term ${term}`),
      svg("title", {}, `${node} leads in term ${term}`));
  })));
  const faults = run.events.filter(({ kind }) => kind === "fault").slice(-maxFaultsDrawn).map(({ at, text }) =>
    svg("text", { class: "fault", x: percent(at), y: 7 }, "▲", svg("title", {}, text)));
  const keys = viewer.keyEvents.map((key) => svg("circle", { class: "key", cx: percent(run.find(({ n }) => n >= key).at), cy: 20, r: 3.5 }));
  const cursor = svg("line", { class: "now", y1: 0, y2: 20 });
  const clock = h("output", { id: "clock" });

  /** @param {PointerEvent} pointer */
  const seek = ({ buttons, clientX }) => {
    const { left, width } = strip.getBoundingClientRect();
    if (buttons === 1) viewer.select(run.find(({ at }) => at >= ((clientX - left) / width) * run.end.at));
  };
  const strip = svg("svg", { height: 20, onpointerdown: seek, onpointermove: seek, "aria-label": "The whole run" }, reigns, faults, keys, cursor);
  viewer.onChange(() => {
    for (const reign of reigns) reign.toggleAttribute("hidden", viewer.server !== "" && reign.dataset.group !== groupOf(viewer.server));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, percent(viewer.selected.at));
    clock.value = `${seconds(viewer.selected.at, 3)} of ${seconds(run.end.at, 3)}`;
  });
  return h("div", { id: "overview" }, clock, strip);
}
