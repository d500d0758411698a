import { h } from "view/dom.js";
import { fieldTable } from "view/fields.js";
import { serverOf } from "demo/frame.js";
import { handButton, messageHands } from "demo/hands.js";
import { describe } from "demo/messages.js";
import { redraw } from "demo/redraw.js";

/** @import { App, Frame, Message, Part, Question, Verdict } from "demo/types.js" */
/** @typedef {{title: string, text?: string, detail?: string, message?: Message}} Answer */

/**
 * The card that answers a click on a message, an entry or the verdict.
 * @param {App} app
 * @returns {Part}
 */
export function card(app) {
  const element = h("section", { id: "card", class: "panel", role: "status" });
  return {
    element,
    draw() {
      const answer = app.question && answerTo(app.question, app.state.frame);
      const hands = messageHands(app);
      element.hidden = !answer;
      redraw(element, [answer?.title, answer?.text, answer?.detail, hands, answer?.message?.id], () => answer && [
        h("header", {}, h("h2", {}, answer.title), hands.map((hand) => handButton(app, hand)),
          h("button", { id: "close-card", "aria-label": "Close", title: "Close (Esc)", onclick: () => app.ask(null) }, "✕")),
        answer.text && h("p", {}, answer.text),
        answer.detail && h("pre", {}, answer.detail),
        answer.message && fieldTable(answer.message.fields ?? []),
        answer.message && h("small", {}, "The code numbers the servers from 0."),
      ]);
    },
  };
}

/**
 * @param {Question} question @param {Frame} frame
 * @returns {Answer}
 */
function answerTo(question, frame) {
  switch (question.about) {
    case "message": {
      const { message } = question;
      const there = frame.messages?.some(({ id }) => id === message.id);
      return { title: describe(message, frame), text: message.why ?? (there ? undefined : "It is no longer on its way."), message };
    }
    case "entry":
      return aboutEntry(question, frame);
    case "verdict":
      return aboutVerdict(frame.verdict);
  }
}

/** @param {{server: number, index: number}} cell @param {Frame} frame */
function aboutEntry({ server: id, index }, frame) {
  const server = serverOf(frame, id);
  const title = `Entry ${index} on ${server?.name ?? "a server that has gone"}`;
  if (!server) return { title };
  const { log } = server;
  const entry = log.entries[index - log.first];
  if (!entry) return { title, text: index < log.first ? "It is committed, and a snapshot has taken its place." : "It is not in that log now." };
  const about = `${title}: ${entry.command}` + (entry.term ? `, from term ${entry.term}` : "");
  if (index <= log.applied) return { title: about, text: `It is committed, and ${server.name} has applied it to its store.` };
  if (index <= log.commit) return { title: about, text: `It is committed, and ${server.name} has yet to apply it.` };
  return { title: about, text: frame.answers?.find((answer) => answer.index === index && answer.term === entry.term)?.text };
}

/** @param {Verdict} verdict */
function aboutVerdict({ history, broken, evidence }) {
  if (evidence) return { title: broken ? `${broken} is broken` : `The history is ${history}`, detail: evidence };
  return {
    title: "The history is linearizable",
    text: "One store, doing each operation at some instant between its call and its answer, could have given all these answers.",
  };
}
