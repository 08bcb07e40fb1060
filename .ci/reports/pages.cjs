// The pages of rates, comparisons and rehearsals, and what holds for every page.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const { PHONE, greens, using } = require("./browser.cjs");

test("every page fits a phone", async () => {
  const pages = ["score.html", "crate.html", "crate.html#file=src/lib.rs", "rate.html", "crashed.html", "compare.html", "old-rehearsal.html"];
  for (const address of pages) {
    await using(address, PHONE, async (page) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, address);
    });
  }
});

test("on a phone, a test has its profiles side by side as percentages, and a command that copies", () =>
  using("rate.html", { ...PHONE, permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    const card = page.locator("article");
    const [{ failed, ran }] = JSON.parse(fs.readFileSync("rate.json", "utf8")).rows[0].tests;
    const rates = card.locator(".figures strong");
    assert.deepEqual(await rates.allTextContents(), [`${((100 * failed) / ran).toFixed(1)}%`, "0%"]);
    const [left, right] = await Promise.all((await rates.all()).map((rate) => rate.boundingBox()));
    assert.ok(left.y === right.y && left.x < right.x);
    for (const button of await page.getByRole("button", { name: "Copy" }).all()) {
      const { x, width } = await button.boundingBox();
      assert.ok(x + width <= 360);
    }
    await card.getByRole("button", { name: "Copy" }).click();
    await card.getByText("Copied").waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(Number(copied.match(/^truekill rate --replay (\d+) --profile default$/)[1]) % 7, 0);
  }));

test("a comparison that still fails is not green, and counts tests", () =>
  using("compare.html", {}, async (page) => {
    assert.equal(await page.locator("h1").textContent(), "FAIL → FAIL: 1 test still failing");
    assert.deepEqual(await greens(page, "body"), []);
  }));

test("a rehearsal has its phases and its drills apart", () =>
  using("rehearsal.html", {}, async (page) => {
    const firstColumn = (name) => page.locator(`table:has(th:text-is("${name}")) td:first-child`).allTextContents();
    assert.deepEqual(await firstColumn("phase"), ["replay"]);
    assert.deepEqual(await firstColumn("drill"), ["08-retry-after-partial-work"]);
  }));

test("a rate has a mark for each run, in the system's light or dark or the other", () =>
  using("rate.html", { colorScheme: "dark" }, async (page) => {
    assert.equal(await page.locator(".strip").first().locator("i").count(), 40);
    const red = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    assert.ok((await red()) < 50);
    await page.getByLabel("switch light and dark").check();
    assert.ok((await red()) > 200);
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
