// The dashboard in real browsers. BROWSER=chromium or BROWSER=firefox picks one.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { ARABIC, teammate, thirds, troubled, wordy } from "./awkward.js";
import { BROWSERS, Tab } from "./browser.js";
import { HOSTILE, hostile, large, PCL, Project } from "./projects.js";
import { typical } from "./typical.js";

const projects = {
  empty: new Project("new-app"),
  typical: typical(),
  troubled: troubled(),
  wordy: wordy(),
  thirds: thirds(),
  teammate: teammate(),
  large: large(),
  hostile: hostile(),
};
/** @typedef {keyof typeof projects} Name */
const addresses = new Map(Object.entries(projects).map(([name, it]) => [name, it.dashboard()]));

/** One tab in each browser serves every check, since opening one takes longer than most. */
const tabs = /** @type {Map<string, Tab>} */ (new Map());
for (const [name, launch] of Object.entries(BROWSERS)) {
  if ((process.env.BROWSER ?? name) !== name) continue;
  const browser = await launch();
  after(() => browser.close());
  tabs.set(name, new Tab(await browser.newPage()));
}

/** Runs a check in each browser. A console message or a script error fails it. */
function inEachBrowser(
  /** @type {string} */ title,
  /** @type {(tab: Tab, browser: string) => Promise<void>} */ check,
) {
  for (const [name, tab] of tabs) {
    test(`${title}, in ${name}`, async () => {
      await tab.page.goto("about:blank");
      await tab.resize(1280, 900);
      for (const event of /** @type {const} */ (["console", "pageerror", "request"]))
        tab.page.off(event);
      const complaints = /** @type {string[]} */ ([]);
      tab.page.on("console", (message) => complaints.push(message.text()));
      tab.page.on("pageerror", (error) => complaints.push(`${error}`));
      await check(tab, name);
      assert.deepEqual(complaints, []);
    });
  }
}

/** Runs a check on a project's page, which must ask for no other file. */
function on(
  /** @type {Name} */ name,
  /** @type {string} */ title,
  /** @type {(tab: Tab, project: Project, browser: string) => Promise<void>} */ check,
) {
  inEachBrowser(title, async (tab, browser) => {
    const address = addresses.get(name) ?? "";
    const requested = /** @type {string[]} */ ([]);
    tab.page.on("request", (request) => requested.push(request.url()));
    await tab.page.goto(address);
    await check(tab, projects[name], browser);
    const isOwn = (/** @type {string} */ url) => url.startsWith(address) || url.startsWith("data:");
    assert.ok(requested.every(isOwn), `${requested}`);
  });
}

const focusedTask = (/** @type {Tab} */ tab) => tab.text(".card:focus .id");

// The frame

for (const name of /** @type {const} */ (["empty", "typical", "wordy", "large", "hostile"])) {
  on(name, `the ${name} project fits every width down to 320 px`, async (tab) => {
    for (const width of [1280, 800, 320]) {
      await tab.resize(width);
      assert.equal((await tab.overflow("html")).across, 0);
    }
    for (const id of name === "empty" ? [] : ["T-0003", "T-0004", "T-0005"]) {
      await tab.open(id);
      assert.equal((await tab.overflow("dialog")).across, 0);
    }
  });
}

on("empty", "each empty section names the command that fills it", async (tab) => {
  for (const section of ["#tasks", "#sessions", "#evidence", "#runs"]) {
    assert.match(await tab.text(`${section} .empty .command`), /^pcl /);
  }
});

on("typical", "the theme is kept once it is switched", async (tab, _, browser) => {
  const colour = () => tab.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await colour();
  // Firefox cannot be told to prefer a scheme while it runs.
  if (browser === "chromium") {
    await tab.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    assert.notEqual(await colour(), light);
    await tab.page.emulateMediaFeatures([]);
  }
  await tab.page.click("#theme");
  await tab.page.reload();
  assert.notEqual(await colour(), light);
  await tab.page.click("#theme");
  assert.equal(await colour(), light);
});

on("hostile", "hostile text appears as text", async (tab) => {
  assert.deepEqual(await tab.contents("h1 bdi"), ["<b>repo&"]);
  assert.deepEqual(await tab.contents(".card .title"), HOSTILE);
  assert.deepEqual(await tab.contents(".goal .title"), HOSTILE);
  for (const [index, text] of HOSTILE.entries()) {
    await tab.page.select("#owner", text);
    assert.deepEqual(await tab.visibleTasks(), [`T-000${index + 1}`]);
    await tab.open(`T-000${index + 1}`);
    const written = await tab.contents("dialog h2, dialog .prose, dialog .rows .clamp");
    assert.deepEqual(written, [text, text, text, text]);
    assert.match(await tab.text("dialog .files"), /<u>tax/);
    assert.deepEqual(await tab.contents("img, u, [onmouseover], h1 b"), []);
  }
  assert.equal((await tab.contents("script")).length, 1);
  assert.doesNotMatch(await tab.page.title(), /owned/);
});

// What needs a person

on("troubled", "every failure needs you, the worst first", async (tab) => {
  const rows = await tab.texts(".risks .kind");
  const kinds = rows.map((row) => row.replace(/ ?[A-Z]+-\d+ ?/, ""));
  assert.deepEqual(kinds, [
    "Open decision, high",
    "Damaged evidence, high",
    "Done, but failing, high",
    "Done, but failing, high",
    "Blocked task, high",
    "Failed run, high",
  ]);
  assert.deepEqual(await tab.texts(".risks a.id"), ["T-0001", "T-0002", "T-0003"]);
  assert.match(await tab.text(".risks li:nth-child(5)"), /No time test exited with 1/);
  await tab.page.click("#attention .more");
  assert.match(
    await tab.text(".risks li:nth-child(n + 7) .kind"),
    /^Lost evidence .* Proved with risks T-0005.* Open escalation ESC-0001 ?, low$/,
  );
});

on("typical", "a run that gave up and work to merge need you", async (tab) => {
  assert.match(await tab.text(".risks"), /Failed run T-0004.*pcl run T-0004 --agent claude/);
  assert.match(await tab.text(".risks"), /Ready to merge T-0006.*git merge \S*0006/);
});

on("troubled", "what `task claim` would pass over is waiting", async (tab) => {
  assert.deepEqual(await tab.texts("[aria-label=Ready] .card .id"), ["T-0008"]);
  assert.deepEqual(await tab.texts("[aria-label=Waiting] .after"), [
    "held by DEC-0001",
    "G-0001 has ended",
  ]);
  await tab.open("T-0006");
  assert.match(await tab.text("dialog"), /Held by the open decision DEC-0001 Which\?/);
});

on("troubled", "evidence whose only file is gone is not intact", async (tab, project) => {
  assert.match(await tab.text("#evidence li:first-child"), /Only named.*lost$/);
  const { numerator, denominator } = project.pcl("report", "kpi").sections.evidence.intact_rate;
  assert.equal(denominator - numerator, 2);
  assert.ok((await tab.text(".figures")).includes(`${numerator} of ${denominator} records`));
});

on("wordy", "starting a task adds no row to the evidence", async (tab) => {
  assert.equal((await tab.contents("#evidence li")).length, 3);
  assert.doesNotMatch((await tab.contents("#evidence")).join(), /contract_version|start.receipt/);
});

// A task

on("typical", "a task shows all that `pcl review` says of it", async (tab, project) => {
  const { review } = project.attempt("review", "T-0003");
  await tab.open("T-0003");
  assert.match(await tab.text(".verdict"), /^Proof refused A finding blocks/);
  const expected = {
    findings: review.findings.map((/** @type {any} */ it) => it.message.replaceAll("`", "")),
    checks: review.run.checks.map((/** @type {any} */ it) => `${it.tests[0]} passed`),
    expectations: review.expectations.map((/** @type {any} */ it) => it.after),
    tests: review.tests.map((/** @type {any} */ it) => it.name),
    changed: review.files.map((/** @type {any} */ it) => `${it.status} ${it.path}`),
    untouched: review.untouched_likely_impacted.map((/** @type {any} */ it) => it.path),
  };
  for (const [part, texts] of Object.entries(expected)) {
    const shown = await tab.text(`dialog .${part}`);
    assert.ok(texts.length > 0, part);
    for (const text of texts) assert.ok(shown.includes(text), `${text} in ${shown}`);
  }
});

on("typical", "a finished task shows its own change, not what came later", async (tab) => {
  await tab.open("T-0001");
  assert.match(await tab.text(".verdict"), /^Landed/);
  assert.deepEqual(await tab.texts(".changed code"), ["billing/money.js", "test/money.test.js"]);
  assert.match(await tab.text(".checks"), /^test passed 5 passed, 0 failed.*half a cent goes up/);
});

on("troubled", "a risk is not green, and stale proof says what to run", async (tab) => {
  assert.equal(await tab.text("[data-task=T-0005] .badge.warn"), "proved with risks");
  await tab.open("T-0005");
  assert.match(await tab.text(".verdict.warn"), /^Proved with risks/);
  assert.match(await tab.text("dialog .findings"), /named\.log is missing/);
  await tab.open("T-0004");
  assert.equal(await tab.text(".verdict .command"), "pcl finish T-0004");
});

on("typical", "a task shows its attempts", async (tab) => {
  assert.match(await tab.text("#runs"), /T-0004 .* claude · 2 attempts .* not proved/);
  await tab.open("T-0006");
  const [second, first] = await tab.texts(".attempts li");
  assert.match(second, /^2\. claude proved .* 186,610 tokens in .* 3,150 out/);
  assert.match(first, /^1\. claude not proved /);
});

on("typical", "a task shows its notes, files, evidence and neighbours", async (tab) => {
  await tab.open("T-0003");
  assert.match(await tab.text("dialog .notes"), /each line rounded before the sum/);
  assert.match(await tab.text("dialog .files"), /billing\/tax\.js/);
  assert.match(await tab.text("dialog .rows"), /Tax tests pass.*drifted/);
  await tab.page.click("dialog .links a");
  await tab.sees("dialog h2", "Show the tax split");
});

on(
  "teammate",
  "a task from another clone has its shared id, and is not verified",
  async (tab, project) => {
    const { shared_id } = project.pcl("task", "read", "T-0001").task;
    assert.deepEqual(await tab.filter(shared_id), ["T-0001"]);
    await tab.open(shared_id);
    assert.match(await tab.text(".verdict.idle"), /^Proved elsewhere/);
    assert.deepEqual(await tab.texts(".changed code"), ["billing/version.py"]);
    assert.match(await tab.text(".risks"), /^Unaccepted check T-0002.*git --version/);
  },
);

// Figures

on("troubled", "each figure is the one that `report kpi` prints", async (tab, project) => {
  const report = project.text("report", "kpi");
  const shown = await tab.texts(".figures > div");
  for (const [position, measure] of ["Passing proof", "Bound-receipt", "Evidence int"].entries()) {
    const [, percent, basis] = report.match(new RegExp(`${measure}.*?(\\d+%) +(.*)`)) ?? [];
    assert.ok(shown[position + 1].endsWith(` ${percent} ${basis}`), shown[position + 1]);
  }
});

on("thirds", "two of three is 67%", async (tab) => {
  assert.equal(await tab.text(".figures > :first-child"), "Finished 67% 2 of 3 tasks");
  assert.equal(
    await tab.text(".figures > :nth-child(3)"),
    "Given context 67% 2 of 3 tasks in progress or done",
  );
});

on(
  "typical",
  "the session figures are those that `sessions bundle` prints",
  async (tab, project) => {
    const report = project.text("sessions", "bundle", "--provider", "claude", "--since", "21d");
    const printed = (/** @type {string} */ name) =>
      report.match(new RegExp(`^${name} +(.*)`, "m"))?.[1].split(", ");
    const shown = async (/** @type {string} */ selector) =>
      (await tab.texts(selector)).map((row) => row.toLowerCase());
    assert.deepEqual(
      await shown("#changes li"),
      printed("changes")?.map((part) => part.replace(/(\S+) (.*) \((.*)\)/, "$2 $1 $3")),
    );
    assert.deepEqual(
      (await shown("#tokens li")).sort(),
      printed("tokens")
        ?.map((part) => part.replace(/(\S+) (.*)/, "$2 $1"))
        .sort(),
    );
    const findings = [...report.matchAll(/^\d\. (.*): /gm)].map((found) => found[1]);
    assert.ok(findings.length > 1);
    assert.deepEqual(await tab.texts("#advice .title"), findings);
  },
);

on("thirds", "no day of a long window is dropped, and none needs a mouse", async (tab) => {
  assert.match(await tab.text("#tokens"), /In spans of 3 days/);
  await tab.page.focus("#tokens summary");
  await tab.keyboard.press("Enter");
  const asNumber = (/** @type {string} */ text) => Number(text.replace(/\D/g, ""));
  const days = (await tab.texts("#tokens td:nth-child(2)")).map(asNumber);
  assert.ok(days.length > 20);
  assert.equal(
    days.reduce((sum, day) => sum + day),
    asNumber(await tab.text("#tokens li.input")),
  );
});

// Finding things

on("typical", "words, ids, owners and goals filter the board", async (tab) => {
  assert.deepEqual(await tab.filter("RETRY backoff"), ["T-0004"]);
  assert.equal(await tab.text("#matches"), "1 of 10");
  assert.deepEqual(await tab.filter("t-3"), ["T-0003"]);
  assert.deepEqual(await tab.filter("tax office"), ["T-0003"]);
  assert.deepEqual(await tab.filter("zebra"), []);
  assert.equal((await tab.filter("")).length, 10);
  await tab.page.select("#owner", "claude");
  await tab.page.click(".goal[value=G-0002]");
  assert.deepEqual(await tab.visibleTasks(), ["T-0004", "T-0006"]);
  await tab.page.click("#chosen-goal");
  assert.deepEqual(await tab.visibleTasks(), ["T-0003", "T-0004", "T-0006", "T-0001"]);
});

on("wordy", "a file is found however it is written, and no other", async (tab, project) => {
  await tab.open("T-0001");
  const handed = await tab.contents("dialog .path");
  assert.ok(handed.length > 10);
  assert.deepEqual(await tab.filter(`${handed.at(-1)}`), ["T-0001"]);
  const absolute = join(project.root, "billing/tax.py");
  const spellings = ["tax.py", "./billing/tax.py", "billing\\TAX.py", "`tax.py:12`", "billing/"];
  for (const spelling of [...spellings, absolute, "tax.p"]) {
    assert.deepEqual(await tab.filter(spelling), ["T-0002"], spelling);
  }
  assert.deepEqual(await tab.filter("syntax.py"), ["T-0003"]);
});

on("wordy", "letter case and accents make no difference", async (tab) => {
  for (const word of ["istanbul", "ıstanbul", "İSTANBUL"]) {
    assert.deepEqual(await tab.filter(word), ["T-0004"], word);
  }
  for (const word of ["résumé", "résumé".normalize("NFD"), "RESUME"]) {
    assert.deepEqual(await tab.filter(word), ["T-0005"], word);
  }
});

on("large", "a large board is paged, and filters reach all of it", async (tab) => {
  assert.equal((await tab.visibleTasks()).length, 20);
  await tab.page.click("[aria-label=Finished] .more");
  assert.equal((await tab.visibleTasks()).length, 70);
  assert.deepEqual(await tab.filter("batch 1777"), ["T-1777"]);
});

// Long and foreign text

on("wordy", "a question is whole, a goal is cut, and Arabic runs from the right", async (tab) => {
  await tab.resize(375);
  assert.equal((await tab.overflow(".risks .title")).down, 0);
  assert.match(await tab.text(".risks .title"), /Option Z: stop\.$/);
  assert.ok((await tab.box(".goal")).height < 100);

  await tab.filter("PDF");
  await tab.open("T-0006");
  for (const title of ["[data-task=T-0006] .title", "dialog h2"]) {
    const leftEdge = (/** @type {string} */ word) =>
      tab.page.$eval(
        title,
        (it, start) => {
          const range = new Range();
          range.setStart(/** @type {Node} */ (it.firstChild), start);
          range.setEnd(/** @type {Node} */ (it.firstChild), start + 1);
          return range.getBoundingClientRect().left;
        },
        ARABIC.indexOf(word),
      );
    assert.ok((await leftEdge("إصلاح")) > (await leftEdge("PDF")), title);
    assert.ok((await leftEdge("PDF")) > (await leftEdge("الفاتورة")), title);
  }
});

on("wordy", "a long task on a phone keeps its close button in reach", async (tab) => {
  await tab.resize(375, 600);
  await tab.open("T-0007");
  await tab.page.$eval("dialog", (drawer) => drawer.scrollTo(0, drawer.scrollHeight));
  const { top, left, width, height } = await tab.box(".close");
  assert.ok((await tab.overflow("dialog")).down > 600 && top >= 0 && height >= 44);
  await tab.mouse.click(left + width / 2, top + height / 2);
  assert.equal(await tab.isOpen(), false);
});

// The mouse and the keyboard

on("typical", "a double click leaves a task open", async (tab) => {
  // The second click lands beside the drawer for one card, and inside it for the other.
  for (const id of ["T-0005", "T-0001"]) {
    await tab.page.click(`[data-task=${id}] .card`);
    await tab.sees("#drawer-head", id);
    await tab.keyboard.press("Escape");
    await tab.page.waitForFunction(() => location.hash === "");
    await tab.page.click(`[data-task=${id}] .card`, { count: 2, delay: 60 });
    await tab.sees("#drawer-head", id);
    assert.ok(await tab.isOpen());
    assert.equal(await tab.page.evaluate(() => `${getSelection()}`), "");
    await tab.keyboard.press("Escape");
    await tab.page.waitForFunction(() => location.hash === "");
  }
});

on("typical", "a selection that ends outside a task leaves it open", async (tab) => {
  await tab.open("T-0003");
  const { left, top } = await tab.box("dialog h2");
  await tab.mouse.move(left + 200, top + 10);
  await tab.mouse.down();
  await tab.mouse.move(100, top + 10, { steps: 4 });
  await tab.mouse.up();
  assert.ok(await tab.isOpen());
  await tab.mouse.click(200, 400);
  assert.equal(await tab.isOpen(), false);
});

on("typical", "a link to no task says so", async (tab) => {
  await tab.open("T-9999");
  assert.equal(await tab.text("dialog h2"), "There is no task T-9999 here");
});

on("typical", "the keyboard alone finds, opens and closes a task", async (tab) => {
  await tab.keyboard.press("/");
  await tab.keyboard.type("tax split");
  await tab.keyboard.press("ArrowDown");
  assert.equal(await focusedTask(tab), "T-0005");
  await tab.keyboard.press("Enter");
  await tab.sees("dialog h2", "Show the tax split on invoices");
  await tab.keyboard.press("Escape");
  await tab.sees(".card:focus .id", "T-0005");
  await tab.keyboard.press("ArrowUp");
  await tab.filter("");
  for (const key of /** @type {const} */ (["ArrowDown", "ArrowRight", "ArrowDown"])) {
    await tab.keyboard.press(key);
  }
  assert.equal(await focusedTask(tab), "T-0010");
});

on("wordy", "the arrows go on past the fifth card", async (tab) => {
  await tab.page.focus("[data-task=T-0005] .card");
  await tab.keyboard.press("ArrowDown");
  assert.equal(await focusedTask(tab), "T-0006");
});

on("troubled", "showing more by keyboard moves to the first new row", async (tab) => {
  for (const [section, row] of [
    ["#evidence", "li:nth-child(6)"],
    ["#attention", "li:nth-child(7)"],
  ]) {
    await tab.page.focus(`${section} .more`);
    await tab.keyboard.press("Enter");
    assert.equal((await tab.texts(`${section} ${row}:focus`)).length, 1);
  }
});

// Watching

inEachBrowser("a watched page follows the project, and keeps the reader's place", async (tab) => {
  const project = new Project("watched");
  project.script("task create --title 'First one'\ntask create --title Other\nhandoff T-0001");
  project.write("billing/version.py", "LAST = 1\n");
  const watcher = spawn(PCL, ["render", "--watch"], { cwd: project.root, env: project.env });
  try {
    await once(watcher.stderr, "data");
    await tab.page.goto(
      pathToFileURL(join(project.root, ".project-loop/dashboard/dashboard.html")).href,
    );
    await tab.sees("#live", "Live");
    await tab.filter("one");
    await tab.open("T-0001");
    project.script("task create --title 'Second one'\nfinish T-0001");
    await tab.sees(".verdict", "Verified");
    assert.deepEqual(await tab.visibleTasks(), ["T-0003", "T-0001"]);

    // This leaves no trace in the database.
    project.write("billing/version.py", "LAST = 2\n");
    await tab.sees(".verdict", "Files have changed since");
    watcher.kill("SIGINT");
    assert.deepEqual(await once(watcher, "exit"), [0, null]);
    await tab.sees("#live", "Not updating");
  } finally {
    watcher.kill();
  }
});
