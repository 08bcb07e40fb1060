// Draws the mutants a screenful at a time, so the page stays quick however many there are.
// Text enters the page only as text nodes.

const { rows, tests, controls, sources } = JSON.parse(document.getElementById("data").textContent);
const SCREENFUL = 100;
const OPEN_AT_FIRST = 3;
const LINES_AROUND = 5;
const LONGEST_SPAN = 40;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}
const span = (className, ...children) => make("span", { className }, ...children);
const heading = (text) => make("h3", {}, text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Control and direction characters are spelled out, so that code cannot be shown reordered.
const printable = (text) =>
  // oxlint-disable-next-line no-control-regex
  text.replace(/[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

function table(columns, cells) {
  const head = make("tr", {}, columns.map((column) => make("th", { scope: "col" }, column)));
  const body = cells.map((row) => make("tr", {}, row.map((cell) => make("td", {}, cell))));
  const whole = make("table", {}, make("thead", {}, head), make("tbody", {}, body));
  return make("div", { className: "card scroll", tabIndex: 0 }, whole);
}

// A <details> whose body is made when it is first opened.
function folded(className, summary, body, open = false) {
  const details = make("details", { className, open }, make("summary", {}, summary));
  const fill = () => details.open && details.children.length === 1 && details.append(body());
  details.addEventListener("toggle", fill);
  fill();
  return details;
}

function diff(text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const isHeader = (at) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");
  const kind = (line, at) =>
    line.startsWith("@@") || isHeader(at) || isHeader(at - 1) ? "quiet" : { "+": "added", "-": "removed" }[line[0]] ?? "";
  return make("pre", { className: "card" }, lines.map((line, at) => span(kind(line, at), printable(line))));
}

function source({ file, span: { start, end } }) {
  const lines = sources[file].replace(/^\ufeff|\r?\n$/g, "").split(/\r?\n/);
  const first = Math.max(1, start.line - LINES_AROUND);
  const last = Math.min(end.line, start.line + LONGEST_SPAN) + LINES_AROUND;
  const draw = (text, at) => {
    const [number, characters] = [first + at, [...text]];
    const inside = start.line <= number && number <= end.line;
    const from = inside && number === start.line ? start.column - 1 : 0;
    const to = !inside ? 0 : number === end.line ? end.column - 1 : characters.length;
    const part = (a, b) => printable(characters.slice(a, b).join(""));
    const code = span("", part(0, from), to > from && make("mark", {}, part(from, to)), part(Math.max(from, to)));
    return span(to > from || number === start.line ? "line target" : "line", span("number", number), code);
  };
  return make("pre", { className: "card" }, lines.slice(first - 1, last).map(draw));
}

const OUTCOME_TONES = { green: "good", red: "bad", crashed: "bad", timeout: "bad", "out-of-memory": "bad" };

function chip([outcome, ran, narrowed, failed]) {
  const counts = outcome === "green" || (outcome === "red" && failed > 0);
  const text = counts && ran !== null ? `${failed} of ${ran}` : outcome;
  return span(`chip ${OUTCOME_TONES[outcome] ?? "doubt"} ${narrowed ? "narrowed" : ""}`, text);
}

function passes(row) {
  const sides = [["with the mutant", row.passes], ["controls beside them", row.controls], ["canary", row.canary]]
    .filter(([, all]) => all.length > 0);
  if (sides.length === 0) return [];
  const chips = sides.flatMap(([label, all]) => [
    make("dt", {}, label),
    make("dd", {}, all.map(chip), label === "canary" && span("quiet", "the file was broken on purpose, to see that the suite loads it")),
  ]);
  const { red, runs, no_result } = controls.find(({ profile }) => profile === row.profile);
  const shared = span(`chip ${red > 0 ? "bad" : "good"}`, `${red} of ${runs - no_result} red`);
  if (runs > no_result) chips.push(make("dt", {}, "all whole controls"), make("dd", {}, shared));
  const cells = (label) => ([outcome, ran, narrowed, failed, named, seed]) => [
    label,
    outcome,
    `${ran ?? "unknown"}${narrowed ? ", narrowed" : ""}`,
    span("code", named.map((test) => tests[test]).join(", "), failed > named.length && ` and ${failed - named.length} more`),
    seed,
  ];
  const each = () => table(["pass", "outcome", "tests", "failed", "seed"], sides.flatMap(([label, all]) => all.map(cells(label))));
  const dashed = sides.some(([, all]) => all.some(([, , narrowed]) => narrowed));
  return [
    heading(`Tests that failed in each pass${dashed ? " (dashed: narrowed to some tests)" : ""}`),
    make("dl", {}, chips),
    folded("each", "Names and seeds", each),
  ];
}

function evidence(row) {
  const tally = ({ failed, ran }) => `${failed} of ${ran}`;
  const cells = (role) => ([test, withIt, without]) => [span("code", tests[test]), role, tally(withIt), tally(without)];
  const all = [...row.killers.map(cells("kills it")), ...row.flaky.map(cells("flaky")), ...row.red.map(cells("always red"))];
  return all.length > 0 && table(["test", "role", "failed with the mutant", "failed without"], all);
}

function body(row) {
  const panes = [
    row.diff && make("div", {}, heading("The change"), diff(row.diff)),
    row.span && Object.hasOwn(sources, row.file) && make("div", {}, heading("The source"), source(row)),
  ];
  const notes = row.notes.map((note) => make("p", { className: "note" }, printable(note)));
  return make("div", { className: "body" }, notes, make("div", { className: "panes" }, panes), evidence(row), passes(row));
}

const distinct = (key) => [...new Set(rows.map((row) => row[key]))].sort();
const [files, profiles] = [distinct("file"), distinct("profile")];

function item(row, at) {
  const place = `${row.file}${row.span ? `:${row.span.start.line}` : ""}`;
  const about = [
    profiles.length > 1 && row.profile,
    place,
    row.what,
    row.killers.length > 0 && `by ${tests[row.killers[0][0]]}`,
    row.notes.includes("as expected") && "as expected",
  ];
  const summary = [
    span("verdict", row.verdict),
    span("code", printable(row.name)),
    span("quiet", printable(about.filter(Boolean).join(" · "))),
  ];
  return folded(`mutant ${row.tone}`, summary, () => body(row), at < OPEN_AT_FIRST && row.tone === "bad");
}

const chosen = { verdicts: new Set(), text: "", file: "", profile: "", killer: "" };
const list = make("div", { className: "mutants" });
const status = make("p", { className: "quiet", role: "status" });
const more = make("button", { onclick: () => showMore()?.querySelector("summary").focus() }, "Show more");
let matching = [];

function matches(row) {
  const haystack = () =>
    (row.haystack ??= [row.name, row.file, row.what, row.diff, ...[...row.killers, ...row.flaky, ...row.red].map(([test]) => tests[test])]
      .join("\n").toLowerCase());
  return (chosen.verdicts.size === 0 || chosen.verdicts.has(row.verdict))
    && (!chosen.file || row.file === chosen.file)
    && (!chosen.profile || row.profile === chosen.profile)
    && (!chosen.killer || row.killers.some(([test]) => tests[test] === chosen.killer))
    && (!chosen.text || haystack().includes(chosen.text));
}

function showMore() {
  const shown = list.children.length;
  list.append(...matching.slice(shown, shown + SCREENFUL).map((row, at) => item(row, shown + at)));
  const rest = matching.length - list.children.length;
  more.hidden = rest === 0;
  status.textContent = `${matching.length} of ${counted(rows.length, "row")}${rest ? `, the first ${list.children.length} shown` : ""}`;
  return list.children[shown];
}

function choose(changes) {
  Object.assign(chosen, changes);
  matching = rows.filter(matches);
  list.replaceChildren();
  showMore();
}

// Counts by key, in the order of first appearance.
function count(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts];
}

function verdictButton([verdict, number]) {
  const toggle = () => {
    button.ariaPressed = String(!chosen.verdicts.delete(verdict) && Boolean(chosen.verdicts.add(verdict)));
    choose({});
  };
  const { tone } = rows.find((row) => row.verdict === verdict);
  const button = make("button", { className: tone, ariaPressed: "false", onclick: toggle }, make("b", {}, number), ` ${verdict}`);
  return button;
}

function menu(key, values) {
  const options = values.map((value) => make("option", { value }, printable(value)));
  const onchange = (event) => choose({ [key]: event.target.value });
  return make("select", { ariaLabel: key, onchange }, make("option", { value: "" }, `any ${key}`), options);
}

const kills = count(rows.flatMap((row) => row.killers.map(([test]) => tests[test]))).sort((a, b) => b[1] - a[1]);
const killerMenu = menu("killer", kills.map(([test]) => test));

function killers() {
  const show = (killer) => () => {
    killerMenu.value = killer;
    choose({ killer });
    killerMenu.focus();
  };
  const cells = ([test, number]) => [
    span("code", test),
    make("button", { onclick: show(test) }, counted(number, "mutant")),
    make("meter", { max: kills[0][1], value: number, ariaHidden: "true" }),
  ];
  const rest = kills.length > SCREENFUL && `The first ${SCREENFUL} of ${kills.length} tests. The menu of killers has them all.`;
  const note = "A test counts where a verdict names it. A mutant may fail other tests too.";
  return [
    make("h2", {}, "Which tests kill what"),
    table(["test", "kills", ""], kills.slice(0, SCREENFUL).map(cells)),
    make("p", { className: "quiet" }, rest || note),
  ];
}

const search = make("input", {
  type: "search",
  placeholder: "Search names, code and tests",
  ariaLabel: "Search",
  oninput: () => choose({ text: search.value.trim().toLowerCase() }),
});
const share = ([tone, number]) => make("i", { className: tone, style: `flex-grow:${number}` });
const filters = [search, files.length > 1 && menu("file", files), profiles.length > 1 && menu("profile", profiles), kills.length > 0 && killerMenu];

if (rows.length > 0) {
  choose({});
  document.getElementById("explorer").append(
    make("div", { className: "shares", ariaHidden: "true" }, count(rows.map((row) => row.tone)).map(share)),
    make("div", { className: "filters" }, count(rows.map((row) => row.verdict)).map(verdictButton)),
    make("div", { className: "filters" }, filters),
    list,
    make("div", { className: "filters" }, more, status),
    ...(kills.length > 0 ? killers() : []),
  );
}
