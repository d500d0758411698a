// A lane a node. Each shown event takes one step along the axis, so that a message's
// millisecond is as easy to see as a timeout's second.

import { countUntil, testLane } from "timeline/run.js";
import { headline, kindOf, markOf, messageName, seconds } from "timeline/words.js";
import { classes, fill, h, svg } from "view/dom.js";
import { termColor } from "view/theme.js";

/**
 * @typedef {import("timeline/run.js").Event} Event
 * @typedef {import("timeline/run.js").Standing} Standing
 * @typedef {import("timeline/viewer.js").Viewer} Viewer
 */

const axisHeight = 18;
const zoom = { least: 3, labelled: 13, most: 60 }; // pixels an event
const tickSpacing = 110;

export class Lanes {
  #pitch = 16;
  #left = 0; // the place in viewer.shown at the left edge
  #width = 0; // kept, as asking for it would lay the page out once more in each frame
  #frame = 0;
  #dragged = 0;
  #names = h("div", { class: "lane-names" });
  #canvas = svg("svg", { "aria-label": "The events of each node, with messages as arrows" });
  #window = h("div", { class: "lane-window" }, this.#canvas);
  element = h("div", { id: "lanes" }, this.#names, this.#window);

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.rows = new Map(viewer.run.lanes.map((node, row) => [node, row]));
    this.rowHeight = Math.max(24, Math.min(48, Math.floor(210 / this.rows.size)));
    this.height = axisHeight + this.rows.size * this.rowHeight;
    this.#canvas.setAttribute("height", String(this.height));
    viewer.onChange(() => this.#reveal());
    new ResizeObserver(() => {
      this.#width = this.#window.clientWidth;
      this.#reveal();
    }).observe(this.#window);
    this.#window.addEventListener("wheel", (wheel) => this.#onWheel(wheel), { passive: false });
    this.#window.addEventListener("pointerdown", () => (this.#dragged = 0));
    this.#window.addEventListener("pointermove", ({ buttons, movementX }) => {
      if (buttons !== 1 || movementX === 0) return;
      this.#dragged += Math.abs(movementX);
      this.#pan(-movementX);
    });
  }

  /** @param {number} factor */
  zoomBy(factor) {
    const place = this.viewer.placeOf(this.viewer.selected.n);
    const pitch = Math.max(zoom.least, Math.min(this.#pitch * factor, zoom.most));
    this.#left = place - (place - this.#left) * this.#pitch / pitch;
    this.#pitch = pitch;
    this.#pan(0);
  }

  get #span() {
    return this.#width / this.#pitch;
  }

  /** @param {WheelEvent} wheel */
  #onWheel(wheel) {
    const scrollsDown = Math.abs(wheel.deltaY) > Math.abs(wheel.deltaX) && this.element.scrollHeight > this.element.clientHeight;
    if (wheel.ctrlKey) this.zoomBy(wheel.deltaY < 0 ? 1.2 : 1 / 1.2);
    else if (!scrollsDown) this.#pan(wheel.deltaX + wheel.deltaY);
    else return;
    wheel.preventDefault();
  }

  /** @param {number} pixels */
  #pan(pixels) {
    this.#left = Math.max(-1, Math.min(this.#left + pixels / this.#pitch, this.viewer.shown.length + 2 - this.#span));
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #reveal() {
    const place = this.viewer.placeOf(this.viewer.selected.n);
    if (place < this.#left + 1 || place > this.#left + this.#span - 2) this.#left = place - 0.6 * this.#span;
    this.#pan(0);
    const { run, selected } = this.viewer;
    fill(this.#names, h("div", { style: `height: ${axisHeight}px` }), run.lanes.map((node) => {
      const status = node === testLane ? "" : describe(run.standingAt(node, selected));
      return h("div", { style: `height: ${this.rowHeight}px`, title: status }, h("b", {}, node), h("small", {}, status));
    }));
    this.#names.children[1 + (this.rows.get(selected.node ?? testLane) ?? 0)].scrollIntoView({ block: "nearest" });
  }

  /** @param {number} n an event's number */
  #x(n) {
    return (this.viewer.placeOf(n) - this.#left) * this.#pitch;
  }

  /** @param {string | undefined} node */
  #y(node) {
    return axisHeight + ((this.rows.get(node ?? testLane) ?? 0) + 0.5) * this.rowHeight;
  }

  #draw() {
    const { run, shown, selected } = this.viewer;
    const first = Math.max(0, Math.floor(this.#left));
    const visible = shown.slice(first, first + Math.ceil(this.#span) + 2);
    const ends = new Set(visible.flatMap((event) => (event.kind === "send" ? run.sequels.get(event.message ?? 0) ?? [] : event)));
    const arrowhead = svg("marker", { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8,
      markerUnits: "userSpaceOnUse", orient: "auto" }, svg("path", { d: "M0 1L8 4L0 7z" }));
    fill(this.#canvas, arrowhead,
      run.lanes.flatMap((node) => this.#bands(node, visible)),
      this.#ticks(first, visible),
      svg("rect", { class: "cursor", x: this.#x(selected.n) - 8, y: axisHeight, width: 16, height: this.height - axisHeight, rx: 3 }),
      [...ends].map((event) => this.#arrow(event)),
      visible.map((event) => this.#mark(event)),
      this.#captions(visible),
      this.viewer.keyEvents.map((n, i) => this.#pin(run.find((event) => event.n >= n), i + 1)));
  }

  /**
   * @param {Event} event
   * @param {number} label
   */
  #pin(event, label) {
    const [x, y] = [this.#x(event.n), this.#y(event.node) - Math.min(16, this.rowHeight / 2)];
    return svg("g", { class: "pin", onclick: () => this.#pick(event) }, svg("circle", { cx: x, cy: y, r: 8 }), svg("text", { x, y }, label));
  }

  /**
   * @param {number} first
   * @param {Event[]} visible
   */
  #ticks(first, visible) {
    const every = Math.ceil(tickSpacing / this.#pitch);
    return visible.filter((_, i) => (first + i) % every === 0).map(({ n, at }) =>
      svg("text", { class: "tick", x: this.#x(n) - 2, y: 12 }, `╷${seconds(at)}`));
  }

  /**
   * Draws a lane's line, and behind it who leads, who is down and who is cut off.
   * @param {string} node
   * @param {Event[]} visible
   */
  #bands(node, visible) {
    const y = this.#y(node);
    const width = this.#width;
    const all = this.viewer.run.standings.get(node) ?? [];
    const drawn = [svg("g", {}, svg("line", { class: "lane", x1: 0, x2: width, y1: y, y2: y }))];
    let told = "";
    for (let i = Math.max(0, countUntil(all, ({ n }) => n >= visible[0]?.n) - 1); i < all.length; i++) {
      const { n, life, leads, term, cut } = all[i];
      const [from, to] = [Math.max(this.#x(n), 0), i + 1 < all.length ? Math.min(this.#x(all[i + 1].n), width) : width];
      if (from > width) break;
      if (to <= from) continue;
      const label = describe(all[i]);
      const isNews = label !== told && to - from > 6 * label.length;
      if (isNews) told = label;
      drawn.push(svg("g", { class: classes("band", life, leads && "leads", cut.length > 0 && "cut") },
        svg("rect", { x: from, y: y - this.rowHeight / 2 + 1, width: to - from, height: this.rowHeight - 2,
          style: leads && `fill: ${termColor(term)}` }),
        svg("line", { x1: from, x2: to, y1: y, y2: y }),
        this.rowHeight >= 30 && isNews && svg("text", { x: from + 4, y: y + this.rowHeight / 2 - 4 }, label)));
    }
    return drawn;
  }

  /** @param {Event} end where a message arrives, or fails to */
  #arrow(end) {
    const send = this.viewer.run.sendOf(end);
    if (!send || !["deliver", "lose", "hold"].includes(end.kind)) return null;
    const line = { x1: this.#x(send.n), y1: this.#y(send.node), x2: this.#x(end.n), y2: this.#y(end.node) };
    const chosen = end.message === this.viewer.selected.message;
    return svg("g", { class: classes("arrow", end.kind, !!send.request && "reply", chosen && "chosen"), onclick: () => this.#pick(send) },
      svg("title", {}, `${messageName(send)} from ${send.node} to ${send.peer}`),
      svg("line", { ...line, class: "target" }),
      svg("line", { ...line, "marker-end": end.kind === "deliver" && "url(#head)" }));
  }

  /** @param {Event} event */
  #mark(event) {
    if (event.kind === "send" || event.kind === "deliver") return null;
    const at = { x: this.#x(event.n), y: this.#y(event.node) };
    return svg("text", { ...at, class: `mark ${kindOf(event)}`, "data-node": event.node, onclick: () => this.#pick(event) },
      markOf(event), svg("title", {}, headline(this.viewer.run, event)));
  }

  /**
   * Writes faults, print-outs and the names of requests on their lanes, as far as there is room.
   * @param {Event[]} visible
   */
  #captions(visible) {
    /** @type {Map<string | undefined, number>} where the next caption of each lane begins */
    const limits = new Map();
    const worded = (/** @type {Event} */ { kind, request }) =>
      kind === "story" || kind === "fault" || kind === "print" || (kind === "send" && !request && this.#pitch >= zoom.labelled);
    const all = visible.filter(worded);
    // A broadcast is named once.
    const repeats = (/** @type {Event} */ { kind, node, text, at }, /** @type {Event | undefined} */ before) =>
      kind === "send" && before?.kind === kind && before.node === node && before.text === text && at - before.at < 1e5;
    return all.filter((event, i) => !repeats(event, all[i - 1])).reverse().map((event) => {
      const x = this.#x(event.n) - 4;
      const letters = Math.floor(((limits.get(event.node) ?? this.#width) - x) / 6.2);
      const text = event.kind === "send" ? messageName(event) : (event.text ?? "");
      if (event.kind === "send" && letters < text.length) return null;
      limits.set(event.node, x);
      return letters > 3 && svg("text", { class: `caption ${event.kind}`, x, y: this.#y(event.node) - 7 },
        text.length > letters ? `${text.slice(0, letters - 1)}…` : text);
    });
  }

  /** @param {Event} event */
  #pick(event) {
    if (this.#dragged < 4) this.viewer.select(event);
  }
}

/** @param {Standing} standing */
function describe({ life, leads, term, cut }) {
  if (life === "down") return "down";
  return [
    leads ? `★ leads term ${term}` : term > 0 && `term ${term}`,
    life === "paused" && "paused",
    cut.length > 0 && `cut from ${cut.join(" ")}`,
  ].filter(Boolean).join(", ");
}
