// Where things lie in the ring's picture. The origin is its centre.

import { islandsOf } from "demo/frame.js";

/** @import { Frame } from "demo/types.js" */
/** @typedef {{x: number, y: number}} Point */

export const viewBox = "-300 -260 600 520";
const ringRadius = 182;
const stretch = 1.2; // the picture is wider than it is high

/** The radius at which a server is drawn, before it is scaled to leave room for the others. */
export const serverRadius = 57;

/**
 * @typedef {object} Layout
 * @property {Map<number, Point>} places
 * @property {number} scale of a server
 * @property {number[][]} islands
 * @property {string[]} walls an SVG path around each island but the largest
 */

/**
 * Seats the servers in a ring, those of one island side by side.
 * @param {Frame} frame
 * @returns {Layout}
 */
export function layOut(frame) {
  const islands = islandsOf(frame);
  const byNumber = islands.flat().sort();
  /** @param {number[]} order @param {number[]} island */
  const starts = (order, island) => order.filter((id, i) => island.includes(id) && !island.includes(order.at(i - 1) ?? 0));
  const order = islands.every((island) => starts(byNumber, island).length <= 1) ? byNumber : islands.flat();

  const n = order.length;
  // An odd ring has a server at the top and none at the bottom, so it is moved down.
  const drop = n % 2 ? ringRadius * (1 - Math.cos(Math.PI / n)) / 2 : 0;
  /** @param {number} seat @param {number} distance in ring radii */
  const at = (seat, distance) => {
    const angle = 2 * Math.PI * (seat - (n % 2 ? 0 : 0.5)) / n;
    return { x: stretch * distance * ringRadius * Math.sin(angle), y: drop - distance * ringRadius * Math.cos(angle) };
  };

  const walls = islands.toSorted((a, b) => b.length - a.length).slice(1).map((island) => {
    const from = order.indexOf(starts(order, island)[0]) - 0.5;
    const share = island.length / n;
    const depth = Math.min(Math.cos(Math.PI * share) - 0.5 * (1 - 2 * share), 0.55);
    return wall(at(from, 1.33), at(from, 0.9), at(from + island.length / 2, depth), at(from + island.length, 0.9), at(from + island.length, 1.33));
  });
  return { places: new Map(order.map((id, seat) => [id, at(seat, 1)])), scale: n <= 5 ? 1 : 1.26 - 0.055 * n, islands, walls };
}

/**
 * Returns a jagged path that comes in from outside, curves through apex, and leaves again.
 * @param {Point} outsideA @param {Point} a @param {Point} apex @param {Point} b @param {Point} outsideB
 */
function wall(outsideA, a, apex, b, outsideB) {
  const control = between(between(a, b, 0.5), apex, 2);
  const steps = 17; // odd, so that the ends of neighbouring walls zigzag as one
  const curve = Array.from({ length: steps + 1 }, (_, i) => between(between(a, control, i / steps), between(control, b, i / steps), i / steps));
  const points = [outsideA, between(outsideA, a, 0.25), between(outsideA, a, 0.5), between(outsideA, a, 0.75), ...curve,
    between(b, outsideB, 0.25), between(b, outsideB, 0.5), between(b, outsideB, 0.75), outsideB];
  return "M" + points.map((point, i) => {
    const { x, y } = aside(point, points[i - 1] ?? point, points[i + 1] ?? point, i % 2 ? 5 : -5);
    return `${x.toFixed(1)} ${y.toFixed(1)}`;
  }).join("L");
}

/** @param {Point} a @param {Point} b @param {number} share of the way from a to b */
export function between(a, b, share) {
  return { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share };
}

/** @param {Point} a @param {Point} b */
export function distance(a, b) {
  return Math.hypot(b.x - a.x, b.y - a.y);
}

/**
 * Moves a point to the right of the direction from a to b.
 * @param {Point} point @param {Point} a @param {Point} b @param {number} by
 */
function aside(point, a, b, by) {
  const length = distance(a, b) || 1;
  return { x: point.x - by * (b.y - a.y) / length, y: point.y + by * (b.x - a.x) / length };
}

/**
 * Returns the ends of the way from one server's edge to another's. Traffic keeps right.
 * @param {Layout} layout @param {number} from @param {number} to @param {number} offset
 * @returns {[Point, Point]}
 */
export function lane({ places, scale }, from, to, offset) {
  const centre = { x: 0, y: 0 };
  const a = places.get(from) ?? centre, b = places.get(to) ?? centre;
  const edge = Math.min(scale * (serverRadius + 12) / (distance(a, b) || 1), 0.42);
  return [aside(between(a, b, edge), a, b, offset), aside(between(b, a, edge), a, b, offset)];
}

/**
 * Reports on which side of the line through a and b a point lies.
 * @param {Point} point @param {Point} a @param {Point} b
 */
export function isLeftOf(point, a, b) {
  return (b.x - a.x) * (point.y - a.y) < (b.y - a.y) * (point.x - a.x);
}
