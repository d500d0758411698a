// What the reader has chosen to see. Every panel draws from this and changes it.

import { Replay } from "timeline/replay.js";
import { countUntil, testLane } from "timeline/run.js";
import { contents, families, headline, kindOf } from "timeline/words.js";

/**
 * @typedef {import("timeline/run.js").Event} Event
 * @typedef {import("timeline/run.js").Run} Run
 * @typedef {{hidden: Set<string>, node: string, search: string, entry: number}} Filter
 */

export class Viewer {
  /** @type {Filter} hidden holds names of families; "" and 0 switch the rest off */
  filter = { hidden: new Set(["deadlines"]), node: "", search: "", entry: 0 };
  /** @type {Event[]} those that pass the filter */
  shown = [];
  /** @type {(() => void)[]} */
  #listeners = [];
  /** @type {Map<Event, string>} */
  #searchable = new Map();

  /**
   * @param {Run} run
   * @param {number[]} keyEvents the numbers of those that decide a failure, in order
   */
  constructor(run, keyEvents) {
    this.run = run;
    this.keyEvents = keyEvents;
    this.selected = run.end;
    /** The server whose fields are shown. */
    this.server = run.events.findLast((event) => kindOf(event) === "state")?.node ?? "";
    this.replays = new Map([...run.changes].map(([node, changes]) => [node, new Replay(changes)]));
    this.setFilter({});
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  notify() {
    for (const listener of this.#listeners) listener();
  }

  /** @param {Event} event */
  select(event) {
    this.selected = event;
    this.showServer(event.node && this.replays.has(event.node) ? event.node : this.server);
  }

  /** @param {string} node */
  showServer(node) {
    this.server = node;
    this.notify();
  }

  /**
   * Returns the place in shown of the event numbered n. A hidden one lies half-way
   * between its neighbours.
   * @param {number} n
   */
  placeOf(n) {
    const place = countUntil(this.shown, (event) => event.n >= n);
    return this.shown[place]?.n === n ? place : place - 0.5;
  }

  /** @param {number} steps through the shown events; back if negative */
  step(steps) {
    const place = this.placeOf(this.selected.n);
    const next = (steps > 0 ? Math.floor(place) : Math.ceil(place)) + steps;
    this.select(this.shown[Math.max(0, Math.min(next, this.shown.length - 1))] ?? this.selected);
  }

  /** @param {1 | -1} direction to the next key event, or to the one before */
  stepToKey(direction) {
    const { n } = this.selected;
    const key = direction > 0 ? this.keyEvents.find((key) => key > n) : this.keyEvents.findLast((key) => key < n);
    if (key) this.select(this.run.find((event) => event.n >= key));
  }

  /** @param {Partial<Filter>} change */
  setFilter(change) {
    const { hidden, node, search, entry } = Object.assign(this.filter, change);
    const kinds = new Set(families.filter(({ name }) => !hidden.has(name)).flatMap((family) => family.kinds));
    const about = entry > 0 ? eventsAbout(this.run, entry) : undefined;
    const wanted = search.toLowerCase();
    this.shown = this.run.events.filter((event) =>
      kinds.has(kindOf(event)) &&
      (!node || !event.node || event.node === node) &&
      (!about || !event.node || about.has(event)) &&
      (!wanted || this.#textOf(event).includes(wanted)));
    this.notify();
  }

  /** @param {Event} event */
  #textOf(event) {
    let text = this.#searchable.get(event);
    if (text === undefined) {
      text = `${event.node ?? testLane} ${headline(this.run, event)} ${contents(this.run, event)} ${event.where ?? ""}`.toLowerCase();
      this.#searchable.set(event, text);
    }
    return text;
  }
}

/**
 * Returns the events that add, remove, commit, compact or apply the entry at index,
 * and the messages that bring those about.
 * @param {Run} run
 * @param {number} index
 */
function eventsAbout(run, index) {
  const about = new Set(run.events.filter((event) => event.kind === "apply" && event.index === index));
  for (const changes of run.changes.values()) {
    let was = { first: 1, last: 0, commit: 0 };
    for (const change of changes) {
      if (!change.log) continue;
      const { first, from, entries, commit } = change.log;
      const last = from + (entries?.length ?? 0) - 1;
      const written = from <= index && index <= Math.max(last, was.last);
      const crossed = (index <= commit) !== (index <= was.commit) || (index < first) !== (index < was.first);
      was = { first, last, commit };
      if (!written && !crossed) continue;
      about.add(change);
      const send = run.sendOf(change);
      if (send) about.add(send);
      for (const sequel of run.sequels.get(change.message ?? 0) ?? []) {
        if (sequel.kind === "deliver") about.add(sequel);
      }
    }
  }
  return about;
}
