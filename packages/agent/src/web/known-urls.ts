import { isListed } from "@tutti/web/address";
import { urlsIn } from "@tutti/web/links";
import { TASK } from "../brief/names.ts";
import { showsText, textShown } from "../challenge/seen.ts";
import type { Entry } from "../loop/journal.ts";
import type { ToolContext } from "../tools/tool.ts";
import { StoredPages } from "./pages.ts";

// A lead that has read private text writes the scout's brief. So a URL must come from somewhere that the lead cannot
// write to, whole: a known host with a new path or query would do to carry the text out.

type Context = Pick<ToolContext, "workplace" | "assignment" | "charter" | "journal">;

const holds = (text: string, url: string): boolean => urlsIn(text, { exactly: true }).includes(url);

/** Whether the user, a search result or a fetched page gave this very URL, to any agent of the run or of one that it continues. */
export async function isKnownUrl(url: string, { workplace, assignment, charter, journal }: Context): Promise<boolean> {
  const usersWords = [
    charter.task,
    ...(charter.acceptance ?? []),
    ...(charter.earlier ?? []).map(({ task = "" }) => task),
  ];
  if (charter.planUrls?.includes(url) || usersWords.some((words) => holds(words, url)) || gave(journal, url))
    return true;
  const { runs } = workplace.backbone;
  if (charter.earlier && (await new StoredPages(runs, assignment.runId).wasKnown(url))) return true;
  for (const { agent } of (await runs.ledger(assignment.runId)).byAgent) {
    if (agent !== assignment.agent && gave(await runs.journal<Entry>(assignment.runId, agent), url)) return true;
  }
  return false;
}

function gave(journal: readonly Entry[], url: string): boolean {
  return journal.filter(showsText).some((entry) => {
    const text = textShown(entry);
    return entry.excerpts?.some(({ of, source, start, end, page }) => {
      if (of === "snippet") return source === url;
      if (of === "page") return !page?.composed && (source === url || holds(text.slice(start, end), url));
      return of === "words" && source === TASK && holds(text.slice(start, end), url);
    });
  });
}

/** The operator trusts these hosts with any URL. Confidential text goes to none of them. */
export const isOnTrustedHost = (url: string, { workplace, assignment }: Context): boolean =>
  !assignment.confidential && isListed(new URL(url).hostname, workplace.backbone.settings.fetchHosts);
