import { setImmediate as breathe } from "node:timers/promises";
import type { Entry } from "@tutti/agent";
import { parseSource, Trail } from "@tutti/agent/record";
import { type Citation, type Claim, hasFailed, type Receipt } from "@tutti/contract";
import type { ReportOutcome, RunStore } from "@tutti/shared";
import type { RunState } from "../run/state.ts";

/** What one request may read. Teammates that cite the same source are tried first, so few are needed. */
const MOST_JOURNALS = 200;

type Member = { trail: Trail; teammates: string[] };

const memberOf = (agent: string, journal: readonly Entry[]): Member => ({
  trail: new Trail(agent, journal),
  teammates: journal.flatMap((entry) => (entry.kind === "told" && entry.teammates) || []),
});

/** Ties citations to their receipts, for the length of one request. */
export class Tracer {
  private readonly state: RunState;
  private readonly runs: RunStore;
  private readonly members = new Map<string, Member>();
  private citers: Promise<Map<string, Set<string>>> | undefined;

  constructor(state: RunState, runs: RunStore) {
    this.state = state;
    this.runs = runs;
  }

  /** `journal` is the author's, up to where it made the claims. */
  async claimsOf(agent: string, citations: Citation[], journal?: readonly Entry[]): Promise<Claim[]> {
    if (citations.length === 0) return [];
    const author = journal ? memberOf(agent, journal) : await this.member(agent);
    const claims: Claim[] = [];
    for (const citation of citations) {
      const receipt = author && !hasFailed(citation) ? await this.receiptOf(citation, author) : undefined;
      claims.push({ ...citation, receipt });
      // The process must keep its locks meanwhile.
      await breathe();
    }
    return claims;
  }

  /** The call that first showed a source is worth more than a report that passed it on. */
  private async receiptOf(citation: Citation, author: Member): Promise<Receipt | undefined> {
    const own = author.trail.trace(citation, "result");
    if (own?.isExact) return own.receipt;
    let near = own;
    const citers = author.teammates.length > 0 ? await this.citersOf(citation) : new Set<string>();
    const likeliestFirst = (agents: string[]): string[] =>
      agents.toSorted((a, b) => Number(citers.has(b)) - Number(citers.has(a)));
    const team = new Set(likeliestFirst(author.teammates));
    for (const agent of team) {
      const teammate = await this.member(agent);
      const found = teammate?.trail.trace(citation, "result");
      if (found?.isExact) return found.receipt;
      near ??= found;
      for (const next of likeliestFirst(teammate?.teammates ?? [])) team.add(next);
    }
    const told = author.trail.trace(citation, "told");
    return (told?.isExact ? told : (near ?? told))?.receipt;
  }

  private async member(agent: string): Promise<Member | undefined> {
    if (!this.members.has(agent) && this.members.size < MOST_JOURNALS)
      this.members.set(agent, memberOf(agent, await this.runs.journal<Entry>(this.state.id, agent)));
    return this.members.get(agent);
  }

  private async citersOf({ source }: Citation): Promise<Set<string>> {
    this.citers ??= this.readCiters();
    return (await this.citers).get(parseSource(source).name) ?? new Set();
  }

  private async readCiters(): Promise<Map<string, Set<string>>> {
    const reported = this.state.packages.flatMap(({ agent, report }) => (agent && report ? { agent, report } : []));
    const outcomes = await this.runs.documents<ReportOutcome>(
      this.state.id,
      reported.map(({ report }) => report),
    );
    const citers = new Map<string, Set<string>>();
    for (const [place, { agent }] of reported.entries()) {
      for (const { source } of outcomes[place]?.citations ?? []) {
        const { name } = parseSource(source);
        citers.set(name, (citers.get(name) ?? new Set<string>()).add(agent.id));
      }
    }
    return citers;
  }
}
