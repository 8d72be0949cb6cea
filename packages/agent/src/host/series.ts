import { createHash } from "node:crypto";
import type { RunStore } from "@tutti/shared";

/** A list that is kept among a run's blobs. A run that continues that one starts with the list as it was. */
export class Series<Item> {
  private readonly runs: RunStore;
  private readonly runId: string;
  private readonly prefix: string;

  constructor(runs: RunStore, runId: string, kind: "page" | "effect", subject: string) {
    this.runs = runs;
    this.runId = runId;
    this.prefix = `${kind}.${createHash("sha256").update(subject).digest("hex")}.`;
  }

  async all(): Promise<Item[]> {
    const items: Item[] = [];
    for (;;) {
      const bytes = await this.runs.blob(this.runId, this.prefix + items.length);
      if (!bytes) return items;
      items.push(JSON.parse(bytes.toString()));
    }
  }

  /** Of two that are put in one place, the first stays. */
  put(place: number, item: Item): Promise<void> {
    return this.runs.putBlob(this.runId, this.prefix + place, Buffer.from(JSON.stringify(item)));
  }
}
