import { packagesText, writeContract } from "./contract.ts";
import type { Desk, NoteOf } from "./desk.ts";
import { bullets, USERS_WORDS } from "./letter.ts";
import { citationText } from "./reports.ts";

const OPEN_CHARS = 20_000;

/** What was asked and answered before, which the task may refer to. Only the lead may cite that evidence again. */
export function writeEarlier({ letter, charter: { earlier = [] }, assignment }: Desk): void {
  for (const [place, { task, answer, gaps, citations }] of earlier.entries()) {
    letter.section("The user asked earlier", task, USERS_WORDS);
    if (answer) letter.data(task ? "And was answered" : "An earlier try at the task was answered", answer);
    if (assignment.role !== "lead" || place < earlier.length - 1) continue;
    if (gaps.length > 0) letter.data("What that run left open", bullets(gaps));
    if (citations.length > 0) letter.data("On this evidence", bullets(citations.map(citationText)));
    letter.vouch(undefined, citations);
  }
}

export function writeCarried({ letter, documents }: Desk, { contract, open }: NoteOf<"carried">): void {
  letter.say(
    "This run continues an earlier one. The work accepted there is kept, with its changes, so do not plan it again. Answer the task from it, or plan what is missing. A follow-up to an earlier package takes a new worker.",
  );
  if (contract) writeContract(letter, documents(contract));
  if (open.length === 0) return;
  letter.data("Work that did not come in", packagesText(open, documents, OPEN_CHARS));
  letter.say(
    "If the task needs any of that, list it in a plan exactly as it is: batches that came in are not done again.",
  );
}
