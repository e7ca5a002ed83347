// Writes screenshots of an empty, a typical and a large project into the folder named.

import { join } from "node:path";
import { launch } from "./browser.js";
import { large, Project, typical } from "./projects.js";

const folder = process.argv[2];
const browser = await launch();
const projects = { empty: new Project("new-app"), typical: typical(), large: large() };
for (const [name, project] of Object.entries(projects)) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 932 } });
  const shoot = (/** @type {string} */ view, fullPage = true) =>
    page.screenshot({ path: join(folder, `${name}-${view}.png`), fullPage });
  await page.goto(project.dashboard());
  await shoot("light");
  await shoot("top", false);
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("dark");
  await page.goto(`${page.url()}#T-0003`);
  await shoot("task", false);
  await page.keyboard.press("Escape");
  await page.setViewportSize({ width: 375, height: 800 });
  await shoot("phone");
}
await browser.close();
