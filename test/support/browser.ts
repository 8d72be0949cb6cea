import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.mjs";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

let browser;
afterAll(async () => (await browser)?.close());

/**
 * A fresh browser profile for one test, signed in by link unless `signedIn` is false. At the end of the test, no script
 * may have failed, no rule of the Content-Security-Policy been hit, and no other host been asked for anything.
 */
export async function openDashboard(api, path = "/", { signedIn = true, ...options } = {}) {
  browser ??= launchChromium();
  const viewport = { width: 1280, height: 800 };
  const context = await (await browser).newContext({ baseURL: api.url, viewport, reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("console", (line) => /Content.Security|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => new URL(request.url()).origin !== api.url && faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const fragment = signedIn ? `#code=${(await api.http("POST", "/v1/session/codes")).body.code}` : "";
  await page.goto(path + fragment);
  return page;
}

/** Waits until the text is on the page, or within a part of it. */
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

export const region = (page, name) => page.getByRole("region", { name, exact: true });

export const openTab = (page, name) =>
  page.getByRole("navigation", { name: "Views of the run" }).getByRole("link", { name }).click();

/** Nothing that axe calls serious or critical. Only colours differ between the themes, so only they are tried in both. */
export async function expectAccessible(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(AXE);
  const faults = await page.evaluate(async () => {
    const found = [];
    const { dataset } = document.documentElement;
    const { theme } = dataset;
    for (const [tried, runOnly] of [["light"], ["dark", ["color-contrast", "link-in-text-block"]]]) {
      dataset.theme = tried;
      const { violations } = await window.axe.run({ runOnly, resultTypes: ["violations"], preload: false });
      for (const { id, impact, nodes } of violations.filter(({ impact }) => /serious|critical/.test(impact)))
        found.push(`${tried}: ${impact} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    }
    dataset.theme = theme;
    return found;
  });
  expect(faults).toEqual([]);
}

/** Presses Tab until the element has the focus. */
export async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await target.evaluate((element) => element === document.activeElement)) return;
  }
  throw new Error(`The keyboard does not reach ${target}.`);
}
