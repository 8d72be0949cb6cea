import { randomUUID } from "node:crypto";
import type { NewEvent } from "@tutti/contract";
import type { Redis } from "ioredis";
import type { Backbone } from "../backbone.ts";
import type { Arrival, Mailbox } from "../bus/index.ts";
import { type DocumentKey, type Job, type Mail, mailOf, type Outcome, outcomeKey } from "../protocol/index.ts";
import type { Keys } from "../redis/keys.ts";
import { asList, script } from "../redis/script.ts";
import advanceLua from "./advance.lua";
import claimLua from "./claim.lua";
import { encodeDocument, parseDocument } from "./documents.ts";
import { encodeEvent } from "./event-log.ts";
import { NANO } from "./ledger.ts";
import prelude from "./prelude.lua";
import { Fenced } from "./refusals.ts";
import { runKeys } from "./run-keys.ts";

export type Claim<Entry> =
  | { status: "stale" }
  | { status: "ended"; outcome: Outcome }
  /** `crashes` counts the holders that died since the count was last cleared. */
  | { status: "claimed"; crashes: number; journal: Entry[]; documents: Map<DocumentKey, unknown> };

export type Amounts = { calls: number; tokens: number; usd: number };

export type CallRequest = {
  model: string;
  /** An upper bound on the prompt's tokens. */
  input: number;
  /** The output limit that is wanted, and the lowest that is still of use. */
  output: number;
  floor: number;
  /** Dollars for one token, at most. */
  price?: { input: number; output: number };
  limit: Amounts;
};

export type Reservation =
  | { status: "granted"; output: number; spent: Amounts }
  /** It would fit once other calls have settled. */
  | { status: "wait" }
  | { status: "refused"; cap: "modelCalls" | "tokens" | "usd" };

export type Bill = {
  input?: number;
  output?: number;
  cached?: number;
  usd?: number;
  /** The real figures are unknown, so the rest of the reservation is forfeited. */
  uncertain?: boolean;
  /** Only the cost is unknown, so only the reserved dollars are forfeited. */
  unpriced?: boolean;
  /** The provider did not take the call, so it is not counted. */
  free?: boolean;
};

type Order = { want?: object; release?: true };
/** A claim that has only read so far. `follows` names the agent's last write, as it was then. */
type OpenClaim = { assignment: number; follows: string; queuedAt: string; delivery: number };
type Batch = {
  entries: string[];
  events: string[];
  documents: string[];
  bill?: Bill;
  cleared?: true;
  claim?: OpenClaim;
};
type AdvanceReply = ["ok" | "fenced" | "wait"] | ["refused", "tokens"] | ["granted", number, number, number, number];
type ClaimReply =
  ["stale"] | ["late"] | ["ended", string] | ["claimed", number, string[], (string | null)[], 0 | 1, string | null];

const claimScript = script<ClaimReply>(prelude, claimLua);
const advanceScript = script<AdvanceReply>(prelude, advanceLua);
const FIRST_ARRIVAL: Arrival = { queuedAt: 0, count: 1 };
const emptyBatch = (): Batch => ({ entries: [], events: [], documents: [] });

/**
 * One process's hold on one assignment. Writes keep their order, and those made in one turn of the event loop travel
 * together. `reserve` and `end` resolve only once all earlier writes are stored.
 */
export class AgentSession<Entry> {
  readonly fence = randomUUID();
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly telemetry: Backbone["telemetry"];
  private readonly assignment: Job;
  private readonly scriptKeys: string[];
  private readonly held = new AbortController();
  private batch = emptyBatch();
  private flushTimer: NodeJS.Immediate | undefined;
  private lastWrite: Promise<unknown> = Promise.resolve();
  private writes = 0;

  constructor({ redis, keys, telemetry }: Pick<Backbone, "redis" | "keys" | "telemetry">, assignment: Job) {
    this.telemetry = telemetry;
    this.redis = redis;
    this.keys = keys;
    this.assignment = assignment;
    const { forScript, journal } = runKeys(keys, assignment.runId);
    this.scriptKeys = [...forScript, journal(assignment.agent)];
  }

  /** Aborted when the agent must stop working in this process. */
  get signal(): AbortSignal {
    return this.held.signal;
  }

  /** The fields by which events name this agent. */
  get identity(): { agent: string; package?: string } {
    const { assignment } = this;
    return { agent: assignment.agent, package: assignment.role === "checks" ? undefined : assignment.package?.id };
  }

  abort(reason: unknown): void {
    this.held.abort(reason);
  }

  /** Throws `Fenced` if a later delivery of the job has claimed it. */
  async claim(wanted: DocumentKey[], { queuedAt, count, hasLapsed }: Arrival = FIRST_ARRIVAL): Promise<Claim<Entry>> {
    const { runId, tenant, agent, number, role } = this.assignment;
    const recovery = { type: "agent.recovered", data: this.identity } as const;
    // A model is called only after a write, so that write can take the fence, which saves a sync to disk. An errand
    // acts without one, and a repeat may be of a job that kills its process before then.
    const fenceMayWait = count === 1 && role !== "checks";
    const reply = await claimScript(this.redis, this.scriptKeys, [
      agent,
      number,
      this.fence,
      outcomeKey(agent, number),
      this.keys.channel(`events:${runId}`),
      this.keys.channel("stop"),
      encodeEvent(recovery, Date.now()),
      queuedAt,
      count,
      Number(fenceMayWait),
      Number(hasLapsed === true),
      ...asList(wanted),
    ]);
    if (reply[0] === "late") throw new Fenced();
    if (reply[0] === "stale") return { status: "stale" };
    if (reply[0] === "ended") return { status: "ended", outcome: JSON.parse(reply[1]) };
    const [, crashes, journal, documents, recovered, follows] = reply;
    if (follows) this.batch.claim = { assignment: number, follows, queuedAt: `${queuedAt}`, delivery: count };
    if (recovered) this.telemetry.event({ id: runId, tenant }, recovery);
    return {
      status: "claimed",
      crashes,
      journal: journal.map((json) => JSON.parse(json)),
      documents: new Map(wanted.map((key, index) => [key, parseDocument(documents[index], key)])),
    };
  }

  /** How many holders of this assignment have died, counting one that has not let go. It claims nothing. */
  async crashes(): Promise<number> {
    const { runId, agent, number } = this.assignment;
    const stored = await this.redis.hget(runKeys(this.keys, runId).ledger, `agent:${agent}`);
    const account: { assignment?: number; crashes?: number; fence?: string } = JSON.parse(stored ?? "{}");
    return account.assignment === number ? (account.crashes ?? 0) + (account.fence ? 1 : 0) : 0;
  }

  /** The agent has got past whatever may have killed its earlier holders. */
  clearCrashes(): void {
    this.batch.cleared = true;
    this.flushSoon();
  }

  record(entry: Entry): void {
    this.batch.entries.push(JSON.stringify(entry));
    this.flushSoon();
  }

  emit(event: NewEvent): void {
    this.telemetry.event({ id: this.assignment.runId, tenant: this.assignment.tenant }, event);
    this.batch.events.push(encodeEvent(event, Date.now()));
    this.flushSoon();
  }

  settle({ usd, ...bill }: Bill): void {
    this.batch.bill = { ...bill, usd: usd === undefined ? undefined : Math.round(usd * NANO) };
    this.flushSoon();
  }

  async reserve({ price, limit, ...request }: CallRequest): Promise<Reservation> {
    const reply = await this.write({
      want: {
        ...request,
        price: price && { input: price.input * NANO, output: price.output * NANO },
        limit: { ...limit, usd: Math.floor(limit.usd * NANO) },
      },
    });
    if (reply[0] === "refused") return { status: "refused", cap: reply[1] };
    if (reply[0] !== "granted") return { status: "wait" };
    const [, output, calls, tokens, usd] = reply;
    return { status: "granted", output, spent: { calls, tokens, usd: usd / NANO } };
  }

  /** Resolves once all earlier writes are stored, and the fence still stands. */
  async flush(): Promise<void> {
    await this.write({});
  }

  /** Stores the outcome, and posts it to the `mailbox` if there is one. From then on a repeated job finds it, and does no work. */
  async end(outcome: Outcome, mailbox?: Mailbox): Promise<void> {
    this.batch.documents.push(outcomeKey(this.assignment.agent, this.assignment.number), encodeDocument(outcome));
    const mail = mailOf(this.assignment, outcome);
    // One write does both, unless the mailbox may be on another node.
    const isApart = this.redis.isCluster;
    await this.write({ release: true }, mailbox && !isApart ? { key: mailbox.key, mail } : undefined);
    if (isApart) await mailbox?.post(mail);
  }

  /** Lets go in good order, so that the next claim is not taken for a recovery. */
  async release(): Promise<void> {
    await this.write({ release: true });
  }

  /** An empty write finds out whether the fence still stands. */
  flushSoon(): void {
    this.flushTimer ??= setImmediate(() => this.flush().catch((error: unknown) => this.abort(error)));
  }

  private write(order: Order, post?: { key: string; mail: Mail }): Promise<AdvanceReply> {
    clearImmediate(this.flushTimer);
    this.flushTimer = undefined;
    const { entries, events, documents, ...terms } = this.batch;
    this.batch = emptyBatch();
    // Chained, so that after one write fails no later one can leave a hole in the journal.
    const written = this.lastWrite.then(async () => {
      const reply = await advanceScript(this.redis, post ? [...this.scriptKeys, post.key] : this.scriptKeys, [
        this.assignment.agent,
        this.fence,
        ++this.writes,
        this.keys.channel(`events:${this.assignment.runId}`),
        JSON.stringify({ ...order, ...terms }),
        ...asList(entries),
        ...asList(events),
        ...asList(documents),
        ...(post ? [JSON.stringify(post.mail)] : []),
      ]);
      if (reply[0] === "fenced") throw new Fenced();
      return reply;
    });
    this.lastWrite = written;
    return written;
  }
}
