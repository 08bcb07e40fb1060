// The table of files, and the table of the tests that kill.

import { link } from "./address.js";
import { files, standings, tests } from "./data.js";
import { counted, folded, grouped, make, printable, span, table } from "./dom.js";

const FIRST_FILES = 12;
const MOST_KILLERS = 100;

const COUNTS = {
  detected: (row) => standings[row.standing].key === "detected",
  survivors: (row) => row.survivor,
  "of them uncovered": (row) => row.survivor && row.verdict === "uncovered",
  "no verdict": (row) => standings[row.standing].key === "no-verdict",
};

// The counts are of these rows. A score is always that of the whole file.
export function fileTable(rows) {
  const byFile = grouped(rows, (row) => row.file);
  const listed = files.filter(([file]) => byFile.has(file));
  const counts = Object.entries(COUNTS).filter(([, counts], at) => at < 2 || rows.some(counts));
  const cells = ([file, score, percent]) => [
    span("code", link({ file }, printable(file) || "(no file)")),
    score === null ? "none" : span("score", make("i", { style: `--share:${100 * score}%` }), percent),
    ...counts.map(([column, counts]) => {
      const count = byFile.get(file).filter(counts).length;
      return span(count === 0 ? "quiet" : column === "survivors" ? "bad count" : "", count);
    }),
  ];
  const draw = (some) => table("files", ["file", "score", ...counts.map(([column]) => column)], some.map(cells));
  const first = draw(listed.slice(0, FIRST_FILES));
  const showAll = () => {
    const all = draw(listed);
    first.replaceWith(all);
    more.remove();
    all.querySelectorAll("a")[FIRST_FILES].focus();
  };
  const more = make("button", { onclick: showAll }, `Show all ${listed.length} files`);
  return [make("h2", {}, "Files, the lowest score first"), first, listed.length > FIRST_FILES && more];
}

export function killerTable(rows) {
  const draw = () => {
    const kills = [...grouped(rows.flatMap((row) => row.killers), ([test]) => tests[test])].sort(([, a], [, b]) => b.length - a.length);
    const cells = ([killer, all]) => [span("code", killer), link({ killer }, counted(all.length, "mutant"))];
    const rest = kills.length > MOST_KILLERS && ` These are the first ${MOST_KILLERS} of ${kills.length} tests. The search finds any.`;
    const note = make("p", { className: "quiet" }, "A test counts where a verdict names it. A mutant may fail other tests too.", rest);
    return make("div", {}, table("", ["test", "kills"], kills.slice(0, MOST_KILLERS).map(cells)), note);
  };
  return rows.some((row) => row.killers.length > 0) && folded("killers", "Which tests kill what", draw);
}
