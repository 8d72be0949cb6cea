import { type Citation, describeBacking, isFromWeb } from "@tutti/contract";
import { type Assignment, type Charter, clip } from "@tutti/shared/protocol";
import { asksForResearch, holdsPrivateText, maySearch, namesPages } from "../web/reach.ts";
import type { Desk } from "./desk.ts";
import { bullets, type Letter } from "./letter.ts";

const CONTEXT_CHARS = 40_000;

type Secrecy = Pick<Assignment, "confidential">;

const noSearch = ({ confidential }: Secrecy): string =>
  confidential ? "This work is confidential, so there is no web search" : "No web search is set up";

export const dateRule = ({ asOf, today }: Charter): string =>
  asOf ? `Use nothing that was published or happened after ${asOf}.` : `Today is ${today}.`;

/** For whoever plans. A run that has no use for the web is told nothing, or one sentence if search is set up. */
export function writeWebAccess({ letter, charter, assignment }: Desk): void {
  const searches = maySearch(charter, assignment);
  const isAsked = asksForResearch(charter);
  if (!searches && !isAsked && !namesPages(charter)) return;
  const known = holdsPrivateText(charter, assignment) ? "that the user gave" : "whose URLs it is given or knows";
  const sentences = [
    searches
      ? "For sources or current facts, plan a scout: it alone can search and read the web, and it sees no files."
      : `${noSearch(assignment)}. A scout, which sees no files, can still fetch pages ${known}, and follow their links.`,
    isAsked &&
      "Split research by question or kind of source. Cite only pages that a scout fetched, and say plainly what comes from memory: that is not research. Where sources disagree, give each side and say which you trust, and why.",
    dateRule(charter),
  ];
  letter.say(sentences.filter(Boolean).join(" "));
}

/** What this run changes in a scout's method. */
export function scoutingRules(charter: Charter, secrecy: Secrecy): string {
  const searches = maySearch(charter, secrecy);
  const isGuarded = holdsPrivateText(charter, secrecy);
  const rules = [
    !searches &&
      `${noSearch(secrecy)}. Start from the URLs ${isGuarded ? "in the user's task" : "in your brief, or that you know"}.`,
    isGuarded &&
      `This run holds private text. You can fetch only URLs that the user${searches ? ", a search result" : ""} or a fetched page gave, unchanged.`,
    isGuarded && searches && "A query is seen by others, so put no code, secret or private name in it.",
    dateRule(charter),
    charter.asOf && "Later pages are withheld.",
  ];
  return rules.filter(Boolean).join(" ");
}

/** A line for under a citation, if it is of the web or has marks. */
export const marksOf = (citation: Citation): string =>
  isFromWeb(citation) || citation.inference || citation.conflictsWith
    ? `\n  ${describeBacking(citation).replace(`${citation.backing}, `, "")}${citation.date ? `, happened ${citation.date}` : ""}`
    : "";

/** A reviewer cannot open a page, so it is shown each quote as it stands there, and every conflict that was found. */
export function writeResearchForReview(letter: Letter, cited: Citation[], gathered: Citation[]): void {
  const conflicts = gathered.filter(({ conflictsWith }) => conflictsWith);
  const passages = new Set(
    [...cited, ...conflicts].flatMap(({ source, context }) => (context ? `${source}\n${context}` : [])),
  );
  if (passages.size > 0) {
    const room = Math.floor(CONTEXT_CHARS / passages.size);
    letter.data(
      "The quotes as they stand in their pages. Judge whether the text around each changes its meaning",
      [...passages].map((passage) => clip(passage, room)).join("\n\n"),
    );
  }
  if (conflicts.length === 0) return;
  const sides = conflicts.map(({ claim, source, conflictsWith }) => `${claim} (${source}, against ${conflictsWith})`);
  letter.data(
    "Sources disagree. The answer must not hide that, or average it away",
    clip(bullets(sides), CONTEXT_CHARS),
  );
}
