import { type Call, callsOf, type Entry, type Result } from "./journal.ts";

const WARN_AT = 3;
const LOOP_WARNING =
  "You have now made this same call three times, with the same result. Use what you have, or try something else: one more ends your work.";

/** Notices an agent that goes round in circles. Anything new that it learns gives it a clean slate. */
export class Progress {
  private readonly seen = new Set<string>();
  private readonly repeats = new Map<string, { count: number; warnedInTurn?: number }>();

  /** Starts from the calls made since the run last told the agent something, whichever process made them. */
  constructor(journal: readonly Entry[]) {
    const lastTold = journal.findLastIndex(({ kind }) => kind === "told");
    let turn = 0;
    let unanswered: Call[] = [];
    for (const [place, entry] of journal.entries()) {
      if (entry.kind === "reply") {
        turn++;
        unanswered = [...callsOf(entry)];
      } else if (entry.kind === "result") {
        const input = unanswered.shift()?.input;
        if (place > lastTold) this.note(input, entry, turn);
      }
    }
  }

  /** Takes note of a call, and says whether to warn the agent, or stop it because it has ignored the warning. */
  note(input: unknown, result: Result, turn: number): { warning?: string; looping?: true } {
    // A read is deterministic, so its size stands in for it. A command's output has timings in it, so its tree does.
    const { tool, outcome, ran, data } = result;
    const key = JSON.stringify([tool, input, outcome, ran ? [ran.passed, ran.tree] : data?.length]);
    if (!this.seen.has(key)) {
      this.seen.add(key);
      this.repeats.clear();
    }
    const repeat = this.repeats.get(key) ?? { count: 0 };
    this.repeats.set(key, repeat);
    if (++repeat.count < WARN_AT) return {};
    repeat.warnedInTurn ??= turn;
    return repeat.warnedInTurn < turn ? { looping: true } : { warning: LOOP_WARNING };
  }
}

/** The entries since the agent last did something useful, or was last told something by the run. */
export function sinceLastSuccess(journal: readonly Entry[]): readonly Entry[] {
  const succeeded = (entry: Entry): boolean =>
    entry.kind === "told" || (entry.kind === "result" && (entry.outcome === "ok" || entry.outcome === "recalled"));
  return journal.slice(journal.findLastIndex(succeeded) + 1);
}
