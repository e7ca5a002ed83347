// Writes screenshots of some invented projects into the folder named: light, dark, and on a phone.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { troubled, wordy } from "./awkward.js";
import { BROWSERS, Tab } from "./browser.js";
import { large, Project } from "./projects.js";
import { typical } from "./typical.js";

const folder = process.argv[2];
mkdirSync(folder, { recursive: true });
const browser = await BROWSERS.chromium();
const projects = { empty: () => new Project("new-app"), typical, troubled, wordy, large };
for (const [name, make] of Object.entries(projects)) {
  const tab = new Tab(await browser.newPage());
  const shoot = (/** @type {string} */ view, fullPage = true) =>
    tab.page.screenshot({ path: join(folder, `${name}-${view}.png`), fullPage });
  await tab.resize(1280, 948);
  await tab.page.goto(make().dashboard());
  await shoot("light");
  await shoot("top", false);
  await tab.open("T-0003");
  await shoot("task", false);
  await tab.keyboard.press("Escape");
  await tab.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  await shoot("dark");
  await tab.resize(375);
  await shoot("phone");
  await tab.open("T-0004");
  await shoot("phone-task", false);
}
await browser.close();
