// Makes elements. Text enters the page only as text nodes.

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(2)) if (child || child === 0) element.append(child);
  return element;
}
export const span = (className, ...children) => make("span", { className }, ...children);
export const div = (className, ...children) => make("div", { className }, ...children);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Control and direction characters are spelled out, so that code cannot be shown reordered.
export const printable = (text) =>
  // oxlint-disable-next-line no-control-regex
  text.replace(/[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

// A sentence whose code stands between backticks.
export const prose = (text) => printable(text).split("`").map((part, at) => (at % 2 ? make("code", {}, part) : part));

export function table(className, columns, cells) {
  const head = make("tr", {}, columns.map((column) => make("th", { scope: "col" }, column)));
  const body = cells.map((row) => make("tr", {}, row.map((cell) => make("td", {}, cell))));
  const whole = make("table", { className }, make("thead", {}, head), make("tbody", {}, body));
  return make("div", { className: "card scroll", tabIndex: 0 }, whole);
}

// A <details> whose body is made when it is first opened.
export function folded(className, summary, body, open = false) {
  const details = make("details", { className, open }, make("summary", {}, summary));
  const fill = () => details.open && details.children.length === 1 && details.append(body());
  details.addEventListener("toggle", fill);
  fill();
  return details;
}

// The items by key, in the order of first appearance.
export function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}
