// An exported page has no server. It plays its frames by itself, and takes the same
// commands as a session, as far as they concern time.

/** @import { Command, Film, State } from "demo/types.js" */

const longestScene = 9000;

/**
 * @param {Film} film
 * @param {(state: State) => void} show
 */
export function projector({ recording, frames, marks, failure }, show) {
  const captions = recording.captions ?? [], last = frames.length - 1;
  let at = 0, speed = 0.05, rate = 0, stopAt = last, timer = 0;

  /** @param {number} time */
  const frameAt = (time) => Math.max(frames.findLastIndex((frame) => frame.time <= time), 0);
  /** @param {number} time */
  const sceneAt = (time) => captions.filter(({ until }) => until < time).length;

  function present() {
    clearTimeout(timer);
    if (at >= stopAt) rate = 0;
    const frame = frames[at], scene = sceneAt(frame.time);
    show({
      frame, setup: recording, title: recording.title, end: frames[last].time, marks, speed, rate,
      caption: captions[scene], scene: Math.min(scene + 1, captions.length), scenes: captions.length,
      failure: at === last ? failure : undefined,
    });
    if (rate) {
      const next = Math.min(Math.max(frameAt(frame.time + 33 * rate), at + 1), stopAt);
      timer = setTimeout(() => {
        at = next;
        present();
      }, (frames[next].time - frame.time) / rate);
    }
  }

  /** @param {number} index */
  function pauseAt(index) {
    [at, rate] = [Math.min(Math.max(index, 0), last), 0];
  }

  function nextScene() {
    const caption = captions[sceneAt(frames[at].time + 1)];
    if (!caption) return;
    if (rate) return pauseAt(frameAt(caption.until));
    [stopAt, rate] = [frameAt(caption.until), Math.max(speed, (caption.until - frames[at].time) / longestScene)];
  }

  /** @type {Record<string, (command: Command) => void>} */
  const commands = {
    play: () => [at, stopAt, rate] = [at === last ? 0 : at, last, speed],
    pause: () => pauseAt(at),
    step: () => pauseAt(at + 1),
    back: () => pauseAt(at - 1),
    seek: ({ to = 0 }) => pauseAt(Math.max(frameAt(to), to > frames[at].time ? at + 1 : 0)),
    speed: (command) => [speed, rate] = [command.speed ?? speed, rate && (command.speed ?? speed)],
    next: nextScene,
    previous: () => pauseAt(frameAt(captions[Math.max(sceneAt(frames[at].time) - 1, 0)].until)),
  };

  if (captions.length > 0) pauseAt(frameAt(captions[0].until));
  queueMicrotask(present);
  return {
    /** @param {Command} command */
    async send(command) {
      commands[command.op]?.(command);
      present();
    },
  };
}
