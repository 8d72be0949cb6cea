// The outside world of the features: pages to fetch, and servers on loopback.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import MarkdownIt from "markdown-it";
import { launchChromium } from "../../scripts/chromium.mjs";
import { here } from "../processes.mjs";
import { needle, prose } from "./inputs.mjs";

/** Gives its URL. It ends with the benchmark. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/page`;
}

/** With a real style sheet, and with no image for a browser to fetch. */
export function htmlOf(kilobytes) {
  const style = readFileSync(here("../node_modules/@xyflow/react/dist/style.css"), "utf8");
  const body = new MarkdownIt().disable("image").render(prose(kilobytes * 1000));
  return `<!doctype html><title>Bridges</title><style>${style}</style>${body}<p>${needle(0)}</p>`;
}

export async function pdfOf(kilobytes) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.setContent(htmlOf(kilobytes));
    return await page.pdf();
  } finally {
    await browser.close();
  }
}
