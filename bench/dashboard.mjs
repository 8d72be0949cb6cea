// Opens and scrolls each view of a real run with 500 packages and 20,000 events, in Chromium with no GPU.
import { launchChromium } from "../scripts/chromium.mjs";
import { AUTHORIZATION, call, wentWrong } from "./calls.mjs";
import { median, quantile, rounded } from "./figures.mjs";
import { startStack } from "./stack.mjs";
import { wideRequest } from "./workload.mjs";

const REPEATS = 3;
const FRAMES = 60;
const PIXELS_A_FRAME = 100;

/** What must be on the page for a view to count as open, and what scrolls. */
const VIEWS = {
  answer: { path: "", ready: ".receipt" },
  plan: { path: "/plan", ready: ".member-card", scrolls: ".react-flow__pane" },
  timeline: { path: "/timeline", ready: ".lane", scrolls: ".virtual" },
  agents: { path: "/agents", ready: ".step", scrolls: ".virtual" },
  events: { path: "/events", ready: ".events .row", scrolls: ".virtual" },
};

/** Runs in the page. Gives the milliseconds between frames. */
async function scroll({ selector, frames, pixels }) {
  const element = document.querySelector(selector);
  // A list may open at its end, from where it could not move.
  element.scrollTop = 0;
  const times = [];
  while (times.length <= frames) {
    times.push(await new Promise(requestAnimationFrame));
    if (element.matches(".virtual")) element.scrollTop += pixels;
    else element.dispatchEvent(new WheelEvent("wheel", { deltaY: pixels / 4, bubbles: true, cancelable: true }));
  }
  return times.slice(1).map((time, place) => time - times[place]);
}

async function measureView(context, stack, url, { ready, scrolls }) {
  const page = await context.newPage();
  const devtools = await context.newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const pageCpuMs = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value * 1000;

  const before = await stack.counters();
  await page.goto(url, { waitUntil: "commit" });
  const isReady = (selector) => document.querySelector(selector) && performance.now();
  const openMs = await (await page.waitForFunction(isReady, ready)).jsonValue();
  const [openCpu, after] = [await pageCpuMs(), await stack.counters()];
  const opening = {
    "open ms": openMs,
    "page CPU ms": openCpu,
    "server CPU ms": after.conductor + after.redis - before.conductor - before.redis,
  };
  const gaps = scrolls && (await page.evaluate(scroll, { selector: scrolls, frames: FRAMES, pixels: PIXELS_A_FRAME }));
  const scrolling = gaps && {
    "frame CPU ms": ((await pageCpuMs()) - openCpu) / FRAMES,
    "frame ms": median(gaps),
    "frame ms, p95": quantile(gaps, 0.95),
  };
  await page.close();
  return { ...opening, ...scrolling };
}

/** Medians, as a table for `console.table`. Each view is opened by its address in a new tab. */
export async function measureDashboard() {
  const stack = await startStack({ stream: false });
  const browser = await launchChromium();
  try {
    const run = await call(stack, "/v1/runs?wait=900", wideRequest);
    const beyond = await call(stack, `/v1/runs/${run.id}/events?after=20000`);
    if (run.status !== "completed" || beyond.events.length === 0) throw wentWrong(run);
    console.log(`${run.packages.length} packages, ${beyond.next} events`);

    const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
    await context.request.post(`${stack.url}/v1/session`, { headers: AUTHORIZATION });
    const table = {};
    for (const [name, view] of Object.entries(VIEWS)) {
      const tries = [];
      while (tries.length < REPEATS)
        tries.push(await measureView(context, stack, `${stack.url}/runs/${run.id}${view.path}`, view));
      const medianOf = (column) => rounded(median(tries.map((row) => row[column])));
      table[name] = Object.fromEntries(Object.keys(tries[0]).map((column) => [column, medianOf(column)]));
    }
    return table;
  } finally {
    await browser.close();
    await stack.stop();
  }
}
