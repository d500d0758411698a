import { classes, h } from "view/dom.js";
import { termColor } from "view/theme.js";

/**
 * An inspect.Log. commit and applied are -1 if they are not known.
 * @typedef {{term: number, command: string}} Entry
 * @typedef {{first: number, entries: Entry[], commit: number, applied: number}} Log
 * @typedef {{name: string, log: Log}} Row
 */

/**
 * @typedef {object} GridOptions
 * @property {number} from the first index to show
 * @property {number} to the last
 * @property {number} [selected] an index to mark
 * @property {(index: number, row: Row) => void} [onSelect] makes the cells buttons
 */

/**
 * Draws logs as a grid with a row a server and a column an index. It scales with
 * the font size.
 * @param {Row[]} rows
 * @param {GridOptions} options
 */
export function logGrid(rows, options) {
  const indexes = Array.from({ length: options.to - options.from + 1 }, (_, i) => options.from + i);
  /** @param {number} index */
  const mark = (index) => index === options.selected && "selected";
  return h("table", { class: "log-grid" },
    h("tr", {}, h("td"), indexes.map((index) => h("th", { scope: "col", class: mark(index) }, index))),
    rows.map((row) => h("tr", {},
      h("th", { scope: "row" }, row.name),
      indexes.map((index) => h("td", { class: mark(index) }, cell(row, index, options))))));
}

/**
 * @param {Row} row
 * @param {number} index
 * @param {GridOptions} options
 */
function cell(row, index, { onSelect }) {
  const { log } = row;
  const entry = log.entries[index - log.first];
  if (index >= log.first && !entry) return null;
  const standing = !entry ? "compacted" : index <= log.applied ? "applied" : index <= log.commit ? "committed" : "uncommitted";
  const label = `${row.name}, index ${index}: ` + (entry ? `term ${entry.term}, ${standing}, ${entry.command}` : "in the snapshot");
  return h(onSelect ? "button" : "span", {
    class: classes("entry", standing),
    style: entry && `background-color: ${termColor(entry.term)}`,
    title: label,
    "aria-label": label,
    "data-cell": `${row.name}:${index}`,
    onclick: onSelect && (() => onSelect(index, row)),
  }, entry?.term);
}

/** Returns the key to the grid's marks. */
export function logLegend() {
  const standings = ["uncommitted", "committed", "applied", "compacted"];
  return h("span", { class: "log-legend" }, standings.map((standing) => h("span", {}, h("span", { class: `entry ${standing}` }), standing)));
}
