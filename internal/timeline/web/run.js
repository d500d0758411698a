// The run: its events, and indexes into them. sim/trace/event.go documents the format.

/**
 * @typedef {import("view/fields.js").Field} Field
 * @typedef {import("view/loggrid.js").Log & {from: number}} LogChange
 *
 * @typedef {object} Event
 * @property {number} n
 * @property {string} kind
 * @property {number} at in nanoseconds
 * @property {string} [node]
 * @property {string} [peer]
 * @property {string} [text]
 * @property {string} [where]
 * @property {number} [message]
 * @property {number} [request]
 * @property {number} [term]
 * @property {number} [index]
 * @property {Field[]} [fields]
 * @property {LogChange} [log]
 * @property {boolean} [minor]
 * @property {boolean} [boot]
 *
 * @typedef {object} Operation
 * @property {string} client
 * @property {string} text
 * @property {number} call
 * @property {number} return
 * @property {number} calledAt
 * @property {number} returnedAt
 * @property {boolean} returned
 * @property {number} place
 * @property {string} state
 * @property {boolean} conflicts
 *
 * @typedef {{format: number, events: Event[], detailFrom: number, printsFrom: number, history: Operation[][] | null}} Trace
 *
 * How a node stands from the event numbered n on.
 * @typedef {{n: number, at: number, life: string, leads: boolean, term: number, cut: string[]}} Standing
 */

export const testLane = "the test";

/**
 * @param {string} packed gzipped JSON, in base 64
 * @returns {Promise<Trace>}
 */
export function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * Returns how many of the items, which are in order, lie before the first that is reached.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} reached
 */
export function countUntil(items, reached) {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >> 1;
    if (reached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @template Key, Item
 * @param {Map<Key, Item[]>} lists
 * @param {Key} key
 * @param {Item} item
 */
function file(lists, key, item) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export class Run {
  /** @type {Map<number, Event>} by message */
  sends = new Map();
  /** @type {Map<number, Event[]>} by message: its fates, the changes that it caused, and its replies */
  sequels = new Map();
  /** @type {Map<string, Event[]>} by node: its state and recap events */
  changes = new Map();
  /** @type {Map<string, Standing[]>} by node */
  standings = new Map();

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.events = trace.events.filter((event) => event.kind !== "recap");
    this.end = this.events[this.events.length - 1];
    const active = new Set([testLane]);
    for (const event of trace.events) {
      this.#index(event);
      if (event.node && event.kind !== "life") active.add(event.node);
    }
    // Servers come before clients.
    const rank = (/** @type {string} */ node) => (node === testLane ? 0 : this.changes.has(node) ? 1 : 2);
    this.lanes = [...active].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b, "en", { numeric: true }));
    this.servers = this.lanes.filter((node) => this.changes.has(node));
  }

  /** @param {Event} event */
  #index(event) {
    const { kind, message, request, node = testLane, text = "" } = event;
    if (message && kind === "send") this.sends.set(message, event);
    else if (message) file(this.sequels, message, event);
    if (request) file(this.sequels, request, event);

    if (kind === "state" || kind === "recap") {
      file(this.changes, node, event);
    } else if (kind === "life") {
      this.#stand(node, event, text === "down" ? { life: text, leads: false } : { life: text });
    } else if (kind === "role") {
      this.#stand(node, event, { leads: text === "leader", term: event.term ?? 0 });
    } else if (kind === "links") {
      const links = text.split(" ").map((link) => link.split(">"));
      for (const other of this.standings.keys()) {
        const cut = links.filter(([from]) => from === other).map(([, to]) => to);
        if (String(cut) !== String(this.standingAt(other, event).cut)) this.#stand(other, event, { cut });
      }
    }
  }

  /**
   * @param {string} node
   * @param {Event} event
   * @param {Partial<Standing>} news
   */
  #stand(node, event, news) {
    file(this.standings, node, { ...this.standingAt(node, event), ...news, n: event.n, at: event.at });
  }

  /**
   * @param {string} node
   * @param {Event} event
   * @returns {Standing}
   */
  standingAt(node, event) {
    const all = this.standings.get(node) ?? [];
    return all[countUntil(all, ({ n }) => n > event.n) - 1] ?? { n: 0, at: 0, life: "up", leads: false, term: 0, cut: [] };
  }

  /**
   * Returns the send of the message that an event is about.
   * @param {Event} event
   */
  sendOf(event) {
    return this.sends.get(event.message ?? 0);
  }

  /**
   * Returns the first event that is reached, or else the last.
   * @param {(event: Event) => boolean} reached
   */
  find(reached) {
    return this.events[countUntil(this.events, reached)] ?? this.end;
  }
}
