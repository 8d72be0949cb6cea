import { type AssistantContent, portable } from "@tutti/models";
import { head } from "@tutti/shared/protocol";
import { type Entry, type Fit, type Gap, type Reply, type Restart, withoutWithheld } from "../loop/journal.ts";
import { historyName, withGaps } from "./gaps.ts";

/** What stays of each long text in a reply that has been shortened. */
const KEPT_CHARS = { text: 600, argument: 160 };
const KEPT_ITEMS = 8;

/** How the journal is shown at present. `startedAt` is the place of the last compaction. */
export type Layout = { gaps: Record<number, Gap[]>; restart?: Restart; startedAt: number };

export function layoutOf(journal: readonly Entry[]): Layout {
  const layout: Layout = { gaps: {}, startedAt: 0 };
  for (const [place, entry] of journal.entries()) {
    if (entry.kind !== "fit") continue;
    Object.assign(layout.gaps, entry.gaps);
    if (entry.restart) Object.assign(layout, { restart: entry.restart, startedAt: place });
  }
  return layout;
}

export const hidesAnything = (entry: Entry): entry is Fit =>
  entry.kind === "fit" && (entry.restart !== undefined || Object.keys(entry.gaps).length > 0);

/** The entries that make up the next request. */
export function viewOf(journal: readonly Entry[]): Entry[] {
  const { gaps, restart, startedAt } = layoutOf(journal);
  const view = journal.flatMap((entry, place): Entry[] => {
    if (restart && place < restart.from && !restart.kept.includes(place)) return [];
    if (entry.kind === "reply") return [restart && place < startedAt ? retold(entry, place, restart) : entry];
    const own = gaps[place];
    return [own && (entry.kind === "told" || entry.kind === "result") ? withGaps(entry, place, own) : entry];
  });
  if (restart) {
    const firstReply = view.findIndex(({ kind }) => kind === "reply");
    const hasEarlierReply = journal.slice(restart.from, startedAt).some(({ kind }) => kind === "reply");
    const at = hasEarlierReply ? firstReply : restart.kept.length;
    view.splice(at, 0, { kind: "notice", reason: "recap", text: restart.recap });
  }
  return withoutWithheld(view);
}

/** Signatures bind a reply to the history before it, so a new history takes only its words and calls, as nobody's. */
function retold(entry: Reply, place: number, { shortBefore }: Restart): Reply {
  const { reply, recovered } = entry;
  const content = portable(reply.content);
  if (place >= shortBefore) return { ...entry, model: "", reply: { ...reply, content } };
  const mark = `… [the rest is in ${historyName(place)}]`;
  const short: AssistantContent = content.map((part) => {
    if (part.type === "text") return { ...part, text: clipped(part.text, KEPT_CHARS.text, mark) };
    return part.type === "tool-call" ? { ...part, input: abridged(part.input, mark) } : part;
  });
  const calls = recovered?.map((call) => ({ ...call, input: abridged(call.input, mark) }));
  return { ...entry, model: "", reply: { ...reply, content: short }, recovered: calls };
}

const clipped = (text: string, chars: number, mark: string): string =>
  text.length > chars + mark.length ? `${head(text, chars)}${mark}` : text;

function abridged(value: unknown, mark: string): unknown {
  if (typeof value === "string") return clipped(value, KEPT_CHARS.argument, mark);
  if (Array.isArray(value)) {
    const items = value.slice(0, KEPT_ITEMS).map((item) => abridged(item, mark));
    return value.length > KEPT_ITEMS ? [...items, mark] : items;
  }
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([field, item]) => [field, abridged(item, mark)]));
}
