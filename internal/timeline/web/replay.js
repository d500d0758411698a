// Works out a server's fields and log at any event, from the trace's changes.

import { countUntil } from "timeline/run.js";

/**
 * @typedef {import("timeline/run.js").Event} Event
 * @typedef {import("view/loggrid.js").Log} Log
 * @typedef {{fields: Map<string, string>, log: Log | undefined}} State
 */

const checkpointEvery = 500;

export class Replay {
  /** @type {State[]} the state before each so many changes */
  #checkpoints = [{ fields: new Map(), log: undefined }];

  /** @param {Event[]} changes one server's */
  constructor(changes) {
    this.changes = changes;
    /** The paths of the fields that the first change does not settle for good. */
    this.varying = new Set(changes.slice(1).flatMap(({ kind, fields }) => (kind === "state" && fields?.map(({ path }) => path)) || []));
  }

  /**
   * Returns how many changes have happened by an event.
   * @param {Event} event
   */
  countAt(event) {
    return countUntil(this.changes, ({ n }) => n > event.n);
  }

  /**
   * @param {number} count
   * @returns {State}
   */
  after(count) {
    const checkpoint = Math.floor(count / checkpointEvery);
    for (let i = this.#checkpoints.length; i <= checkpoint; i++) {
      this.#checkpoints.push(this.#play(i - 1, i * checkpointEvery));
    }
    return this.#play(checkpoint, count);
  }

  /**
   * @param {number} checkpoint
   * @param {number} count
   */
  #play(checkpoint, count) {
    const { fields, log } = this.#checkpoints[checkpoint];
    const state = { fields: new Map(fields), log: log && { ...log, entries: [...log.entries] } };
    for (const change of this.changes.slice(checkpoint * checkpointEvery, count)) apply(state, change);
    return state;
  }
}

/**
 * @param {State} state
 * @param {Event} change
 */
function apply(state, { fields = [], log }) {
  for (const { path, value } of fields) {
    if (value) state.fields.set(path, value);
    else state.fields.delete(path);
  }
  if (!log) return;
  const entries = state.log?.entries ?? [];
  entries.splice(0, log.first - (state.log?.first ?? log.first));
  entries.splice(log.from - log.first);
  for (const entry of log.entries ?? []) entries.push(entry);
  state.log = { first: log.first, entries, commit: log.commit, applied: log.applied };
}

/**
 * Returns fields in the order of their struct. One that came late, such as an
 * element of a slice, goes with the others of its root.
 * @param {State} state
 */
export function listFields({ fields }) {
  /** @type {Map<string, import("view/fields.js").Field[]>} */
  const byRoot = new Map();
  for (const [path, value] of fields) {
    const [root] = path.split("[");
    byRoot.set(root, [...(byRoot.get(root) ?? []), { path, value }]);
  }
  return [...byRoot.values()].flat();
}
