// The explorer of a score. It draws a page of mutants or one file at a time, and so stays quick
// however many there are.

import { choose, chosen, link } from "./address.js";
import { files, rows, standings } from "./data.js";
import { div, make, printable, span } from "./dom.js";
import { menus, sift, statusLine, toggles } from "./filters.js";
import { holdsChosen, item, itemsOf } from "./mutant.js";
import { sourceView } from "./source.js";
import { fileTable, killerTable } from "./tables.js";

const PAGE = 50;

// A heading wherever the standing, the file or the function changes.
function listed(items) {
  return items.map((group, at) => {
    const [row, last] = [group[0], items[at - 1]?.[0]];
    const opensStanding = last?.standing !== row.standing;
    const opensFunction = opensStanding || last.file !== row.file || last.function !== row.function;
    const { many } = standings[row.standing];
    return [
      opensStanding && make("h2", {}, many[0].toUpperCase() + many.slice(1)),
      opensFunction && make("h3", { className: "code" }, link({ file: row.file }, printable(row.file)), row.function && ` · ${printable(row.function)}`),
      item(group),
    ];
  });
}

function overview({ matching }) {
  if (matching.length === 0) return [];
  const items = itemsOf(matching);
  const pages = Math.ceil(items.length / PAGE);
  const holder = items.findIndex(holdsChosen);
  const asked = holder < 0 ? parseInt(chosen.page) || 1 : Math.floor(holder / PAGE) + 1;
  const page = Math.min(Math.max(asked, 1), pages);
  const turn = (to, label) => to >= 1 && to <= pages && link({ page: String(to) }, label);
  return [
    page === 1 && fileTable(matching),
    div("mutants", listed(items.slice((page - 1) * PAGE, page * PAGE))),
    pages > 1 && make("nav", { className: "filters" }, turn(page - 1, "Previous"), span("quiet", `page ${page} of ${pages}`), turn(page + 1, "Next")),
    killerTable(matching),
  ];
}

function fileView({ matching }) {
  const [, score, percent] = files.find(([file]) => file === chosen.file) ?? [];
  const about = typeof score === "number" && span("quiet", ` ${percent} detected`);
  return [make("h2", {}, link({ file: "" }, "Files"), " / ", span("code", printable(chosen.file)), about), sourceView(matching)];
}

// Typing makes one entry in the history, not one for each letter.
let isTyping = false;
const searchBox = make("input", {
  type: "search",
  placeholder: "Search places, code and tests",
  ariaLabel: "Search",
  oninput: () => {
    choose({ q: searchBox.value }, isTyping);
    isTyping = true;
  },
  onblur: () => (isTyping = false),
});
const parts = {
  toggles: div(""),
  menus: div("inline"),
  status: make("p", { className: "quiet", role: "status" }),
  active: div("inline"),
  view: make("div", { id: "view", tabIndex: -1 }),
};

function redraw() {
  isTyping = false;
  const [sifted, focused] = [sift(), document.activeElement?.id];
  const [said, active] = statusLine(sifted);
  if (searchBox.value !== chosen.q) searchBox.value = chosen.q;
  parts.toggles.replaceChildren(...toggles(sifted));
  parts.menus.replaceChildren(...menus(sifted));
  parts.status.textContent = said;
  parts.active.replaceChildren(...active);
  parts.view.replaceChildren(div("", chosen.file ? fileView(sifted) : overview(sifted)));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function reveal() {
  const opened = parts.view.querySelector(".mutant[open] > summary");
  if (opened instanceof HTMLElement) opened.focus({ preventScroll: true });
  opened?.scrollIntoView({ block: "center" });
  return opened;
}

if (rows.length > 0) {
  const controls = [parts.toggles, div("filters", searchBox, parts.menus), div("filters", parts.status, parts.active)];
  const explorer = document.getElementById("explorer");
  explorer.append(div("controls", controls), parts.view);
  addEventListener("chosen", redraw);
  addEventListener("popstate", reveal);
  addEventListener("followed", () => {
    if (reveal()) return;
    parts.view.focus({ preventScroll: true });
    if (explorer.getBoundingClientRect().top < 0) explorer.scrollIntoView();
  });
  redraw();
  reveal();
}
