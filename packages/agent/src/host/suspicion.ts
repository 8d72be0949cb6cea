import { AgentSession, type Arrival, type Backbone, type Claim, type DocumentKey, type Job } from "@tutti/shared";
import type { Entry } from "../loop/journal.ts";

/** A job whose holder dies this often, with no progress in between, is taken to be the cause. */
export const MOST_CRASHES = 4;

/**
 * Who an agent may share a process with. A crash counts against every agent that was there, so they are told apart by
 * degrees: after two crashes only a few of them run together, and the one that would condemn an agent finds it alone.
 */
export type Company = "any" | "few" | "none";

export const companyAfter = (crashes: number): Company =>
  crashes === MOST_CRASHES - 1 ? "none" : crashes === MOST_CRASHES - 2 ? "few" : "any";

export type Watcher = {
  /** A reply or a result was journalled, so the agent can be handed back and lose nothing. */
  stepped(): void;
  /** It got past the kind of step that its last holder died in. */
  cleared(): void;
};

/** A session that tells its host how the agent gets on. */
export class WatchedSession extends AgentSession<Entry> {
  private readonly arrival: Arrival;
  private readonly watcher: Watcher;
  /** What would clear it. A model runs a command again that was cut off, so after that only a whole command does. */
  private alibi: "step" | "command" | undefined;
  private isInCommand = false;

  constructor(backbone: Backbone, job: Job, arrival: Arrival, watcher: Watcher) {
    super(backbone, job);
    this.arrival = arrival;
    this.watcher = watcher;
  }

  override async claim(wanted: DocumentKey[]): Promise<Claim<Entry>> {
    const claim = await super.claim(wanted, this.arrival);
    if (claim.status === "claimed" && claim.crashes > 0) this.alibi = wasCutOff(claim.journal) ? "command" : "step";
    return claim;
  }

  override record(entry: Entry): void {
    super.record(entry);
    const endsCommand = this.isInCommand;
    this.isInCommand = entry.kind === "started";
    if (entry.kind !== "reply" && entry.kind !== "result") return;
    if (this.alibi === "step" || (this.alibi === "command" && endsCommand)) {
      this.alibi = undefined;
      this.clearCrashes();
      this.watcher.cleared();
    }
    this.watcher.stepped();
  }
}

/** Whether the last command of this assignment never ended. */
function wasCutOff(journal: readonly Entry[]): boolean {
  const place = journal.findLastIndex(({ kind }) => kind === "started" || kind === "told");
  const next = journal[place + 1];
  return journal[place]?.kind === "started" && !(next?.kind === "result" && next.outcome === "ok");
}
