import { chromium } from "playwright-core";
import { findOnPath } from "./path.mjs";
import { CHROMIUM } from "./setup/programs.mjs";

/** The machine's own Chromium, headless. Playwright already turns its background traffic off. */
export function launchChromium() {
  const executablePath = findOnPath(...CHROMIUM.commands);
  if (!executablePath) throw new Error("Chromium is not on PATH. `npm test` installs it.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
