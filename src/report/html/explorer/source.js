// A file's whole source, with the mutants marked on their lines.

import { chosen } from "./address.js";
import { marked } from "./code.js";
import { linesOf, toneOf } from "./data.js";
import { counted, div, grouped, make, span } from "./dom.js";
import { holdsChosen, item, itemsOf } from "./mutant.js";

// More findings than this stay folded, since drawing them all would be slow.
const UNFOLDED = 300;
const JUMPS = 30;

// `rows` come with the most urgent first, so the first of a line gives the line its colour.
export function sourceView(rows) {
  const lines = linesOf(chosen.file);
  const lineOf = (row) => (row.span?.start.line <= lines.length ? row.span.start.line : 0);
  const rowsAt = grouped(rows, lineOf);
  const isWanted = ([row]) => chosen.q || chosen.killer || ["bad", "doubt"].includes(toneOf(row));
  const items = itemsOf(rows);
  const itemsAt = grouped(items, ([row]) => lineOf(row));
  const unfolded = new Set(items.filter(isWanted).slice(0, UNFOLDED));

  const draw = (text, at) => {
    const number = at + 1;
    const [here, itemsHere] = [rowsAt.get(number) ?? [], itemsAt.get(number) ?? []];
    const tone = here.length > 0 ? toneOf(here[0]) : "";
    const worst = here.filter((row) => toneOf(row) === tone);
    const code = marked(text, number, tone === "bad" ? worst.map((row) => row.span) : []);
    if (here.length === 0) return div("line", span("number", number), span(""), code);

    const atFirst = itemsHere.filter((group) => unfolded.has(group) || holdsChosen(group));
    const under = div("under", atFirst.map(item));
    const onclick = () => {
      const isAll = badge.ariaExpanded !== "true";
      badge.ariaExpanded = String(isAll);
      under.replaceChildren(...(isAll ? here.map((row) => item([{ ...row, finding: null }])) : atFirst.map(item)));
    };
    const verdicts = [...grouped(here, (row) => row.verdict)].map(([verdict, all]) => `${all.length} ${verdict}`);
    const title = `${counted(here.length, "mutant")} on line ${number}: ${verdicts.join(", ")}`;
    const sign = { bad: "✗", doubt: "?", good: "✓", plain: "·" }[tone];
    const badge = make("button", { className: "badge", title, ariaLabel: title, ariaExpanded: "false", onclick }, sign, worst.length);
    return [div(`line ${tone}`, span("number", number), badge, code), under];
  };
  const placeless = (itemsAt.get(0) ?? []).map(item);
  const source = div("card source", lines.map(draw));
  const jump = (number) => {
    const onclick = () => {
      const line = source.querySelectorAll(":scope > .line")[number - 1];
      line.querySelector("button").focus({ preventScroll: true });
      line.scrollIntoView({ block: "center" });
    };
    return make("button", { onclick }, number);
  };
  const bad = [...itemsAt].filter(([number, [[row]]]) => number > 0 && toneOf(row) === "bad").map(([number]) => number).sort((a, b) => a - b);
  const rest = bad.length > JUMPS && span("quiet", `and ${bad.length - JUMPS} more`);
  const jumps = bad.length > 0 && div("filters jumps", span("quiet", "Findings by line"), bad.slice(0, JUMPS).map(jump), rest);
  return [jumps, div("mutants", placeless), source];
}
