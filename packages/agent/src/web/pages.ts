import type { StoredPage } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";
import { Series } from "../host/series.ts";

/** One run's fetch of a URL. One that redirected is kept as a pointer to where it led. */
type Fetch = { runId: string; composed: boolean } & ({ page: StoredPage } | { redirect: string });

/** The pages that a run has fetched, and those of the runs that it continues. Each `url` must be canonical. */
export class StoredPages {
  private readonly runs: RunStore;
  private readonly runId: string;

  constructor(runs: RunStore, runId: string) {
    this.runs = runs;
    this.runId = runId;
  }

  /** As this run first fetched it. What an earlier run saw may no longer be so. */
  own(url: string): Promise<StoredPage | undefined> {
    return this.asFetchedBy(this.runId, url);
  }

  /** The copy that was fetched at that time, or else the latest. */
  async cited(url: string, fetchedAt?: string): Promise<StoredPage | undefined> {
    for (const fetch of (await this.fetchesOf(url).all()).reverse()) {
      const page = await this.pageOf(fetch);
      if (page && (!fetchedAt || page.fetchedAt === fetchedAt)) return page;
    }
    return undefined;
  }

  /** Whether it has been fetched with no help from the operator's list of hosts. */
  async wasKnown(url: string): Promise<boolean> {
    return (await this.fetchesOf(url).all()).some(({ composed }) => !composed);
  }

  /** Gives the copy that the run keeps, which is a teammate's if that came first. */
  async store(asked: string, page: StoredPage, composed: boolean): Promise<StoredPage> {
    const { runId } = this;
    await this.add(page.url, { runId, composed, page });
    if (asked !== page.url) await this.add(asked, { runId, composed, redirect: page.url });
    return (await this.own(asked)) ?? page;
  }

  private async add(url: string, fetch: Fetch): Promise<void> {
    const fetches = this.fetchesOf(url);
    await fetches.put((await fetches.all()).filter(({ runId }) => runId !== this.runId).length, fetch);
  }

  private async asFetchedBy(runId: string, url: string): Promise<StoredPage | undefined> {
    const fetch = await this.fetchBy(runId, url);
    return fetch && this.pageOf(fetch);
  }

  private async pageOf(fetch: Fetch): Promise<StoredPage | undefined> {
    const last = "redirect" in fetch ? await this.fetchBy(fetch.runId, fetch.redirect) : fetch;
    return last && "page" in last ? last.page : undefined;
  }

  private async fetchBy(runId: string, url: string): Promise<Fetch | undefined> {
    return (await this.fetchesOf(url).all()).find((fetch) => fetch.runId === runId);
  }

  private fetchesOf(url: string): Series<Fetch> {
    return new Series(this.runs, this.runId, "page", url);
  }
}
