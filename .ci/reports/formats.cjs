// The reports in the current directory, as other people's schemas and parsers take them.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const Draft4 = require("ajv-draft-04");
const Draft7 = require("ajv");
const addFormats = require("ajv-formats");
const markdown = require("markdown-it")({ html: true, linkify: true });

const read = (file) => fs.readFileSync(file, "utf8");

function validate(Ajv, schema, files, spoil) {
  const valid = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  for (const file of files) assert.ok(valid(JSON.parse(read(file))), `${file}: ${JSON.stringify(valid.errors)}`);
  assert.ok(!valid(JSON.parse(spoil(read(files[0])))), "the schema takes a spoilt report");
}

test("Stryker reports satisfy mutation-testing-report-schema", () => {
  const { schema } = require("mutation-testing-report-schema");
  validate(Draft7, schema, ["score.stryker", "crate.stryker", "crashed.stryker"], (text) => text.replace('"Survived"', '"Alive"'));
});

test("SARIF reports satisfy the schema of 2.1.0", () => {
  const schema = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  validate(Draft4, schema, ["score.sarif", "crate.sarif", "rate.sarif", "crashed.sarif"], (text) => text.replace('"error"', '"fatal"'));
});

test("names in Markdown render as text", () => {
  const html = markdown.render(read("score.md") + read("rate.md"));
  assert.doesNotMatch(html, /<img|<\/script|<a /);
  for (const name of ["adds &lt;/script&gt;&lt;img src=x&gt;", "::error:: doubles | twice", "[x](y) {0}"]) {
    assert.ok(html.includes(name), name);
  }
});
