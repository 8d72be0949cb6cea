import { createHash } from "node:crypto";
import type { StoredPage } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";

/** A URL that redirected is kept as a pointer to where it led. */
type PageRecord = StoredPage | { redirect: string };

const nameOf = (url: string): string => `page.${createHash("sha256").update(url).digest("hex")}`;

async function recordOf(runs: RunStore, runId: string, url: string): Promise<PageRecord | undefined> {
  const bytes = await runs.blob(runId, nameOf(url));
  return bytes && JSON.parse(bytes.toString());
}

/** The page as the run first fetched it. `url` must be canonical. */
export async function storedPage(runs: RunStore, runId: string, url: string): Promise<StoredPage | undefined> {
  const record = await recordOf(runs, runId, url);
  const page = record && "redirect" in record ? await recordOf(runs, runId, record.redirect) : record;
  return page && "text" in page ? page : undefined;
}

/** Gives the copy that the run keeps, which is a teammate's if that came first. */
export async function storePage(runs: RunStore, runId: string, asked: string, page: StoredPage): Promise<StoredPage> {
  const put = (url: string, record: PageRecord): Promise<void> =>
    runs.putBlob(runId, nameOf(url), Buffer.from(JSON.stringify(record)));
  await put(page.url, page);
  if (asked !== page.url) await put(asked, { redirect: page.url });
  return (await storedPage(runs, runId, asked)) ?? page;
}
