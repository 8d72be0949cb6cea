import type { Edit, Report, UnbackedClaim } from "@tutti/contract";
import { clip, someOf } from "@tutti/shared/protocol";
import type { Entry } from "../loop/journal.ts";
import type { FileView } from "../tools/file-view.ts";
import { NOTHING } from "./commands.ts";
import { notComplete } from "./unbacked.ts";

/** Holds what a report says was changed against the diff. */
export function unbackedChanges(
  { status, changes = [] }: Report,
  edits: Edit[],
  files: FileView,
  journal: readonly Entry[],
): UnbackedClaim[] {
  const paths = edits.map(({ path }) => path);
  const isChanged = (name: string): boolean =>
    paths.some((path) => `/${path}/`.includes(`/${name.replace(/^\.?\/|\/$/g, "")}/`));
  // A model may write "src/a.ts: mended the rounding", name a folder, or name several files at once.
  const isInDiff = (claim: string): boolean => {
    const words = claim.split(/[\s,;:()`'"]+/);
    const isOnlyAFile = (word: string): boolean => files.tree?.has(word) === true && !isChanged(word);
    return (
      (isChanged(claim) || words.some(isChanged) || paths.some((path) => claim.includes(path))) &&
      !words.some(isOnlyAFile)
    );
  };
  const unbacked = changes
    .filter((claim) => !NOTHING.test(claim) && !isInDiff(claim))
    .map((claim) => ({
      claim: `${clip(claim, 200)} was changed`,
      reason: paths.length > 0 ? `the diff has only ${someOf(paths)}` : "no file was changed",
    }));
  if (!files.canWrite || status !== "complete") return unbacked;

  if (paths.length === 0 && mustChangeSomething(journal))
    unbacked.push(notComplete('nothing was changed. If nothing needs to be, say why, as "blocked"'));
  const strays = newlyReverted(journal).filter((path) => !files.mayChange(path));
  if (strays.length > 0) {
    const reason = `a command changed ${someOf(strays)}, which is not yours to change and was put back. Report "blocked" if your work needs that; otherwise report again`;
    unbacked.push(notComplete(reason));
  }
  return unbacked;
}

export const mustChangeSomething = (journal: readonly Entry[]): boolean =>
  !journal.some((entry) => entry.kind === "told" && entry.mayChangeNothing);

/** A test run may rewrite the same file every time, so each is raised only once. */
function newlyReverted(journal: readonly Entry[]): string[] {
  const revertedIn = (entries: readonly Entry[]): Set<string> =>
    new Set(entries.flatMap((entry) => (entry.kind === "result" && entry.ran?.reverted) || []));
  const lastTold = journal.findLastIndex(({ kind }) => kind === "told");
  const known = revertedIn(journal.slice(0, lastTold));
  return [...revertedIn(journal.slice(lastTold))].filter((path) => !known.has(path));
}
