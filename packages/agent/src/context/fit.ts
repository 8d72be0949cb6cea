import { type Entry, type Fit, type Gap, turnsTaken } from "../loop/journal.ts";
import { HISTORY, mergeGaps } from "./gaps.ts";
import type { Gauge } from "./gauge.ts";
import { stepsIn } from "./history.ts";
import { charsIn, hidden, materialIn, type Piece, type PlacedGap, shared, shortened, termsIn } from "./sharing.ts";
import { type Layout, layoutOf } from "./view.ts";

export type Cuts = Pick<Fit, "gaps" | "restart">;

/** How much of each kind of thing is shown. Texts are in characters, and the rest in how many, from the newest back. */
type Allowance = {
  terms: number;
  /** Steps that are shown as calls and results. */
  steps: number;
  /** Material that the model has yet to see. */
  news: number;
  /** The material of the last note that had any: what the agent is working on. */
  brief: number;
  wholeReplies: number;
  olderNotes: number;
  outputs: number;
};

/** Shares of the room. A compaction leaves a third of it free, so that the next is some turns away. */
const SHARE = { terms: 0.7, newNote: 0.7, newOutput: 0.3, brief: 0.3, afterwards: 0.65, steps: 0.1 };
/** With fewer tokens than this to show things in, an agent can only go round in circles. */
const LEAST_ROOM = 400;
const RECAP_STEPS = 8;

/**
 * What to hide so that the next request has at most `budget` tokens, or undefined if that cannot be done. If cutting
 * only what is new will do, the request still extends the last one, unless `mustRestart`.
 */
export function fitInto(
  journal: readonly Entry[],
  gauge: Gauge,
  budget: number,
  mustRestart: boolean,
): Cuts | undefined {
  const stock = new Stock(journal);
  const { most } = stock;
  const tokensOf = (cuts: Cuts): number => gauge.tokens([...journal, { kind: "fit", model: "", window: 0, ...cuts }]);
  const allowed: Allowance = { terms: 0, steps: 0, news: 0, brief: 0, wholeReplies: 0, olderNotes: 0, outputs: 0 };
  const size = (): number => tokensOf(stock.compacted(allowed));
  /** Shows as much more of one kind as stays within `limit`, and says whether that is all of it. */
  const raise = (kind: keyof Allowance, limit: number, ceiling = most[kind]): boolean => {
    const fits = (amount: number): boolean =>
      tokensOf(stock.compacted({ ...allowed, [kind]: amount })) <= Math.min(limit, budget);
    allowed[kind] = greatest(allowed[kind], ceiling, fits);
    return allowed[kind] === most[kind];
  };

  // From showing next to nothing, each kind is given room in the order of its worth.
  raise("terms", gauge.fixed + SHARE.terms * (budget - gauge.fixed));
  raise("steps", budget - LEAST_ROOM, Math.min(1, most.steps));
  const bare = size();
  const room = budget - bare;
  if (room < LEAST_ROOM) return undefined;
  // Results cannot be shown without their calls.
  const hasCalls = allowed.steps > 0 || most.steps === 0;
  if (hasCalls || stock.hasNewNote) raise("news", bare + room * (stock.hasNewNote ? SHARE.newNote : SHARE.newOutput));

  const trimmed = stock.trimmed(allowed);
  if (most.steps === 0 || (!mustRestart && hasCalls && tokensOf(trimmed) <= budget)) return trimmed;

  raise("brief", size() + room * SHARE.brief);
  const target = Math.max(bare + room * SHARE.afterwards, size() + room * SHARE.steps);
  for (const kind of ["steps", "brief", "wholeReplies", "olderNotes", "outputs"] as const) {
    if (!raise(kind, target)) break;
  }
  return stock.compacted(allowed);
}

/** The greatest whole number from `low` to `high` that fits, or `low`. */
function greatest(low: number, high: number, fits: (amount: number) => boolean): number {
  if (high <= low || fits(high)) return Math.max(low, high);
  let [good, bad] = [low, high];
  while (bad - good > 1 + good / 50) {
    const middle = Math.floor((good + bad) / 2);
    if (fits(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

/** What the conversation holds, sorted by kind. */
class Stock {
  readonly most: Allowance;
  readonly hasNewNote: boolean;
  private readonly journal: readonly Entry[];
  private readonly layout: Layout;
  private readonly lastReply: number;
  private readonly replies: number[] = [];
  /** What outlasts the steps around it: the first and last notes, people's words, and all that is yet to be said. */
  private readonly lasting: number[] = [];
  private readonly pieces: Record<"terms" | "news" | "brief" | "olderNotes" | "outputs", Piece[]>;

  constructor(journal: readonly Entry[]) {
    this.journal = journal;
    this.layout = layoutOf(journal);
    this.lastReply = journal.findLastIndex(({ kind }) => kind === "reply");
    const { from = 0, kept = [] } = this.layout.restart ?? {};
    const present = [...journal.entries()].filter(([place]) => place >= from || kept.includes(place));
    const notes = present.filter(([, entry]) => entry.kind === "told" && entry.text !== "");
    const old = notes.filter(([place]) => place < this.lastReply);
    const [brief] = old.findLast(([place, entry]) => materialIn(entry, place).length > 0) ?? [];

    const pieces: Stock["pieces"] = { terms: [], news: [], brief: [], olderNotes: [], outputs: [] };
    for (const [place, entry] of present) {
      const isNew = place > this.lastReply;
      const kind = isNew ? "news" : entry.kind === "result" ? "outputs" : place === brief ? "brief" : "olderNotes";
      pieces[kind].push(...materialIn(entry, place));
      pieces.terms.push(...termsIn(entry, place));
      if (entry.kind === "reply") this.replies.push(place);
      const isLasting =
        entry.kind === "told"
          ? isNew ||
            [notes[0]?.[0], notes.at(-1)?.[0], brief].includes(place) ||
            entry.excerpts?.some(({ of }) => of === "words")
          : entry.kind === "notice" && isNew;
      if (isLasting) this.lasting.push(place);
    }
    this.pieces = pieces;
    this.hasNewNote = pieces.news.some(({ place }) => journal[place]?.kind === "told");
    this.most = {
      terms: charsIn(pieces.terms),
      steps: this.replies.length,
      news: charsIn(pieces.news),
      brief: charsIn(pieces.brief),
      wholeReplies: this.replies.length,
      olderNotes: pieces.olderNotes.length,
      outputs: pieces.outputs.length,
    };
  }

  /** Cuts nothing that has been sent. */
  trimmed({ terms, news }: Allowance): Cuts {
    const unsent = this.pieces.terms.filter(({ place }) => place > this.lastReply);
    return { gaps: this.added([...shortened(unsent, terms), ...shared(this.pieces.news, news)]) };
  }

  compacted(allowed: Allowance): Cuts {
    if (this.replies.length === 0) return this.trimmed(allowed);
    const { pieces, journal } = this;
    const startOfLast = (count: number): number => this.replies[this.replies.length - count] ?? journal.length;
    const allBut = (all: Piece[], count: number): Piece[] => all.slice(0, all.length - count);
    const from = startOfLast(allowed.steps);
    const kept = this.lasting.filter((place) => place < from);
    const gaps = [
      ...shortened(pieces.terms, allowed.terms),
      ...shared(pieces.news, allowed.news),
      ...shared(pieces.brief, allowed.brief),
      ...hidden(allBut(pieces.olderNotes, allowed.olderNotes)),
      ...hidden(allBut(pieces.outputs, allowed.outputs)),
    ].filter(({ place }) => place >= from || kept.includes(place));
    const restart = { from, kept, shortBefore: startOfLast(allowed.wholeReplies), recap: this.recap(from) };
    return { gaps: this.added(gaps), restart };
  }

  private recap(from: number): string {
    const opening = `After your turn ${turnsTaken(this.journal)}, older parts of this conversation were hidden for room. What you saw in them can still be cited. Note what you will need in your replies, and read again only what you must.`;
    const steps = stepsIn(this.journal.slice(0, from), RECAP_STEPS);
    if (steps.length === 0) return opening;
    const advice =
      from === this.journal.length ? "\nYour last turn was too large to show. Make fewer calls at once." : "";
    return `${opening} Your first steps are left out. The file "${HISTORY}" lists them all, and these were the last:\n${steps.join("\n")}${advice}`;
  }

  /** Gaps only ever grow, so what an entry showed at first is the most that it has ever shown. */
  private added(gaps: PlacedGap[]): Cuts["gaps"] {
    const byPlace = new Map<number, Gap[]>();
    for (const { place, gap } of gaps) {
      const own = byPlace.get(place) ?? [...(this.layout.gaps[place] ?? [])];
      own.push(gap);
      byPlace.set(place, own);
    }
    const merged = [...byPlace].map(([place, own]) => [place, mergeGaps(own)] as const);
    return Object.fromEntries(merged.filter(([place, own]) => `${own}` !== `${this.layout.gaps[place]}`));
  }
}
