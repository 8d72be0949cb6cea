import { createHash, randomUUID } from "node:crypto";
import { LIFECYCLE_EVENTS, type NewEvent } from "@tutti/contract";
import type { Redis } from "ioredis";
import type { DocumentKey, Job } from "../protocol/index.ts";
import type { Keys } from "../redis/keys.ts";
import { counted, script } from "../redis/script.ts";
import commitLua from "./commit.lua";
import { encodeEvent, type WireEvent, wireEvents } from "./event-log.ts";
import { type Ledger, readLedger } from "./ledger.ts";
import prelude from "./prelude.lua";

/** The version of everything stored under a run's keys. */
export const FORMAT = 1;

export type StoredRun = {
  version: number;
  /** The run's state, in pieces, so that a step rewrites only what it changed. */
  pieces: Record<string, string>;
  /** Assignments that were committed but may not have reached their queues, by the version that made them. */
  outbox: Map<number, Job[]>;
};

export type Commit = {
  runId: string;
  tenant: string;
  /** The version that the step began from; 0 for a new run. */
  version: number;
  at: number;
  pieces: Record<string, string>;
  documents: Record<DocumentKey, unknown>;
  events: NewEvent[];
  /** Agents that must stop at once. */
  stop: string[];
  assign: Job[];
  /** Its lifecycle events go to a channel of their own, so that readers clean them without loading the run. */
  hidesRouting?: boolean;
};

const commitScript = script<0 | 1>(prelude, commitLua);
const OUTBOX = "outbox:";

export class RunStore {
  private readonly redis: Redis;
  private readonly keys: Keys;

  constructor(redis: Redis, keys: Keys) {
    this.redis = redis;
    this.keys = keys;
  }

  async load(runId: string): Promise<StoredRun | undefined> {
    const [stateKey] = this.keys.ofRun(runId);
    const { version, format, step: _, ...fields } = await this.redis.hgetall(stateKey);
    if (!version) return undefined;
    if (Number(format) !== FORMAT)
      throw new Error(`Run ${runId} is stored in format ${format}. Upgrade Tutti to open it.`);
    const run: StoredRun = { version: Number(version), pieces: {}, outbox: new Map() };
    for (const [field, value] of Object.entries(fields)) {
      if (field.startsWith(OUTBOX)) run.outbox.set(Number(field.slice(OUTBOX.length)), JSON.parse(value));
      else run.pieces[field] = value;
    }
    return run;
  }

  /** Stores state, documents, events and outbox together. False when another step came first. */
  async commit(commit: Commit): Promise<boolean> {
    const { runId, tenant, version, at, pieces, documents, events, stop, assign, hidesRouting } = commit;
    const stepId = randomUUID();
    const fields = ["version", version + 1, "step", stepId, ...Object.entries(pieces).flat()];
    if (version === 0) fields.push("format", FORMAT);
    if (assign.length > 0) fields.push(`${OUTBOX}${version + 1}`, JSON.stringify(assign));
    const inLifecycle = events.some(({ type }) => LIFECYCLE_EVENTS.includes(type));
    const stored = await commitScript(this.redis, this.keys.ofRun(runId), [
      `${runId}\n${tenant}`,
      version,
      stepId,
      this.keys.channel(`events:${runId}`),
      inLifecycle ? this.keys.channel(hidesRouting ? "hidden-lifecycle" : "lifecycle") : "",
      this.keys.channel("stop"),
      ...counted(fields),
      ...counted(Object.entries(documents).flatMap(([key, value]) => [key, JSON.stringify(value)])),
      ...counted(events.map((event) => encodeEvent(event, at))),
      ...counted([...stop.flatMap((agent) => [agent, 0]), ...assign.flatMap(({ agent, number }) => [agent, number])]),
    ]);
    return stored === 1;
  }

  async clearOutbox(runId: string, version: number): Promise<void> {
    const [stateKey] = this.keys.ofRun(runId);
    await this.redis.hdel(stateKey, `${OUTBOX}${version}`);
  }

  async documents<Document>(runId: string, wanted: DocumentKey[]): Promise<Document[]> {
    if (wanted.length === 0) return [];
    const [, , documentsKey] = this.keys.ofRun(runId);
    const stored = await this.redis.hmget(documentsKey, ...wanted);
    return stored.map((json, index) => parseDocument(json, wanted[index]));
  }

  /** Those of them that exist. An assignment that was halted has no outcome. */
  async storedDocuments<Document>(runId: string, wanted: DocumentKey[]): Promise<Document[]> {
    if (wanted.length === 0) return [];
    const [, , documentsKey] = this.keys.ofRun(runId);
    return (await this.redis.hmget(documentsKey, ...wanted)).flatMap((json) => (json ? [JSON.parse(json)] : []));
  }

  /** A patch is bytes, and may be larger than any file, so it is kept beside the blobs under a name of its own. */
  async storePatch(runId: string, patch: Buffer): Promise<string> {
    const name = `patch.${createHash("sha256").update(patch).digest("hex")}`;
    await this.redis.hset(this.keys.blobs(runId), name, patch);
    return name;
  }

  async patch(runId: string, name: string): Promise<Buffer | null> {
    return this.redis.hgetBuffer(this.keys.blobs(runId), name);
  }

  async events(runId: string, after: number, limit: number): Promise<WireEvent[]> {
    const [, eventsKey] = this.keys.ofRun(runId);
    return wireEvents(runId, after + 1, await this.redis.lrange(eventsKey, after, after + limit - 1));
  }

  async ledger(runId: string): Promise<Ledger> {
    const [, , , ledgerKey] = this.keys.ofRun(runId);
    return readLedger(await this.redis.hgetall(ledgerKey));
  }

  async journal<Entry>(runId: string, agent: string): Promise<Entry[]> {
    const stored = await this.redis.lrange(this.keys.journal(runId, agent), 0, -1);
    return stored.map((json) => JSON.parse(json));
  }
}

export function parseDocument<Document>(json: string | null | undefined, key: DocumentKey | undefined): Document {
  if (!json) throw new Error(`The run's document "${key}" is missing from Redis.`);
  return JSON.parse(json);
}
