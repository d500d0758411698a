import { svg } from "view/dom.js";

/** Draws the beginners' piggy bank, around the origin. */
export function piggyBank() {
  return svg("g", { class: "piggy", "aria-hidden": "true" },
    svg("circle", { class: "coin", cx: -4, cy: -58, r: 14 }),
    svg("path", { class: "line", d: "M-56-4c-16 4-20-14-9-14s2 20-14 14" }), // the tail
    svg("path", { d: "M-38 22v30h20V22M14 22v30h20V22M14-34l22-18 6 30" }), // two legs and an ear
    svg("ellipse", { rx: 58, ry: 41 }),
    svg("rect", { x: 50, y: -12, width: 20, height: 26, rx: 8 }), // the snout
    svg("path", { class: "line", d: "M-19-29h30M61-3v8M33-13v2" })); // the slot, a nostril and an eye
}
