import { h } from "view/dom.js";

/**
 * An inspect.Field.
 * @typedef {{path: string, value: string}} Field
 */

/**
 * Draws the fields of a message or a server. Given those of a moment earlier, it
 * marks the ones that have changed, and shows what they were.
 * @param {Field[]} fields
 * @param {Field[]} [previous]
 */
export function fieldTable(fields, previous) {
  const before = new Map(previous?.map(({ path, value }) => [path, value]));
  return h("table", { class: "fields" }, fields.map(({ path, value }) => {
    const was = before.get(path);
    const changed = previous !== undefined && was !== value;
    return h("tr", { class: changed && "changed" },
      h("th", { scope: "row" }, path.split(/(?=[.[])/).flatMap((piece) => [h("wbr"), piece])),
      h("td", {}, changed && was !== undefined && [h("span", { class: "was" }, was), " → "], value));
  }));
}
