import { createHash, randomUUID } from "node:crypto";
import { LIFECYCLE_EVENTS, type NewEvent } from "@tutti/contract";
import type { Redis } from "ioredis";
import type { DocumentKey, Job } from "../protocol/index.ts";
import type { Keys } from "../redis/keys.ts";
import { asList, script } from "../redis/script.ts";
import { Archives } from "./archives.ts";
import commitLua from "./commit.lua";
import { compact } from "./compact.ts";
import deleteLua from "./delete.lua";
import { encodeDocument, parseDocument } from "./documents.ts";
import { encodeEvent, type WireEvent, wireEvents } from "./event-log.ts";
import { agentsIn, type Ledger, readLedger } from "./ledger.ts";
import prelude from "./prelude.lua";
import { RunDeleted } from "./refusals.ts";
import { RunBlobs } from "./run-blobs.ts";
import { type RunKeys, runKeys } from "./run-keys.ts";

/** The version of everything stored under a run's keys. */
const FORMAT = 1;
/** How long a deleted run's id, and so its idempotency key, is refused. */
export const TOMBSTONE_DAYS = 7;

export type StoredRun = {
  /** The id of its last step. A compacted run takes no more, and has none. */
  step?: string;
  /** The run's state, in pieces, so that a step rewrites only what it changed. */
  pieces: Record<string, string>;
};

/** What a new run takes over from a finished one, besides all its blobs. `journals` names agents. */
export type Inheritance = { from: string; documents: DocumentKey[]; journals: string[] };

/** What is needed to finish a deletion that was cut off. `rank` was its place in the tenant's list. */
export type Tombstone = { tenant: string; snapshot?: string; rank?: string };

export type Commit = {
  runId: string;
  tenant: string;
  /** The step that this one follows; none for a new run. Not a count, which a failover could make recur. */
  after?: string;
  at: number;
  pieces: Record<string, string>;
  documents: Record<DocumentKey, unknown>;
  events: NewEvent[];
  /** Agents that must stop at once. */
  stop: string[];
  assign: Job[];
  /** Its lifecycle events go to a channel of their own, so that readers clean them without loading the run. */
  hidesRouting?: boolean;
  inherits?: Inheritance;
  /** Documents that the step rests on, and that a failover may have lost. */
  needs?: DocumentKey[];
};

/** `overtaken`: another step came first. `unfounded`: a document that it `needs` is not there. */
export type Committed = { status: "stored" | "overtaken" | "unfounded"; step: string };

const commitScript = script<Committed["status"]>(prelude, commitLua);
const deleteScript = script<null>(deleteLua);

/** The one way to what a run has stored. A compacted run reads just as it did before. */
export class RunStore {
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly archives: Archives;

  constructor(redis: Redis, keys: Keys) {
    this.redis = redis;
    this.keys = keys;
    this.archives = new Archives(redis, keys);
  }

  /** Always asks Redis, so it also tells whether the run still exists. */
  async load(runId: string): Promise<StoredRun | undefined> {
    const { format, step, archive, ...pieces } = await this.redis.hgetallBuffer(this.keysOf(runId).state);
    if (!archive) this.archives.forget(runId);
    if (!format) return undefined;
    if (Number(format) !== FORMAT)
      throw new Error(`Run ${runId} is stored in format ${format}. Upgrade Tutti to open it.`);
    if (archive) return { pieces: (await this.archives.open(runId, archive)).contents.pieces };
    const texts = Object.entries(pieces).map(([name, bytes]) => [name, bytes.toString()]);
    return { step: step?.toString(), pieces: Object.fromEntries(texts) };
  }

  /** Frees what `load` has kept of a compacted run for the reads that usually follow. */
  forget(runId: string): void {
    this.archives.forget(runId);
  }

  /** Stores state, documents, events and jobs together. */
  async commit(commit: Commit): Promise<Committed> {
    const { runId, tenant, after, at, pieces, documents, events, stop, assign, hidesRouting, inherits } = commit;
    const keys = this.keysOf(runId);
    const step = randomUUID();
    const fields = ["step", step, ...Object.entries(pieces).flat(), ...(after ? [] : ["format", FORMAT])];
    const inherited = inherits ? await this.inherit(inherits, keys) : { documents: [], journals: [] };
    const own = Object.entries(documents).flatMap(([key, value]) => [key, encodeDocument(value)]);
    const inLifecycle = events.some(({ type }) => LIFECYCLE_EVENTS.includes(type));
    const status = await commitScript(
      this.redis,
      [...keys.forScript, keys.jobs, keys.blobs, ...(inherits?.journals.map(keys.journal) ?? [])],
      [
        `${runId}\n${tenant}`,
        after ?? "",
        step,
        ...asList(commit.needs ?? []),
        this.keys.channel(`events:${runId}`),
        inLifecycle ? this.keys.channel(hidesRouting ? "hidden-lifecycle" : "lifecycle") : "",
        this.keys.channel("stop"),
        ...asList(fields),
        ...asList([...inherited.documents, ...own]),
        ...asList(events.map((event) => encodeEvent(event, at))),
        ...asList([...stop.flatMap((agent) => [agent, 0]), ...assign.flatMap(({ agent, number }) => [agent, number])]),
        ...asList(assign.flatMap((job) => [job.agent, JSON.stringify(job)])),
        ...inherited.journals,
      ],
    );
    return { status, step };
  }

  /** The latest assignment of each of these agents, which may not have reached its queue, or have been lost from it. */
  async jobs(runId: string, agents: string[]): Promise<Job[]> {
    if (agents.length === 0) return [];
    return (await this.redis.hmget(this.keysOf(runId).jobs, ...agents)).flatMap((json) =>
      json ? JSON.parse(json) : [],
    );
  }

  async documents<Document>(runId: string, wanted: DocumentKey[]): Promise<Document[]> {
    return (await this.documentTexts(runId, wanted)).map((json, index) => parseDocument(json, wanted[index]));
  }

  /** Those of them that exist. An assignment that was halted has no outcome. */
  async storedDocuments<Document>(runId: string, wanted: DocumentKey[]): Promise<Document[]> {
    return (await this.documentTexts(runId, wanted)).flatMap((json) => (json ? [JSON.parse(json)] : []));
  }

  blobs(runId: string): RunBlobs {
    return new RunBlobs(this.redis, this.keysOf(runId));
  }

  putBlob(runId: string, name: string, bytes: Buffer): Promise<void> {
    return this.blobs(runId).put(name, bytes);
  }

  async blob(runId: string, name: string): Promise<Buffer | undefined> {
    return (await this.blobs(runId).get([name]))[0];
  }

  /** A patch is bytes, and may be larger than any file, so it is kept beside the blobs under a name of its own. */
  async storePatch(runId: string, patch: Buffer): Promise<string> {
    const name = `patch.${createHash("sha256").update(patch).digest("hex")}`;
    await this.putBlob(runId, name, patch);
    return name;
  }

  patch(runId: string, name: string): Promise<Buffer | undefined> {
    return this.blob(runId, name);
  }

  async events(runId: string, after: number, limit: number): Promise<WireEvent[]> {
    const lines = await this.archives.read(runId, {
      live: () => this.redis.lrange(this.keysOf(runId).events, after, after + limit - 1),
      isEmpty: (found) => found.length === 0,
      archived: (archive) => archive.events(after, limit),
    });
    return wireEvents(runId, after + 1, lines);
  }

  ledger(runId: string): Promise<Ledger> {
    return this.archives.read(runId, {
      live: async () => readLedger(await this.redis.hgetall(this.keysOf(runId).ledger)),
      isEmpty: ({ started }) => !started,
      archived: async (archive) => archive.contents.ledger,
    });
  }

  async journal<Entry>(runId: string, agent: string): Promise<Entry[]> {
    return (await this.journalLines(runId, agent)).map((json) => JSON.parse(json));
  }

  /** For a run that `lastStep` ended. False if it is otherwise by now, since a failover can undo that step. */
  compact(runId: string, lastStep: string): Promise<boolean> {
    return compact(this.redis, this.keysOf(runId), lastStep);
  }

  /** For a run that has ended. */
  async delete(runId: string, tombstone: Tombstone): Promise<void> {
    const keys = this.keysOf(runId);
    const journals = agentsIn(await this.redis.hkeys(keys.ledger)).map(keys.journal);
    const all = [...keys.forScript, keys.jobs, keys.blobs, keys.archive, ...journals];
    await deleteScript(this.redis, all, [JSON.stringify(tombstone), TOMBSTONE_DAYS * 86_400]);
    this.archives.forget(runId);
  }

  async tombstone(runId: string): Promise<Tombstone | undefined> {
    const json = await this.redis.hget(this.keysOf(runId).state, "deleted");
    return json ? JSON.parse(json) : undefined;
  }

  /** Copies the blobs, and gives the rest as the commit script takes it. */
  private async inherit(
    { from, documents, journals }: Inheritance,
    heir: RunKeys,
  ): Promise<{ documents: string[]; journals: (string | number)[] }> {
    await this.blobs(from).copyTo(heir);
    const [texts, lines] = await Promise.all([
      this.documentTexts(from, documents),
      Promise.all(journals.map((agent) => this.journalLines(from, agent))),
    ]);
    // Asked last, since what was read of a run that has been deleted may be only a part.
    if (await this.tombstone(from)) throw new RunDeleted(from);
    return {
      documents: documents.flatMap((key, index) => (texts[index] ? [key, texts[index]] : [])),
      journals: journals.flatMap((agent, index) => [agent, ...asList(lines[index] ?? [])]),
    };
  }

  private async documentTexts(runId: string, wanted: DocumentKey[]): Promise<(string | null | undefined)[]> {
    if (wanted.length === 0) return [];
    return this.archives.read<(string | null | undefined)[]>(runId, {
      live: () => this.redis.hmget(this.keysOf(runId).documents, ...wanted),
      isEmpty: (found) => !found.some(Boolean),
      archived: (archive) => Promise.all(wanted.map(async (key) => (await archive.read(`document:${key}`))[0])),
    });
  }

  private journalLines(runId: string, agent: string): Promise<string[]> {
    return this.archives.read(runId, {
      live: () => this.redis.lrange(this.keysOf(runId).journal(agent), 0, -1),
      isEmpty: (found) => found.length === 0,
      archived: (archive) => archive.read(`journal:${agent}`),
    });
  }

  private keysOf(runId: string): RunKeys {
    return runKeys(this.keys, runId);
  }
}
