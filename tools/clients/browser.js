// The system's browsers, and a tab with the few questions that the checks ask of a page.

import puppeteer from "puppeteer-core";

/** Nothing is downloaded, and neither browser calls home. */
export const BROWSERS = {
  chromium: () =>
    puppeteer.launch({
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    }),
  firefox: () =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
      extraPrefsFirefox: {
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "network.dns.disabled": true,
      },
    }),
};

export class Tab {
  constructor(/** @type {import("puppeteer-core").Page} */ page) {
    this.page = page;
    this.keyboard = page.keyboard;
    this.mouse = page.mouse;
  }

  /** The text of each visible match, with its white space collapsed. */
  texts(/** @type {string} */ selector) {
    return this.page.evaluate(
      (wanted) =>
        [...document.querySelectorAll(wanted)]
          .filter((it) => it.checkVisibility())
          // biome-ignore lint/performance/useDomNodeTextContent: it is what a reader sees.
          .map((it) => /** @type {HTMLElement} */ (it).innerText.replace(/\s+/g, " ").trim()),
      selector,
    );
  }

  async text(/** @type {string} */ selector) {
    return (await this.texts(selector)).join(" ");
  }

  /** The text of each match, visible or not, exactly as the document has it. */
  contents(/** @type {string} */ selector) {
    return this.page.$$eval(selector, (found) => found.map((it) => it.textContent));
  }

  /** Where the first match lies in the window. */
  box(/** @type {string} */ selector) {
    return this.page.$eval(selector, (it) => it.getBoundingClientRect().toJSON());
  }

  /** How much of the first match is cut off, across and down. */
  overflow(/** @type {string} */ selector) {
    return this.page.$eval(selector, (it) => ({
      across: it.scrollWidth - it.clientWidth,
      down: it.scrollHeight - it.clientHeight,
    }));
  }

  visibleTasks() {
    return this.texts(".card .id");
  }

  async filter(/** @type {string} */ words) {
    await this.page.$eval(
      "input#query",
      (field, value) => {
        field.value = value;
        field.dispatchEvent(new Event("input", { bubbles: true }));
      },
      words,
    );
    return this.visibleTasks();
  }

  /** Follows a link to a task. */
  async open(/** @type {string} */ id) {
    await this.page.evaluate(
      (hash) =>
        new Promise((followed) => {
          addEventListener("hashchange", followed, { once: true });
          location.hash = hash;
        }).then(() => {}),
      id,
    );
  }

  isOpen() {
    return this.page.$eval("dialog", (drawer) => drawer.open);
  }

  /** Waits until some match of `selector` holds `text`, also across a reload. */
  async sees(/** @type {string} */ selector, /** @type {string} */ text) {
    const deadline = Date.now() + 30_000;
    while (!(await this.text(selector).catch(() => "")).includes(text)) {
      if (Date.now() > deadline) throw new Error(`${selector} never said "${text}"`);
      await new Promise((resume) => setTimeout(resume, 50));
    }
  }

  resize(/** @type {number} */ width, height = 800) {
    return this.page.setViewport({ width, height });
  }
}
