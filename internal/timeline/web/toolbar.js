// The controls and their keys.

import { families } from "timeline/words.js";
import { h } from "view/dom.js";

/**
 * @typedef {import("timeline/viewer.js").Viewer} Viewer
 * @typedef {{id: string, label: string, title: string, keys: string[], act: () => void}} Action
 */

const pageOfEvents = 20;

/**
 * @param {Viewer} viewer
 * @param {import("timeline/lanes.js").Lanes} lanes
 */
export function toolbar(viewer, lanes) {
  /** @type {Action[]} */
  const actions = [
    { id: "first", label: "⇤", title: "The start (Home)", keys: ["Home"], act: () => viewer.step(-Infinity) },
    { id: "back", label: "←", title: "Step back (←)", keys: ["ArrowLeft", "ArrowUp"], act: () => viewer.step(-1) },
    { id: "forward", label: "→", title: "Step on (→)", keys: ["ArrowRight", "ArrowDown"], act: () => viewer.step(1) },
    { id: "last", label: "⇥", title: "The end (End)", keys: ["End"], act: () => viewer.select(viewer.run.end) },
    { id: "zoom-out", label: "−", title: "Zoom out (-)", keys: ["-"], act: () => lanes.zoomBy(1 / 1.5) },
    { id: "zoom-in", label: "+", title: "Zoom in (+)", keys: ["+", "="], act: () => lanes.zoomBy(1.5) },
  ];
  const search = h("input", { id: "search", type: "search", placeholder: "Search (/)", "aria-label": "Search" });
  search.oninput = () => viewer.setFilter({ search: search.value });
  search.onkeydown = ({ key, shiftKey }) => {
    if (key === "Enter") viewer.step(shiftKey ? 1 : -1);
  };
  const entry = h("input", { id: "entry", type: "number", min: 1, placeholder: "Follow index", "aria-label": "Follow the entry at an index" });
  entry.oninput = () => viewer.setFilter({ entry: entry.valueAsNumber || 0 });
  const node = h("select", { id: "node", "aria-label": "Node" },
    h("option", { value: "" }, "All nodes"), viewer.run.lanes.slice(1).map((name) => h("option", {}, name)));
  node.onchange = () => viewer.setFilter({ node: node.value });
  viewer.onChange(() => {
    if (document.activeElement !== entry) entry.value = String(viewer.filter.entry || "");
  });

  const keys = new Map([
    ...actions.flatMap((action) => action.keys.map((key) => /** @type {const} */ ([key, action.act]))),
    ["PageUp", () => viewer.step(-pageOfEvents)], ["PageDown", () => viewer.step(pageOfEvents)], ["/", () => search.focus()],
    ["p", () => viewer.stepToKey(-1)], ["n", () => viewer.stepToKey(1)],
  ]);
  document.addEventListener("keydown", (press) => {
    const typing = press.target instanceof Element && press.target.matches("select, input:not([type=checkbox])");
    const act = keys.get(press.key);
    if (!act || typing || press.ctrlKey || press.metaKey || press.altKey) return;
    press.preventDefault();
    act();
  });

  return h("nav", {},
    h("span", { class: "buttons" }, actions.map(({ id, label, title, act }) => h("button", { id, title, "aria-label": title, onclick: act }, label))),
    search, entry, node,
    families.map((family) => familySwitch(viewer, family)));
}

/**
 * @param {Viewer} viewer
 * @param {(typeof families)[number]} family
 */
function familySwitch(viewer, { name, mark, kinds }) {
  const { hidden } = viewer.filter;
  const toggle = () => {
    if (!hidden.delete(name)) hidden.add(name);
    viewer.setFilter({ hidden });
  };
  return h("label", { class: name === "faults" ? "fault" : kinds[0] },
    h("input", { id: `show-${name}`, type: "checkbox", checked: !hidden.has(name), onchange: toggle }),
    h("span", { class: "mark" }, mark), name);
}
