import { LIFECYCLE_EVENTS } from "@tutti/contract";
import { type Backbone, readLifecycleBatch } from "@tutti/shared";
import { hiddenEvent } from "../view/hidden/events.ts";
import type { Reader } from "./reader.ts";

/** Hears every run start, wait and end, on two subscriptions for the whole process. */
export class Lifecycle {
  private readonly watchers = new Map<string, Set<() => void>>();
  private readonly readers = new Map<string, Map<Reader, { seesRouting: boolean }>>();

  static async open({ channels, keys }: Backbone): Promise<Lifecycle> {
    const lifecycle = new Lifecycle();
    await Promise.all(
      (["lifecycle", "hidden-lifecycle"] as const).map((name) =>
        channels.listen(keys.channel(name), {
          message: (payload) => lifecycle.announce(payload, name === "hidden-lifecycle"),
          missed: () => lifecycle.wakeAll(),
        }),
      ),
    );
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

  follow(reader: Reader, tenant: string, seesRouting: boolean): void {
    if (reader.gone.aborted) return;
    const readers = this.readers.get(tenant) ?? new Map();
    this.readers.set(tenant, readers.set(reader, { seesRouting }));
    reader.gone.addEventListener("abort", () => {
      if (readers.delete(reader) && readers.size === 0) this.readers.delete(tenant);
    });
  }

  private announce(payload: string, hidesRouting: boolean): void {
    const { tenant, events } = readLifecycleBatch(payload);
    for (const event of events) {
      const { runId, type, json } = event;
      if (!LIFECYCLE_EVENTS.includes(type)) continue;
      if (type === "run.finished" || type === "run.waiting") for (const wake of this.watchers.get(runId) ?? []) wake();
      const whole = { json };
      const shown = hidesRouting ? { json: hiddenEvent(event).json } : whole;
      // This stream has no log to catch up from, so a reader that falls behind is dropped.
      for (const [reader, { seesRouting }] of this.readers.get(tenant) ?? []) {
        if (reader.isBehind) reader.end("resume");
        else reader.send(seesRouting ? whole : shown);
      }
    }
  }
}
