// The shown events as rows. Only those in view exist, so their number costs nothing.

import { contents, headline, kindOf, markOf, seconds } from "timeline/words.js";
import { classes, fill, h } from "view/dom.js";

const rowHeight = 20; // as in timeline.css

/** @param {import("timeline/viewer.js").Viewer} viewer */
export function eventList(viewer) {
  const rows = h("div", { class: "rows" });
  const extent = h("div", {}, rows);
  const list = h("div", { id: "events", role: "listbox", "aria-label": "Events", tabindex: 0, onscroll: draw }, extent);

  /** @param {import("timeline/run.js").Event} event */
  function row(event) {
    const chosen = event === viewer.selected;
    return h("div", { class: classes("row", kindOf(event), chosen && "chosen"), role: "option", "aria-selected": String(chosen),
      onclick: () => viewer.select(event) },
      h("time", {}, seconds(event.at)),
      h("span", { class: "mark" }, markOf(event)),
      h("b", {}, event.node),
      h("span", {}, headline(viewer.run, event), " ", h("small", {}, contents(viewer.run, event))));
  }

  function draw() {
    const [first, count] = [Math.floor(list.scrollTop / rowHeight), Math.ceil(list.clientHeight / rowHeight) + 1];
    rows.style.top = `${first * rowHeight}px`;
    fill(rows, viewer.shown.slice(first, first + count).map(row),
      viewer.shown.length === 0 && h("p", { class: "hint" }, "No event passes the filters."));
  }

  function reveal() {
    extent.style.height = `${viewer.shown.length * rowHeight}px`;
    const top = viewer.placeOf(viewer.selected.n) * rowHeight;
    if (top < list.scrollTop || top + rowHeight > list.scrollTop + list.clientHeight) list.scrollTop = top - list.clientHeight / 2;
    draw();
  }

  viewer.onChange(reveal);
  new ResizeObserver(reveal).observe(list);
  return list;
}
