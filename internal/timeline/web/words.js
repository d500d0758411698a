// Puts events into words.

/**
 * @typedef {import("timeline/run.js").Event} Event
 * @typedef {import("timeline/run.js").Run} Run
 */

/**
 * The kinds that a reader can hide together, each with a mark that needs no colour.
 * @type {{name: string, mark: string, kinds: string[]}[]}
 */
export const families = [
  { name: "faults", mark: "▲", kinds: ["story", "fault", "role", "end"] },
  { name: "messages", mark: "→", kinds: ["send", "deliver", "lose", "hold"] },
  { name: "changes", mark: "◆", kinds: ["state"] },
  { name: "deadlines", mark: "◇", kinds: ["minor"] },
  { name: "saves", mark: "▣", kinds: ["save"] },
  { name: "applies", mark: "✓", kinds: ["apply"] },
  { name: "print-outs", mark: "¶", kinds: ["print"] },
];

const marks = new Map([
  ...families.flatMap(({ mark, kinds }) => kinds.map((kind) => /** @type {const} */ ([kind, mark]))),
  ["story", "△"], ["role", "★"], ["end", "■"], ["deliver", "←"], ["lose", "×"], ["hold", "‖"],
]);

/** @param {Event} event */
export function kindOf(event) {
  return event.minor && !event.boot ? "minor" : event.kind;
}

/** @param {Event} event */
export function markOf(event) {
  return event.kind === "role" && event.text !== "leader" ? "☆" : (marks.get(kindOf(event)) ?? "·");
}

/**
 * @param {number} nanoseconds
 * @param {number} [digits]
 */
export function seconds(nanoseconds, digits = 4) {
  return `${(nanoseconds / 1e9).toFixed(digits)}s`;
}

/**
 * Names a message, as "RequestVote" or "RequestVote reply".
 * @param {Event | undefined} send
 */
export function messageName(send) {
  if (!send) return "a message";
  const method = send.text ?? "";
  return method.slice(method.lastIndexOf(".") + 1) + (send.request ? " reply" : "");
}

/**
 * Says what happened, after the node's name.
 * @param {Run} run
 * @param {Event} event
 */
export function headline(run, event) {
  const name = messageName(run.sendOf(event));
  switch (event.kind) {
    case "send": return `sends ${name} to ${event.peer}`;
    case "deliver": return `gets ${name} from ${event.peer}`;
    case "lose": return `misses ${name} from ${event.peer}: ${event.text}`;
    case "hold": return `must wait for ${name} from ${event.peer}: the test holds it`;
    case "role": return `GetState: ${event.text} in term ${event.term ?? 0}`;
    case "state": return (event.boot ? "starts: " : "") + event.text;
    case "end": return "the run ends";
    default: return event.text ?? "";
  }
}

/**
 * Returns what a row of the list adds to the headline.
 * @param {Run} run
 * @param {Event} event
 */
export function contents(run, event) {
  const fields = event.kind === "apply" ? event.fields : event.kind === "state" ? [] : run.sendOf(event)?.fields;
  return (fields ?? []).map(({ path, value }) => `${path}:${value}`).join(" ");
}
