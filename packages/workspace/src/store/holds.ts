import { compress } from "../bytes.ts";
import type { BlobStore } from "./blobs.ts";
import { decodeFiles, hashesOf, refusal, type StoredFile } from "./manifest.ts";
import { type NewRecord, type Records, type Standing, UPLOAD, UPLOADING } from "./records.ts";
import { FIRST_REVIEW_MS, type Reviews } from "./reviews.ts";

/** What decides how long a hold stands. */
export type Needs = {
  now: number;
  /** How long an upload that no run has used is kept. */
  keepMs: number;
  /** Until when the run needs its files, as far as can be told now. Undefined if it has not been created. */
  ofRun(runId: string): Promise<number | undefined>;
};

const HOUR_MS = 3_600_000;
const UNFINISHED_MS = 24 * HOUR_MS;

type Parts = { tenant: string; records: Records; blobs: BlobStore; reviews: Reviews };

/**
 * Runs and uploads hold snapshots, and snapshots hold contents. A run need not say that it has ended: each hold is
 * reviewed when it may have lapsed, and only then is its run looked at.
 */
export class Holds {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Stores the record if it is new, and holds it for a run or else an upload. Answers the hashes that are missing. */
  async store(id: string, runId: string | undefined, files: StoredFile[], json: Buffer): Promise<string[]> {
    const isInline = files.every((file) => "text" in file);
    for (;;) {
      // A long list is compressed only once it is known to be new.
      const standing =
        (isInline ? undefined : await this.#hold(id, runId)) ??
        (await this.#hold(id, runId, { files: await compress(json), isInline }));
      if (standing?.isWhole) return [];
      const missing = standing && (await this.#check(id, standing.life, files));
      if (missing) return missing;
    }
  }

  /** Holds a stored snapshot, and answers whether it is whole. */
  async take(id: string, runId: string | undefined): Promise<boolean> {
    const standing = await this.#hold(id, runId);
    if (!standing || standing.isWhole) return standing !== undefined;
    const stored = await this.#parts.records.files(id);
    const missing = stored && (await this.#check(id, standing.life, (await decodeFiles(id, stored)).files));
    return missing?.length === 0;
  }

  /** Frees the snapshot if this was its last holder, and with it the contents that no other names. */
  release(id: string, holder: string): Promise<void> {
    const { tenant, reviews } = this.#parts;
    return reviews.endAfter({ tenant, id, holder }, () => this.#release(id, holder));
  }

  /** Releases the hold if it has lapsed, and else books its next review. */
  review(id: string, holder: string, needs: Needs): Promise<void> {
    const { tenant, records, reviews } = this.#parts;
    return reviews.endAfter({ tenant, id, holder }, async () => {
      const hold = await records.holdOf(id, holder);
      const until = hold ? await lapseOf(holder, hold, needs) : 0;
      if (until <= needs.now) return this.#release(id, holder, hold?.since ?? 0);
      await reviews.book([{ tenant, id, holder }], until);
      return false;
    });
  }

  async #hold(id: string, runId: string | undefined, record?: NewRecord): Promise<Standing | undefined> {
    const { tenant, records, reviews } = this.#parts;
    const now = Date.now();
    const holders = runId === undefined ? [UPLOAD, UPLOADING] : [runId];
    const holds = holders.map((holder) => ({ tenant, id, holder }));
    return (await Promise.all([reviews.book(holds, now + FIRST_REVIEW_MS), records.hold(id, holders, now, record)]))[1];
  }

  async #release(id: string, holder: string, since?: number): Promise<true> {
    const { records, blobs } = this.#parts;
    for (const [life, stored] of await records.release(id, holder, since)) {
      await blobs.uncount(life, hashesOf((await decodeFiles(id, stored)).files));
      await records.forgetLife(id, life);
    }
    return true;
  }

  /** Answers the hashes that are missing, or undefined if the snapshot was freed meanwhile. */
  async #check(id: string, life: string, files: StoredFile[]): Promise<string[] | undefined> {
    const { records, blobs } = this.#parts;
    const sizes = await blobs.count(life, hashesOf(files));
    const missing = new Set<string>();
    for (const file of files) {
      if ("text" in file) continue;
      const size = sizes.get(file.hash);
      if (size === undefined) missing.add(file.hash);
      else if (size !== file.size) throw refusal(file.path, `is listed with ${file.size} bytes, but holds ${size}`);
    }
    if (await records.mark(id, life, missing.size === 0)) return [...missing];
    await blobs.uncount(life, hashesOf(files));
    return undefined;
  }
}

async function lapseOf(holder: string, hold: { since: number; isWhole: boolean }, needs: Needs): Promise<number> {
  if (holder === UPLOADING) return hold.since + FIRST_REVIEW_MS;
  const ofRun = holder === UPLOAD ? undefined : await needs.ofRun(holder);
  // However short the setting, there is time to finish an upload, and to create the run.
  return ofRun ?? hold.since + Math.max(HOUR_MS, Math.min(needs.keepMs, hold.isWhole ? Infinity : UNFINISHED_MS));
}
