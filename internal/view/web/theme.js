import { h } from "view/dom.js";

const termColors = 8;

/**
 * Returns the CSS colour of a term, on which --ink is legible. Colours repeat, so
 * always show the term's number too.
 * @param {number} term
 */
export function termColor(term) {
  return term > 0 ? `var(--term-${(term - 1) % termColors})` : "var(--line)";
}

/** Returns a button that switches between light and dark, from the system's choice. */
export function themeButton() {
  const root = document.documentElement;
  const toggle = () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
  };
  return h("button", { id: "theme", title: "Switch between light and dark", "aria-label": "Switch between light and dark", onclick: toggle }, "◐");
}
