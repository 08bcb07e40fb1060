// Opens the HTML reports of the current directory in headless Chromium.
const assert = require("node:assert/strict");
const path = require("node:path");
const { after, before } = require("node:test");
const { chromium } = require("playwright-core");

let browser;
before(async () => (browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" })));
after(() => browser.close());

// Fails on any error in the page, and on any request but that for the page itself.
exports.using = async (address, options, use) => {
  const page = await browser.newPage({ offline: true, ...options });
  const [file, hash = ""] = address.split(/(?=#)/);
  const [url, faults] = [`file://${path.resolve(file)}`, []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] !== url && faults.push(request.url()));
  page.setDefaultTimeout(120_000);
  await page.goto(url + hash);
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
};

exports.PHONE = { viewport: { width: 360, height: 740 } };

// What is drawn in the colour of a good result, within the elements that `selector` finds.
exports.greens = (page, selector) =>
  page.locator(selector).evaluateAll((roots) => {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = "var(--good)";
    const green = getComputedStyle(probe).color;
    probe.remove();
    const isGreen = (element) => {
      const style = getComputedStyle(element);
      const tone = getComputedStyle(document.documentElement).getPropertyValue("--good");
      return [style.color, style.borderLeftColor].includes(green) || style.getPropertyValue("--tone") === tone;
    };
    return roots.flatMap((root) => [root, ...root.querySelectorAll("*")]).filter(isGreen).map((it) => it.outerHTML);
  });
