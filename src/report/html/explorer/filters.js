// Which rows the filters let through, and the controls that set them.

import { choose, chosen } from "./address.js";
import { findings, placeOf, profiles, rows, standings, tests } from "./data.js";
import { counted, div, grouped, make, printable } from "./dom.js";

const NEEDS = { test: "a test", input: "an input", assertion: "an assertion" };
const lowerTests = tests.map((test) => test.toLowerCase());

// Every word must be found. A number after a colon is a whole line, so `:7` does not find `:74`.
function searchFor(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const pattern = new RegExp(word.replace(/[^\w\u0080-\uffff]/g, "\\$&") + (/:\d+$/.test(word) ? "(?!\\d)" : ""));
    const inTests = lowerTests.map((test) => pattern.test(test));
    const cites = ([test]) => inTests[test];
    return (row) =>
      pattern.test(row.text) || row.reachedBy.some((test) => inTests[test])
      || row.killers.some(cites) || row.flaky.some(cites) || row.red.some(cites);
  });
  return (row) => {
    const finding = findings[row.finding];
    row.text ??= [row.verdict, placeOf(row), row.name, row.function, row.what, row.advice, finding?.title, finding?.advice, row.change]
      .concat(profiles.length > 1 ? row.profile : [], row.notes).join("\n").replaceAll("`", "").toLowerCase();
    return words.every((isIn) => isIn(row));
  };
}

// For each filter: its name in words, and its test of a row.
const FILTERS = {
  file: (file) => [`the file ${file}`, (row) => row.file === file],
  show: (key) => [standings.find((it) => it.key === key)?.many ?? key, (row) => standings[row.standing].key === key],
  needs: (needs) => [`needs ${NEEDS[needs] ?? needs}`, (row) => row.needs === needs],
  verdict: (verdict) => [`the verdict ${verdict}`, (row) => row.verdict === verdict],
  profile: (profile) => [`the profile ${profile}`, (row) => row.profile === profile],
  killer: (killer) => [`killed by ${killer}`, (row) => row.killers.some(([test]) => tests[test] === killer)],
  q: (text) => [`the search “${text}”`, searchFor(text)],
};

// `but(key)` is what would match without that filter. A control counts those, so that its numbers
// say what choosing it would show.
export function sift() {
  const active = Object.keys(FILTERS).filter((key) => chosen[key]).map((key) => {
    const [label, lets] = FILTERS[key](chosen[key]);
    return { key, label, lets };
  });
  const stoppers = rows.map((row) => active.reduce((bits, { lets }, at) => (lets(row) ? bits : bits | (1 << at)), 0));
  const matching = rows.filter((_, at) => stoppers[at] === 0);
  const but = (key) => {
    const place = active.findIndex((filter) => filter.key === key);
    return place < 0 ? matching : rows.filter((_, at) => (stoppers[at] & ~(1 << place)) === 0);
  };
  return { active, matching, but };
}

function toggle(key, value, className, count, label) {
  const onclick = () => choose({ [key]: chosen[key] === value ? "" : value });
  const properties = { id: `${key}-${value}`, className, ariaPressed: String(chosen[key] === value), onclick };
  return make("button", properties, make("b", {}, count), ` ${label}`);
}

const occurring = (key) => [...new Set(rows.map((row) => row[key]))];
const [allStandings, allNeeds, allVerdicts] = ["standing", "needs", "verdict"].map(occurring);

export function toggles({ but }) {
  const [byStanding, byNeeds] = [grouped(but("show"), (row) => row.standing), grouped(but("needs"), (row) => row.needs)];
  const counts = allStandings.map((at) => ({ ...standings[at], count: byStanding.get(at)?.length ?? 0 }));
  const share = ({ tone, count }) => count > 0 && make("i", { className: tone, style: `flex-grow:${count}` });
  const standing = ({ key, tone, count, one, many }) => toggle("show", key, tone, count, count === 1 ? one : many);
  const needs = Object.keys(NEEDS).filter((key) => allNeeds.includes(key)).map((key) => {
    const count = byNeeds.get(key)?.length ?? 0;
    return toggle("needs", key, "bad", count, `${count === 1 ? "needs" : "need"} ${NEEDS[key]}`);
  });
  return [
    make("div", { className: "shares", ariaHidden: "true" }, counts.map(share)),
    div("filters", div("filters", counts.map(standing)), needs.length > 0 && div("filters", needs)),
  ];
}

export function menus({ but }) {
  const menu = (key, values) => {
    const groups = grouped(but(key), (row) => row[key]);
    const option = (value) =>
      make("option", { value, selected: chosen[key] === value }, `${printable(value)} (${groups.get(value)?.length ?? 0})`);
    const onchange = (event) => choose({ [key]: event.target.value });
    const any = make("option", { value: "" }, `any ${key}`);
    return make("select", { id: `menu-${key}`, ariaLabel: key, onchange }, any, values.map(option));
  };
  return Object.entries({ verdict: allVerdicts, profile: profiles })
    .filter(([, values]) => values.length > 1).map(([key, values]) => menu(key, values));
}

// Says how much is shown, and offers to drop each filter that hides the rest.
export function statusLine({ active, matching, but }) {
  const all = counted(rows.length, profiles.length > 1 ? "row" : "mutant");
  const said = active.length === 0 ? all
    : matching.length > 0 ? `${matching.length} of ${all}, filtered by`
    : `Nothing matches. These filters hide all ${all}:`;
  const drop = ({ key, label }) => {
    const without = matching.length === 0 && ` (${but(key).length} without it)`;
    return make("button", { className: "active", title: "Drop this filter", onclick: () => choose({ [key]: "" }) }, printable(label), without, " ✕");
  };
  const dropAll = () => choose(Object.fromEntries(active.map(({ key }) => [key, ""])));
  return [said, [...active.map(drop), ...(active.length > 1 ? [make("button", { className: "active", onclick: dropAll }, "Drop all")] : [])]];
}
