import { LIFECYCLE_EVENTS } from "@tutti/contract";
import { type Backbone, readLifecycleBatch } from "@tutti/shared";
import type { Reader } from "./reader.ts";

/** Hears every run start, wait and end, on one subscription for the whole process. */
export class Lifecycle {
  private readonly watchers = new Map<string, Set<() => void>>();
  private readonly readers = new Set<Reader>();

  static async open({ channels, keys }: Backbone): Promise<Lifecycle> {
    const lifecycle = new Lifecycle();
    await channels.listen(keys.channel("lifecycle"), {
      message: (payload) => lifecycle.announce(payload),
      missed: () => lifecycle.wakeAll(),
    });
    return lifecycle;
  }

  /** Calls `wake` whenever the run may have ended or begun to wait. Returns the function that stops that. */
  watch(runId: string, wake: () => void): () => void {
    const watchers = this.watchers.get(runId) ?? new Set();
    this.watchers.set(runId, watchers.add(wake));
    return () => {
      if (watchers.delete(wake) && watchers.size === 0) this.watchers.delete(runId);
    };
  }

  wakeAll(): void {
    for (const watchers of this.watchers.values()) for (const wake of watchers) wake();
  }

  follow(reader: Reader): void {
    this.readers.add(reader);
    reader.gone.addEventListener("abort", () => this.readers.delete(reader));
  }

  private announce(payload: string): void {
    for (const { runId, type, json } of readLifecycleBatch(payload)) {
      if (!LIFECYCLE_EVENTS.includes(type)) continue;
      if (type === "run.finished" || type === "run.waiting") for (const wake of this.watchers.get(runId) ?? []) wake();
      // This stream has no log to catch up from, so a reader that falls behind is dropped.
      for (const reader of this.readers) reader.isBehind ? reader.end("resume") : reader.send(json);
    }
  }
}
