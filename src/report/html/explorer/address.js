// What the reader has chosen. It lives in the address, so that links, reload and Back work.

import { make } from "./dom.js";

const KEYS = ["file", "show", "needs", "verdict", "profile", "killer", "q", "page", "mutant"];

function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
}
export const chosen = fromAddress();

function addressOf(choice) {
  const pairs = KEYS.filter((key) => choice[key]).map((key) => [key, choice[key]]);
  return `#${new URLSearchParams(pairs)}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

// Changes the address, and leaves the page as it is.
export function remember(changes, replace = false) {
  Object.assign(chosen, changes);
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(chosen));
}

const afresh = (changes) => ({ page: "", mutant: "", ...changes });

export function choose(changes, replace = false) {
  remember(afresh(changes), replace);
  dispatchEvent(new Event("chosen"));
}

addEventListener("popstate", () => {
  Object.assign(chosen, fromAddress());
  dispatchEvent(new Event("chosen"));
});

// A link to another view, which is then scrolled to.
export function link(changes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(changes);
    dispatchEvent(new Event("followed"));
  };
  return make("a", { href: addressOf({ ...chosen, ...afresh(changes) }), onclick }, ...children);
}
