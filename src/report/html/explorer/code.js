// Diffs, and lines of source with mutants marked in them.

import { make, printable, span } from "./dom.js";

export function diff(text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const isHeader = (at) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");
  const kind = (line, at) =>
    line.startsWith("@@") || isHeader(at) || isHeader(at - 1) ? "quiet" : { "+": "added", "-": "removed" }[line[0]] ?? "";
  return make("span", { className: "diff code" }, lines.map((line, at) => span(kind(line, at), printable(line))));
}

// The text of line `number`, marked wherever one of the spans covers it.
export function marked(text, number, spans) {
  if (spans.length === 0) return span("text", printable(text));
  const characters = [...text];
  const covered = ({ start, end }) => [
    number === start.line ? start.column - 1 : Math.max(0, text.search(/\S/)),
    number === end.line ? end.column - 1 : characters.length,
  ];
  const part = (from, to) => printable(characters.slice(from, to).join(""));
  const parts = [];
  let done = 0;
  for (const [from, to] of spans.map(covered).sort(([a], [b]) => a - b)) {
    if (to <= Math.max(from, done)) continue;
    parts.push(part(done, from), make("mark", {}, part(Math.max(from, done), to)));
    done = to;
  }
  return span("text", parts, part(done));
}
