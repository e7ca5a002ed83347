// The dashboard in a real browser.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch } from "./browser.js";
import { HOSTILE, hostile, large, Project, typical } from "./projects.js";

/** @typedef {import("playwright-core").Page} Page */

const pages = {
  empty: new Project("new-app").dashboard(),
  typical: typical().dashboard(),
  large: large().dashboard(),
  hostile: hostile().dashboard(),
};
const browser = await launch();
after(() => browser.close());

/** Any console message, script error or request for another file fails the test. */
function inBrowser(
  /** @type {string} */ name,
  /** @type {string} */ url,
  /** @type {(page: Page) => Promise<void>} */ check,
) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const complaints = /** @type {string[]} */ ([]);
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on(
      "request",
      (request) => url.startsWith(request.url()) || complaints.push(request.url()),
    );
    await page.goto(url);
    await check(page);
    await page.close();
    assert.deepEqual(complaints, []);
  });
}

const visibleTasks = (/** @type {Page} */ page) =>
  page.locator(".card:visible .id").allInnerTexts();
const focusedTask = (/** @type {Page} */ page) => page.locator(".card:focus .id").innerText();
const overflow = (/** @type {Page} */ page, /** @type {string} */ selector) =>
  page.locator(selector).evaluate((box) => box.scrollWidth - box.clientWidth);

for (const [name, url] of Object.entries(pages)) {
  inBrowser(`the ${name} project fits every width down to 375 px`, url, async (page) => {
    for (const width of [1280, 800, 375]) {
      await page.setViewportSize({ width, height: 800 });
      assert.equal(await overflow(page, "html"), 0);
    }
    if (name === "empty") return;
    await page.goto(`${url}#T-0005`);
    await page.locator("dialog h2").waitFor();
    assert.equal(await overflow(page, "dialog"), 0);
  });
}

inBrowser("each empty section names the command that fills it", pages.empty, async (page) => {
  for (const section of ["#tasks", "#sessions", "#evidence", "#runs"]) {
    assert.match(await page.locator(`${section} .empty .command`).innerText(), /^pcl /);
  }
});

inBrowser("words, ids, files, owners and goals filter the board", pages.typical, async (page) => {
  const filtered = async (/** @type {string} */ words) => {
    await page.fill("#query", words);
    return visibleTasks(page);
  };
  assert.deepEqual(await filtered("RETRY backoff"), ["T-0004"]);
  assert.equal(await page.innerText("#matches"), "1 of 10");
  assert.deepEqual(await filtered("t-3"), ["T-0003"]);
  assert.ok((await filtered("billing/tax.py")).includes("T-0003"));
  assert.deepEqual(await filtered("zebra"), []);
  assert.equal((await filtered("")).length, 10);
  await page.selectOption("#owner", "codex");
  assert.deepEqual(await visibleTasks(page), ["T-0004", "T-0002"]);
  await page.click(".goal[value=G-0002]");
  assert.deepEqual(await visibleTasks(page), ["T-0004"]);
  await page.click(".goal[value=G-0002]");
  assert.deepEqual(await visibleTasks(page), ["T-0004", "T-0002"]);
});

inBrowser("a large board is paged, and filters reach all of it", pages.large, async (page) => {
  assert.equal((await visibleTasks(page)).length, 20);
  await page.click(".column[aria-label=Finished] .more");
  assert.equal((await visibleTasks(page)).length, 70);
  await page.fill("#query", "batch 1777");
  assert.deepEqual(await visibleTasks(page), ["T-1777"]);
});

inBrowser("the keyboard alone finds, opens and closes a task", pages.typical, async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("tax split");
  await page.keyboard.press("ArrowDown");
  assert.equal(await focusedTask(page), "T-0005");
  await page.keyboard.press("Enter");
  assert.equal(await page.innerText("dialog h2"), "Show the tax split on invoices");
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "hidden" });
  assert.equal(await focusedTask(page), "T-0005");
  await page.fill("#query", "");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowDown");
  assert.equal(await focusedTask(page), "T-0010");
});

inBrowser(
  "a task shows its files, evidence and neighbours",
  `${pages.typical}#T-0003`,
  async (page) => {
    assert.match(await page.innerText("dialog .files"), /billing\/tax\.py/);
    assert.match(await page.innerText("dialog .rows"), /Tax tests pass.*drifted/s);
    await page.click("dialog .links a");
    await page.locator("dialog h2", { hasText: "Show the tax split" }).waitFor();
  },
);

inBrowser("the three charts are drawn from the recorded bundle", pages.typical, async (page) => {
  assert.match(await page.innerText("#funnel li"), /Episodes\s+36/);
  assert.match(await page.innerText("#changes"), /Unchecked\s+8/);
  assert.equal(await page.locator("#tokens .days > span").count(), 18);
});

inBrowser("the theme follows the system until it is switched", pages.typical, async (page) => {
  const colour = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await colour();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await colour(), light);
  await page.click("#theme");
  await page.reload();
  assert.equal(await colour(), light);
});

inBrowser("hostile text appears as text", pages.hostile, async (page) => {
  assert.equal(await page.textContent("h1 bdi"), "<b>repo&");
  assert.deepEqual(await page.locator(".card .title").allTextContents(), HOSTILE);
  assert.deepEqual((await page.locator(".goal .title").allTextContents()).reverse(), HOSTILE);
  for (const [index, text] of HOSTILE.entries()) {
    await page.selectOption("#owner", text);
    await page.locator(".card:visible").click();
    await page.locator("dialog[open] .line", { hasText: `T-000${index + 1}` }).waitFor();
    assert.equal(await page.textContent("dialog h2"), text);
    assert.equal(await page.textContent("dialog .prose"), text);
    assert.equal(await page.textContent("dialog .rows p"), text);
    assert.match(await page.innerText("dialog .files"), /<u>tax/);
    assert.equal(await page.locator("img, u, [onmouseover], h1 b").count(), 0);
    await page.keyboard.press("Escape");
    await page.waitForURL(/#$/);
  }
  assert.equal(await page.locator("script").count(), 1);
  assert.doesNotMatch(await page.title(), /owned/);
});
