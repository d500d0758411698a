import { classes, h } from "view/dom.js";

/**
 * An inspect.Field.
 * @typedef {{path: string, value: string}} Field
 */

/**
 * Draws the fields of a message or a server. Given those of a moment earlier, it
 * marks the ones that have changed, and shows what they were. The members of a struct
 * stand below its path.
 * @param {Field[]} fields
 * @param {Field[]} [previous]
 */
export function fieldTable(fields, previous) {
  const before = new Map(previous?.map(({ path, value }) => [path, value]));
  const rows = [...Map.groupBy(fields, ({ path }) => split(path).owner)].flatMap(([owner, members]) => [
    owner !== "" && h("tr", { class: "owner" }, h("th", { colspan: 2 }, breakable(owner))),
    ...members.map(({ path, value }) => {
      const was = before.get(path);
      const changed = previous !== undefined && was !== value;
      return h("tr", { class: classes(changed && "changed", owner && "member") },
        h("th", { scope: "row" }, breakable(split(path).name)),
        h("td", {}, changed && was !== undefined && [h("span", { class: "was" }, was), " → "], value));
    }),
  ]);
  return h("table", { class: "fields" }, rows);
}

/**
 * Cuts a path at its last dot that is not in a key.
 * @param {string} path
 */
function split(path) {
  const dot = path.replaceAll(/\[.*?\]/g, (key) => "_".repeat(key.length)).lastIndexOf(".");
  return { owner: path.slice(0, Math.max(dot, 0)), name: path.slice(dot + 1) };
}

/** @param {string} path */
function breakable(path) {
  return path.split(/(?=[.[])/).flatMap((piece) => [h("wbr"), piece]);
}
