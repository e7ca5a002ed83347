import { chromium } from "playwright-core";

/** The system's Chromium; nothing is downloaded. */
export const launch = () =>
  chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
