import { asShown, type Entry, type Result, type Told } from "../loop/journal.ts";

/** What came after an agent's last reply had not been seen when it spoke. */
export const upToLastReply = (journal: readonly Entry[]): Entry[] =>
  journal.slice(0, journal.findLastIndex(({ kind }) => kind === "reply") + 1);

/** All that an agent had been shown when it last spoke, as it was shown. */
export const seenIn = (journal: readonly Entry[]): (Told | Result)[] =>
  upToLastReply(asShown(journal)).filter(showsText);

export const showsText = (entry: Entry): entry is Told | Result => entry.kind === "told" || entry.kind === "result";

/** The text that an entry's excerpts point into. */
export const textShown = (entry: Told | Result): string => (entry.kind === "told" ? entry.text : (entry.data ?? ""));
