// The page's line to the raftlab command.

/** @import { Command, State } from "demo/types.js" */

const lost = "The demo's command has ended or cannot be reached. This page will go on when it is back.";
const full = "The demo has no room for another viewer. Reload to try again.";

/**
 * Takes the presenter's key out of the address, where the whole room could read it.
 * @returns {string | null}
 */
export function takeKey() {
  if (location.hash.length > 1) {
    sessionStorage.setItem("key", location.hash.slice(1));
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem("key");
}

/**
 * Shows each state for as long as the page can be seen. A browser opens only six
 * connections to one address, which the tabs of earlier demos must not use up.
 * @param {(state: State) => void} show
 * @param {(text: string) => void} setTrouble
 */
function follow(show, setTrouble) {
  /** @type {EventSource | undefined} */
  let states;
  function reconnect() {
    states?.close();
    if (document.hidden) return;
    states = new EventSource("state");
    states.onmessage = ({ data }) => show(JSON.parse(data));
    states.onopen = () => setTrouble("");
    states.onerror = () => setTrouble(states?.readyState === EventSource.CLOSED ? full : lost);
  }
  document.addEventListener("visibilitychange", reconnect);
  reconnect();
}

/**
 * @param {string | null} key
 * @param {(state: State) => void} show
 * @param {(text: string) => void} setTrouble with "" once there is none
 */
export function remote(key, show, setTrouble) {
  follow(show, setTrouble);

  /** Requests go one at a time, so that they take effect in order. @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /**
   * Rejects with the reason if the request is refused.
   * @param {string} path @param {BodyInit} [body]
   */
  function post(path, body) {
    const done = queue.then(async () => {
      const response = await fetch(path, { method: "POST", body, headers: key ? { Authorization: `Bearer ${key}` } : {} })
        .catch(() => Promise.reject(new Error(lost)));
      if (response.headers.get("Content-Type") !== "application/json") {
        if (!response.ok) throw new Error(await response.text());
        return response.blob();
      }
      const { error } = await response.json();
      if (error) throw new Error(error);
      return new Blob();
    });
    queue = done.catch(() => {});
    return done;
  }

  return {
    /** @param {Command} command */
    send: (command) => post("command", JSON.stringify(command)),
    /** @param {File} file */
    open: (file) => post("open", file.slice(0, 2 ** 21 + 1)), // just enough to be refused as too large
    /** @param {"save" | "export"} path @param {string} name */
    async download(path, name) {
      const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(await post(path)) });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    },
  };
}

/** @typedef {ReturnType<typeof remote>} Remote */
