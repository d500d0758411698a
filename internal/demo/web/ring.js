import { svg } from "view/dom.js";
import { isCut, serversOf } from "demo/frame.js";
import { between, distance, isLeftOf, lane, layOut, viewBox } from "demo/geometry.js";
import { messageLayer } from "demo/messages.js";
import { piggyBank } from "demo/piggy.js";
import { redraw } from "demo/redraw.js";
import { pick, serverLayer } from "demo/servers.js";

/** @import { App, Frame, Part } from "demo/types.js" */
/** @import { Layout, Point } from "demo/geometry.js" */

/** A shorter drag is a click. */
const leastDrag = 40;

/**
 * The picture of the cluster, and the gestures on it.
 * @param {App} app
 * @returns {Part}
 */
export function ring(app) {
  const links = svg("g"), knife = svg("path", { class: "knife" });
  const servers = serverLayer(app), messages = messageLayer(app);
  const element = svg("svg", { id: "ring", viewBox, role: "group", "aria-label": "The cluster" }, links, servers.element, messages.element, knife);
  let layout = layOut(app.state.frame);
  followPointer(app, element, knife, () => layout);

  return {
    element,
    draw() {
      const { frame, setup } = app.state;
      layout = layOut(frame);
      element.classList.toggle("friends", Boolean(setup.friends));
      redraw(links, [frame.cuts, [...layout.places], setup.friends], () => [
        ...linksOf(frame, layout),
        setup.friends && piggyBank(),
        ...layout.walls.map((d) => svg("path", { class: "wall", d })),
      ]);
      servers.draw(layout);
      messages.draw(layout);
    },
    animate(time) {
      servers.animate(time);
      messages.animate(time);
    },
  };
}

/**
 * Draws the links within each island. One that is cut in one direction keeps an
 * arrow for the other.
 * @param {Frame} frame @param {Layout} layout
 */
function linksOf(frame, layout) {
  const pairs = layout.islands.flatMap((island) => island.flatMap((a) => island.filter((b) => b > a).map((b) => [a, b])));
  return pairs.map(([a, b]) => {
    const [from, to] = isCut(frame, a, b) ? [a, b] : [b, a];
    const [start, end] = lane(layout, from, to, 0);
    const line = svg("line", { x1: start.x, y1: start.y, x2: end.x, y2: end.y });
    if (!isCut(frame, from, to)) return svg("g", { class: "link" }, line);
    const { x, y } = between(start, end, 0.5);
    const angle = Math.atan2(end.y - start.y, end.x - start.x) * 180 / Math.PI;
    const mark = isCut(frame, to, from) ? "M-11-11 11 11M11-11-11 11" : "M-22 0H2M-7-10 3 0-7 10M11-15V15";
    return svg("g", { class: "link cut" }, line, svg("path", { d: mark, transform: `translate(${x} ${y}) rotate(${angle})` }));
  });
}

/**
 * @param {App} app
 * @param {SVGSVGElement} picture
 * @param {SVGPathElement} knife
 * @param {() => Layout} layout
 */
function followPointer(app, picture, knife, layout) {
  /** @type {{from: Point, server: number} | null} */
  let drag = null;
  /** @param {PointerEvent} event */
  const pointOf = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM()?.inverse());
  /** @param {EventTarget | null} target @param {string} kind */
  const idAt = (target, kind) => Number(target instanceof Element && target.closest(`[data-${kind}]`)?.getAttribute(`data-${kind}`));
  const letGo = () => {
    drag = null;
    knife.removeAttribute("d");
  };

  picture.addEventListener("pointerdown", (event) => {
    // A message opens on the press, as it may have arrived by the release.
    const message = app.state.frame.messages?.find(({ id }) => id === idAt(event.target, "message"));
    if (message) {
      app.ask({ about: "message", message });
    } else if (event.button === 0) {
      drag = { from: pointOf(event), server: idAt(event.target, "server") };
      picture.setPointerCapture(event.pointerId);
    }
  });
  picture.addEventListener("pointermove", (event) => {
    const to = pointOf(event);
    if (drag && app.acts) knife.setAttribute("d", `M${drag.from.x} ${drag.from.y}L${to.x} ${to.y}`);
  });
  picture.addEventListener("pointercancel", letGo);
  picture.addEventListener("pointerup", (event) => {
    if (!drag) return;
    const { from, server } = drag, to = pointOf(event);
    letGo();
    if (distance(from, to) >= leastDrag) {
      const onto = document.elementsFromPoint(event.clientX, event.clientY).map((under) => idAt(under, "server")).find(Boolean) ?? 0;
      if (app.acts) dragged(app, layout(), { from, to, server, onto, oneWay: event.shiftKey });
    } else if (server) {
      pick(app, server, event.shiftKey || event.ctrlKey || event.metaKey);
    } else {
      app.select([]);
    }
  });
}

/**
 * A line across the ring splits it. A server dragged away is cut off. One dragged
 * onto another cuts or mends their link.
 * @param {App} app
 * @param {Layout} layout
 * @param {{from: Point, to: Point, server: number, onto: number, oneWay: boolean}} drag
 */
function dragged(app, { islands, places }, { from, to, server, onto, oneWay }) {
  const { frame } = app.state;
  if (server && onto === server) return;
  if (server && onto) {
    app.act(isCut(frame, server, onto) ? { do: "mend", server, to: onto } : { do: "cut", server, to: onto, oneWay });
    return;
  }
  const apart = server ? (app.selected.includes(server) ? app.selected : [server])
    : serversOf(frame).map(({ id }) => id).filter((id) => isLeftOf(places.get(id) ?? from, from, to));
  const groups = splitOff(islands, apart);
  if (groups.length > islands.length) app.act({ do: "partition", groups });
  else app.warn("That separates no servers. Draw the line between them, or drag one away.");
}

/**
 * Divides each island into the servers that are to be apart, and the rest.
 * @param {number[][]} islands @param {number[]} apart
 */
export function splitOff(islands, apart) {
  return islands.flatMap((island) => [island.filter((id) => apart.includes(id)), island.filter((id) => !apart.includes(id))])
    .filter((group) => group.length > 0).sort((a, b) => a[0] - b[0]);
}
