import { fill } from "view/dom.js";

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element afresh, unless it shows this data already. Frames come many times
 * a second, and a button that is replaced between press and release loses its click.
 * The keyboard's focus moves to the new element with the same id or cell.
 * @param {Element} element
 * @param {unknown} data all that the children depend on
 * @param {() => import("view/dom.js").Child} children
 */
export function redraw(element, data, children) {
  const key = JSON.stringify(data) ?? "";
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);

  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  fill(element, children());
  const name = ["id", "data-cell"].find((attribute) => focused?.hasAttribute(attribute));
  if (focused && name) {
    const successor = element.querySelector(`[${name}="${CSS.escape(focused.getAttribute(name) ?? "")}"]`);
    if (successor instanceof HTMLElement) successor.focus();
  }
}

/**
 * Keeps one child of parent for each item, for as long as the item's id lasts.
 * @template {{id: number}} Item
 * @template {{element: Element}} View
 * @param {Element} parent
 * @param {(item: Item) => View} create
 * @returns {(items: Item[]) => [Item, View][]}
 */
export function keyed(parent, create) {
  /** @type {Map<number, View>} */
  const views = new Map();
  return (items) => {
    for (const [id, { element }] of views) {
      if (!items.some((item) => item.id === id)) {
        element.remove();
        views.delete(id);
      }
    }
    return items.map((item) => {
      let view = views.get(item.id);
      if (!view) {
        views.set(item.id, view = create(item));
        parent.append(view.element);
      }
      return [item, view];
    });
  };
}
