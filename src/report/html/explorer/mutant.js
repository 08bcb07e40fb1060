// One mutant, or one finding of several: a summary that opens to all that is known of it.

import { chosen, link, remember } from "./address.js";
import { diff, marked } from "./code.js";
import { controls, findings, idOf, linesOf, placeOf, profiles, standings, tests, toneOf } from "./data.js";
import { counted, div, folded, grouped, make, printable, prose, span, table } from "./dom.js";

const LINES_AROUND = 4;
const LONGEST_SPAN = 40;

const heading = (text) => make("h4", {}, text);

function around({ file, span: place }) {
  const { start, end } = place;
  const first = Math.max(1, start.line - LINES_AROUND);
  const last = Math.min(end.line, start.line + LONGEST_SPAN) + LINES_AROUND;
  const draw = (text, at) => {
    const number = first + at;
    return span("line", span("number", number), marked(text, number, start.line <= number && number <= end.line ? [place] : []));
  };
  return make("pre", { className: "card" }, linesOf(file).slice(first - 1, last).map(draw));
}

// A pass is neither good nor bad news by itself, so chips have no colour.
function chip([outcome, ran, narrowed, failed]) {
  const counts = outcome === "green" || (outcome === "red" && failed > 0);
  const text = counts && ran !== null ? `${failed} of ${ran}` : outcome;
  return span(`chip ${outcome === "green" ? "" : "failed"} ${narrowed ? "narrowed" : ""}`, text);
}

function passes(row) {
  const sides = [["with the mutant", row.passes], ["controls beside them", row.controls], ["canary", row.canary]]
    .filter(([, all]) => all.length > 0);
  const chips = sides.flatMap(([label, all]) => [
    make("dt", {}, label),
    make("dd", {}, all.map(chip), label === "canary" && span("quiet", "the file was broken on purpose, to see that the suite loads it")),
  ]);
  const { red, runs, no_result } = controls.find(({ profile }) => profile === row.profile);
  const shared = span(`chip ${red > 0 ? "failed" : ""}`, `${red} of ${runs - no_result} red`);
  if (runs > no_result) chips.push(make("dt", {}, "all whole controls"), make("dd", {}, shared));
  const cells = (label) => ([outcome, ran, narrowed, failed, named, seed]) => [
    label,
    outcome,
    `${ran ?? "unknown"}${narrowed ? ", narrowed" : ""}`,
    span("code", named.map((test) => tests[test]).join(", "), failed > named.length && ` and ${failed - named.length} more`),
    seed,
  ];
  const dashed = sides.some(([, all]) => all.some(([, , narrowed]) => narrowed));
  const body = () => div("",
    heading(`Tests that failed in each pass${dashed ? " (dashed: narrowed to some tests)" : ""}`),
    make("dl", {}, chips),
    row.rulesOut && make("p", { className: "note" }, `These passes rule out a kill rate over ${row.rulesOut}.`),
    table("", ["pass", "outcome", "tests", "failed", "seed"], sides.flatMap(([label, all]) => all.map(cells(label)))),
  );
  return sides.length > 0 && folded("each", "Passes and seeds", body, row.flaky.length > 0);
}

function evidence(row) {
  const tally = ({ failed, ran }) => `${failed} of ${ran}`;
  const cells = (role) => ([test, withIt, without]) => [span("code", tests[test]), role, tally(withIt), tally(without)];
  const all = [...row.killers.map(cells("kills it")), ...row.flaky.map(cells("flaky")), ...row.red.map(cells("always red"))];
  return all.length > 0 && table("", ["test", "role", "failed with the mutant", "failed without"], all);
}

function reach({ reachedBy, reaching }) {
  const more = reaching > reachedBy.length && make("li", { className: "quiet" }, `and ${reaching - reachedBy.length} more`);
  const list = make("ul", { className: "code reach" }, reachedBy.map((test) => make("li", {}, tests[test])), more);
  return reachedBy.length > 0 && div("", heading("The tests that run it, the closest first"), list);
}

function details(row, isSummed) {
  const inSource = chosen.file === row.file;
  const change = row.diff || (!isSummed && row.change);
  const panes = [
    change && div("", heading("The change"), div("card", diff(change))),
    !inSource && row.span && linesOf(row.file).length > 0 && div("", heading("The source"), around(row)),
    reach(row),
  ];
  return div("body",
    make("p", { className: "note" }, span("code", printable(row.name)), " · ",
      link({ file: row.file, mutant: idOf(row) }, inSource ? "link to this mutant" : "show it in its file")),
    row.notes.map((note) => make("p", { className: "note" }, printable(note))),
    div("panes", panes), evidence(row), passes(row));
}

function advice(row, text) {
  const more = row.reaching > 1 && ` and ${counted(row.reaching - 1, "more test")}`;
  const runBy = row.reachedBy.length > 0 && span("quiet", " Run by ", make("code", {}, tests[row.reachedBy[0]]), more, ".");
  return span("advice", prose(text), runBy);
}

// `isSummed` puts a survivor's change and advice in its summary, where they are read without a click.
function mutant(row, isSummed) {
  const { key, one } = standings[row.standing];
  const about = [
    profiles.length > 1 && row.profile,
    row.killers.length > 0 && `by ${tests[row.killers[0][0]]}`,
    !["survivor", "detected", "not-built", "no-verdict"].includes(key) && one,
    key === "no-verdict" && row.notes[0],
  ];
  const summary = [
    span("verdict", row.verdict),
    span("code place", printable(placeOf(row))),
    span("what", printable(row.what ?? row.name)),
    span("quiet", printable(about.filter(Boolean).join(" · "))),
    isSummed && [row.change && diff(row.change), advice(row, row.advice)],
  ];
  const id = idOf(row);
  const item = folded(`mutant ${toneOf(row)}`, summary, () => details(row, isSummed), chosen.mutant === id);
  item.dataset.mutant = id;
  item.firstChild.addEventListener("click", () => {
    if (!item.open || chosen.mutant === id) remember({ mutant: item.open ? "" : id });
  });
  return item;
}

// The rows of one finding stay together. Every other row is a group of its own.
export const itemsOf = (rows) => [...grouped(rows, (row) => row.finding ?? row).values()];
export const holdsChosen = (rows) => Boolean(chosen.mutant) && rows.some((row) => idOf(row) === chosen.mutant);

export function item(rows) {
  const finding = findings[rows[0].finding];
  if (!finding) return mutant(rows[0], Boolean(rows[0].advice));
  const lead = rows.find((row) => row.name === finding.lead) ?? rows[0];
  const summary = [
    span("verdict", lead.verdict),
    span("code place", printable(finding.place)),
    span("what", printable(finding.title)),
    span("quiet", counted(new Set(rows.map((row) => row.name)).size, "mutant")),
    advice(lead, finding.advice),
  ];
  const members = () => div("body", rows.map((row) => mutant(row, true)));
  return folded(`finding ${toneOf(lead)}`, summary, members, holdsChosen(rows));
}
