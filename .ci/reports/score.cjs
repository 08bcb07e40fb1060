// The page of a score: of named mutants (score.html), generated ones (crate.html) and very many.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { greens, using } = require("./browser.cjs");

const names = (page) => page.locator(".mutant").evaluateAll((all) => all.map((it) => it.dataset.mutant));
const fileRows = (page) =>
  page.locator(".files tbody tr").evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ")));
const buttons = (page) => page.locator("[aria-pressed]").allTextContents();
const status = (page) => page.getByRole("status").textContent();
const address = (page) => new URL(page.url()).hash;

test("it opens on the files, the worst first, and its buttons count as the headline does", () =>
  using("crate.html", {}, async (page) => {
    assert.deepEqual(await fileRows(page), ["src/unused.rs 0% 0 5 5", "src/audit.rs 0% 0 3 0", "src/lib.rs 80.0% 4 1 0"]);
    assert.equal(await page.locator("h1").textContent(), "score FAIL: 9 unexpected survivors");
    assert.deepEqual((await buttons(page)).slice(0, 3), ["9 unexpected survivors", "4 detected", "5 need a test"]);
  }));

test("a function that is unreached or can be emptied is one finding", () =>
  using("crate.html", {}, async (page) => {
    const titles = await page.locator(".finding > summary > .what").allTextContents();
    assert.deepEqual(titles, ["no test calls is_big", "the body of note can be replaced unnoticed"]);
    await page.getByText("no test calls is_big").click();
    await page.locator(".finding .mutant").first().waitFor();
    assert.equal(await page.locator(".finding .mutant").count(), 5);
  }));

test("a survivor shows its change, its advice and the tests that run it, and none of it is green", () =>
  using("crate.html", {}, async (page) => {
    const survivor = page.locator(".mutant.bad");
    assert.deepEqual(await survivor.locator(".diff > *").allTextContents(), ["- size <= 4096", "+ size < 4096"]);
    assert.match(await survivor.locator(".advice").textContent(), /^Needs an input\..*size == 4096.*Run by \w+ \(tests\/sizes\.rs:\d\)/);
    await survivor.locator(".what").click();
    await survivor.getByText("Passes and seeds").click();
    await survivor.locator(".chip").first().waitFor();
    const tests = await survivor.locator(".reach li").allTextContents();
    assert.deepEqual(tests.map((it) => it.split(" ")[0]).sort(), ["a_small_file_fits", "one_byte_over_is_refused"]);
    assert.deepEqual(await greens(page, ".mutant.bad, .finding"), []);
    assert.notDeepEqual(await greens(page, ".mutant.good"), []);
  }));

test("a file shows its whole source, with the mutants on their lines", () =>
  using("crate.html", {}, async (page) => {
    await page.locator(".files").getByRole("link", { name: "src/lib.rs" }).click();
    const source = require("node:fs").readFileSync("crate-project/src/lib.rs", "utf8").trimEnd().split("\n");
    assert.deepEqual(await page.locator(".source > .line > .text").allTextContents(), source);
    assert.deepEqual(await page.locator(".source > .line.bad :is(.number, mark)").allTextContents(), ["2", "<="]);
    assert.deepEqual((await buttons(page)).slice(0, 2), ["1 unexpected survivor", "4 detected"]);
    assert.equal((await names(page)).length, 1);
    await page.getByRole("button", { name: "5 mutants on line 2: 1 survived, 4 killed" }).click();
    assert.equal((await names(page)).length, 5);
  }));

test("counts follow the filters, and the search finds a place", () =>
  using("crate.html", {}, async (page) => {
    await page.getByRole("button", { name: "4 detected" }).click();
    assert.deepEqual(await fileRows(page), ["src/lib.rs 80.0% 4 0"]);
    await page.getByRole("searchbox").fill("SRC/lib.rs:2");
    assert.deepEqual((await buttons(page)).slice(0, 3), ["1 unexpected survivor", "4 detected", "0 need a test"]);
    assert.equal(await status(page), "4 of 13 mutants, filtered by");
  }));

test("an empty list says which filters hide the rest", () =>
  using("crate.html#show=detected&q=is_big", {}, async (page) => {
    assert.equal(await status(page), "Nothing matches. These filters hide all 13 mutants:");
    const offers = ["detected (5 without it) ✕", "the search “is_big” (4 without it) ✕", "Drop all"];
    assert.deepEqual(await page.locator("button.active").allTextContents(), offers);
    await page.getByRole("button", { name: offers[0] }).click();
    assert.equal(address(page), "#q=is_big");
  }));

test("the address holds the filters and the open mutant, through a reload and Back", () =>
  using("score.html", {}, async (page) => {
    await page.getByRole("button", { name: "4 detected" }).click();
    await page.getByRole("searchbox").pressSequentially("adds");
    await page.locator('[data-mutant="times"] .what').click();
    assert.equal(address(page), "#show=detected&q=adds&mutant=times");
    await page.reload();
    assert.deepEqual(await names(page), ["minus", "times"]);
    assert.equal(await page.locator(".mutant[open]").getAttribute("data-mutant"), "times");
    await page.goBack();
    await page.locator(".mutant[open]").waitFor({ state: "detached" });
    await page.goBack();
    await page.locator('[data-mutant="triple"]').waitFor();
    assert.deepEqual([address(page), await page.getByRole("searchbox").inputValue()], ["#show=detected", ""]);
  }));

test("an address with nonsense in it hides rows and breaks nothing", () =>
  using("score.html#file=__proto__&show=x&needs=constructor&page=-3&q=(%5B%5C&mutant=%", {}, async (page) => {
    await page.getByRole("button", { name: "Drop all" }).click();
    assert.equal(await status(page), "7 mutants");
  }));

test("a named survivor comes first with its diff, and markup stays text", () =>
  using("score.html", {}, async (page) => {
    assert.deepEqual((await names(page)).slice(0, 3), ["eight", "stale", "two"]);
    assert.equal(await page.locator(".added").textContent(), "+ unused() { echo 8; }");
    for (const closed of await page.locator(".mutant > summary > .verdict").all()) await closed.click();
    await page.getByText("kills it").first().waitFor();
    assert.equal(await page.locator("img").count(), 0);
    await page.getByRole("link", { name: "show it in its file" }).first().click();
    assert.match(await page.locator(".source > .line > .text").first().textContent(), /^# <\/script><img src=x/);
    assert.equal(await page.locator(".mutant[open]").getAttribute("data-mutant"), "eight");
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.locator("main > .command > code").textContent(), "truekill score --seed 1");
  }));

test("filters and rows work by keyboard", () =>
  using("score.html", {}, async (page) => {
    const press = async (...keys) => { for (const key of keys) await page.keyboard.press(key); };
    await press("Tab", "Tab", "Enter");
    assert.deepEqual(await names(page), ["eight"]);
    await press("Enter", "Tab", "Tab", "Tab", "Tab");
    await page.keyboard.type("DOUBLES");
    assert.deepEqual(await names(page), ["triple"]);
    await page.locator(".mutant > summary").press("Enter");
    await page.getByRole("cell", { name: "kills it" }).waitFor();
    assert.equal(address(page), "#q=DOUBLES&mutant=triple");
  }));

test("a test leads to the mutants that it kills", () =>
  using("score.html", {}, async (page) => {
    await page.getByText("Which tests kill what").click();
    await page.getByRole("link", { name: "2 mutants" }).click();
    assert.deepEqual(await names(page), ["minus", "times"]);
  }));

test("an archive of the first format has every row", () =>
  using("old-score.html", {}, async (page) => assert.deepEqual(await names(page), ["eight", "stale", "minus"])));

test("50,000 mutants are drawn a page at a time, and a link finds the last", (t) =>
  using("large.html#mutant=src/m99.rs:check:comparison:200", {}, async (page) => {
    assert.equal(await page.locator("nav .quiet").textContent(), "page 1000 of 1000");
    assert.equal(await page.locator(".mutant[open]").count(), 1);
    assert.ok((await page.locator("*").count()) < 5000);
    const [load, first, next] = await page.evaluate(() => {
      const input = document.querySelector("[type=search]");
      const search = (text) => {
        const start = performance.now();
        input.value = text;
        input.dispatchEvent(new Event("input"));
        document.body.getBoundingClientRect();
        return performance.now() - start;
      };
      return [performance.getEntriesByType("navigation")[0].domComplete, search("m249.rs"), search("m249.rs:7")].map(Math.round);
    });
    t.diagnostic(`loaded in ${load} ms; the first search took ${first} ms, and the next ${next} ms`);
    assert.deepEqual(await names(page), ["src/m249.rs:check:comparison:7"]);
  }));
