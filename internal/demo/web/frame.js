// Questions that several parts of the page ask of a frame.

/** @import { Frame, Log, Server, Setup } from "demo/types.js" */

/** @param {Frame} frame */
export function serversOf(frame) {
  return frame.servers ?? [];
}

/**
 * @param {Frame} frame
 * @param {number | undefined} id
 */
export function serverOf(frame, id) {
  return serversOf(frame).find((server) => server.id === id);
}

/**
 * @param {Frame} frame
 * @param {number} id
 */
export function nameOf(frame, id) {
  return serverOf(frame, id)?.name ?? `S${id}`;
}

/**
 * Returns the leader of the newest term.
 * @param {Frame} frame
 * @returns {Server | undefined}
 */
export function leaderOf(frame) {
  return serversOf(frame).filter(({ role }) => role === "leader").sort((a, b) => b.term - a.term)[0];
}

/** @param {Log} log */
export function lastIndex(log) {
  return log.first + log.entries.length - 1;
}

/**
 * @param {Frame} frame
 * @param {number} from
 * @param {number} to
 */
export function isCut(frame, from, to) {
  return frame.cuts?.some((cut) => cut[0] === from && cut[1] === to) ?? false;
}

/**
 * Returns the sets of servers between which no message can pass in either direction.
 * @param {Frame} frame
 */
export function islandsOf(frame) {
  /** @type {number[][]} */
  let islands = [];
  for (const { id } of serversOf(frame)) {
    const near = islands.filter((island) => island.some((other) => !isCut(frame, id, other) || !isCut(frame, other, id)));
    islands = [...islands.filter((island) => !near.includes(island)), [...near.flat(), id].sort()];
  }
  return islands.sort((a, b) => a[0] - b[0]);
}

/** @type {Record<string, string>} */
const beginnersWords = {
  leader: "keeper", follower: "friend", candidate: "“pick me”", crashed: "asleep", term: "round",
  Logs: "Ledgers", Store: "Piggy bank", Clients: "Customers", "✕ overwritten": "✕ rubbed out",
};

/**
 * Returns a word as this audience should read it.
 * @param {Setup} setup
 * @param {string} word
 */
export function say(setup, word) {
  return setup.friends ? beginnersWords[word] ?? word : word;
}
