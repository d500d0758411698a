// The bottom of the page: what is being said, and the controls of time.

import { h } from "view/dom.js";
import { redraw } from "demo/redraw.js";

/** @import { App, Part } from "demo/types.js" */

const speeds = [0.01, 0.02, 0.05, 0.1, 0.25, 1, 10, 100];

/** @param {App} app @param {number} by steps on the scale of speeds */
export function changeSpeed(app, by) {
  const speed = speeds[speeds.findLastIndex((other) => other <= app.state.speed) + by];
  if (speed) app.send({ op: "speed", speed });
}

/** @param {App} app */
export function playOrPause(app) {
  app.send({ op: app.state.rate ? "pause" : "play" });
}

/**
 * @param {App} app
 * @param {() => void} next what the clicker's forward button does
 * @returns {Part}
 */
export function story(app, next) {
  const caption = h("p", { id: "caption", "aria-live": "polite" }), sentence = h("p", { id: "sentence" }), scenes = h("nav", { "aria-label": "Scenes" });
  const hint = h("p", { id: "hint" }, "Drag a line across the ring to split it. Click a server, a message or an entry. Or open a lesson.");
  const element = h("section", { id: "story" }, h("div", {}, caption, sentence, hint), scenes);
  return {
    element,
    draw() {
      const { state } = app;
      // A caption has the band to itself, unless the lecturer has stopped within its scene.
      const stopped = !state.rate && state.frame.time !== state.caption?.until;
      caption.hidden = !state.caption;
      hint.hidden = !app.acts || Boolean(state.marks) || state.scenes > 0;
      sentence.hidden = Boolean(state.caption && (!stopped || state.setup.friends));
      element.style.setProperty("--letters", String((state.caption?.text ?? state.frame.sentence).length || 1));
      redraw(caption, state.caption, () => state.caption?.text);
      redraw(sentence, state.frame.sentence, () => state.frame.sentence);
      redraw(scenes, [state.scene, state.scenes], () => state.scenes > 0 && [
        app.steers && h("button", { id: "previous", "aria-label": "Previous scene", title: "Previous scene (←)", onclick: () => app.send({ op: "previous" }) }, "‹"),
        h("span", { id: "scene" }, `${state.scene}/${state.scenes}`),
        app.steers && h("button", { id: "next", "aria-label": "Next scene", title: "Next scene (→)", onclick: next }, "›"),
      ]);
    },
  };
}

/**
 * @param {App} app
 * @returns {Part}
 */
export function timebar(app) {
  const play = h("button", { id: "play", title: "Play or pause (Space)", onclick: () => playOrPause(app) });
  const slider = h("input", { id: "scrub", type: "range", min: 0, step: 5, "aria-label": "Time", disabled: !app.steers });
  const marks = h("div", { class: "marks" }), clock = h("span", { id: "clock" });
  const speed = h("select", { id: "speed", "aria-label": "Speed", title: "Speed (− and +)" },
    speeds.map((value) => h("option", { value }, value < 1 ? `1/${Math.round(1 / value)} speed` : `${value}× speed`)));
  speed.addEventListener("change", () => app.send({ op: "speed", speed: Number(speed.value) }));
  const scrubbing = scrubWith(app, slider);

  const element = h("footer", {},
    app.steers && [
      play,
      h("button", { id: "back", title: "Back to the last event ([)", onclick: () => app.send({ op: "back" }) }, "‹ Back"),
      h("button", { id: "step", title: "On to the next event (])", onclick: () => app.send({ op: "step" }) }, "Step ›"),
    ],
    h("div", { class: "track" }, marks, slider), clock, app.steers && speed);
  return {
    element,
    draw() {
      const { frame, end, rate, marks: times = [] } = app.state;
      redraw(play, rate > 0, () => rate ? "Pause" : "Play");
      if (!scrubbing()) {
        slider.max = String(end);
        slider.value = String(frame.time);
      }
      if (document.activeElement !== speed) speed.value = String(app.state.speed);
      clock.textContent = formatTime(frame.time);
      const places = [...new Set(times.map((time) => Math.round(200 * time / (end || 1)) / 2))];
      redraw(marks, places, () => places.map((percent) => h("i", { style: `left: ${percent}%` })));
    },
  };
}

/**
 * Seeks as the slider moves, with one request at a time and only the latest waiting.
 * @param {App} app @param {HTMLInputElement} slider
 * @returns {() => boolean} whether the slider is in the lecturer's hand
 */
function scrubWith(app, slider) {
  let held = false, seeking = false;
  slider.addEventListener("pointerdown", () => held = true);
  addEventListener("pointerup", () => held = false);
  slider.addEventListener("input", async () => {
    if (seeking) return;
    seeking = true;
    for (let sought = ""; sought !== slider.value;) {
      sought = slider.value;
      await app.send({ op: "seek", to: Number(sought) });
    }
    seeking = false;
  });
  // The slider's own keys move by a tick, which a long recording would round away.
  slider.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    app.send({ op: "seek", to: Math.max(app.state.frame.time + direction * Math.max(Math.round(app.state.end / 50), 5), 0) });
  });
  return () => held || seeking;
}

/** @param {number} milliseconds */
function formatTime(milliseconds) {
  const minutes = Math.floor(milliseconds / 60_000), seconds = (milliseconds % 60_000 / 1000).toFixed(3);
  return minutes ? `${minutes}:${seconds.padStart(6, "0")}` : `${seconds} s`;
}
