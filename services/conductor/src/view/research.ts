import { type Citation, isFromWeb, type RunResult } from "@tutti/contract";
import { CHARTER, type Charter, plural, type RunStore, someOf } from "@tutti/shared";
import type { RunState } from "../run/state.ts";
import type { Mask } from "./hidden/mask.ts";
import type { Material } from "./material.ts";

/**
 * Adds what the user must know of the research, whatever the lead chose to say.
 * A run that did none is left as it is, and costs no read.
 */
export async function withResearch(
  result: RunResult,
  { state, material, runs, mask = String }: { state: RunState; material: Material; runs: RunStore; mask?: Mask },
): Promise<RunResult> {
  const { answer, reports } = material;
  const hadScouts = state.packages.some(({ baseRole }) => baseRole === "scout");
  if (!hadScouts && !answer?.research && !result.citations.some(isFromWeb)) return result;
  const [charter] = await runs.documents<Charter>(state.id, [CHARTER]);

  const masked = (citation: Citation): Citation => ({ ...citation, claim: mask(citation.claim) });
  const conflicts = conflictsIn(material).map(masked);
  const isCited = (side: Citation): boolean =>
    result.citations.some(({ source, conflictsWith }) => source === side.source && conflictsWith);
  const backed = [...result.citations, ...conflicts.filter((side) => !isCited(side))];
  const failures = reports.flatMap(({ outcome }) => outcome.research?.searchFailure ?? []);
  const unfetched = answer?.research?.unfetched ?? [];
  // The sources that were asked for may have been the project's own files.
  const restsOnFiles = result.changes.length > 0 || result.citations.some((each) => each.source !== "task");
  const isResearch = hadScouts || (answer?.research?.wasAsked && !restsOnFiles);

  return {
    ...result,
    citations: [...backed, ...(answer?.research?.failed ?? []).map(masked)],
    gaps: [
      ...result.gaps,
      ...describeConflicts(backed),
      ...(isResearch ? describeReach(result.citations, state, charter) : []),
      ...new Set(failures.map((failure) => `The web search did not work. ${failure}`)),
    ],
    warnings: [
      ...result.warnings,
      ...(unfetched.length > 0 ? [`The answer has links that nobody fetched: ${someOf(unfetched, 20)}.`] : []),
    ],
    verification: {
      ...result.verification,
      notChecked: [...result.verification.notChecked, ...describeDoubts(backed, charter?.asOf)],
    },
  };
}

/** Both sides of each conflict that a worker reported, though it may have marked only one. */
function conflictsIn({ reports }: Material): Citation[] {
  const gathered = reports
    .flatMap(({ outcome }) => [...outcome.citations, ...(outcome.research?.droppedConflicts ?? [])])
    .filter(isFromWeb);
  const marked = gathered.filter(({ conflictsWith }) => conflictsWith);
  const others = marked.flatMap(({ source, conflictsWith }) => {
    const sides = gathered.filter((other) => other.source === conflictsWith);
    return sides[0] && !sides.some((side) => side.conflictsWith) ? { ...sides[0], conflictsWith: source } : [];
  });
  return [...new Map([...marked, ...others].map((side) => [`${side.source} ${side.quote}`, side])).values()];
}

/** One line for each pair of sources. */
function describeConflicts(citations: Citation[]): string[] {
  const sides = citations.filter(({ conflictsWith }) => conflictsWith);
  const pairOf = ({ source, conflictsWith }: Citation): string => [source, conflictsWith].sort().join(" ");
  return [...new Set(sides.map(pairOf))].map((pair) => {
    const within = sides.filter((side) => pairOf(side) === pair);
    const claims = within.map(({ claim, source }) => `${JSON.stringify(claim)} (${source})`);
    const uncited = within.every(({ source }) => source === within[0]?.source) ? [within[0]?.conflictsWith] : [];
    return `Sources disagree: ${[...claims, ...uncited].join(" against ")}.`;
  });
}

function describeReach(cited: Citation[], { confidential }: RunState, charter: Charter | undefined): string[] {
  const wasRead = (citation: Citation): boolean => isFromWeb(citation) && citation.backing !== "snippet only";
  return [
    confidential
      ? "The work is confidential, so the web was not searched."
      : !charter?.canSearch && "No web search is set up, so the web was not searched.",
    !cited.some(wasRead) &&
      "The answer cites no fetched page. What it gives no source for is from the model's memory, and is not research.",
  ].filter((gap) => typeof gap === "string");
}

function describeDoubts(citations: Citation[], asOf: string | undefined): string[] {
  const sourcesOf = (holds: (citation: Citation) => unknown): string =>
    someOf([
      ...new Set(
        citations
          .filter(isFromWeb)
          .filter(holds)
          .map(({ source }) => source),
      ),
    ]);
  const snippets = sourcesOf(({ backing }) => backing === "snippet only");
  const undated = asOf && sourcesOf(({ published }) => !published);
  const changed = asOf && sourcesOf(({ updated }) => updated && updated > asOf);
  const inferred = citations.filter(({ inference }) => inference).length;
  return [
    snippets && `Only a search engine's snippet backs what is cited from ${snippets}.`,
    undated && `Undated, so perhaps later than ${asOf}: ${undated}.`,
    changed && `Changed after ${asOf}: ${changed}.`,
    inferred > 0 && `${plural(inferred, "claim")} marked as inference, which no source states.`,
  ].filter((doubt): doubt is string => Boolean(doubt));
}
