// The score, as mod.rs writes it into the page.

export const { rows, tests, findings, standings, files, controls, sources } = JSON.parse(
  document.getElementById("data").textContent,
);
export const profiles = controls.map(({ profile }) => profile);

export const idOf = (row) => (profiles.length > 1 ? `${row.name} (${row.profile})` : row.name);
export const placeOf = (row) => (row.span ? `${row.file}:${row.span.start.line}` : row.file);
export const toneOf = (row) => standings[row.standing].tone;

const split = new Map();
// Empty for a file that the archive does not hold.
export function linesOf(file) {
  if (!Object.hasOwn(sources, file)) return [];
  if (!split.has(file)) split.set(file, sources[file].replace(/^\ufeff|\r?\n$/g, "").split(/\r?\n/));
  return split.get(file);
}
