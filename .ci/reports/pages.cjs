// The HTML reports in the current directory, used in headless Chromium.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { chromium } = require("playwright-core");

let browser;
before(async () => (browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" })));
after(() => browser.close());

// Fails on any error in the page, and on any request but that for the page itself.
async function using(file, options, use) {
  const page = await browser.newPage({ offline: true, ...options });
  const [url, faults] = [`file://${path.resolve(file)}`, []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
}
const names = (page) => page.locator(".mutant > summary > .code").allTextContents();

test("the survivor comes first, open at its diff and its source, and markup stays text", () =>
  using("score.html", {}, async (page) => {
    assert.deepEqual((await names(page)).slice(0, 3), ["eight", "stale", "two"]);
    const first = page.locator(".mutant").first();
    assert.equal(await first.locator(".added").textContent(), "+unused() { echo 8; }");
    assert.match(await first.locator("mark").textContent(), /7/);
    assert.match(await first.locator(".line").first().textContent(), /^1# <\/script><img src=x/);
    assert.ok((await first.locator(".chip").count()) >= 2);
    for (const closed of await page.locator(".mutant > summary").all()) await closed.click();
    await page.getByText("kills it").first().waitFor();
    assert.equal(await page.locator("img").count(), 0);
    assert.match(await page.locator("main > pre").textContent(), /^truekill score --seed 1$/);
  }));

test("filters and rows work by keyboard", () =>
  using("score.html", {}, async (page) => {
    const press = async (...keys) => { for (const key of keys) await page.keyboard.press(key); };
    await press("Tab", "Tab", "Enter");
    assert.deepEqual(await names(page), ["eight", "two"]);
    await press("Enter", "Tab", "Tab", "Tab");
    await page.keyboard.type("DOUBLES");
    assert.deepEqual(await names(page), ["triple"]);
    await press("Tab", "Tab", "Enter");
    await page.getByRole("cell", { name: "kills it" }).waitFor();
  }));

test("a test leads to the mutants that it kills", () =>
  using("score.html", {}, async (page) => {
    await page.getByRole("button", { name: "2 mutants" }).click();
    assert.deepEqual(await names(page), ["minus", "times"]);
  }));

test("every page fits a phone", async () => {
  for (const file of ["score.html", "rate.html", "crashed.html", "compare.html"]) {
    await using(file, { viewport: { width: 360, height: 740 } }, async (page) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, file);
    });
  }
});

test("a rate has a mark for each run, in the system's light or dark or the other", () =>
  using("rate.html", { colorScheme: "dark" }, async (page) => {
    assert.equal(await page.locator(".strip").first().locator("i").count(), 40);
    const red = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    assert.ok((await red()) < 50);
    await page.getByLabel("switch light and dark").check();
    assert.ok((await red()) > 200);
  }));

test("50,000 mutants are drawn a screenful at a time", (t) =>
  using("large.html", {}, async (page) => {
    assert.equal(await page.getByRole("status").textContent(), "50000 of 50000 rows, the first 100 shown");
    assert.ok((await page.locator("*").count()) < 5000);
    const [load, search] = await page.evaluate(() => {
      const [input, start] = [document.querySelector("[type=search]"), performance.now()];
      input.value = "m249.rs";
      input.dispatchEvent(new Event("input"));
      document.body.getBoundingClientRect();
      return [performance.getEntriesByType("navigation")[0].domComplete, performance.now() - start];
    });
    t.diagnostic(`loaded in ${Math.round(load)} ms; the first search took ${Math.round(search)} ms`);
    await page.getByRole("button", { name: "Show more" }).click();
    assert.equal(await page.getByRole("status").textContent(), "200 of 50000 rows");
  }));

test("the Stryker report opens in mutation-testing-elements", async () => {
  fs.writeFileSync("viewer.html", '<!doctype html><meta charset="utf-8"><mutation-test-report-app></mutation-test-report-app>');
  const viewer = fs.readFileSync(require.resolve("mutation-testing-elements/mutation-test-elements.js"), "utf8");
  await using("viewer.html", {}, async (page) => {
    await page.addScriptTag({ content: viewer });
    const report = JSON.parse(fs.readFileSync("score.stryker", "utf8"));
    await page.evaluate((report) => (document.querySelector("mutation-test-report-app").report = report), report);
    await page.getByText("80.00").first().waitFor();
    await page.getByRole("link", { name: "lib <&>.sh" }).first().click();
    await page.locator('[mutant-id="eight"], [data-mutant-id="eight"]').first().waitFor();
  });
});
